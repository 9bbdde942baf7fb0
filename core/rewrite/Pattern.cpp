#include "core/rewrite/Pattern.h"

#include "core/rewrite/Operands.h"

#include <atomic>
#include <cmath>

namespace netsmith {

struct Pattern::Tree {
    enum class Kind : std::uint8_t { Any, Constant, Number, Operator, Either };

    Kind kind = Kind::Any;
    std::vector<std::string> ops;
    /// The inputs, or the alternatives.
    std::vector<Pattern> children;
    double number = 0;
    std::optional<ValueCapture> value;
    std::optional<NodeCapture> node;
    bool shared = false;
};

/// Searches depth first, and takes its bindings back when it backtracks.
class Matcher {
public:
    using Tree = Pattern::Tree;

    /// What is still to be matched, as a list on the call stack.
    struct Goal {
        const Tree* tree;
        ValueId value;
        /// The node that reads the value.
        const Node* reader;
        const Goal* next;
    };

    Matcher(const Model& model, const Shapes& shapes, NodeId root, const std::function<bool(const Match&)>& accept)
        : m_match(model, shapes), m_root(root), m_accept(accept) {}

    bool solve(const Goal* goal) {
        if (goal == nullptr) return m_accept(m_match);
        const std::size_t bindings = m_match.m_bindings.size();
        const std::size_t nodes = m_match.m_nodes.size();
        const std::size_t exclusive = m_match.m_exclusive.size();
        if (step(*goal)) return true;
        m_match.m_bindings.erase(m_match.m_bindings.begin() + static_cast<std::ptrdiff_t>(bindings),
                                 m_match.m_bindings.end());
        m_match.m_nodes.resize(nodes);
        m_match.m_exclusive.resize(exclusive);
        return false;
    }

private:
    bool step(const Goal& goal) {
        const Tree& tree = *goal.tree;
        if (!goal.value || (tree.value && !bind(*tree.value, goal.value.index))) return false;
        switch (tree.kind) {
        case Tree::Kind::Any: return solve(goal.next);
        case Tree::Kind::Constant: return m_match.model.constant(goal.value) && solve(goal.next);
        case Tree::Kind::Number: return isNumber(goal) && solve(goal.next);
        case Tree::Kind::Operator: return stepIntoNode(goal);
        case Tree::Kind::Either:
            return std::ranges::any_of(tree.children, [&](const Pattern& alternative) {
                const Goal chosen{alternative.m_tree.get(), goal.value, goal.reader, goal.next};
                return solve(&chosen);
            });
        }
        return false;
    }

    bool bind(Capture capture, std::int32_t index) {
        for (const auto& [bound, value] : m_match.m_bindings)
            if (bound == capture) return value == index;
        m_match.m_bindings.emplace_back(capture, index);
        return true;
    }

    bool isNumber(const Goal& goal) const {
        const auto found = constantScalar(m_match.model, goal.value);
        if (!found) return false;
        const Weight weight = *m_match.model.constant(goal.value);
        const double precision = !isFloat(weight.type()) ? 0 : bitsOf(weight.type()) <= 16 ? 1e-3 : 1e-6;
        if (!(std::abs(*found - goal.tree->number) <= precision * std::abs(goal.tree->number))) return false;
        return weight.rank() == 0 || std::ranges::any_of(goal.reader->inputs, [&](ValueId other) {
                   return other != goal.value && m_match.rank(other) >= weight.rank();
               });
    }

    bool stepIntoNode(const Goal& goal) {
        const Tree& tree = *goal.tree;
        const Model& model = m_match.model;
        const NodeId id = model.producer(goal.value);
        if (!id) return false;
        const Node& node = model[id];
        if (!node.isStandard() || !std::ranges::contains(tree.ops, node.op) || node.output() != goal.value ||
            node.graph != model[m_root].graph || node.inputs.size() < tree.children.size() || model.function(node))
            return false;
        if (tree.node && !bind(*tree.node, id.index)) return false;
        if (!std::ranges::contains(m_match.m_nodes, id)) m_match.m_nodes.push_back(id);
        if (!tree.shared && id != m_root) m_match.m_exclusive.push_back(id);

        const bool commutes = tree.children.size() == 2 && node.inputs.size() == 2 &&
                              isOneOf(node, {"Add", "Mul", "Min", "Max", "Sum", "Mean", "Equal", "And", "Or", "Xor"});
        return solveInputs(tree, node, false, tree.children.size(), goal.next) ||
               (commutes && solveInputs(tree, node, true, 2, goal.next));
    }

    /// Puts the first `count` inputs in front of the other goals.
    bool solveInputs(const Tree& tree, const Node& node, bool swapped, std::size_t count, const Goal* next) {
        if (count == 0) return solve(next);
        const std::size_t slot = count - 1;
        const Goal goal{tree.children[slot].m_tree.get(), node.inputs[swapped ? 1 - slot : slot], &node, next};
        return solveInputs(tree, node, swapped, slot, &goal);
    }

    Match m_match;
    NodeId m_root;
    const std::function<bool(const Match&)>& m_accept;
};

Capture::Capture() {
    static std::atomic<int> next;
    m_id = next++;
}

Pattern::Pattern(Tree tree) : m_tree(std::make_shared<const Tree>(std::move(tree))) {}

Pattern::Pattern(ValueCapture capture) : Pattern(Tree{.value = capture}) {}

Pattern Pattern::as(ValueCapture capture) const {
    Tree tree = *m_tree;
    tree.value = capture;
    return Pattern(std::move(tree));
}

Pattern Pattern::as(NodeCapture capture) const {
    Tree tree = *m_tree;
    tree.node = capture;
    return Pattern(std::move(tree));
}

Pattern Pattern::shared() const {
    Tree tree = *m_tree;
    tree.shared = true;
    return Pattern(std::move(tree));
}

std::vector<std::string> Pattern::rootOperators() const {
    if (!m_tree) return {};
    std::vector<std::string> ops = m_tree->ops;
    if (m_tree->kind == Tree::Kind::Either)
        for (const Pattern& alternative : m_tree->children)
            for (std::string& name : alternative.rootOperators())
                if (!std::ranges::contains(ops, name)) ops.push_back(std::move(name));
    return ops;
}

bool Pattern::match(const Model& model, const Shapes& shapes, NodeId root,
                    const std::function<bool(const Match&)>& accept) const {
    const Matcher::Goal goal{m_tree.get(), model[root].output(), &model[root], nullptr};
    return Matcher(model, shapes, root, accept).solve(&goal);
}

Pattern op(std::string_view name, std::vector<Pattern> inputs) {
    return anyOp({std::string(name)}, std::move(inputs));
}

Pattern anyOp(std::vector<std::string> ops, std::vector<Pattern> inputs) {
    return Pattern({.kind = Pattern::Tree::Kind::Operator, .ops = std::move(ops), .children = std::move(inputs)});
}

Pattern either(std::vector<Pattern> alternatives) {
    return Pattern({.kind = Pattern::Tree::Kind::Either, .children = std::move(alternatives)});
}

Pattern constant(ValueCapture capture) {
    return Pattern({.kind = Pattern::Tree::Kind::Constant, .value = capture});
}

Pattern number(double value) {
    return Pattern({.kind = Pattern::Tree::Kind::Number, .number = value});
}

ValueId Match::operator[](ValueCapture capture) const {
    for (const auto& [bound, index] : m_bindings)
        if (bound == capture) return ValueId(index);
    return {};
}

NodeId Match::id(NodeCapture capture) const {
    for (const auto& [bound, index] : m_bindings)
        if (bound == capture) return NodeId(index);
    return {};
}

NodeId Match::leak() const {
    const auto isOutside = [&](const Use& use) { return !std::ranges::contains(m_nodes, use.node); };
    for (const NodeId id : m_exclusive)
        for (const ValueId output : model[id].outputs)
            if (output && (model.isOutput(output) || std::ranges::any_of(model.uses(output), isOutside))) return id;
    return {};
}

} // namespace netsmith
