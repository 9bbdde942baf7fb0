#pragma once

#include "core/graph/Shapes.h"

#include <functional>

namespace netsmith {

/// Stands for a part of the graph in a pattern, and finds it in a match. Copies stand for the same part.
class Capture {
public:
    Capture();

    bool operator==(const Capture&) const = default;

private:
    int m_id;
};

/// In a pattern it matches any value. Where it occurs twice, it must be the same value, so patterns can be DAGs.
class ValueCapture : public Capture {};
class NodeCapture : public Capture {};

class Match;

/// Describes a value by what computes it: `op("Mul", {x, op("Sigmoid", {x})})`.
class Pattern {
public:
    Pattern() = default;
    Pattern(ValueCapture capture);

    Pattern as(ValueCapture capture) const;
    Pattern as(NodeCapture capture) const;
    /// Lets other nodes read this node's output too. Otherwise only the root's may leave a match.
    Pattern shared() const;

    /// The operators that the root can be.
    std::vector<std::string> rootOperators() const;

    /// Calls `accept` with each way in which the pattern fits at `root`, until it returns true. Returns whether it did.
    bool match(const Model& model, const Shapes& shapes, NodeId root,
               const std::function<bool(const Match&)>& accept) const;

private:
    struct Tree;
    friend class Matcher;
    friend Pattern anyOp(std::vector<std::string> ops, std::vector<Pattern> inputs);
    friend Pattern either(std::vector<Pattern> alternatives);
    friend Pattern constant(ValueCapture capture);
    friend Pattern number(double value);

    explicit Pattern(Tree tree);

    std::shared_ptr<const Tree> m_tree;
};

/// The first output of a standard operator whose first inputs fit. Two operands that commute fit in either order.
Pattern op(std::string_view name, std::vector<Pattern> inputs = {});
Pattern anyOp(std::vector<std::string> ops, std::vector<Pattern> inputs = {});
Pattern either(std::vector<Pattern> alternatives);
Pattern constant(ValueCapture capture);
/// A constant with one element, equal to `value` as far as its type can be, that adds no axes by broadcasting.
Pattern number(double value);

/// A place where a pattern fits.
class Match {
public:
    Match(const Model& model, const Shapes& shapes) : model(model), shapes(shapes) {}

    /// The default id for a capture in an alternative that was not taken.
    ValueId operator[](ValueCapture capture) const;
    NodeId id(NodeCapture capture) const;
    const Node& operator[](NodeCapture capture) const { return model[id(capture)]; }
    const Node& root() const { return model[m_nodes.front()]; }
    /// The root first.
    const std::vector<NodeId>& nodes() const { return m_nodes; }
    /// An inner node whose output is read elsewhere or is an output of its graph, though the pattern does not allow it.
    NodeId leak() const;

    const Type& type(ValueId value) const { return shapes[value]; }
    std::optional<int> rank(ValueId value) const { return shapes[value].rank(); }
    std::int64_t opset() const { return model.opset(root().graph); }

    const Model& model;
    const Shapes& shapes;

private:
    friend class Matcher;

    std::vector<NodeId> m_nodes;
    std::vector<NodeId> m_exclusive;
    /// Each capture with the index of its value or node.
    std::vector<std::pair<Capture, std::int32_t>> m_bindings;
};

} // namespace netsmith
