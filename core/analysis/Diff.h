#pragma once

#include "core/Progress.h"
#include "core/graph/Model.h"

namespace netsmith {

/// One node that differs between two models.
struct NodeDifference {
    enum class Kind : std::uint8_t { Added, Removed, Changed };

    Kind kind = Kind::Changed;
    /// The default id in the model that lacks the node.
    NodeId first;
    NodeId second;
    /// For a changed node, one line for each attribute, weight or connection.
    std::vector<Message> details;
};

std::string_view toText(NodeDifference::Kind kind);

struct ModelDiff {
    /// Inputs, outputs, opsets and metadata.
    std::vector<Message> model;
    /// In all graphs. Removed nodes come first, then the others in the second model's order.
    std::vector<NodeDifference> nodes;
    /// Every pair of nodes that correspond, changed or not.
    std::vector<std::pair<NodeId, NodeId>> matches;
    /// How many of those differ in name. That alone is no change.
    std::int64_t renamed = 0;

    bool empty() const { return model.empty() && nodes.empty(); }
};

/// Matches nodes by structure and by name, and compares their attributes, weights and connections.
/// A Constant node counts as a weight of the nodes that read it.
ModelDiff diffModels(const Model& first, const Model& second, Progress& progress = Progress::none());

/// Both models in one, for drawing only: the second, with the removed nodes of the first wired in.
struct Overlay {
    /// The second model's nodes keep their ids.
    Model model;
    /// For each entry of `ModelDiff::nodes`, its node here. The default id if its whole subgraph was removed.
    std::vector<NodeId> nodes;
};

Overlay overlayModels(const Model& first, const Model& second, const ModelDiff& diff);

} // namespace netsmith
