#include "widgets/graph/Folding.h"

#include <algorithm>
#include <ranges>

namespace netsmith {
namespace {

/// A hidden node needs a reader in its own graph, on which to show.
bool isReadOnlyBy(const Model& model, ValueId value, GraphId graph) {
    return model.isUsed(value) &&
           std::ranges::all_of(model.uses(value), [&](Use use) { return model[use.node].graph == graph; });
}

bool isPlain(const Model& model, const Node& node, std::string_view op) {
    return node.op == op && node.input(0) && node.outputs.size() == 1 && node.output() &&
           isReadOnlyBy(model, node.output(), node.graph) &&
           std::ranges::all_of(node.inputs | std::views::drop(1),
                               [&](ValueId input) { return !input || model.constant(input); });
}

} // namespace

Folding::Folding(const Model& model, GraphId graph, std::span<const NodeId> nodes, bool quantization)
    : m_graph(graph), m_hidden(model.nodeCapacity()), m_sources(model.valueCapacity()) {
    std::vector<bool> seen(model.nodeCapacity());
    for (const NodeId id : nodes) {
        const Node& node = model[id];
        if (node.is("Constant") && model.constant(node.output())) {
            m_hidden[id.index] = !model.isOutput(node.output()) && isReadOnlyBy(model, node.output(), node.graph);
        } else if (quantization && node.input(0)) {
            // A producer that comes later closes a cycle, which stays in sight.
            const NodeId producer = model.producer(node.input(0));
            const bool ordered = !producer || seen[producer.index] || model[producer].graph != node.graph;
            if (ordered && (foldsQuantizer(model, node) || foldsDequantizer(model, node))) {
                m_hidden[id.index] = true;
                m_sources[node.output().index] = source(node.input(0));
            }
        }
        seen[id.index] = true;
    }
}

std::optional<Weight> Folding::row(const Model& model, ValueId value) const {
    const ValueId original = source(value);
    const NodeId producer = model.producer(original);
    if (producer && model[producer].graph == m_graph && !hides(producer)) return std::nullopt;
    return model.constant(original);
}

bool Folding::foldsQuantizer(const Model& model, const Node& node) const {
    if (!isPlain(model, node, "QuantizeLinear") || model.isOutput(node.output())) return false;
    return std::ranges::all_of(model.uses(node.output()), [&](Use use) {
        const Node& reader = model[use.node];
        return use.slot == 0 && isPlain(model, reader, "DequantizeLinear") &&
               !(model.isOutput(reader.output()) && model.constant(source(node.input(0))));
    });
}

bool Folding::foldsDequantizer(const Model& model, const Node& node) const {
    if (!isPlain(model, node, "DequantizeLinear")) return false;
    const ValueId original = source(node.input(0));
    if (model.constant(original)) return !model.isOutput(node.output());
    return original != node.input(0) && model[model.producer(node.input(0))].op == "QuantizeLinear";
}

} // namespace netsmith
