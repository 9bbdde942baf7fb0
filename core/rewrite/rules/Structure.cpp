#include "core/rewrite/Inline.h"
#include "core/rewrite/Rewriter.h"
#include "core/rewrite/rules/Rules.h"

#include <ranges>
#include <utility>

namespace netsmith::rules {
namespace {

void mix(std::size_t& hash, std::size_t more) {
    constexpr std::size_t prime = 0x100000001b3;
    hash = (hash ^ more) * prime;
}

std::size_t hashOf(std::span<const std::byte> bytes) {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

/// Finds equal weights. It reads all of a large one only if another begins in the same way.
class WeightIndex {
public:
    explicit WeightIndex(const Model& model) : m_model(model) {}

    /// The first weight so far that equals this one and that its readers can see.
    ValueId first(ValueId value) {
        ValueId& known = m_first[value];
        if (!known || !m_model.contains(known)) known = search(value);
        return known;
    }

private:
    ValueId search(ValueId value) {
        constexpr std::int64_t beginning = 256;
        const Weight& weight = *m_model[value].weight;
        if (bitsOf(weight.type()) == 0) return value;
        std::size_t hash = hashOf(std::as_bytes(std::span(weight.shape())));
        mix(hash, static_cast<std::size_t>(weight.type()));
        mix(hash, hashOf((weight.size() <= beginning ? weight.load() : weight.loadRange(0, beginning)).bytes()));
        if (weight.size() > beginning) {
            const auto [alike, isNew] = m_alike.try_emplace(hash, value);
            if (isNew) return value;
            if (const ValueId earlier = std::exchange(alike->second, {}); m_model.contains(earlier))
                m_byContents.emplace(hashOf(m_model[earlier].weight->load().bytes()), earlier);
            hash = hashOf(weight.load().bytes());
        }
        const auto [begin, end] = m_byContents.equal_range(hash);
        for (const ValueId other : std::ranges::subrange(begin, end) | std::views::values) {
            if (!m_model.contains(other)) continue;
            const GraphId home = m_model[other].graph;
            if ((home == mainGraph || home == m_model[value].graph) && *m_model[other].weight == weight) return other;
        }
        m_byContents.emplace(hash, value);
        return value;
    }

    const Model& m_model;
    std::unordered_map<ValueId, ValueId> m_first;
    /// By how large weights begin: the one that has not been read whole yet.
    std::unordered_map<std::size_t, ValueId> m_alike;
    std::unordered_multimap<std::size_t, ValueId> m_byContents;
};

void mergeDuplicateWeights(Rewriter& rewriter, const Rule& rule) {
    const Model& model = rewriter.model();
    WeightIndex index(model);
    for (const NodeId id : rewriter.order()) {
        if (!rewriter.refresh(id)) continue;
        std::vector<ValueId> inputs = model[id].inputs;
        for (ValueId& input : inputs)
            if (input && model[input].weight) input = index.first(input);
        if (inputs == model[id].inputs) continue;
        rewriter.attempt(rule, {&id, 1}, [&](Replacement& r) {
            Node node = model[id];
            node.inputs = inputs;
            return r.by(std::move(node));
        });
    }
}

std::size_t hashOf(const Node& node) {
    std::size_t hash = std::hash<std::string>()(node.op);
    mix(hash, node.graph.index);
    mix(hash, hashOf(std::as_bytes(std::span(node.inputs))));
    std::size_t attributes = 0;
    for (const Attribute& attribute : node.attributes) {
        if (const auto* integer = std::get_if<std::int64_t>(&attribute.value)) attributes += *integer;
        if (const auto* real = std::get_if<float>(&attribute.value)) attributes += std::hash<float>()(*real);
        if (const auto* list = std::get_if<Integers>(&attribute.value))
            attributes += hashOf(std::as_bytes(std::span(*list)));
    }
    mix(hash, attributes);
    return hash;
}

bool computeTheSame(const Node& one, const Node& other) {
    const auto bothGiven = [](ValueId a, ValueId b) { return bool(a) == bool(b); };
    const auto inOther = [&](const Attribute& attribute) {
        const Attribute* found = other.attribute(attribute.name);
        return found != nullptr && found->value == attribute.value;
    };
    return one.op == other.op && one.graph == other.graph && one.inputs == other.inputs &&
           std::ranges::equal(one.outputs, other.outputs, bothGiven) &&
           one.attributes.size() == other.attributes.size() && std::ranges::all_of(one.attributes, inOther);
}

void mergeCommonSubexpressions(Rewriter& rewriter, const Rule& rule) {
    const Model& model = rewriter.model();
    std::unordered_multimap<std::size_t, NodeId> seen;
    for (const NodeId id : rewriter.order()) {
        if (!rewriter.refresh(id) || model[id].inputs.empty() || model[id].is("Identity")) continue;
        const std::size_t hash = hashOf(model[id]);
        const auto [begin, end] = seen.equal_range(hash);
        const auto twin = std::find_if(begin, end, [&](const auto& entry) {
            return model.contains(entry.second) && computeTheSame(model[entry.second], model[id]);
        });
        if (twin == end)
            seen.emplace(hash, id);
        else if (isPure(model, model[id]))
            rewriter.attempt(rule, {&id, 1}, [&](Replacement& r) { return r.by(model[twin->second].outputs); });
    }
}

void removeDeadCode(Rewriter& rewriter, const Rule& rule) {
    const Model& model = rewriter.model();
    const auto isUsed = [&](ValueId value) { return value && model.isUsed(value); };
    for (const NodeId id : rewriter.order() | std::views::reverse)
        if (model.contains(id) && model[id].output() && std::ranges::none_of(model[id].outputs, isUsed))
            rewriter.attempt(rule, {&id, 1}, [](Replacement& r) { return r.byWeights({}); });
    for (const ValueId value : model.allValues())
        if (model[value].weight && !isUsed(value)) rewriter.dropWeight(rule, value);
}

Rule inlineConstantIf() {
    const ValueCapture condition;
    return {"inline-constant-if", msg("Keep only the branch that a constant condition takes"),
            op("If", {constant(condition)}), [=](const Match& m, Replacement& r) -> Outcome {
                const auto truth = constantScalar(m.model, m[condition]);
                const auto* branch = m.root().find<GraphId>(truth != 0 ? "then_branch" : "else_branch");
                if (!truth || branch == nullptr) return notApplicable();
                hoistBranch(r.editor(), m.nodes().front(), *branch);
                return {.applied = true};
            }};
}

Rule fixReshapeTarget() {
    const ValueCapture x;
    const ValueCapture target;
    return {"fix-reshape-target", msg("Give Reshape a constant target in place of a computed one"),
            op("Reshape", {x, target}), [=](const Match& m, Replacement& r) {
                if (m.model.constant(m[target])) return notApplicable();
                const auto shape = reshapeTarget(m.type(m[x]), m.type(m.root().output()));
                if (!shape) return declined(msg("more than one of its sizes is open"));
                return r.by(r.reshape(m[x], *shape));
            }};
}

} // namespace

std::optional<Integers> reshapeTarget(const Type& from, const Type& to) {
    if (!to.shape) return std::nullopt;
    Integers target;
    bool mayCopyZero = false;
    for (const Dim& dim : *to.shape) {
        const std::size_t axis = target.size();
        const bool copies = from.shape && axis < from.shape->size() && (*from.shape)[axis].provablyEquals(dim);
        if (dim.size == 0) return std::nullopt;
        target.push_back(dim.known() ? dim.size : copies ? 0 : -1);
        // A size without a name may be a count of detections, and -1 cannot be worked out beside a 0.
        mayCopyZero = mayCopyZero || (target.back() == 0 && !dim.named());
    }
    const auto open = std::ranges::count(target, -1);
    if (open > 1 || (open == 1 && mayCopyZero)) return std::nullopt;
    return target;
}

std::vector<Rule> structure() {
    return {
        {.name = "remove-dead-code",
         .summary = msg("Remove nodes and weights that no output needs"),
         .pass = removeDeadCode},
        foldConstants(),
        {.name = "merge-duplicate-weights", .summary = msg("Store equal weights once"), .pass = mergeDuplicateWeights},
        {.name = "merge-common-subexpressions",
         .summary = msg("Compute the same thing once"),
         .pass = mergeCommonSubexpressions},
        inlineConstantIf(),
        fixReshapeTarget(),
    };
}

} // namespace netsmith::rules
