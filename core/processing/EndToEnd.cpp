#include "core/processing/EndToEnd.h"

#include "core/graph/Surgery.h"
#include "core/io/Archive.h"
#include "core/processing/ImageStages.h"

#include <ranges>
#include <utility>

namespace netsmith {
namespace {

constexpr std::string_view processingKey = "netsmith.processing";
constexpr std::string_view networkKey = "netsmith.network";

/// An input or output of the network, as the metadata holds it.
struct SavedPort {
    /// Its name in the end-to-end model.
    std::string tensor;
    std::string name;
    std::optional<std::string> shape;

    void fields(Archive& archive) {
        archive.required("tensor", tensor);
        archive.required("name", name);
        archive.field("shape", shape);
    }
};

struct SavedNetwork {
    std::vector<SavedPort> inputs;
    std::vector<SavedPort> outputs;

    void fields(Archive& archive) {
        archive.field("inputs", inputs);
        archive.field("outputs", outputs);
    }
};

/// Nothing unless the model still has every tensor that the metadata names.
std::optional<SavedNetwork> savedNetwork(const Model& model) {
    const std::string* text = model.info().findMetadata(networkKey);
    if (text == nullptr) return std::nullopt;
    SavedNetwork network;
    Archive::read(parseYaml(*text), network);
    const auto exists = [&](const SavedPort& port) { return static_cast<bool>(model.findValue(port.tensor)); };
    if (!std::ranges::all_of(network.inputs, exists) || !std::ranges::all_of(network.outputs, exists))
        return std::nullopt;
    return network;
}

void eraseMetadata(Editor& editor, std::string_view key) {
    editor.changeInfo(
        [&](ModelInfo& info) { std::erase_if(info.metadata, [&](const auto& entry) { return entry.first == key; }); });
}

/// Edits since attaching may have renamed the image input, fixed its size, or cut the stages off.
void followEdits(Processing& processing, const Model& model) {
    ImageChain& chain = processing.before;
    if (chain.stages.empty() || chain.onHost > 0) return;
    std::vector<Port> ports = model[mainGraph].inputs;
    const auto named = [&](const Port& port) { return model[port.value].name == chain.image.name; };
    const bool renamed = std::ranges::none_of(ports, named);
    const Type wanted = typeOf(chain.image);
    std::erase_if(ports, [&](const Port& port) {
        return port.type.element != wanted.element || port.type.rank() != wanted.rank() || (!renamed && !named(port));
    });
    if (ports.size() != 1) {
        chain = {};
        return;
    }
    chain.image.name = model[ports.front().value].name;
    if (const std::optional<Extents> fixed = ports.front().type.extents()) {
        chain.image.height =
            static_cast<int>(chain.image.format == PixelFormat::Nv12 ? (*fixed)[0] * 2 / 3 : (*fixed)[0]);
        chain.image.width = static_cast<int>((*fixed)[1]);
    }
}

/// By name, and then whatever lies upstream of a stage before the network or downstream of one after it.
std::pair<std::unordered_set<NodeId>, std::unordered_set<NodeId>> stageNodesOf(const Model& model) {
    const std::vector<NodeId> nodes = model.nodes();
    std::unordered_set<NodeId> before;
    std::unordered_set<NodeId> after;
    for (const NodeId node : nodes | std::views::reverse) {
        if (!before.contains(node) && !model[node].name.starts_with(StageBuilder::beforePrefix)) continue;
        before.insert(node);
        for (const ValueId input : model.dependencies(node))
            if (const NodeId producer = model.producer(input)) before.insert(producer);
    }
    for (const NodeId node : nodes) {
        const auto fromStage = [&](ValueId input) {
            return after.contains(model.producer(input)) && !model.constant(input);
        };
        if (model[node].name.starts_with(StageBuilder::afterPrefix) ||
            std::ranges::any_of(model.dependencies(node), fromStage))
            after.insert(node);
    }
    return {std::move(before), std::move(after)};
}

} // namespace

bool isEndToEnd(const Model& model) {
    return model.info().findMetadata(processingKey) != nullptr;
}

std::optional<Processing> attachedProcessing(const Model& model) {
    if (!isEndToEnd(model)) return std::nullopt;
    try {
        Processing processing = parseProcessing(*model.info().findMetadata(processingKey));
        for (const auto& [name, chain] : processing.chains())
            if (!std::holds_alternative<stage::ToTensor>(chain->stages.back()) || chain->onHost < 0 ||
                chain->onHost > std::ssize(chain->stages))
                throw Error(msg("The stages of '%1' are incomplete.", name));
        if (processing.afterOnHost < 0 || processing.afterOnHost > std::ssize(processing.after))
            throw Error(msg("The stages of '%1' are incomplete.", "after"));
        followEdits(processing, model);
        return processing;
    } catch (const Error& error) {
        throw Error(msg("The model's metadata '%1' is damaged. %2", processingKey, error.message()));
    }
}

NetworkBounds networkBounds(const Model& model) {
    if (!isEndToEnd(model)) return {{}, model.inputs(), model.outputs()};
    auto [before, after] = stageNodesOf(model);
    NetworkBounds bounds{std::move(before)};
    bounds.stageNodes.merge(after);
    std::unordered_set<ValueId> seen;
    for (const NodeId node : model.nodes()) {
        const bool inStage = bounds.stageNodes.contains(node);
        for (const ValueId value : model.dependencies(node)) {
            const NodeId producer = model.producer(value);
            const bool fromNetwork = producer && !bounds.stageNodes.contains(producer);
            if (inStage == fromNetwork && !model.constant(value) && seen.insert(value).second)
                (inStage ? bounds.outputs : bounds.inputs).push_back(value);
        }
    }
    for (const ValueId output : model.outputs())
        if (!bounds.stageNodes.contains(model.producer(output)) && seen.insert(output).second)
            bounds.outputs.push_back(output);
    return bounds;
}

NetworkPorts NetworkPorts::of(const Model& model) {
    NetworkPorts ports{model[mainGraph].inputs, model[mainGraph].outputs};
    for (const auto* list : {&ports.inputs, &ports.outputs})
        for (const Port& port : *list)
            ports.names[port.value] = model[port.value].name;
    return ports;
}

void recordProcessing(Editor& editor, const Processing& fitted, const std::optional<NetworkPorts>& ports) {
    const Model& model = editor.model();
    editor.changeInfo([&](ModelInfo& info) { info.setMetadata(processingKey, toYaml(fitted)); });
    eraseMetadata(editor, networkKey);
    if (!ports || !std::ranges::all_of(ports->names, [&](const auto& entry) { return model.contains(entry.first); }))
        return;
    const auto save = [&](const Port& port) {
        SavedPort saved{model[port.value].name, ports->names.at(port.value)};
        if (port.type.shape) saved.shape = "[" + toText(*port.type.shape, ",") + "]";
        return saved;
    };
    SavedNetwork network;
    std::ranges::transform(ports->inputs, std::back_inserter(network.inputs), save);
    std::ranges::transform(ports->outputs, std::back_inserter(network.outputs), save);
    editor.changeInfo([&](ModelInfo& info) { info.setMetadata(networkKey, toYaml(Archive::write(network))); });
}

bool canDetach(const Model& model) {
    return savedNetwork(model).has_value();
}

void detachProcessing(Editor& editor) {
    const Model& model = editor.model();
    const std::optional<SavedNetwork> network = savedNetwork(model);
    if (!network)
        throw Error(msg("The model's stages have been merged into its network, so they cannot be replaced. Start from "
                        "the model without processing."));
    const Shapes shapes(model);
    const auto restore = [&](const SavedPort& saved) {
        Port port{model.findValue(saved.tensor)};
        port.type = shapes[port.value].published();
        if (saved.shape && port.type.isTensor()) port.type.shape = parseShape(*saved.shape);
        return port;
    };
    Graph graph = model[mainGraph];
    const std::vector<Port> formerInputs = std::exchange(graph.inputs, {});
    graph.outputs.clear();
    std::ranges::transform(network->inputs, std::back_inserter(graph.inputs), restore);
    std::ranges::transform(network->outputs, std::back_inserter(graph.outputs), restore);
    for (const Port& port : graph.inputs) {
        if (const NodeId producer = model.producer(port.value)) editor.remove(producer);
        editor.change(port.value, [](Value& value) { value = {.name = value.name}; });
    }
    editor.replace(mainGraph, graph);
    editor.sweep();
    for (const Port& port : formerInputs)
        if (model.contains(port.value) && !model.isInput(port.value) && model.isUsed(port.value))
            throw Error(
                msg("Without its stages, the network still reads '%1'. Start from the model without processing.",
                    model[port.value].name));

    for (const auto& [saved, ports] :
         {std::pair(&network->inputs, &graph.inputs), std::pair(&network->outputs, &graph.outputs)})
        for (std::size_t i = 0; i < ports->size(); ++i)
            if (!model.findValue((*saved)[i].name))
                editor.change((*ports)[i].value, [&](Value& value) { value.name = (*saved)[i].name; });
    eraseMetadata(editor, processingKey);
    eraseMetadata(editor, networkKey);
    restateTypes(editor, shapes);
}

Model withoutProcessing(Model model) {
    if (isEndToEnd(model)) {
        Editor editor(model);
        detachProcessing(editor);
        editor.commit();
    }
    return model;
}

} // namespace netsmith
