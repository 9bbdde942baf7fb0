#pragma once

#include "core/Progress.h"
#include "core/graph/Model.h"

namespace netsmith {

/// Which parts of one model correspond to which of another. Constant nodes take no part: they count as weights.
struct NodeMatching {
    /// By the index of a node of the first model, and of the second. The default id where there is no partner.
    std::vector<NodeId> partnerOfFirst;
    std::vector<NodeId> partnerOfSecond;
    std::vector<std::pair<GraphId, GraphId>> graphs;
    /// The partners of the first model's graph inputs.
    std::map<ValueId, ValueId> inputs;

    /// The second model's value in the place of one of the first, or the default id.
    ValueId partnerOf(ValueId value, const Model& first, const Model& second) const;
};

/// Goes from the surest evidence to the weakest: equal weights, equal names in equal surroundings, equal structure
/// back to the inputs or on to the outputs, then names alone. After each, matches spread to their neighbours.
NodeMatching matchNodes(const Model& first, const Model& second, Progress& progress);

/// In order, without the Constant nodes that other nodes read.
std::vector<NodeId> comparedNodes(const Model& model, GraphId graph);

} // namespace netsmith
