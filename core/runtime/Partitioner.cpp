#include "core/runtime/Partitioner.h"

#include "core/Error.h"
#include "core/graph/Shapes.h"
#include "core/graph/Surgery.h"

#include <algorithm>
#include <map>

namespace netsmith {
namespace {

/// The node that has to run for the value to exist, if there is one.
NodeId sourceOf(const Model& model, ValueId value) {
    const NodeId producer = model.producer(value);
    return producer && model[producer].is("Constant") && model.constant(value) ? NodeId() : producer;
}

Side opposite(Side side) {
    return side == Side::Host ? Side::Accelerator : Side::Host;
}

/// The sides take turns, and `fewest` has the odd ones. Each node runs in the first turn of its side that is not before
/// that of any producer, so no order of the parts gets by with fewer odd turns.
std::vector<int> assignTurns(const Model& model, const std::vector<NodeId>& nodes,
                             const std::function<Side(NodeId)>& sideOf, Side fewest) {
    std::vector<int> turns(model.nodeCapacity(), -1);
    for (const NodeId node : nodes) {
        int turn = 0;
        for (const ValueId value : model.dependencies(node)) {
            const NodeId source = sourceOf(model, value);
            if (!source) continue;
            if (turns[source.index] < 0)
                throw Error(msg("Node '%1' depends on its own output. Break the cycle.", model.displayName(node)),
                            node);
            turn = std::max(turn, turns[source.index]);
        }
        const bool waits = (turn % 2 == 1) != (sideOf(node) == fewest);
        turns[node.index] = turn + (waits ? 1 : 0);
    }
    return turns;
}

void sortUnique(std::vector<ValueId>& values) {
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
}

} // namespace

std::vector<NodeId> nodesNeededFor(const Model& model, std::span<const ValueId> outputs) {
    std::vector<bool> needed(model.nodeCapacity());
    std::vector<ValueId> pending(outputs.begin(), outputs.end());
    while (!pending.empty()) {
        const NodeId source = sourceOf(model, pending.back());
        pending.pop_back();
        if (!source || needed[source.index]) continue;
        needed[source.index] = true;
        for (const ValueId value : model.dependencies(source))
            pending.push_back(value);
    }
    std::vector<NodeId> nodes = model.nodes();
    std::erase_if(nodes, [&](NodeId node) { return !needed[node.index]; });
    return nodes;
}

std::vector<Part> partition(const Model& model, std::span<const ValueId> outputs,
                            const std::function<Side(NodeId)>& sideOf, Side fewest) {
    const std::vector<NodeId> nodes = nodesNeededFor(model, outputs);
    const std::vector<int> turns = assignTurns(model, nodes, sideOf, fewest);

    std::map<int, Part> byTurn;
    for (const NodeId node : nodes) {
        const int turn = turns[node.index];
        Part& part = byTurn[turn];
        part.side = turn % 2 == 1 ? fewest : opposite(fewest);
        part.nodes.push_back(node);
        for (const ValueId value : model.dependencies(node)) {
            const NodeId source = sourceOf(model, value);
            if (source ? turns[source.index] == turn : !model.isInput(value)) continue;
            part.inputs.push_back(value);
            if (source) byTurn[turns[source.index]].outputs.push_back(value);
        }
    }
    for (const ValueId value : outputs)
        if (const NodeId source = sourceOf(model, value)) byTurn[turns[source.index]].outputs.push_back(value);

    std::vector<Part> parts;
    for (auto& [turn, part] : byTurn) {
        sortUnique(part.inputs);
        sortUnique(part.outputs);
        parts.push_back(std::move(part));
    }
    return parts;
}

Model extractPart(const Model& model, const Shapes& shapes, const Part& part) {
    Model extracted = model;
    Editor editor(extracted);
    cutModel(editor, shapes, part.inputs, part.outputs);
    modernize(editor);
    editor.commit();
    return extracted;
}

} // namespace netsmith
