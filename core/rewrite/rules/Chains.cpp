#include "core/rewrite/rules/Rules.h"

#include <limits>
#include <ranges>
#include <utility>

namespace netsmith::rules {
namespace {

Rule mergeTransposes() {
    const ValueCapture x;
    const NodeCapture inner;
    return {"merge-transposes", msg("Merge two Transposes, or remove them if they cancel"),
            op("Transpose", {op("Transpose", {x}).as(inner).shared()}), [=](const Match& m, Replacement& r) {
                const auto first = permutationOf(m[inner], m.rank(m[x]));
                auto both = permutationOf(m.root(), m.rank(m[x]));
                if (!first || !both || first->size() != both->size())
                    return declined(msg("perm is omitted and the rank of the input is unknown"));
                for (std::int64_t& axis : *both)
                    axis = (*first)[axis];
                if (std::ranges::is_sorted(*both)) return r.by(m[x]);
                return r.by(makeNode("Transpose", {m[x]}, {{"perm", *both}}));
            }};
}

/// Whether the node gives its input's elements in their order.
bool onlyReshapes(const Match& m, const Node& node) {
    if (!isOneOf(node, {"Transpose", "Expand", "Gather"})) return true;
    const Type& input = m.type(node.input(0));
    if (!input.shape) return false;
    const Shape& from = *input.shape;
    if (node.is("Gather")) {
        const auto axis = axisFromFront(node.integer("axis", 0), input.rank());
        return axis && from[*axis].size == 1 && constantScalar(m.model, node.input(1)) == 0;
    }
    if (node.is("Expand")) {
        const auto& to = m.type(node.output()).shape;
        if (!to || to->size() < from.size()) return false;
        Shape padded(to->size() - from.size(), Dim(1));
        padded.append_range(from);
        return std::ranges::equal(padded, *to, &Dim::provablyEquals);
    }
    auto permutation = permutationOf(node, input.rank());
    if (!permutation) return false;
    std::erase_if(*permutation, [&](std::int64_t axis) { return from[axis].size == 1; });
    return std::ranges::is_sorted(*permutation);
}

Rule mergeReshapes() {
    const ValueCapture x;
    const NodeCapture inner;
    const std::vector<std::string> ops{"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Expand", "Gather"};
    return {"merge-reshapes", msg("Merge changes of shape that keep the order of the elements"),
            anyOp(ops, {anyOp(ops, {x}).as(inner).shared()}), [=](const Match& m, Replacement& r) {
                if (!onlyReshapes(m, m.root()) || !onlyReshapes(m, m[inner])) return notApplicable();
                const Type& result = m.type(m.root().output());
                if (sameShape(m.type(m[x]), result)) return r.by(m[x]);
                const auto target = reshapeTarget(m.type(m[x]), result);
                return target ? r.by(r.reshape(m[x], *target)) : declined(msg("more than one of its sizes is open"));
            }};
}

Rule mergeUnsqueezes() {
    const ValueCapture x;
    const NodeCapture inner;
    return {"merge-unsqueezes", msg("Merge two Unsqueezes or two Squeezes, whatever the sizes"),
            either({op("Unsqueeze", {op("Unsqueeze", {x}).as(inner)}), op("Squeeze", {op("Squeeze", {x}).as(inner)})}),
            [=](const Match& m, Replacement& r) {
                // Seen from the larger tensor, one node names some axes and the other names some of the rest.
                const bool grows = m.root().is("Unsqueeze");
                const Node& large = grows ? m.root() : m[inner];
                const Node& small = grows ? m[inner] : m.root();
                auto axes = fromFront(axesOf(m.model, large), m.rank(grows ? large.output() : large.input(0)));
                const auto more = fromFront(axesOf(m.model, small), m.rank(grows ? small.output() : small.input(0)));
                if (!axes || !more || axes->empty() || more->empty()) return notApplicable();
                std::ranges::sort(*axes);
                Integers all = *axes;
                for (std::int64_t axis : *more) {
                    for (const std::int64_t taken : *axes)
                        if (taken <= axis) ++axis;
                    all.push_back(axis);
                }
                std::ranges::sort(all);
                return r.by(r.withAxes(m.root().op, m[x], all));
            }};
}

Rule mergeExpands() {
    const ValueCapture x;
    const ValueCapture first;
    const ValueCapture second;
    return {"merge-expands", msg("Merge two Expands"),
            op("Expand", {op("Expand", {x, constant(first)}), constant(second)}), [=](const Match& m, Replacement& r) {
                auto longer = constantIntegers(m.model, m[first]).value();
                auto shorter = constantIntegers(m.model, m[second]).value();
                if (longer.size() < shorter.size()) std::swap(longer, shorter);
                const std::size_t offset = longer.size() - shorter.size();
                for (std::size_t i = 0; i < shorter.size(); ++i)
                    if (longer[offset + i] == 1) longer[offset + i] = shorter[i];
                return r.by(makeNode("Expand", {m[x], r.integers(longer, "shape")}));
            }};
}

struct Range {
    std::int64_t start;
    std::int64_t end;
    std::int64_t step;
};

/// By axis. Nothing unless all of it is constant.
std::optional<std::map<std::int64_t, Range>> rangesOf(const Match& m, const Node& slice) {
    const auto starts = listOperand(m.model, slice, "starts", 1);
    const auto ends = listOperand(m.model, slice, "ends", 2);
    auto axes = fromFront(listOperand(m.model, slice, "axes", 3), m.rank(slice.input(0)));
    auto steps = listOperand(m.model, slice, "steps", 4);
    if (!starts || !ends || !axes || !steps) return std::nullopt;
    if (axes->empty()) axes = sequence(0, std::ssize(*starts));
    if (steps->empty()) steps->assign(starts->size(), 1);
    std::map<std::int64_t, Range> ranges;
    for (const auto [axis, start, end, step] : std::views::zip(*axes, *starts, *ends, *steps))
        ranges[axis] = {start, end, step};
    return ranges;
}

/// Two cuts of one axis as one. Nothing unless both count forwards from its start.
std::optional<Range> composed(Range first, Range second) {
    constexpr std::int64_t far = std::numeric_limits<std::int64_t>::max() / 2;
    if (first.step != 1 || second.step < 1 || std::min({first.start, first.end, second.start, second.end}) < 0)
        return std::nullopt;
    const std::int64_t offset = std::min(first.start, far);
    return Range{offset + std::min(second.start, far), std::min(first.end, offset + std::min(second.end, far)),
                 second.step};
}

Rule mergeSlices() {
    const ValueCapture x;
    const NodeCapture inner;
    return {"merge-slices", msg("Merge two Slices"), op("Slice", {op("Slice", {x}).as(inner).shared()}),
            [=](const Match& m, Replacement& r) {
                auto ranges = rangesOf(m, m[inner]);
                const auto more = rangesOf(m, m.root());
                if (!ranges || !more) return notApplicable();
                for (const auto& [axis, range] : *more) {
                    const auto both = ranges->contains(axis) ? composed(ranges->at(axis), range) : range;
                    if (!both) return declined(msg("both cut one axis, and not simply from its start"));
                    (*ranges)[axis] = *both;
                }
                std::array<Integers, 4> lists;
                for (const auto& [axis, range] : *ranges) {
                    lists[0].push_back(range.start);
                    lists[1].push_back(range.end);
                    lists[2].push_back(axis);
                    lists[3].push_back(range.step);
                }
                return r.by(r.slice(m[x], lists[0], lists[1], lists[2], lists[3]));
            }};
}

bool shareAxis(const Match& m, const Node& one, const Node& other) {
    const auto rank = m.rank(one.output());
    const std::int64_t axis = one.integer("axis", 0);
    const std::int64_t otherAxis = other.integer("axis", 0);
    return axis == otherAxis || (rank && std::abs(axis - otherAxis) == *rank);
}

/// The Concat on the same axis that makes this input, if nothing else reads it.
const Node* nestedConcat(const Match& m, const Node& outer, ValueId input) {
    const NodeId source = m.model.producer(input);
    if (!source || m.model.uses(input).size() > 1 || m.model.isOutput(input)) return nullptr;
    const Node& node = m.model[source];
    return node.is("Concat") && node.graph == outer.graph && shareAxis(m, node, outer) ? &node : nullptr;
}

Rule mergeConcats() {
    return {"merge-concats", msg("Merge Concats on one axis"), op("Concat"), [](const Match& m, Replacement& r) {
                // The outermost takes in the whole tree at once, which keeps a long chain linear.
                const ValueId output = m.root().output();
                if (m.model.uses(output).size() == 1) {
                    const Node& reader = m.model[m.model.uses(output).front().node];
                    if (reader.is("Concat") && nestedConcat(m, reader, output) != nullptr) return notApplicable();
                }
                Node node = m.root();
                std::vector<ValueId> waiting(std::from_range, std::exchange(node.inputs, {}) | std::views::reverse);
                while (!waiting.empty()) {
                    const ValueId input = waiting.back();
                    waiting.pop_back();
                    if (const Node* nested = nestedConcat(m, node, input))
                        waiting.append_range(nested->inputs | std::views::reverse);
                    else
                        node.inputs.push_back(input);
                }
                return node.inputs == m.root().inputs ? notApplicable() : r.by(std::move(node));
            }};
}

Rule removeSplitConcat() {
    const ValueCapture x;
    const NodeCapture split;
    return {"remove-split-concat", msg("Remove a Concat that puts a Split together again"),
            op("Concat", {op("Split", {x}).as(split).shared()}), [=](const Match& m, Replacement& r) {
                const bool restores = m[split].outputs == m.root().inputs && shareAxis(m, m.root(), m[split]);
                return restores ? r.by(m[x]) : notApplicable();
            }};
}

bool isUnsigned(DataType type) {
    return toText(type).starts_with("uint");
}

/// Whether every value of one type is a value of the other.
bool holdsExactly(DataType wide, DataType narrow) {
    const std::map<DataType, int> digits{
        {DataType::BFloat16, 8}, {DataType::Float16, 11}, {DataType::Float32, 24}, {DataType::Float64, 53}};
    if (narrow == DataType::Bool) return isInteger(wide) || digits.contains(wide);
    if (digits.contains(narrow)) return digits.contains(wide) && bitsOf(wide) > bitsOf(narrow);
    if (!isInteger(narrow)) return false;
    if (digits.contains(wide)) return digits.at(wide) >= bitsOf(narrow);
    return isInteger(wide) && bitsOf(wide) > bitsOf(narrow) && (isUnsigned(narrow) || !isUnsigned(wide));
}

Rule mergeCasts() {
    const ValueCapture x;
    const ValueCapture middle;
    return {"merge-casts", msg("Merge two Casts of which the first loses nothing"),
            op("Cast", {op("Cast", {x}).as(middle).shared()}), [=](const Match& m, Replacement& r) {
                const DataType from = m.type(m[x]).element;
                const DataType via = m.type(m[middle]).element;
                const DataType to = m.type(m.root().output()).element;
                if (!holdsExactly(via, from)) return declined(msg("the first Cast may round or wrap"));
                if (from == to) return r.by(m[x]);
                // A whole number that does not fit wraps, and a float does not.
                if (to == DataType::String ||
                    (isInteger(to) && isFloat(via) != isFloat(from) && !holdsExactly(to, from)))
                    return notApplicable();
                Node node = m.root();
                node.inputs = {m[x]};
                return r.by(std::move(node));
            }};
}

Rule resolveCastLike() {
    const ValueCapture x;
    const ValueCapture like;
    return {"resolve-cast-like", msg("Turn CastLike into Cast"), op("CastLike", {x, like}),
            [=](const Match& m, Replacement& r) {
                const DataType type = m.type(m[like]).element;
                if (type == DataType::Undefined) return notApplicable();
                Node node = makeNode("Cast", {m[x]});
                node.attributes = m.root().attributes;
                node.set("to", static_cast<std::int64_t>(type));
                return r.by(std::move(node));
            }};
}

Rule reduceBeforeTranspose() {
    const ValueCapture x;
    const NodeCapture transpose;
    return {"reduce-before-transpose", msg("Remove a Transpose whose moved axes are then reduced away"),
            anyOp({"ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin"}, {op("Transpose", {x}).as(transpose).shared()}),
            [=](const Match& m, Replacement& r) {
                auto kept = permutationOf(m[transpose], m.rank(m[x]));
                if (!kept || m.root().integer("keepdims", 1) != 0) return notApplicable();
                auto axes = fromFront(axesOf(m.model, m.root()), std::ssize(*kept));
                if (!axes || axes->empty()) return notApplicable();
                for (std::int64_t& axis : *axes)
                    axis = (*kept)[axis];
                std::erase_if(*kept, [&](std::int64_t axis) { return std::ranges::contains(*axes, axis); });
                if (!std::ranges::is_sorted(*kept)) return notApplicable();
                Node node = r.withAxes(m.root().op, m[x], *axes);
                node.set("keepdims", 0);
                return r.by(std::move(node));
            }};
}

} // namespace

std::vector<Rule> chains() {
    return {mergeTransposes(),   sinkTransposes(), reduceBeforeTranspose(), mergeUnsqueezes(),
            mergeReshapes(),     mergeExpands(),   mergeSlices(),           mergeConcats(),
            removeSplitConcat(), mergeCasts(),     resolveCastLike()};
}

} // namespace netsmith::rules
