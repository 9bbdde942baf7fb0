#include "core/rewrite/Proof.h"

#include "core/graph/Problems.h"
#include "core/graph/Surgery.h"
#include "core/rewrite/Opset.h"

#include <ranges>
#include <set>

namespace netsmith {
namespace {

/// A rule that was wrong this often is left out everywhere.
constexpr int mostFaults = 3;

/// Follows values through the rewrites that put others in their place.
class Successors {
public:
    explicit Successors(std::span<const Rewrite> rewrites) {
        // From the last, so that each chain is followed once.
        for (const Rewrite& rewrite : rewrites | std::views::reverse)
            for (const auto& [from, to] : rewrite.redirections | std::views::reverse)
                m_last[from] = (*this)[to];
    }

    ValueId operator[](ValueId value) const {
        const auto found = m_last.find(value);
        return found != m_last.end() ? found->second : value;
    }

private:
    std::unordered_map<ValueId, ValueId> m_last;
};

/// A result that is gone was taken into a later rewrite, whose own result covers it.
std::vector<Boundary> boundariesOf(const Model& before, const Model& after, std::span<const Rewrite> rewrites) {
    const Successors successors(rewrites);
    std::set<Boundary> boundaries;
    for (const Rewrite& rewrite : rewrites)
        for (const ValueId result : rewrite.results)
            if (before.contains(result) && before.isUsed(result) && !before.constant(result) &&
                after.contains(successors[result]) && after.isUsed(successors[result]))
                boundaries.insert({result, successors[result]});
    return {boundaries.begin(), boundaries.end()};
}

/// One run of the rules on a copy of the model.
class Attempt {
public:
    Attempt(const Model& before, const Shapes& shapes, std::span<const Rule> rules, const RewriteOptions& options,
            const Context& context)
        : m_before(before), m_work(before), m_editor(m_work), m_rewriter(m_editor, shapes, context, options) {
        m_rewriter.run(rules);
        m_patch = m_editor.commit();
    }

    const Rewriter& rewriter() const { return m_rewriter; }
    const Patch& patch() const { return m_patch; }

    /// Checks the model as it was after the first `count` rewrites.
    Verdict check(std::size_t count, const std::vector<Feeds>& samples) const {
        const auto rewrites = std::span(m_rewriter.rewrites()).first(count);
        const auto [nodes, values, graphs] = rewrites.back().patchEnd;
        Patch patch = m_patch;
        patch.nodes.resize(nodes);
        patch.values.resize(values);
        patch.graphs.resize(graphs);
        Model after = m_before;
        after.apply(patch);
        return verify(m_before, after,
                      {.samples = samples,
                       .boundaries = boundariesOf(m_before, after, rewrites),
                       .changedGraphs = changedSubgraphs(m_before, after)},
                      m_rewriter.context());
    }

    /// A rewrite before which the results agree and after which they do not, given the verdict on all of them.
    std::pair<const Rewrite&, Verdict> bisect(Verdict verdict, const std::vector<Feeds>& samples) const {
        std::size_t sound = 0;
        std::size_t faulty = m_rewriter.rewrites().size();
        while (faulty - sound > 1) {
            const std::size_t middle = std::midpoint(sound, faulty);
            Verdict there = check(middle, samples);
            if (there.kind != Verdict::Kind::Mismatch) {
                sound = middle;
                continue;
            }
            faulty = middle;
            verdict = std::move(there);
        }
        return {m_rewriter.rewrites()[faulty - 1], std::move(verdict)};
    }

private:
    const Model& m_before;
    Model m_work;
    Editor m_editor;
    Rewriter m_rewriter;
    Patch m_patch;
};

void sortUnique(std::vector<NodeId>& nodes) {
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
}

/// The node that gives the rewrite's result, or else one that reads it.
NodeId placeOf(const Model& after, ValueId result) {
    if (!after.contains(result)) return {};
    if (const NodeId producer = after.producer(result)) return producer;
    return after.uses(result).empty() ? NodeId() : after.uses(result).front().node;
}

std::vector<RuleEffect> effectsOf(const Model& before, const Rewriter& rewriter, std::span<const Rule> rules) {
    const Model& after = rewriter.model();
    std::vector<RuleEffect> effects;
    std::map<std::string, std::size_t> places;
    for (const Rule& rule : rules) {
        places[rule.name] = effects.size();
        effects.push_back({rule.name, rule.summary});
    }
    const Successors successors(rewriter.rewrites());
    for (const Rewrite& rewrite : rewriter.rewrites()) {
        RuleEffect& effect = effects[places[rewrite.site.first]];
        ++effect.count;
        for (const NodeId node : rewrite.nodes) {
            if (before.contains(node)) effect.sources.push_back(node);
            if (after.contains(node)) effect.results.push_back(node);
        }
        if (const NodeId place = placeOf(after, successors[rewrite.site.second])) effect.results.push_back(place);
    }
    for (const auto& [where, reason] : rewriter.nearMisses())
        if (before.contains(where.second)) effects[places[where.first]].nearMisses.emplace_back(where.second, reason);
    for (RuleEffect& effect : effects) {
        sortUnique(effect.sources);
        sortUnique(effect.results);
    }
    return effects;
}

Note leaveOut(const Rewrite& guilty, const Verdict& verdict, RewriteOptions& options) {
    const std::string& rule = guilty.site.first;
    options.leftOut.insert(guilty.site);
    if (std::ranges::count(options.leftOut, rule, &Site::first) < mostFaults && guilty.site.second)
        return {Note::Kind::Warning,
                msg("The rule '%1' was left out at '%2', since it changed the results. %3", rule, guilty.rootName,
                    verdict.message),
                guilty.nodes};
    options.leftOut.insert({rule, {}});
    return {Note::Kind::Warning,
            msg("The rule '%1' was left out everywhere, since it changed the results again, at '%2'. %3", rule,
                guilty.rootName, verdict.message),
            guilty.nodes};
}

void rewriteAndProve(const StepContext& context, const Model& before, const Shapes& shapes, std::span<const Rule> rules,
                     RewriteOptions options, RewriteResult& result) {
    const std::vector<Feeds> samples = samplesFor(before, context);
    while (true) {
        const Attempt attempt(before, shapes, rules, options, context);
        const std::size_t count = attempt.rewriter().rewrites().size();
        const Verdict verdict = count > 0 ? attempt.check(count, samples)
                                          : Verdict{Verdict::Kind::Verified, msg("No rule changed the model.")};
        if (verdict.kind != Verdict::Kind::Mismatch) {
            context.editor.apply(attempt.patch());
            result.effects = effectsOf(before, attempt.rewriter(), rules);
            result.proof.push_back(verdict.note());
            break;
        }
        context.progress.report(msg("Looking for the rewrite that changes the results"));
        const auto [guilty, evidence] = attempt.bisect(verdict, samples);
        result.proof.push_back(leaveOut(guilty, evidence, options));
    }
    for (Note& note : result.proof)
        std::erase_if(note.nodes,
                      [&](NodeId node) { return !before.contains(node) || !context.model().contains(node); });
}

} // namespace

Report RewriteResult::report() const {
    Report notes{{Note::Kind::Info, msg("%1 nodes became %2.", nodesBefore, nodesAfter)}};
    for (const RuleEffect& effect : effects)
        if (effect.count > 0)
            notes.push_back(
                {Note::Kind::Info, msg("%1 × %2: %3", effect.count, effect.rule, effect.summary), effect.results});
    notes.append_range(proof);
    return notes;
}

Shapes prepareForRewriting(const StepContext& context, Report& report) {
    const Model& model = context.model();
    if (model.opset() > 0 && model.opset() < oldestTargetOpset) {
        report.push_back({Note::Kind::Warning,
                          msg("The opset was raised from %1 to %2 first. ONNX Runtime does not run opset %1, so "
                              "the check starts from the raised model.",
                              model.opset(), oldestTargetOpset)});
        convertOpset(context.editor, oldestTargetOpset, context.progress);
    }
    modernize(context.editor);
    Shapes shapes = context.shapes;
    if (!context.editor.patch().empty()) shapes.update(model, context.editor.patch());
    requireSound(model, shapes);
    return shapes;
}

RewriteResult rewriteWithProof(const StepContext& context, std::span<const Rule> rules, RewriteOptions options) {
    const Model& model = context.model();
    RewriteResult result{.nodesBefore = model.allNodes().size()};
    Shapes shapes = prepareForRewriting(context, result.proof);
    const Model before = model;
    if (context.verify) {
        rewriteAndProve(context, before, shapes, rules, std::move(options), result);
    } else {
        Rewriter rewriter(context.editor, std::move(shapes), context, std::move(options));
        rewriter.run(rules);
        result.effects = effectsOf(before, rewriter, rules);
        result.proof.push_back(Verdict::skipped().note());
    }
    result.nodesAfter = model.allNodes().size();
    return result;
}

} // namespace netsmith
