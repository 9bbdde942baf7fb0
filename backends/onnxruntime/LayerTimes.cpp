#include "backends/onnxruntime/LayerTimes.h"

#include "core/Text.h"
#include "core/graph/Editor.h"

#include <nlohmann/json.hpp>

#include <ranges>

namespace netsmith::ort {
namespace {

constexpr std::string_view marker = "<node ";

std::string tracingName(NodeId node) {
    return std::string(marker) + std::to_string(node.index) + ">";
}

NodeId nodeNamedIn(std::string_view name) {
    if (!name.contains(marker)) return {};
    name.remove_prefix(name.find(marker) + marker.size());
    return NodeId(static_cast<std::int32_t>(parseInteger(name.substr(0, name.find('>'))).value_or(-1)));
}

/// Gives the nodes that no kernel is named after to the kernel that they were fused into.
void attributeFusedNodes(std::vector<Layer>& layers, const Model& model) {
    std::unordered_map<NodeId, Layer*> layerOf;
    for (Layer& layer : layers)
        if (!layer.nodes.empty()) layerOf.try_emplace(layer.nodes.front(), &layer);
    const auto join = [&](NodeId node, NodeId neighbour) {
        const auto found = layerOf.find(neighbour);
        if (found == layerOf.end() || layerOf.contains(node)) return;
        Layer* const layer = found->second;
        layer->nodes.insert(layer->kernel.contains(model[node].op) ? layer->nodes.begin() : layer->nodes.end(), node);
        layerOf[node] = layer;
    };
    const auto joinReader = [&](NodeId node) {
        if (const ValueId output = model[node].output(); output && !model.uses(output).empty())
            join(node, model.uses(output).front().node);
    };
    // A kernel named after its last output starts at its convolution. Other nodes follow what they read.
    const std::vector<NodeId> nodes = model.nodes();
    for (const NodeId node : std::views::reverse(nodes))
        if (model[node].is("Conv") || model[node].is("BatchNormalization") || model[node].is("DequantizeLinear")) {
            const NodeId source =
                model[node].is("BatchNormalization") ? model.producer(model[node].input(0)) : NodeId();
            join(node, source);
            joinReader(node);
        }
    for (const NodeId node : nodes)
        for (const ValueId input : model.dependencies(node))
            join(node, model.producer(input));

    // A layout conversion that names nothing belongs to its neighbour in time.
    NodeId neighbour;
    for (const Layer& layer : std::views::reverse(layers))
        if (!layer.nodes.empty()) neighbour = layer.nodes.front();
    for (Layer& layer : layers) {
        if (layer.nodes.empty() && neighbour) layer.nodes.push_back(neighbour);
        if (!layer.nodes.empty()) neighbour = layer.nodes.front();
    }
}

} // namespace

Model withTracingNames(Model model) {
    Editor editor(model);
    for (const NodeId id : model.nodes()) {
        editor.change(id, [&](Node& node) { node.name = tracingName(id); });
        for (const ValueId output : model[id].outputs)
            if (output)
                editor.change(output,
                              [&](Value& value) { value.name = tracingName(id) + std::to_string(output.index); });
    }
    editor.commit();
    return model;
}

std::vector<Layer> readLayerTimes(const std::string& profile, const Model& model) {
    struct Event {
        std::int64_t start = 0;
        std::int64_t duration = 0;
        std::string name;
        std::string op;
    };
    std::vector<Event> events;
    std::vector<std::int64_t> runStarts;
    for (const nlohmann::json& entry : nlohmann::json::parse(profile)) {
        const std::string name = entry.value("name", "");
        if (name == "model_run") runStarts.push_back(entry["ts"]);
        if (name.ends_with("_kernel_time"))
            events.push_back({entry["ts"], entry["dur"], name, entry["args"].value("op_name", "")});
    }
    std::ranges::stable_sort(events, [](const Event& a, const Event& b) {
        return std::pair(a.start, b.duration) < std::pair(b.start, a.duration);
    });

    std::vector<Layer> layers;
    std::unordered_map<std::string, std::size_t> places;
    std::int64_t bodyEnd = 0;
    for (const Event& event : events) {
        const auto run = std::ranges::upper_bound(runStarts, event.start) - runStarts.begin() - 2;
        // The time of an If, Loop or Scan includes that of its body.
        if (run < 0 || (event.start < bodyEnd && !nodeNamedIn(event.name))) continue;
        if (event.op == "If" || event.op == "Loop" || event.op == "Scan") bodyEnd = event.start + event.duration;
        const auto [place, isNew] = places.try_emplace(event.name, layers.size());
        if (isNew) {
            layers.push_back({.device = std::string(Backends::referenceTarget),
                              .kernel = event.op,
                              .ms = std::vector<double>(runStarts.size() - 1)});
            if (const NodeId node = nodeNamedIn(event.name); model.contains(node)) layers.back().nodes.push_back(node);
        }
        layers[place->second].ms[run] += static_cast<double>(event.duration) / 1000;
    }
    attributeFusedNodes(layers, model);
    return layers;
}

} // namespace netsmith::ort
