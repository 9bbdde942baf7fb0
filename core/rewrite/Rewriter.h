#pragma once

#include "core/rewrite/Rule.h"
#include "core/runtime/Backend.h"

#include <set>

namespace netsmith {

/// A rule at one place: its name, and the first output of the root.
using Site = std::pair<std::string, ValueId>;

struct RewriteOptions {
    static constexpr std::int64_t usualGrowthLimit = 1'000'000;

    /// By how many bytes folding one node may make the weights grow.
    std::int64_t growthLimit = usualGrowthLimit;
    /// Where rules are not to apply. The default id stands for everywhere.
    std::set<Site> leftOut;
};

/// One application of one rule.
struct Rewrite {
    Site site;
    /// The nodes that it matched, the root first, and the root's name.
    std::vector<NodeId> nodes;
    std::string rootName;
    /// The values that it may have spoilt. For a rewrite in a subgraph, the outputs of the node that holds it.
    std::vector<ValueId> results;
    std::vector<std::pair<ValueId, ValueId>> redirections;
    /// The lengths of the editor's lists of changed nodes, values and graphs, once it was done.
    std::array<std::size_t, 3> patchEnd{};
};

/// Applies rules until none fits, in the main graph and its subgraphs. It keeps the shapes up to date, refuses matches
/// whose inner values are needed elsewhere, and removes what a rewrite leaves unused. A round takes linear time.
class Rewriter {
public:
    /// `shapes` are those of the editor's model as it is now.
    Rewriter(Editor& editor, Shapes shapes, const Context& context, RewriteOptions options = {});

    /// Earlier rules go first where several fit. Throws if they undo each other without end.
    void run(std::span<const Rule> rules);

    const std::vector<Rewrite>& rewrites() const { return m_rewrites; }
    /// Why rules that came close did not apply in the last round, by rule and root.
    const std::map<std::pair<std::string, NodeId>, Message>& nearMisses() const { return m_nearMisses; }

    // For rules that are passes.

    const Model& model() const { return m_editor.model(); }
    const Shapes& shapes() const { return m_shapes; }
    const Context& context() const { return m_context; }
    const RewriteOptions& options() const { return m_options; }
    std::vector<NodeId> order() const { return nodesInOrder(model()); }
    /// Brings the node's shapes up to date with the rewrites before it. False if it has left the model.
    bool refresh(NodeId node);
    /// Lets `build` replace the nodes, the first of which is the root. Returns whether it did.
    bool attempt(const Rule& rule, std::span<const NodeId> nodes, const std::function<Outcome(Replacement&)>& build);
    void decline(const Rule& rule, NodeId root, Message reason);
    /// Removes a weight that nothing reads.
    void dropWeight(const Rule& rule, ValueId weight);
    /// Counts towards the growth of the weights, and returns the sum so far.
    std::int64_t grow(std::int64_t bytes) { return m_growth += bytes; }

private:
    using RuleIndex = std::unordered_map<std::string, std::vector<const Rule*>>;

    void sweep(const RuleIndex& index);
    void visit(NodeId node, const RuleIndex& index);
    bool isLeftOut(const Site& site) const;
    void catchUp(const Patch& patch, std::span<const NodeId> matched, std::int32_t firstNewNode);
    void markStale(NodeId node);
    void record(Rewrite rewrite);

    Editor& m_editor;
    Shapes m_shapes;
    const Context& m_context;
    RewriteOptions m_options;
    std::size_t m_mostRewrites;
    std::int64_t m_growth = 0;
    std::vector<bool> m_stale;
    /// Nodes that a rewrite has just made, to be visited before the sweep goes on.
    std::vector<NodeId> m_fresh;
    std::vector<Rewrite> m_rewrites;
    std::map<std::pair<std::string, NodeId>, Message> m_nearMisses;
};

} // namespace netsmith
