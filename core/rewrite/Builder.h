#pragma once

#include "core/graph/Editor.h"

namespace netsmith {

using Integers = std::vector<std::int64_t>;

/// A standard operator that is in no graph yet.
Node makeNode(std::string_view op, std::vector<ValueId> inputs, std::initializer_list<Attribute> attributes = {});

/// The opset from which the operator takes its axes as an input.
std::int64_t axesInputOpset(std::string_view op);

/// Adds nodes and constants to one graph, in the forms that its opset asks for.
class Builder {
public:
    /// New nodes go beside the first of `sources`, are named after it, and have them all as origins.
    Builder(Editor& editor, std::span<const NodeId> sources);
    /// For nodes that stand for no others. Their names start with `stem`.
    Builder(Editor& editor, GraphId graph, std::string stem);

    Editor& editor() const { return m_editor; }
    const Model& model() const { return m_editor.model(); }
    std::int64_t opset() const { return m_opset; }

    /// Returns the node's first output, which is a new value unless it has outputs.
    ValueId add(Node node);
    ValueId op(std::string_view op, std::vector<ValueId> inputs, std::initializer_list<Attribute> attributes = {});
    ValueId cast(ValueId input, DataType type);
    /// Stores `node` under `id`, with the old node's name and notes, and its outputs unless it has its own.
    void replace(NodeId id, Node node);

    /// An initializer, or inside a function a Constant node.
    ValueId constant(Weight weight, std::string_view role = "constant");
    ValueId integers(const Integers& values, std::string_view role);
    ValueId scalar(double value, DataType type);

    /// A Squeeze, an Unsqueeze or a reduction.
    Node withAxes(std::string_view op, ValueId input, const Integers& axes);
    /// `steps` may be empty, and must be all 1 before opset 10.
    Node slice(ValueId input, const Integers& starts, const Integers& ends, const Integers& axes,
               const Integers& steps = {});
    Node reshape(ValueId input, const Integers& shape);

protected:
    void setOpset(std::int64_t opset) { m_opset = opset; }

private:
    Editor& m_editor;
    GraphId m_graph;
    std::int64_t m_opset;
    std::string m_stem;
    std::vector<Origin> m_origins;
};

} // namespace netsmith
