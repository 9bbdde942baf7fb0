#pragma once

#include "core/graph/Model.h"

namespace netsmith {

/// Which nodes of a graph get no box: Constant nodes, which become rows of the nodes that read them, and if asked,
/// QuantizeLinear and DequantizeLinear nodes with constant parameters, which become a badge or a row.
class Folding {
public:
    Folding() = default;
    /// `nodes` are those of the graph, producers first.
    Folding(const Model& model, GraphId graph, std::span<const NodeId> nodes, bool quantization);

    bool hides(NodeId node) const { return m_hidden[node.index]; }
    /// The value that `value` was made from by hidden nodes, or else itself.
    ValueId source(ValueId value) const {
        return value && value.index < std::ssize(m_sources) && m_sources[value.index] ? m_sources[value.index] : value;
    }
    /// The weight that stands for the value as a row, unless it comes along an edge.
    std::optional<Weight> row(const Model& model, ValueId value) const;

private:
    bool foldsQuantizer(const Model& model, const Node& node) const;
    bool foldsDequantizer(const Model& model, const Node& node) const;

    GraphId m_graph;
    std::vector<bool> m_hidden;
    std::vector<ValueId> m_sources;
};

} // namespace netsmith
