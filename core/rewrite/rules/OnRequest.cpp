#include "core/rewrite/Inline.h"
#include "core/rewrite/Rewriter.h"
#include "core/rewrite/rules/Rules.h"

#include <limits>

// Most of these give the weights their new form with nodes, which folding then computes.

namespace netsmith::rules {
namespace {

void inlineFunctions(Rewriter& rewriter, const Rule& rule) {
    const Model& model = rewriter.model();
    std::map<GraphId, int> calls;
    for (const NodeId id : model.allNodes())
        ++calls[model.function(model[id])];
    for (const NodeId id : rewriter.order()) {
        const GraphId function = rewriter.refresh(id) ? model.function(model[id]) : GraphId();
        if (!function) continue;
        rewriter.attempt(rule, {&id, 1}, [&](Replacement& r) -> Outcome {
            for (const auto& [domain, version] : model[function].function->opsets)
                if (versionOf(model.info().opsets, domain) == 0)
                    r.editor().changeInfo([&](ModelInfo& info) { info.setOpset(domain, version); });
            const std::int32_t firstCopy = model.nodeCapacity();
            inlineBody(r.editor(), id, model, function);
            for (std::int32_t index = firstCopy; index < model.nodeCapacity(); ++index)
                ++calls[model.function(model[NodeId(index)])];
            if (--calls[function] == 0) r.editor().remove(function);
            return {.applied = true};
        });
    }
}

Rule conv1dToConv2d() {
    const ValueCapture x;
    const ValueCapture weight;
    return {"conv1d-to-conv2d", msg("Write a Conv over one axis as a Conv over two"), op("Conv", {x, weight}),
            [=](const Match& m, Replacement& r) {
                if (m.rank(m[weight]) != 3) return notApplicable();
                Node conv = m.root();
                conv.inputs[0] = r.add(r.withAxes("Unsqueeze", m[x], {2}));
                conv.inputs[1] = r.add(r.withAxes("Unsqueeze", m[weight], {2}));
                for (const std::string_view name : {"kernel_shape", "strides", "dilations"})
                    if (const auto* list = conv.find<Integers>(name)) conv.set(name, Integers{1, list->at(0)});
                if (const auto* pads = conv.find<Integers>("pads"))
                    conv.set("pads", Integers{0, pads->at(0), 0, pads->at(1)});
                return r.around(std::move(conv), [&](ValueId image) { return r.withAxes("Squeeze", image, {2}); });
            }};
}

ValueId times(Replacement& r, ValueId value, float factor, DataType type) {
    return factor == 1 ? value : r.op("Mul", {value, r.scalar(factor, type)});
}

ValueId transposed(Replacement& r, ValueId value, const Integers& permutation) {
    return r.op("Transpose", {value}, {{"perm", permutation}});
}

Rule gemmToConv() {
    const ValueCapture x;
    const ValueCapture weight;
    return {"gemm-to-conv", msg("Write Gemm as a 1×1 Conv"), op("Gemm", {x, constant(weight)}),
            [=](const Match& m, Replacement& r) {
                const Node& gemm = m.root();
                const Weight values = *m.model.constant(m[weight]);
                if (!isFloat(values.type()) || values.rank() != 2) return notApplicable();
                const bool byRows = gemm.integer("transB", 0) != 0;
                Node conv = makeNode("Conv", {}, {{"kernel_shape", Integers{1, 1}}});
                const ValueId rows = gemm.integer("transA", 0) != 0 ? transposed(r, m[x], {1, 0}) : m[x];
                const ValueId filters = byRows ? m[weight] : transposed(r, m[weight], {1, 0});
                conv.inputs = {
                    r.add(r.withAxes("Unsqueeze", rows, {2, 3})),
                    r.add(r.withAxes("Unsqueeze", times(r, filters, gemm.real("alpha", 1), values.type()), {2, 3}))};
                if (gemm.input(2)) {
                    const auto given = m.model.constant(gemm.input(2));
                    const auto bias = given ? perChannel(*given, 2, 1, values.shape()[byRows ? 0 : 1]) : std::nullopt;
                    if (!bias) return declined(msg("the bias is not a constant with one value for each channel"));
                    const ValueId list = r.constant(Tensor::list(*bias).cast(values.type()), "bias");
                    conv.inputs.push_back(times(r, list, gemm.real("beta", 1), values.type()));
                }
                return r.around(std::move(conv), [](ValueId image) { return makeNode("Flatten", {image}); });
            }};
}

Rule matMulToConv() {
    const ValueCapture x;
    const ValueCapture weight;
    return {"matmul-to-conv", msg("Write a MatMul by a constant as a 1×1 Conv"), op("MatMul", {x, constant(weight)}),
            [=](const Match& m, Replacement& r) {
                const int rank = m.rank(m[x]).value_or(0);
                if (m.rank(m[weight]) != 2 || !isFloat(m.type(m[weight]).element)) return notApplicable();
                if (rank < 2 || rank > 4) return declined(msg("its input does not have two to four axes"));
                // Missing axes go before the features, which then move to the front as channels.
                const Integers added = sequence(rank - 1, 3);
                const ValueId pixels = added.empty() ? m[x] : r.add(r.withAxes("Unsqueeze", m[x], added));
                const ValueId filters = r.add(r.withAxes("Unsqueeze", transposed(r, m[weight], {1, 0}), {2, 3}));
                Node conv = makeNode("Conv", {transposed(r, pixels, {0, 3, 1, 2}), filters},
                                     {{"kernel_shape", Integers{1, 1}}});
                return r.around(std::move(conv), [&](ValueId image) {
                    Node back = makeNode("Transpose", {image}, {{"perm", Integers{0, 2, 3, 1}}});
                    return added.empty() ? back : r.withAxes("Squeeze", r.add(back), added);
                });
            }};
}

Rule sumToAdd() {
    return {"sum-to-add", msg("Write Sum as Adds"), op("Sum"), [](const Match& m, Replacement& r) {
                const std::vector<ValueId>& terms = m.root().inputs;
                if (terms.size() < 2) return notApplicable();
                ValueId sum = terms.front();
                for (std::size_t i = 1; i + 1 < terms.size(); ++i)
                    sum = r.op("Add", {sum, terms[i]});
                return r.by(makeNode("Add", {sum, terms.back()}));
            }};
}

Rule preluToRelu() {
    const ValueCapture x;
    const ValueCapture slope;
    return {"prelu-to-relu", msg("Write PRelu with Relu"), op("PRelu", {x, slope}),
            [=](const Match& m, Replacement& r) {
                if (!isFloat(m.type(m[x]).element)) return notApplicable();
                if (uniformValue(m.model, m[slope]) == 0) return r.by(makeNode("Relu", {m[x]}));
                const ValueId above = r.op("Relu", {m[x]});
                const ValueId below = r.op("Relu", {r.op("Mul", {m[x], r.scalar(-1, m.type(m[x]).element)})});
                return r.by(makeNode("Add", {above, r.op("Mul", {below, r.op("Neg", {m[slope]})})}));
            }};
}

Rule batchNormalizationToMulAdd() {
    const ValueCapture x;
    return {"batch-normalization-to-mul-add", msg("Write a lone BatchNormalization as Mul and Add"),
            op("BatchNormalization", {x}), [=](const Match& m, Replacement& r) {
                const auto affine = affineOfBatchNormalization(m.model, m.root());
                if (!affine || m.rank(m[x]) < 2)
                    return declined(msg("its statistics are not constants with one value for each channel"));
                Extents shape(*m.rank(m[x]) - 1, 1);
                shape.front() = std::ssize(affine->scale);
                const DataType type = m.type(m[x]).element;
                const ValueId product =
                    r.op("Mul", {m[x], r.constant(Tensor::of(shape, affine->scale).cast(type), "scale")});
                return r.by(
                    makeNode("Add", {product, r.constant(Tensor::of(shape, affine->shift).cast(type), "shift")}));
            }};
}

Rule negativePadToSlice() {
    const ValueCapture x;
    return {"negative-pad-to-slice", msg("Write the cropping that a Pad does as a Slice"), op("Pad", {x}),
            [=](const Match& m, Replacement& r) {
                auto pads = padsOf(m.model, m.root(), m.rank(m[x]));
                if (!pads || pads->empty() || std::ranges::min(*pads) >= 0) return notApplicable();
                const std::size_t rank = pads->size() / 2;
                Integers starts;
                Integers ends;
                for (std::size_t axis = 0; axis < rank; ++axis) {
                    starts.push_back(std::max<std::int64_t>(-(*pads)[axis], 0));
                    ends.push_back((*pads)[axis + rank] < 0 ? (*pads)[axis + rank]
                                                            : std::numeric_limits<std::int64_t>::max());
                }
                for (std::int64_t& amount : *pads)
                    amount = std::max<std::int64_t>(amount, 0);
                Node slice = r.slice(m[x], starts, ends, sequence(0, static_cast<std::int64_t>(rank)));
                if (allEqual(*pads, 0)) return r.by(std::move(slice));
                if (m.root().text("mode", "constant") != "constant")
                    return declined(msg("it also pads with the input's own values"));
                Node pad = m.root();
                if (m.opset() < 11) {
                    pad.inputs[0] = r.add(std::move(slice));
                    pad.set("pads", *pads);
                } else {
                    pad = makeNode("Pad", {r.add(std::move(slice)), r.integers(*pads, "pads"), pad.input(2)});
                }
                return r.by(std::move(pad));
            }};
}

Rule fillSqueezeAxes() {
    const ValueCapture x;
    return {"fill-squeeze-axes", msg("Name the axes of a Squeeze that has none"), op("Squeeze", {x}),
            [=](const Match& m, Replacement& r) {
                if (axesOf(m.model, m.root()) != Integers()) return notApplicable();
                const auto extents = m.type(m[x]).extents();
                if (!extents) return declined(msg("an open size could be 1"));
                Integers axes = sequence(0, std::ssize(*extents));
                std::erase_if(axes, [&](std::int64_t axis) { return (*extents)[axis] != 1; });
                return axes.empty() ? r.by(m[x]) : r.by(r.withAxes("Squeeze", m[x], axes));
            }};
}

} // namespace

std::vector<Rule> onRequest() {
    return {
        {.name = "inline-functions",
         .summary = msg("Put the nodes of local functions in the place of their calls"),
         .pass = inlineFunctions},
        conv1dToConv2d(),
        gemmToConv(),
        matMulToConv(),
        sumToAdd(),
        preluToRelu(),
        batchNormalizationToMulAdd(),
        negativePadToSlice(),
        fillSqueezeAxes(),
    };
}

} // namespace netsmith::rules
