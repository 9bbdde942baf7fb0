#include "core/rewrite/rules/Rules.h"

#include <cmath>
#include <numbers>

namespace netsmith::rules {
namespace {

/// Nothing if the model's opset has the operator for that value's type.
std::optional<Outcome> lacks(const Match& m, std::string_view name, ValueId input) {
    const DataType type = m.type(input).element;
    // Runtimes have few kernels for doubles.
    if (!isFloat(type) || type == DataType::Float64) return notApplicable();
    if (hasOperator(name, m.opset(), type)) return std::nullopt;
    return declined(msg("opset %1 has no %2; raise the opset first", m.opset(), name));
}

Pattern dividedBy(const Pattern& value, double divisor) {
    return either({op("Div", {value, number(divisor)}), op("Mul", {value, number(1 / divisor)})});
}

Pattern squared(ValueCapture value) {
    return either({op("Pow", {value, number(2)}), op("Mul", {value, value})});
}

/// The first of the axes that a reduction takes, if it keeps them and they are the last ones.
std::optional<std::int64_t> firstOfLastAxes(const Match& m, const Node& reduction) {
    const auto rank = m.rank(reduction.input(0));
    auto axes = fromFront(axesOf(m.model, reduction), rank);
    if (!rank || !axes || axes->empty() || reduction.integer("keepdims", 1) == 0) return std::nullopt;
    std::ranges::sort(*axes);
    return *axes == sequence(axes->front(), *rank) ? std::optional(axes->front()) : std::nullopt;
}

Rule composeLayerNormalization() {
    const ValueCapture x;
    const ValueCapture centred;
    const ValueCapture epsilon;
    const NodeCapture mean;
    const NodeCapture variance;
    const Pattern difference = op("Sub", {x, op("ReduceMean", {x}).as(mean)}).as(centred);
    const Pattern deviation =
        op("Sqrt", {op("Add", {op("ReduceMean", {squared(centred)}).as(variance), constant(epsilon)})});
    return {"compose-layer-normalization", msg("Turn the expanded form into LayerNormalization"),
            either({op("Div", {difference, deviation}), op("Mul", {difference, op("Reciprocal", {deviation})})}),
            [=](const Match& m, Replacement& r) {
                const auto axis = firstOfLastAxes(m, m[mean]);
                const auto small = constantScalar(m.model, m[epsilon]);
                if (!axis || axis != firstOfLastAxes(m, m[variance]) || !small || m.rank(m[epsilon]) > m.rank(m[x]))
                    return notApplicable();
                if (const auto lack = lacks(m, "LayerNormalization", m[x])) return *lack;
                const Type& type = m.type(m[x]);
                const auto extents =
                    Type::tensor(type.element, Shape(type.shape->begin() + *axis, type.shape->end())).extents();
                if (!extents) return declined(msg("the sizes of the normalized axes are open"));
                // The Mul and Add that follow are then folded into these ones.
                const Tensor ones =
                    Tensor::of(*extents, std::vector<float>(elementCount(*extents), 1)).cast(type.element);
                return r.by(makeNode("LayerNormalization", {m[x], r.constant(ones, "scale")},
                                     {{"axis", *axis - *type.rank()}, {"epsilon", static_cast<float>(*small)}}));
            }};
}

Rule composeGelu() {
    const ValueCapture x;
    const NodeCapture tanh;
    const Pattern cube = either({op("Pow", {x, number(3)}), op("Mul", {x, squared(x)})});
    const Pattern inner = op("Add", {x, op("Mul", {cube, number(0.044715)})});
    const Pattern curve =
        either({op("Erf", {dividedBy(x, std::numbers::sqrt2)}),
                op("Tanh", {op("Mul", {inner, number(std::numbers::sqrt2 * std::numbers::inv_sqrtpi)})}).as(tanh)});
    const Pattern gate = op("Add", {curve, number(1)});
    return {"compose-gelu", msg("Turn the expanded forms into Gelu"),
            either({dividedBy(op("Mul", {x, gate}), 2), op("Mul", {dividedBy(x, 2), gate}),
                    op("Mul", {x, dividedBy(gate, 2)})}),
            [=](const Match& m, Replacement& r) {
                if (const auto lack = lacks(m, "Gelu", m[x])) return *lack;
                return r.by(makeNode("Gelu", {m[x]}, {{"approximate", m.id(tanh) ? "tanh" : "none"}}));
            }};
}

Rule composeHardSigmoid() {
    const ValueCapture x;
    const ValueCapture factor;
    const NodeCapture clip;
    const Pattern ramp = op("Clip", {op("Add", {x, number(3)})}).as(clip);
    return {"compose-hard-sigmoid", msg("Turn Clip(x + 3, 0, 6) / 6 into HardSigmoid"),
            either({dividedBy(ramp, 6), dividedBy(op("Mul", {factor, ramp}), 6)}), [=](const Match& m, Replacement& r) {
                if (boundsOf(m.model, m[clip]) != std::pair(0.0, 6.0)) return notApplicable();
                if (const auto lack = lacks(m, "HardSigmoid", m[x])) return *lack;
                Node gate = makeNode("HardSigmoid", {m[x]}, {{"alpha", 1.0F / 6}, {"beta", 0.5F}});
                return r.by(m[factor] ? makeNode("Mul", {m[factor], r.add(std::move(gate))}) : std::move(gate));
            }};
}

Rule composeHardSwish() {
    const ValueCapture x;
    const NodeCapture gate;
    return {"compose-hard-swish", msg("Turn x times HardSigmoid(x) into HardSwish"),
            op("Mul", {x, op("HardSigmoid", {x}).as(gate)}), [=](const Match& m, Replacement& r) {
                if (std::abs((6 * m[gate].real("alpha", 0.2F)) - 1) > 1e-5F || m[gate].real("beta", 0.5F) != 0.5F)
                    return notApplicable();
                if (const auto lack = lacks(m, "HardSwish", m[x])) return *lack;
                return r.by(makeNode("HardSwish", {m[x]}));
            }};
}

Rule composeLpNormalization() {
    const ValueCapture x;
    const NodeCapture reduction;
    const NodeCapture guard;
    const Pattern norm =
        either({anyOp({"ReduceL1", "ReduceL2"}, {x}).as(reduction),
                op("Sqrt",
                   {either({op("ReduceSumSquare", {x}).as(reduction), op("ReduceSum", {squared(x)}).as(reduction)})})});
    return {"compose-lp-normalization", msg("Turn a division by a norm into LpNormalization"),
            op("Div", {x, either({norm, op("Clip", {norm}).as(guard)})}), [=](const Match& m, Replacement& r) {
                // A bound this small only keeps a vector of zeros from becoming NaN, which LpNormalization does too.
                constexpr double largestGuard = 1.001e-12;
                const auto axes = axesOf(m.model, m[reduction]);
                if (!axes || axes->size() != 1 || m[reduction].integer("keepdims", 1) == 0) return notApplicable();
                if (m.id(guard)) {
                    const auto bounds = boundsOf(m.model, m[guard]);
                    if (!bounds || bounds->first > largestGuard || !std::isinf(bounds->second))
                        return declined(msg("the norm is bounded"));
                }
                if (m.type(m[x]).element != DataType::Float32) return notApplicable();
                return r.by(makeNode("LpNormalization", {m[x]},
                                     {{"axis", axes->front()}, {"p", m[reduction].is("ReduceL1") ? 1 : 2}}));
            }};
}

Rule composeDepthToSpace() {
    const ValueCapture x;
    const ValueCapture blocks;
    const NodeCapture transpose;
    return {
        "compose-depth-to-space", msg("Turn Reshape, Transpose and Reshape into DepthToSpace"),
        op("Reshape", {op("Transpose", {op("Reshape", {x}).as(blocks)}).as(transpose)}),
        [=](const Match& m, Replacement& r) {
            if (m.rank(m[x]) != 4 || m.rank(m[blocks]) != 6) return notApplicable();
            const Integers order = m[transpose].integers("perm");
            const bool depthFirst = order == Integers{0, 3, 4, 1, 5, 2};
            if (!depthFirst && order != Integers{0, 1, 4, 2, 5, 3}) return notApplicable();
            const Shape& from = *m.type(m[x]).shape;
            const Dim side = (*m.type(m[blocks]).shape)[2];
            if (side.size < 2 || !from[1].known()) return notApplicable();
            const Dim depth = from[1].size / (side.size * side.size);
            const auto enlarged = [&](const Dim& dim) { return (Term(dim) * Term(side)).toDim(); };
            const Shape split{from[0], depthFirst ? side : depth, side, depthFirst ? depth : side, from[2], from[3]};
            const Shape result{from[0], depth, enlarged(from[2]), enlarged(from[3])};
            if (!sameShape(m.type(m[blocks]), {.shape = split}) ||
                !sameShape(m.type(m.root().output()), {.shape = result}))
                return notApplicable();
            if (const auto lack = lacks(m, "DepthToSpace", m[x])) return *lack;
            if (!depthFirst && m.opset() < 11)
                return declined(msg("opset %1 has no DepthToSpace in this order; raise the opset first", m.opset()));
            Node node = makeNode("DepthToSpace", {m[x]}, {{"blocksize", side.size}});
            if (!depthFirst) node.set("mode", "CRD");
            return r.by(std::move(node));
        }};
}

} // namespace

std::vector<Rule> compositions() {
    return {composeLayerNormalization(), composeGelu(),        composeHardSigmoid(), composeHardSwish(),
            composeLpNormalization(),    composeDepthToSpace()};
}

} // namespace netsmith::rules
