#pragma once

#include "core/layout/Groups.h"
#include "core/layout/Layout.h"

namespace netsmith::layout {

/// A node, or a whole edge, as an upright bar through consecutive layers. Nodes fill even layers, and an edge fills
/// every layer between its two nodes, so a long edge costs no more than a short one. Bars never cross each other.
/// What can cross is a link: the joint between a bar that ends in one layer and a bar that starts in the next.
struct Bar {
    enum class Kind : std::uint8_t { Node, Junction, Edge, Trunk };

    Kind kind = Kind::Node;
    bool auxiliary = false;
    /// An edge that closes a cycle, and so points up.
    bool reversed = false;
    int first = 0;
    int last = 0;
    /// The graph's node or edge; for a trunk, one of the edges that it carries.
    int origin = 0;
    /// Of a node, or of the label that an edge has in its first layer. The width is measured along the layer.
    Size size;

    bool isLine() const { return kind == Kind::Edge || kind == Kind::Trunk; }
};

/// The graph's nodes are the first bars, in the same order.
struct Layers {
    int count = 0;
    std::vector<Bar> bars;
    Groups above;    ///< For each bar, the bars linked to its top.
    Groups below;    ///< For each bar, the bars linked to its bottom.
    Groups starting; ///< For each layer, the bars whose first layer it is.
    Groups ending;   ///< For each layer, the bars whose last layer it is.
};

/// Ranks the nodes so that edges are short, and gathers the edges of a port with many targets into a trunk. An edge
/// from a node to itself gets no bar.
Layers layered(const Graph& graph, Progress& progress);

} // namespace netsmith::layout
