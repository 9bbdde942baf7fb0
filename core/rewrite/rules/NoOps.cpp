#include "core/rewrite/rules/Rules.h"

#include <limits>
#include <ranges>

namespace netsmith::rules {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool keepsShape(const Match& m, ValueId input) {
    return sameShape(m.type(input), m.type(m.root().output()));
}

bool hasOneResult(const Match& m) {
    return std::ranges::none_of(m.root().outputs | std::views::drop(1),
                                [&](ValueId output) { return output && m.model.isUsed(output); });
}

/// A rule that puts a node's first input in the place of its output, where `idle` says so.
Rule bypass(std::string name, Message summary, std::vector<std::string> ops, bool (*idle)(const Match&)) {
    return {std::move(name), std::move(summary), anyOp(std::move(ops), {ValueCapture()}),
            [=](const Match& m, Replacement& r) {
                return hasOneResult(m) && idle(m) ? r.by(m.root().input(0)) : notApplicable();
            }};
}

bool copies(const Match& m) {
    const Node& node = m.root();
    if (node.is("Dropout")) return !node.input(2) || constantScalar(m.model, node.input(2)) == 0;
    return node.is("Split") ? node.outputs.size() == 1 : node.inputs.size() == 1;
}

bool keepsInputShape(const Match& m) {
    return keepsShape(m, m.root().input(0));
}

bool slicesAll(const Match& m) {
    const auto steps = listOperand(m.model, m.root(), "steps", 4);
    return steps && allEqual(*steps, 1) && keepsShape(m, m.root().input(0));
}

bool padsNothing(const Match& m) {
    const auto pads = listOperand(m.model, m.root(), "pads", 1);
    return pads && allEqual(*pads, 0);
}

bool transposesNothing(const Match& m) {
    const auto permutation = permutationOf(m.root(), m.rank(m.root().input(0)));
    return permutation && std::ranges::is_sorted(*permutation);
}

bool castsToItself(const Match& m) {
    const DataType from = m.type(m.root().input(0)).element;
    return from != DataType::Undefined && from == m.type(m.root().output()).element;
}

bool poolsSinglePixels(const Match& m) {
    const Node& node = m.root();
    return allEqual(node.integers("kernel_shape"), 1) && allEqual(node.integers("strides"), 1) &&
           allEqual(node.integers("pads"), 0);
}

bool resizesToItself(const Match& m) {
    const Node& node = m.root();
    if (node.text("coordinate_transformation_mode").starts_with("tf_")) return false;
    if (node.input(3))
        return keepsShape(m, node.input(0)) && node.text("keep_aspect_ratio_policy", "stretch") == "stretch";
    return uniformValue(m.model, node.input(m.opset() < 11 ? 1 : 2)) == 1;
}

bool clipsNothing(const Match& m) {
    const ValueId input = m.root().input(0);
    const NodeId source = m.model.producer(input);
    // Behind a DequantizeLinear, a Clip keeps runtimes from quantizing the node that follows.
    if (source && m.model[source].is("DequantizeLinear")) return false;
    return boundsOf(m.model, m.root()) == std::pair(-infinity, infinity);
}

Rule removeNeutralArithmetic() {
    const ValueCapture x;
    const ValueCapture other;
    return {"remove-neutral-arithmetic", msg("Remove the adding of 0, the multiplying by 1, and their like"),
            anyOp({"Add", "Sub", "Or", "Xor", "Mul", "Div", "Pow", "And"}, {x, constant(other)}),
            [=](const Match& m, Replacement& r) {
                const double neutral = isOneOf(m.root(), {"Add", "Sub", "Or", "Xor"}) ? 0 : 1;
                if (uniformValue(m.model, m[other]) != neutral) return notApplicable();
                if (m.rank(m[other]) != 0 && !keepsShape(m, m[x]))
                    return declined(msg("the constant broadcasts its input"));
                return r.by(m[x]);
            }};
}

Rule removeDecidedWhere() {
    const ValueCapture condition;
    return {"remove-decided-where", msg("Remove a Where whose condition is the same everywhere"),
            op("Where", {constant(condition)}), [=](const Match& m, Replacement& r) {
                const auto truth = uniformValue(m.model, m[condition]);
                const ValueId chosen = m.root().input(truth != 0 ? 1 : 2);
                return truth && keepsShape(m, chosen) ? r.by(chosen) : notApplicable();
            }};
}

Rule removeRepeats() {
    const ValueCapture x;
    const ValueCapture once;
    const NodeCapture inner;
    const std::vector<std::string> ops{"Neg", "Not", "Relu", "Abs", "Floor", "Ceil", "Round", "Sign"};
    return {"remove-repeats", msg("Remove an operator that undoes or repeats the one before it"),
            anyOp(ops, {anyOp(ops, {x}).as(inner).as(once).shared()}), [=](const Match& m, Replacement& r) {
                if (m[inner].op != m.root().op) return notApplicable();
                return r.by(isOneOf(m.root(), {"Neg", "Not"}) ? m[x] : m[once]);
            }};
}

Rule removeEmptyParts() {
    return {"remove-empty-parts", msg("Remove the empty inputs of a Concat"), op("Concat"),
            [](const Match& m, Replacement& r) {
                const auto axis = axisFromFront(m.root().integer("axis", 0), m.rank(m.root().output()));
                const auto isEmpty = [&](ValueId input) {
                    return m.rank(input) > axis && (*m.type(input).shape)[*axis].size == 0;
                };
                if (!axis || std::ranges::none_of(m.root().inputs, isEmpty)) return notApplicable();
                Node node = m.root();
                std::erase_if(node.inputs, isEmpty);
                return node.inputs.empty() ? notApplicable() : r.by(std::move(node));
            }};
}

Rule removeImpliedExpand() {
    const ValueCapture x;
    const ValueCapture other;
    const ValueCapture expanded;
    const Pattern expand = op("Expand", {x}).as(expanded).shared();
    return {"remove-implied-expand", msg("Remove an Expand whose reader broadcasts to the same shape"),
            either({anyOp({"Add", "Mul", "Sub", "Div"}, {other, expand}), anyOp({"Sub", "Div"}, {expand, other})}),
            [=](const Match& m, Replacement& r) {
                if (m[other] == m[expanded] || !keepsShape(m, m[other])) return notApplicable();
                Node node = m.root();
                std::ranges::replace(node.inputs, m[expanded], m[x]);
                return r.by(std::move(node));
            }};
}

} // namespace

std::optional<std::pair<double, double>> boundsOf(const Model& model, const Node& clip) {
    const auto low = realOperand(model, clip, "min", 1, -infinity);
    const auto high = realOperand(model, clip, "max", 2, infinity);
    return low && high ? std::optional(std::pair(*low, *high)) : std::nullopt;
}

std::vector<Rule> noOps() {
    return {
        bypass("remove-identity", msg("Remove Identity, Dropout, and the joining or splitting of one tensor"),
               {"Identity", "Dropout", "Concat", "Split", "Sum", "Mean", "Min", "Max"}, copies),
        bypass("remove-idle-reshape", msg("Remove a change of shape that changes nothing"),
               {"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Expand", "Tile"}, keepsInputShape),
        bypass("remove-idle-slice", msg("Remove a Slice that takes everything"), {"Slice"}, slicesAll),
        bypass("remove-idle-pad", msg("Remove a Pad that adds nothing"), {"Pad"}, padsNothing),
        bypass("remove-idle-transpose", msg("Remove a Transpose that moves no axis"), {"Transpose"}, transposesNothing),
        bypass("remove-idle-cast", msg("Remove a Cast to the same type"), {"Cast", "CastLike"}, castsToItself),
        bypass("remove-idle-pool", msg("Remove the pooling of single pixels"), {"MaxPool", "AveragePool"},
               poolsSinglePixels),
        bypass("remove-idle-resize", msg("Remove a Resize to the same size"), {"Resize"}, resizesToItself),
        bypass(
            "remove-idle-reduction", msg("Remove a reduction over axes of size 1"),
            {"ReduceSum", "ReduceMean", "ReduceMin", "ReduceMax", "ReduceProd", "GlobalAveragePool", "GlobalMaxPool"},
            keepsInputShape),
        bypass("remove-idle-clip", msg("Remove a Clip without bounds"), {"Clip"}, clipsNothing),
        removeNeutralArithmetic(),
        removeDecidedWhere(),
        removeRepeats(),
        removeEmptyParts(),
        removeImpliedExpand(),
    };
}

} // namespace netsmith::rules
