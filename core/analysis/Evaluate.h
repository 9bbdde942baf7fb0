#pragma once

#include "core/analysis/Accuracy.h"
#include "core/processing/Predictor.h"

namespace netsmith {

struct EvaluationSettings {
    /// A folder of images.
    std::filesystem::path images;
    /// As `GroundTruth::read` takes it.
    std::filesystem::path truth;
    PredictorOptions predictor;
    /// The float model, which runs on the reference target. With it, agreement is measured too, or alone if there is no
    /// truth.
    std::optional<Model> reference;
    /// For a reference that has none attached. By default it is that of the model.
    std::optional<Processing> referenceProcessing;
    /// The most images to take, spread evenly over the sorted names; 0 takes all.
    std::size_t limit = 0;
};

struct Evaluation {
    struct Image {
        std::filesystem::path file;
        /// From 0 to 1.
        double quality = 0;
        std::string expected;
        std::string found;
    };

    Target target;
    Answer::Kind kind = Answer::Kind::None;
    std::vector<Metric> metrics;
    /// Those that were judged, worst first.
    std::vector<Image> images;
    /// A message for each file that could not be.
    std::vector<Message> failures;
    Report notes;
};

/// A bad file is listed and does not stop the rest.
Evaluation evaluate(const Model& model, const EvaluationSettings& settings, const Context& context);

/// An answer in a few words: "tabby (0.82)", "2× person, 1× dog".
std::string summarize(const Answer& answer, std::span<const std::string> labels);

} // namespace netsmith
