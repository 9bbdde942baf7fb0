#pragma once

#include "core/processing/Harness.h"

namespace netsmith {

struct PredictorOptions {
    std::string target{Backends::defaultTarget};
    /// Takes the place of whatever the model has attached, and runs on the host.
    std::optional<Processing> processing;
    /// Take the place of the processing's labels.
    std::vector<std::string> labels;
    /// Lets `thresholdFeeds` be given with each run, even where the model has its thresholds as constants.
    bool adjustable = false;
    /// Moves the attached stages to the host where that is possible, so that they can run beside the network.
    bool separateStages = false;
};

struct Prediction {
    NamedResults results;
    Answer answer;
    /// From the decoded image to the results.
    double ms = 0;
};

/// A model that is ready to turn samples into answers. One thread may use it at a time.
class Predictor {
public:
    Predictor(const Model& model, const PredictorOptions& options, const Context& context);

    const Harness& harness() const { return m_harness; }
    /// The model that runs, with the ids of the one given.
    const Model& model() const { return m_model; }
    const Target& target() const { return m_target; }
    std::span<const std::string> labels() const { return m_labels; }

    /// `given` is as `Harness::read` returns it. States carry over from the run before.
    Prediction predict(const Feeds& given);
    /// The model's part of `predict`, between `Harness::prepare` and `Harness::finish`.
    std::vector<Datum> infer(Feeds feeds);

private:
    struct Parts {
        Model model;
        std::optional<Processing> processing;
    };

    static Parts divide(const Model& model, const PredictorOptions& options);
    Predictor(Parts parts, const PredictorOptions& options, const Context& context);

    Model m_model;
    Harness m_harness;
    Target m_target;
    std::unique_ptr<Session> m_session;
    std::vector<std::string> m_labels;
    Feeds m_state;
};

} // namespace netsmith
