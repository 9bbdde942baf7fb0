#pragma once

#include "core/graph/Model.h"

#include <functional>

namespace netsmith {

class Shapes;

/// The two engines that share a model: one that takes only some nodes, and the host, which takes the rest.
enum class Side : std::uint8_t { Accelerator, Host };

/// Nodes of the main graph that run together on one side.
struct Part {
    Side side = Side::Host;
    /// Producers before consumers.
    std::vector<NodeId> nodes;
    /// What it reads from the model's inputs and from earlier parts. Constants are not listed.
    std::vector<ValueId> inputs;
    /// What later parts, or the caller, read from it.
    std::vector<ValueId> outputs;
};

/// The nodes of the main graph that `outputs` depend on, producers first. Constant nodes count as weights.
std::vector<NodeId> nodesNeededFor(const Model& model, std::span<const ValueId> outputs);

/// Splits the nodes that `outputs` need into parts that run one after another, with the least possible number of
/// parts on the side `fewest`. Throws if the nodes form a cycle.
std::vector<Part> partition(const Model& model, std::span<const ValueId> outputs,
                            const std::function<Side(NodeId)>& sideOf, Side fewest);

/// The part as a model of its own, with the same ids and names.
Model extractPart(const Model& model, const Shapes& shapes, const Part& part);

} // namespace netsmith
