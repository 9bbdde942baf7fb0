#include "core/processing/Attach.h"

#include "core/Text.h"
#include "core/analysis/Verify.h"
#include "core/graph/Problems.h"
#include "core/graph/Surgery.h"
#include "core/io/Labels.h"
#include "core/processing/EndToEnd.h"
#include "core/processing/Fit.h"
#include "core/processing/HostStages.h"
#include "core/processing/ResultStages.h"
#include "core/rewrite/Opset.h"

#include <ranges>
#include <utility>

namespace netsmith {
namespace {

using namespace stage;

/// The opset that the end-to-end model gets. Throws for a stage that needs more than `most`.
std::int64_t chooseOpset(const Processing& fitted, std::int64_t current, std::int64_t most) {
    std::int64_t opset = current;
    const auto need = [&](StageError::Place place, const auto& settings, std::int64_t least) {
        if (most != 0 && least > most)
            throw StageError(
                place, kindOf(settings),
                least > StageBuilder::baseOpset
                    ? msg("Antialiasing needs opset %1, but the runtime takes %2 at most. Keep the stage "
                          "on the host, or turn 'antialias' off, which changes the pixels.",
                          least, most)
                    : msg("It needs opset %1, but the runtime takes %2 at most. Keep it on the host.", least, most));
        opset = std::max(opset, least);
        if (const auto* graph = std::get_if<Onnx>(&settings)) opset = std::max(opset, loadStageModel(*graph).opset());
    };
    for (const auto& [name, chain] : fitted.chains())
        for (std::size_t i = chain->onHost; i < chain->stages.size(); ++i)
            need({false, i}, chain->stages[i], opsetFor(chain->stages[i]));
    for (std::size_t i = 0; i + fitted.afterOnHost < fitted.after.size(); ++i)
        need({true, i}, fitted.after[i], StageBuilder::baseOpset);
    return most != 0 ? std::min(opset, most) : opset;
}

/// The convolution that alone reads the input, if its weights can absorb a scale for each channel.
NodeId firstConvolution(const Model& model, ValueId input) {
    if (model.uses(input).size() != 1 || model.isOutput(input)) return {};
    const NodeId id = model.uses(input).front().node;
    const Node& node = model[id];
    const std::optional<Weight> weight = model.constant(node.input(1));
    const bool suits = node.is("Conv") && node.graph == mainGraph && node.integer("group", 1) == 1 && weight &&
                       weight->type() == DataType::Float32 && weight->rank() == 4 &&
                       (!node.input(2) || model.constant(node.input(2)));
    return suits ? id : NodeId();
}

/// Returns what is left to do before the convolution: the mean, if padding would meet it.
Normalize foldInto(Editor& editor, NodeId id, const Normalize& settings) {
    const Node conv = editor.model()[id];
    Tensor weight = editor.model().constant(conv.input(1))->load().clone();
    const std::int64_t filters = weight.shape()[0];
    const std::int64_t channels = weight.shape()[1];
    const std::int64_t taps = weight.shape()[2] * weight.shape()[3];
    const Affine affine = Affine::of(settings, channels);
    const bool pads = conv.text("auto_pad").starts_with("SAME") ||
                      std::ranges::any_of(conv.integers("pads"), [](std::int64_t pad) { return pad != 0; });
    auto bias =
        conv.input(2) ? editor.model().constant(conv.input(2))->load().toVector<double>() : std::vector<double>();
    bias.resize(filters);
    for (auto [i, value] : std::views::enumerate(weight.mutableValues<float>())) {
        const std::int64_t channel = i / taps % channels;
        value = static_cast<float>(value * affine.multiply[channel]);
        if (!pads) bias[i / (taps * channels)] -= value * affine.subtract[channel];
    }
    const ValueId newWeight = editor.addWeight(conv.name + "/normalized_weight", weight);
    const ValueId newBias =
        editor.addWeight(conv.name + "/normalized_bias", Tensor::list(bias).cast(DataType::Float32));
    editor.change(id, [&](Node& node) { node.inputs = {conv.input(0), newWeight, newBias}; });
    editor.sweep({conv.inputs.begin() + 1, conv.inputs.end()});
    return {.mean = pads ? affine.subtract : std::vector<double>()};
}

/// Folds the main chain's normalization where that is asked for. Returns whether it changed the network.
bool foldNormalization(Editor& editor, Processing& fitted, Report& report) {
    std::vector<Before>& stages = fitted.before.stages;
    bool folded = false;
    for (std::size_t i = 0; i < stages.size(); ++i) {
        auto* settings = std::get_if<Normalize>(&stages[i]);
        if (settings == nullptr || !std::exchange(settings->fold, false)) continue;
        const NodeId conv = firstConvolution(editor.model(), editor.model().findValue(fitted.input));
        if (!conv || i + 2 != stages.size() || std::cmp_less(i, fitted.before.onHost) ||
            std::get<ToTensor>(stages.back()).layout != Layout::Nchw) {
            report.push_back({.message = msg("The normalization is not folded: that needs it in the model, with a "
                                             "float32 convolution as its only reader.")});
            continue;
        }
        *settings = foldInto(editor, conv, *settings);
        folded = true;
        report.push_back({.message = settings->mean.empty()
                                         ? msg("Folded the normalization into the first convolution.")
                                         : msg("Folded the scale into the first convolution. The mean stays a stage, "
                                               "since the convolution pads."),
                          .nodes = {conv}});
    }
    return folded;
}

/// Adds the stages that go into the model, around the network.
class Joiner {
public:
    Joiner(Editor& editor, const Processing& fitted) : m_editor(editor), m_builder(editor), m_fitted(fitted) {}

    /// Returns how many classes the stages find, or 0.
    std::int64_t join(const NetworkPorts& ports) {
        std::map<std::string, Port> inputs;
        for (const Port& port : ports.inputs)
            inputs[ports.names.at(port.value)] = port;
        // ONNX Runtime 1.24 cannot load some models in which a weight decides an If, so these keep their inputs.
        const bool branches =
            std::ranges::any_of(model().allNodes(), [&](NodeId node) { return model()[node].is("If"); });
        for (const auto& [name, binding] : m_fitted.inputs)
            if (!branches && (!binding.file.empty() || !binding.constant.empty())) bind(name, binding, inputs.at(name));
        std::optional<Canvas> canvas;
        for (const auto& [name, chain] : m_fitted.chains()) {
            const Canvas last = feed(name, *chain, inputs.at(name));
            if (chain == &m_fitted.before) canvas = last;
        }
        m_builder.refresh();
        const std::int64_t classCount = finish(ports, canvas);
        m_builder.sweep();
        tidyPorts(ports);
        return classCount;
    }

private:
    const Model& model() const { return m_editor.model(); }

    void dropInput(ValueId value) {
        m_editor.change(mainGraph, [&](Graph& graph) {
            std::erase_if(graph.inputs, [&](const Port& port) { return port.value == value; });
        });
    }

    void bind(const std::string& name, const Binding& binding, const Port& port) {
        dropInput(port.value);
        m_editor.change(port.value, [&](Value& value) { value.weight = boundTensor(name, binding, port.type); });
    }

    Canvas feed(const std::string& name, const ImageChain& chain, const Port& port) {
        const bool allOnHost = chain.onHost == std::ssize(chain.stages);
        std::optional<Handover> handover;
        if (chain.onHost > 0)
            handover = {static_cast<std::size_t>(chain.onHost), allOnHost ? "" : pixelsInputName(name)};
        Canvas canvas = emitChain(m_builder, chain, handover).back();
        if (allOnHost) {
            // An image of the wrong size is for `HostStages` to refuse.
            if (m_builder.known(canvas.size) && !port.type.extents())
                m_builder.assume(port.value, portType(m_builder, canvas));
            return canvas;
        }
        requireFit(m_builder, canvas, name, port.type);
        // The network's input becomes the last stage's output, so it keeps its id and its name.
        if (!model().producer(canvas.pixels) || model().isUsed(canvas.pixels) || canvas.pixels == canvas.colors)
            canvas.pixels = m_builder.op("Identity", {canvas.pixels});
        dropInput(port.value);
        m_editor.change(model().producer(canvas.pixels), [&](Node& node) { node.outputs = {port.value}; });
        m_editor.remove(std::exchange(canvas.pixels, port.value));
        return canvas;
    }

    std::int64_t finish(const NetworkPorts& ports, const std::optional<Canvas>& canvas) {
        Results results;
        std::vector<Port> states;
        for (const Port& port : ports.outputs) {
            if (m_fitted.isState(ports.names.at(port.value)))
                states.push_back(port);
            else
                results.put(ports.names.at(port.value), port.value);
        }
        m_builder.setPrefix(std::string(StageBuilder::afterPrefix));
        for (std::size_t i = 0; i + m_fitted.afterOnHost < m_fitted.after.size(); ++i)
            emitResultStage(m_builder, results, m_fitted, i, canvas ? &*canvas : nullptr);
        if (std::ssize(m_fitted.after) == m_fitted.afterOnHost) return 0;
        std::vector<Port> outputs = toPorts(m_builder, results);
        outputs.insert(outputs.end(), states.begin(), states.end());
        m_editor.change(mainGraph, [&](Graph& graph) { graph.outputs = outputs; });
        return results.classCount;
    }

    /// Images come first among the inputs, and a name that only a swept stage wanted goes back to its owner.
    void tidyPorts(const NetworkPorts& ports) {
        m_editor.change(mainGraph, [&](Graph& graph) {
            std::ranges::stable_partition(graph.inputs, [&](const Port& port) {
                return !ports.names.contains(port.value) && port.type.rank() > 1;
            });
        });
        for (const auto& [value, name] : ports.names)
            if (model().contains(value) && !model().findValue(name)) m_builder.rename(value, name);
    }

    Editor& m_editor;
    StageBuilder m_builder;
    const Processing& m_fitted;
};

Message describePorts(const Model& model) {
    const auto list = [&](const std::vector<Port>& ports) {
        std::vector<std::string> parts;
        parts.reserve(ports.size());
        for (const Port& port : ports)
            parts.push_back(model[port.value].name + " " + toText(port.type));
        return join(parts);
    };
    return msg("The model takes %1, and gives %2.", list(model[mainGraph].inputs), list(model[mainGraph].outputs));
}

} // namespace

Attach Attach::of(const std::string& presetOrFile) {
    if (std::ranges::contains(presetNames(), toLower(presetOrFile))) return {.preset = toLower(presetOrFile)};
    loadProcessing(presetOrFile);
    return {.file = std::filesystem::absolute(presetOrFile)};
}

Processing Attach::processing() const {
    if (std::ranges::count(std::array{!preset.empty(), !file.empty(), stages.has_value()}, true) != 1)
        throw Error(msg("The step needs exactly one of 'preset', 'file' and 'stages'."));
    Processing result = stages ? *stages : loadProcessing(preset.empty() ? file.string() : preset);
    if (!labels.empty()) result.labels = readLabels(labels);
    return result;
}

void Attach::fields(Archive& archive) {
    archive.field("preset", preset);
    archive.field("file", file);
    archive.field("stages", stages);
    archive.field("labels", labels);
    archive.field("opset", opset, 0);
}

Message Attach::title() const {
    if (stages) return msg("Attach processing");
    return msg("Attach processing '%1'", preset.empty() ? file.filename().string() : preset);
}

Report Attach::apply(const StepContext& context) const {
    Editor& editor = context.editor;
    const Model& model = editor.model();
    requireSound(model, context.shapes);
    Report report;
    Processing wanted = processing();
    if (const std::optional<Processing> earlier = attachedProcessing(model)) {
        detachProcessing(editor);
        if (wanted.labels.empty()) wanted.labels = earlier->labels;
        report.push_back({.message = msg("Replaced the processing that was attached.")});
    }
    modernize(editor);
    Processing fitted = fitProcessing(std::move(wanted), model, Shapes(model));

    if (const std::int64_t needed = chooseOpset(fitted, model.opset(), opset); needed != model.opset()) {
        const Model before = model;
        convertOpset(editor, needed, context.progress);
        report.push_back({.message = msg("Converted the network from opset %1 to %2.", before.opset(), needed)});
        report.push_back(verifyStep(before, context));
    }

    context.progress.report(msg("Adding the stages"));
    const NetworkPorts ports = NetworkPorts::of(model);
    // The metadata keeps the whole normalization, which is what the network without its stages needs.
    Processing emitted = fitted;
    const bool folded = foldNormalization(editor, emitted, report);
    const std::int64_t classCount = Joiner(editor, emitted).join(ports);
    modernize(editor);
    requireSound(model, Shapes(model));

    const HostStages host = HostStages::of(model, fitted);
    fitLabels(fitted, host.classCount != 0 ? host.classCount : classCount);
    recordProcessing(editor, fitted, folded ? std::nullopt : std::optional(ports));
    report.push_back({.message = describePorts(model)});
    if (host.before || host.after)
        report.push_back({.message = msg("Some stages stay on the host. Netsmith runs them from the model's metadata; "
                                         "another runtime needs code of its own for them.")});
    return report;
}

} // namespace netsmith
