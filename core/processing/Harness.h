#pragma once

#include "core/processing/Answer.h"
#include "core/processing/HostStages.h"
#include "core/runtime/Backend.h"
#include "core/runtime/Inputs.h"

#include <mutex>

namespace netsmith {

/// The outputs of the last stage, in order.
using NamedResults = std::vector<std::pair<std::string, Datum>>;

/// All that happens around a model on the host: reading samples, the stages that are not in the model, bound inputs
/// and thresholds. Every member is safe from any thread.
class Harness {
public:
    /// With `processing`, the model has none attached and every stage runs here, on the target `host`.
    Harness(const Model& model, const std::optional<Processing>& processing, std::string_view host,
            const Context& context);

    /// Fitted to the model. Nothing for a bare network.
    const std::optional<Processing>& processing() const { return m_processing; }
    const std::vector<ImageSource>& sources() const { return m_sources; }
    std::span<const std::string> labels() const;
    /// 0 if it is not known.
    std::int64_t classCount() const { return m_processing ? m_processing->classCount : 0; }
    const InputList& inputs() const { return m_inputs; }
    /// Whether the processing leaves that input of the model to the caller.
    bool isOpen(const std::string& input) const;

    /// The sample files at a path: itself, or else the images or tensor files below it. Throws if there is none.
    std::vector<std::filesystem::path> list(const std::filesystem::path& path) const;
    /// What a file gives: an image under the name of its source, or tensors under those of inputs. With several
    /// sources, the file lies in a folder named after the first, and has namesakes in folders named after the others.
    Feeds read(const std::filesystem::path& file) const;
    /// As `read`, for an RGB image in memory.
    Feeds give(const Tensor& rgb) const;

    /// Completes what was given to the model's feeds. A state that is not given starts as zeros.
    Feeds prepare(const Feeds& given) const;
    /// Runs the stages after the model on its outputs. Where they need an image and tensors were given, they are left
    /// out.
    NamedResults finish(const Feeds& given, const std::vector<Datum>& outputs) const;
    /// What `finish` reads of that which was given.
    Feeds keptForFinish(const Feeds& given) const;
    Answer decode(const NamedResults& results) const;

    bool hasState() const { return !m_states.empty(); }
    /// To be given in the next run.
    Feeds nextState(const std::vector<Datum>& outputs) const;

private:
    struct Stage {
        std::unique_ptr<Session> session;
        std::vector<std::string> inputs;
        std::vector<std::string> outputs;
        mutable std::mutex mutex;

        /// Nothing if the pool lacks an input.
        std::optional<std::vector<Datum>> run(const Feeds& pool) const;
    };

    void addDefaults();
    void requireImages() const;
    Feeds completed(const Feeds& given) const;

    InputList m_inputs;
    std::vector<std::string> m_outputs;
    std::optional<Processing> m_processing;
    std::vector<ImageSource> m_sources;
    HostStages m_host;
    Stage m_before;
    Stage m_after;
    Feeds m_defaults;
    /// Each input that has a state, and the place of its output.
    std::map<std::string, std::size_t> m_states;
};

/// The error's message, with the file in front unless it names it already.
Message aboutFile(const std::filesystem::path& file, const Error& error);

/// Feeds that replace the thresholds of `nms`, where a model or its host's stages take them as inputs.
Feeds thresholdFeeds(double score, double iou);

} // namespace netsmith
