#include "core/rewrite/Rewriter.h"

#include <ranges>
#include <set>
#include <utility>

namespace netsmith {
namespace {

constexpr int mostRounds = 24;

void appendGiven(std::vector<ValueId>& values, const std::vector<ValueId>& more) {
    std::ranges::copy_if(more, std::back_inserter(values), [](ValueId value) { return bool(value); });
}

} // namespace

Rewriter::Rewriter(Editor& editor, Shapes shapes, const Context& context, RewriteOptions options)
    : m_editor(editor), m_shapes(std::move(shapes)), m_context(context), m_options(std::move(options)),
      m_mostRewrites(100'000 + (20 * static_cast<std::size_t>(editor.model().valueCapacity()))) {}

void Rewriter::run(std::span<const Rule> rules) {
    RuleIndex index;
    for (const Rule& rule : rules)
        for (const std::string& name : rule.pattern.rootOperators())
            index[name].push_back(&rule);

    for (int round = 0; round < mostRounds; ++round) {
        m_context.progress.report(msg("Rewriting, round %1", round + 1));
        const std::size_t done = m_rewrites.size();
        m_nearMisses.clear();
        for (const Rule& rule : rules)
            if (rule.pass && !isLeftOut({rule.name, {}})) rule.pass(*this, rule);
        sweep(index);
        if (m_rewrites.size() == done) return;
    }
}

void Rewriter::sweep(const RuleIndex& index) {
    m_fresh.clear();
    for (const NodeId next : order()) {
        m_fresh.push_back(next);
        while (!m_fresh.empty()) {
            const NodeId node = m_fresh.back();
            m_fresh.pop_back();
            visit(node, index);
        }
    }
}

void Rewriter::visit(NodeId node, const RuleIndex& index) {
    if (!refresh(node) || m_shapes.failures().contains(node)) return;
    const auto candidates = index.find(model()[node].op);
    if (candidates == index.end()) return;
    for (const Rule* rule : candidates->second) {
        const auto apply = [&](const Match& match) {
            return attempt(*rule, match.nodes(), [&](Replacement& replacement) {
                const NodeId leak = match.leak();
                const Message reason =
                    leak ? msg("the output of '%1' is needed elsewhere", model().displayName(leak)) : Message();
                // The rule is asked even so, since only what it would have done counts as a near miss.
                Outcome outcome = rule->rewrite(match, replacement);
                return leak && outcome.applied ? declined(reason) : outcome;
            });
        };
        if (rule->pattern.match(model(), m_shapes, node, apply)) return;
    }
}

bool Rewriter::refresh(NodeId node) {
    m_context.progress.check();
    if (!model().contains(node)) return false;
    if (std::cmp_greater_equal(node.index, m_stale.size()) || !m_stale[node.index]) return true;
    m_stale[node.index] = false;
    if (m_shapes.infer(model(), node))
        for (const ValueId output : model()[node].outputs)
            if (output)
                for (const Use& use : model().uses(output))
                    markStale(use.node);
    return true;
}

void Rewriter::markStale(NodeId node) {
    m_stale.resize(model().nodeCapacity());
    for (; node; node = model().owner(model()[node].graph))
        m_stale[node.index] = true;
}

bool Rewriter::isLeftOut(const Site& site) const {
    return !m_options.leftOut.empty() &&
           (m_options.leftOut.contains(site) || m_options.leftOut.contains({site.first, {}}));
}

bool Rewriter::attempt(const Rule& rule, std::span<const NodeId> nodes,
                       const std::function<Outcome(Replacement&)>& build) {
    const NodeId root = nodes.front();
    Rewrite rewrite{.site = {rule.name, model()[root].output()}, .rootName = model().displayName(root)};
    if (isLeftOut(rewrite.site)) return false;
    std::vector<ValueId> released;
    for (const NodeId id : nodes) {
        appendGiven(rewrite.results, model()[id].outputs);
        released.append_range(model().dependencies(id));
    }
    released.append_range(rewrite.results);
    if (model()[root].graph != mainGraph) {
        rewrite.results.clear();
        appendGiven(rewrite.results, model()[model().ancestorIn(mainGraph, root)].outputs);
    }

    const std::int32_t firstNewNode = model().nodeCapacity();
    const std::int32_t firstNewValue = model().valueCapacity();
    Editor editor(&m_editor);
    Replacement replacement(editor, nodes);
    Outcome outcome = build(replacement);
    if (!outcome.applied) {
        if (!outcome.reason.empty()) decline(rule, root, std::move(outcome.reason));
        return false;
    }
    for (std::int32_t index = firstNewValue; index < model().valueCapacity(); ++index)
        released.emplace_back(index);
    editor.sweep(std::move(released));
    rewrite.nodes.assign_range(nodes);
    rewrite.redirections = replacement.redirections();
    catchUp(editor.commit(), nodes, firstNewNode);
    record(std::move(rewrite));
    return true;
}

void Rewriter::decline(const Rule& rule, NodeId root, Message reason) {
    m_nearMisses[{rule.name, root}] = std::move(reason);
}

void Rewriter::dropWeight(const Rule& rule, ValueId weight) {
    Rewrite rewrite{.site = {rule.name, weight}, .rootName = model()[weight].name};
    if (isLeftOut(rewrite.site)) return;
    m_editor.remove(weight);
    record(std::move(rewrite));
}

/// Infers what the rewrite built. Nodes that merely read another value now wait for their turn.
void Rewriter::catchUp(const Patch& patch, std::span<const NodeId> matched, std::int32_t firstNewNode) {
    for (const Change<Value>& change : patch.values) {
        if (!model().contains(change.id) || !model()[change.id].weight) continue;
        m_shapes.noteWeight(model(), change.id);
        for (const Use& use : model().uses(change.id))
            markStale(use.node);
    }
    const std::set<NodeId> old(matched.begin(), matched.end());
    std::vector<NodeId> built;
    for (const Change<Node>& change : patch.nodes) {
        if (!model().contains(change.id)) continue;
        markStale(change.id);
        if (change.id.index >= firstNewNode || old.contains(change.id)) built.push_back(change.id);
    }
    for (const NodeId node : built)
        refresh(node);
    m_fresh.append_range(built | std::views::reverse);
}

void Rewriter::record(Rewrite rewrite) {
    if (m_rewrites.size() >= m_mostRewrites)
        throw Error(msg("The rule '%1' keeps rewriting '%2'. Switch it off, or the rule that undoes it.",
                        rewrite.site.first, rewrite.rootName));
    const Patch& patch = m_editor.patch();
    rewrite.patchEnd = {patch.nodes.size(), patch.values.size(), patch.graphs.size()};
    m_rewrites.push_back(std::move(rewrite));
}

} // namespace netsmith
