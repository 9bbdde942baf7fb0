#pragma once

#include "core/graph/Model.h"

#include <QColor>
#include <QString>

#include <unordered_map>

// The plain values that go into and come out of a GraphView.

namespace netsmith {

struct GraphSelection {
    std::vector<NodeId> nodes;
    std::vector<ValueId> values;

    bool empty() const { return nodes.empty() && values.empty(); }
    bool operator==(const GraphSelection&) const = default;
};

/// What the pointer is on: a node, a value, or with neither the background.
struct GraphTarget {
    /// The graph that is shown.
    GraphId graph = mainGraph;
    NodeId node;
    /// Of an edge, a weight's row, or the box of a graph's input or output.
    ValueId value;
    /// For an edge or a weight's row, the input that it feeds. Not set for an edge into a graph's output or a subgraph.
    std::optional<Use> use;
};

struct GraphOptions {
    bool attributes = false;
    bool weights = true;
    bool names = false;
    bool horizontal = false;
    /// Draws a QuantizeLinear and DequantizeLinear pair as a badge on its edge, and a dequantized weight as a row.
    bool foldQuantization = true;
    /// Draws each stage of attached processing as one box.
    bool foldStages = true;

    bool operator==(const GraphOptions&) const = default;
};

/// A number for each node, such as its time or its error. Nodes without one are grey.
struct NodeFigures {
    QString title;
    std::unordered_map<NodeId, double> values;
    /// Writes a value with its unit. Four significant digits if not set.
    std::function<QString(double)> format;
    bool logarithmic = false;
};

/// A class of nodes, such as those that were added or that run on an accelerator. Nodes in no class are grey.
struct NodeTint {
    QString label;
    QColor colour;
    std::vector<NodeId> nodes;
};

} // namespace netsmith
