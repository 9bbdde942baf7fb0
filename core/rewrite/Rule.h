#pragma once

#include "core/rewrite/Operands.h"
#include "core/rewrite/Pattern.h"

namespace netsmith {

class Rewriter;

struct Outcome {
    bool applied = false;
    /// Why a rule that came close did not apply. Empty where there is nothing to tell.
    Message reason;
};

inline Outcome notApplicable() {
    return {};
}
inline Outcome declined(Message reason) {
    return {.reason = std::move(reason)};
}

/// Builds what takes the place of some nodes, the first of which is the root. If the rule then declines, all that it
/// built is taken back. A value never changes its meaning: what a rule computes in another way keeps its id, and what
/// it computes anew gets a new one. So other readers of a matched node are safe, and the proof knows what to compare.
class Replacement : public Builder {
public:
    Replacement(Editor& editor, std::span<const NodeId> nodes) : Builder(editor, nodes), m_root(nodes.front()) {}

    /// The root becomes this node.
    Outcome by(Node node);
    /// Whatever read the root's outputs reads these.
    Outcome by(ValueId value) { return by(std::vector{value}); }
    Outcome by(const std::vector<ValueId>& values);
    /// The root's outputs become weights. Unused ones need none.
    Outcome byWeights(const std::vector<std::optional<Weight>>& weights);
    /// An inner node that only the match reads becomes this node, and gives the root's output. It keeps its name.
    Outcome into(NodeId inner, Node node);
    /// The root becomes this node with a new output, from which the node that `finish` returns makes the old one.
    Outcome around(Node node, const std::function<Node(ValueId)>& finish);
    /// An inner node that only the match reads becomes this node. Returns its output, which is a new value.
    ValueId relink(NodeId inner, Node node);

    /// Makes all that reads `from` read `to`, which holds the same.
    void redirect(ValueId from, ValueId to);
    const std::vector<std::pair<ValueId, ValueId>>& redirections() const { return m_redirections; }

private:
    NodeId m_root;
    std::vector<std::pair<ValueId, ValueId>> m_redirections;
};

/// One way to rewrite a graph and keep its results.
///
///     const ValueCapture x;
///     Rule rule{"remove-double-negation", msg("Remove Neg of Neg"), op("Neg", {op("Neg", {x})}),
///               [=](const Match& m, Replacement& r) { return r.by(m[x]); }};
struct Rule {
    /// As projects and the command line name it.
    std::string name;
    Message summary;
    Pattern pattern;
    /// Checks what the pattern cannot say, and builds the replacement.
    std::function<Outcome(const Match&, Replacement&)> rewrite;
    /// In place of the last two, for a rule that must see the whole graph. It runs once in each round.
    std::function<void(Rewriter&, const Rule&)> pass;
};

} // namespace netsmith
