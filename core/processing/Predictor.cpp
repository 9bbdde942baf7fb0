#include "core/processing/Predictor.h"

#include "core/processing/EndToEnd.h"
#include "core/processing/ResultStages.h"

#include <chrono>
#include <ranges>

namespace netsmith {
namespace {

/// Turns the constant thresholds of the stage `nms` into inputs.
void exposeThresholds(Editor& editor) {
    const Model& model = editor.model();
    const auto inNms = [&](NodeId node) {
        return model[node].name.starts_with(std::string(StageBuilder::afterPrefix) + std::string(stage::Nms::kind));
    };
    const auto addInput = [&](std::string_view name) {
        const ValueId input = editor.addValue(name);
        editor.change(mainGraph, [&](Graph& graph) {
            graph.inputs.push_back({input, Type::tensor(DataType::Float32, Extents{1})});
        });
        return input;
    };
    for (const NodeId node : model.nodes()) {
        if (!model[node].is("NonMaxSuppression") || !inNms(node) || !model.constant(model[node].input(4))) continue;
        const ValueId constant = model[node].input(4);
        const ValueId score = addInput(scoreThresholdName);
        editor.setInput(node, 3, addInput(iouThresholdName));
        for (const Use use : std::vector(std::from_range, model.uses(constant)))
            if (inNms(use.node)) editor.setInput(use.node, use.slot, score);
        editor.sweep();
        return;
    }
}

std::string_view hostFor(const std::string& target) {
    return target == Backends::referenceTarget ? Backends::referenceTarget : Backends::defaultTarget;
}

} // namespace

Predictor::Parts Predictor::divide(const Model& model, const PredictorOptions& options) {
    Parts parts{model, options.processing};
    if (parts.processing && !options.labels.empty()) parts.processing->labels = options.labels;
    const std::optional<Processing> attached = attachedProcessing(model);
    if (!attached) return parts;
    const auto readsFile = [](const auto& settings) { return std::holds_alternative<stage::Onnx>(settings); };
    const bool selfContained = attached->inputs.empty() && std::ranges::none_of(attached->before.stages, readsFile) &&
                               std::ranges::none_of(attached->after, readsFile);
    if (!parts.processing && options.separateStages && selfContained && canDetach(model)) parts.processing = attached;
    Editor editor(parts.model);
    if (parts.processing) {
        detachProcessing(editor);
        if (parts.processing->labels.empty()) parts.processing->labels = attached->labels;
    } else if (options.adjustable) {
        exposeThresholds(editor);
    }
    editor.commit();
    return parts;
}

Predictor::Predictor(const Model& model, const PredictorOptions& options, const Context& context)
    : Predictor(divide(model, options), options, context) {}

Predictor::Predictor(Parts parts, const PredictorOptions& options, const Context& context)
    : m_model(std::move(parts.model)),
      m_harness(m_model, parts.processing, hostFor(options.target),
                {context.backends, context.progress, options.separateStages ? 1 : context.threads}),
      m_target(context.backends[options.target].target()),
      m_session(context.backends[options.target].compile(m_model, {.threads = context.threads})),
      m_labels(std::from_range, m_harness.labels()) {
    if (options.labels.empty()) return;
    Processing relabelled = m_harness.processing().value_or(Processing());
    relabelled.labels = options.labels;
    fitLabels(relabelled, m_harness.classCount());
    m_labels = relabelled.labels;
}

std::vector<Datum> Predictor::infer(Feeds feeds) {
    for (const auto& [name, value] : m_state)
        feeds[name] = value;
    std::vector<Datum> outputs = m_session->run(feeds);
    m_state = m_harness.nextState(outputs);
    return outputs;
}

Prediction Predictor::predict(const Feeds& given) {
    const auto start = std::chrono::steady_clock::now();
    std::erase_if(m_state, [&](const auto& entry) { return given.contains(entry.first); });
    Prediction prediction{m_harness.finish(given, infer(m_harness.prepare(given)))};
    prediction.ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    prediction.answer = m_harness.decode(prediction.results);
    return prediction;
}

} // namespace netsmith
