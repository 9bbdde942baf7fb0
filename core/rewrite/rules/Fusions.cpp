#include "core/rewrite/DerivedWeight.h"
#include "core/rewrite/rules/Rules.h"

#include <cmath>
#include <ranges>

namespace netsmith::rules {
namespace {

/// Where a layer's output channels lie in its weight: element `i` belongs to channel
/// `i / groupSize * perGroup + i / stride % perGroup`.
struct ChannelLayout {
    std::int64_t channels = 0;
    std::int64_t perGroup = 0;
    std::int64_t groupSize = 0;
    std::int64_t stride = 0;
};

/// Nothing for a layer whose weight is not a constant of floats.
std::optional<ChannelLayout> layoutOf(const Model& model, const Node& layer) {
    const auto weight = model.constant(layer.input(1));
    if (!weight || !isFloat(weight->type()) || bitsOf(weight->type()) < 16 || weight->size() == 0) return std::nullopt;
    const Extents& shape = weight->shape();
    const std::int64_t size = weight->size();
    if (layer.is("LayerNormalization"))
        return weight->rank() == 1 ? std::optional(ChannelLayout{size, size, size, 1}) : std::nullopt;
    if (weight->rank() < 2 || (layer.is("MatMul") && weight->rank() != 2)) return std::nullopt;
    if (layer.is("Conv") || layer.integer("transB", 0) != 0)
        return ChannelLayout{shape[0], shape[0], size, size / shape[0]};
    const std::int64_t groups = layer.integer("group", 1);
    if (groups < 1 || shape[0] % groups != 0) return std::nullopt;
    return ChannelLayout{shape[1] * groups, shape[1], size / groups, size / shape[0] / shape[1]};
}

template <class T>
Tensor scaledAs(const Tensor& weight, const ChannelLayout& layout, const std::vector<double>& scale) {
    Tensor result = weight.type() == dataTypeOf<T>() ? weight.clone() : weight.cast(dataTypeOf<T>());
    const std::span<T> values = result.mutableValues<T>();
    for (std::int64_t first = 0; first < std::ssize(values); first += layout.stride) {
        const double factor =
            scale[(first / layout.groupSize * layout.perGroup) + (first / layout.stride % layout.perGroup)];
        for (T& value : values.subspan(first, layout.stride))
            value = static_cast<T>(value * factor);
    }
    return result.cast(weight.type());
}

Weight scaled(const Weight& weight, const ChannelLayout& layout, const std::vector<double>& scale) {
    return derivedWeight(weight, weight.type(), [=](const Tensor& values) {
        return values.type() == DataType::Float64 ? scaledAs<double>(values, layout, scale)
                                                  : scaledAs<float>(values, layout, scale);
    });
}

bool areFinite(const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

bool overflows(const Weight& weight) {
    return weight.type() == DataType::Float16 && !areFinite(weight.load().toVector<double>());
}

/// The axis of the layer's output that holds its channels, and that output's rank.
std::optional<std::pair<int, int>> channelAxisOf(const Match& m, const Node& layer) {
    if (layer.op.starts_with("Conv")) return std::pair(1, m.model.constant(layer.input(1))->rank());
    const auto rank = layer.is("Gemm") ? 2 : m.rank(layer.output());
    return rank > 0 ? std::optional(std::pair(*rank - 1, *rank)) : std::nullopt;
}

/// The layer's bias for each channel, with Gemm's factor. Nothing unless it is such a constant.
std::optional<std::vector<double>> biasOf(const Model& model, const Node& layer, std::int64_t channels) {
    if (!layer.input(2)) return std::vector<double>(channels);
    const auto bias = model.constant(layer.input(2));
    auto values = bias ? perChannel(*bias, 2, 1, channels) : std::nullopt;
    if (values)
        for (double& value : *values)
            value *= layer.real("beta", 1);
    return values;
}

/// Makes the layer compute `affine` of what it computed.
Outcome absorb(const Match& m, Replacement& r, NodeId id, const ChannelLayout& layout, const Affine& affine) {
    Node layer = m.model[id];
    const Weight weight = *m.model.constant(layer.input(1));
    auto bias = biasOf(m.model, layer, layout.channels);
    if (!bias) return declined(msg("the bias is not a constant with one value for each channel"));
    for (std::size_t channel = 0; channel < bias->size(); ++channel) {
        if (!affine.scale.empty()) (*bias)[channel] *= affine.scale[channel];
        if (!affine.shift.empty()) (*bias)[channel] += affine.shift[channel];
    }
    const Weight newWeight = affine.scale.empty() ? weight : scaled(weight, layout, affine.scale);
    const Weight newBias = Tensor::list(*bias).cast(weight.type());
    if (!areFinite(affine.scale) || !areFinite(*bias) || overflows(newWeight) || overflows(newBias))
        return declined(msg("the new weights would not be finite"));

    Builder named(r.editor(), {&id, 1});
    if (!affine.scale.empty()) layer.inputs[1] = named.constant(newWeight, "weight");
    if (layer.input(2) || !affine.shift.empty()) {
        layer.inputs.resize(3);
        layer.inputs[2] = named.constant(newBias, "bias");
        layer.unset("beta");
        if (layer.is("MatMul")) layer.op = "Gemm";
    }
    return r.into(id, std::move(layer));
}

Rule fuseBatchNormalization() {
    const NodeCapture layer;
    return {"fuse-batch-normalization", msg("Fold BatchNormalization into the Conv, ConvTranspose or Gemm before it"),
            op("BatchNormalization", {anyOp({"Conv", "ConvTranspose", "Gemm", "MatMul"}).as(layer)}),
            [=](const Match& m, Replacement& r) {
                const auto layout = layoutOf(m.model, m[layer]);
                if (!layout) return declined(msg("the weight is not a constant"));
                if (m[layer].is("MatMul") && m.rank(m[layer].output()) != 2) return notApplicable();
                const auto affine = affineOfBatchNormalization(m.model, m.root());
                if (!affine || std::ssize(affine->scale) != layout->channels)
                    return declined(msg("its statistics are not constants with one value for each channel"));
                return absorb(m, r, m.id(layer), *layout, *affine);
            }};
}

/// What the root, an Add, Sub, Mul or Div by a constant, does to each channel of the layer's output.
std::optional<Affine> affineOfRoot(const Match& m, const Node& layer, const ChannelLayout& layout, ValueId operand) {
    const auto place = channelAxisOf(m, layer);
    auto values =
        place ? perChannel(*m.model.constant(operand), place->second, place->first, layout.channels) : std::nullopt;
    if (!values) return std::nullopt;
    for (double& value : *values)
        value = m.root().is("Div") ? 1 / value : m.root().is("Sub") ? -value : value;
    return isOneOf(m.root(), {"Mul", "Div"}) ? Affine{.scale = *values} : Affine{.shift = *values};
}

Rule fuseArithmetic(std::string name, Message summary, std::vector<std::string> ops, std::vector<std::string> layers) {
    const NodeCapture layer;
    const ValueCapture operand;
    return {std::move(name), std::move(summary),
            anyOp(std::move(ops), {anyOp(std::move(layers)).as(layer), constant(operand)}),
            [=](const Match& m, Replacement& r) {
                const auto layout = layoutOf(m.model, m[layer]);
                if (!layout || m[layer].outputs.size() > 1) return notApplicable();
                const auto affine = affineOfRoot(m, m[layer], *layout, m[operand]);
                if (!affine) return declined(msg("the constant does not have one value for each channel"));
                return absorb(m, r, m.id(layer), *layout, *affine);
            }};
}

/// A linear layer on more than two axes stays a MatMul and an Add, and takes a scale into both.
Rule fuseScaleIntoLinear() {
    const ValueCapture bias;
    const ValueCapture operand;
    const NodeCapture product;
    const NodeCapture sum;
    const NodeCapture transpose;
    const Pattern linear = op("Add", {op("MatMul").as(product), constant(bias)}).as(sum);
    return {"fuse-linear-scale", msg("Fold a Mul into the MatMul and Add before it, across a Transpose too"),
            op("Mul", {either({linear, op("Transpose", {linear}).as(transpose)}), constant(operand)}),
            [=](const Match& m, Replacement& r) {
                const auto layout = layoutOf(m.model, m[product]);
                const int rank = m.rank(m[product].output()).value_or(0);
                const auto order = m.id(transpose) ? permutationOf(m[transpose], rank) : sequence(0, rank);
                if (!layout || rank == 0 || !order) return notApplicable();
                const auto axis = static_cast<int>(inverseOf(*order).back());
                const auto scale = perChannel(*m.model.constant(m[operand]), rank, axis, layout->channels);
                auto shift = perChannel(*m.model.constant(m[bias]), rank, rank - 1, layout->channels);
                if (!scale || !shift || !areFinite(*scale)) return notApplicable();
                std::ranges::transform(*shift, *scale, shift->begin(), std::multiplies());
                const Weight weight = scaled(*m.model.constant(m[product].input(1)), *layout, *scale);
                const Weight newBias = Tensor::list(*shift).cast(weight.type());
                if (overflows(weight) || overflows(newBias))
                    return declined(msg("the new weights would not be finite"));

                const ValueId scaledProduct =
                    r.relink(m.id(product), makeNode("MatMul", {m[product].input(0), r.constant(weight, "weight")}));
                Node last = makeNode("Add", {scaledProduct, r.constant(newBias, "bias")});
                if (!m.id(transpose)) return r.into(m.id(sum), std::move(last));
                const ValueId scaledSum = r.relink(m.id(sum), std::move(last));
                return r.into(m.id(transpose), makeNode("Transpose", {scaledSum}, {{"perm", *order}}));
            }};
}

bool isReshape(const Model& model, NodeId id) {
    return id && isOneOf(model[id], {"Reshape", "Flatten", "Squeeze", "Unsqueeze"});
}

/// Whether Reshapes on both sides of a linear layer would take in those that a Gemm needs.
bool liesBetweenReshapes(const Match& m, ValueId input) {
    const ValueId output = m.root().output();
    return m.type(input).extents() && isReshape(m.model, m.model.producer(input)) && m.model.uses(input).size() == 1 &&
           !m.model.isOutput(output) && m.model.uses(output).size() == 1 &&
           isReshape(m.model, m.model.uses(output).front().node);
}

Rule fuseMatMulAdd() {
    const ValueCapture x;
    const ValueCapture weight;
    const ValueCapture bias;
    const NodeCapture product;
    return {"fuse-matmul-add", msg("Turn MatMul and Add into Gemm"),
            op("Add", {op("MatMul", {x, weight}).as(product), constant(bias)}), [=](const Match& m, Replacement& r) {
                if (m.rank(m[weight]) != 2 || !isFloat(m.type(m[x]).element) || m.rank(m[x]) < 2 ||
                    !sameShape(m.type(m[product].output()), m.type(m.root().output())))
                    return notApplicable();
                if (m.rank(m[x]) == 2) return r.into(m.id(product), makeNode("Gemm", {m[x], m[weight], m[bias]}));
                const auto result = m.type(m.root().output()).extents();
                if (!result || elementCount(*result) == 0 || m.rank(m[bias]) > 1 || !liesBetweenReshapes(m, m[x]))
                    return notApplicable();
                const ValueId rows = r.add(r.reshape(m[x], {-1, m.type(m[x]).shape->back().size}));
                return r.by(r.reshape(r.relink(m.id(product), makeNode("Gemm", {rows, m[weight], m[bias]})), *result));
            }};
}

Rule fuseTransposeIntoGemm() {
    const ValueCapture x;
    const ValueCapture other;
    const NodeCapture transpose;
    const Pattern swapped = op("Transpose", {x}).as(transpose).shared();
    return {"fuse-transpose-gemm", msg("Let Gemm transpose its own operands"),
            either({op("Gemm", {swapped}), op("Gemm", {other, swapped})}), [=](const Match& m, Replacement& r) {
                if (permutationOf(m[transpose], 2) != Integers{1, 0}) return notApplicable();
                const NodeId source = m.model.producer(m[x]);
                if (source && m.model[source].is("DequantizeLinear")) return notApplicable();
                const std::string_view flag = m[other] ? "transB" : "transA";
                Node node = m.root();
                node.inputs[m[other] ? 1 : 0] = m[x];
                node.set(flag, node.integer(flag, 0) != 0 ? 0 : 1);
                return r.by(std::move(node));
            }};
}

/// The new table is a product of constants, which folding then computes.
Rule fuseMatMulIntoTable() {
    const ValueCapture table;
    const ValueCapture indices;
    const ValueCapture weight;
    const NodeCapture gather;
    return {"fuse-matmul-gather", msg("Multiply a Gather's table ahead by the constant that follows it"),
            op("MatMul", {op("Gather", {constant(table), indices}).as(gather), constant(weight)}),
            [=](const Match& m, Replacement& r) {
                if (m.rank(m[table]) != 2 || m.rank(m[weight]) != 2 ||
                    axisFromFront(m[gather].integer("axis", 0), 2) != 0)
                    return notApplicable();
                const Extents shape = m.model.constant(m[weight])->shape();
                if (shape[1] > shape[0] || m.model.uses(m[table]).size() > 1)
                    return declined(msg("the weights would grow"));
                return r.into(m.id(gather), makeNode("Gather", {r.op("MatMul", {m[table], m[weight]}), m[indices]}));
            }};
}

/// Whether the window operator's own padding stands for this value.
bool padsWith(const Match& m, ValueId input, double value) {
    const Node& node = m.root();
    if (node.is("Conv")) return value == 0;
    if (node.is("AveragePool"))
        return value == 0 && (node.integer("count_include_pad", 0) != 0 || allEqual(node.integers("pads"), 0));
    // MaxPool ignores its padding, so zeros may go only where nothing is below them.
    const NodeId source = m.model.producer(input);
    return value <= std::numeric_limits<float>::lowest() || (value <= 0 && source && m.model[source].is("Relu"));
}

Rule fusePad() {
    const ValueCapture x;
    const NodeCapture pad;
    return {"fuse-pad", msg("Let Conv and pools do the padding before them"),
            anyOp({"Conv", "AveragePool", "MaxPool"}, {op("Pad", {x}).as(pad).shared()}),
            [=](const Match& m, Replacement& r) {
                Node node = m.root();
                const auto pads = padsOf(m.model, m[pad], m.rank(m[x]));
                const auto value = realOperand(m.model, m[pad], "value", 2, 0);
                const std::string automatic = node.text("auto_pad", "NOTSET");
                if (!pads || !value || pads->size() < 6 || m[pad].text("mode", "constant") != "constant" ||
                    automatic.starts_with("SAME") || node.integer("ceil_mode", 0) != 0 || node.output(1))
                    return notApplicable();
                if (!padsWith(m, m[x], *value)) return declined(msg("its own padding does not stand for %1", *value));

                const std::size_t rank = pads->size() / 2;
                const Integers kernel = node.integers("kernel_shape");
                Integers total = node.integers("pads", Integers(2 * (rank - 2)));
                for (std::size_t i = 0; i < pads->size(); ++i) {
                    const std::size_t axis = i % rank;
                    if ((*pads)[i] < 0 || (axis < 2 && (*pads)[i] != 0))
                        return declined(msg("it crops, or pads channels"));
                    if (axis < 2) continue;
                    const std::int64_t sum = total.at((i / rank * (rank - 2)) + axis - 2) += (*pads)[i];
                    if (!node.is("Conv") && (sum >= kernel.at(axis - 2) || !allEqual(node.integers("dilations"), 1)))
                        return declined(msg("a window could lie wholly in the padding"));
                }
                node.inputs[0] = m[x];
                node.set("pads", total);
                node.unset("auto_pad");
                if (node.is("AveragePool")) node.set("count_include_pad", 1);
                return r.by(std::move(node));
            }};
}

} // namespace

std::optional<std::vector<double>> perChannel(const Weight& weight, int rank, int axis, std::int64_t channels) {
    if (weight.rank() > rank) return std::nullopt;
    if (weight.size() == 1) return std::vector<double>(channels, weight.load().toVector<double>().front());
    const int own = axis - (rank - weight.rank());
    if (own < 0 || weight.size() != channels || weight.shape()[own] != channels) return std::nullopt;
    return weight.load().toVector<double>();
}

std::optional<Affine> affineOfBatchNormalization(const Model& model, const Node& node) {
    if (node.integer("training_mode", 0) != 0 || node.output(1)) return std::nullopt;
    std::vector<std::vector<double>> lists;
    for (std::size_t slot = 1; slot <= 4; ++slot) {
        const auto weight = model.constant(node.input(slot));
        if (!weight || weight->rank() != 1) return std::nullopt;
        lists.push_back(weight->load().toVector<double>());
        if (lists.back().size() != lists.front().size()) return std::nullopt;
    }
    Affine affine;
    for (const auto [scale, shift, mean, variance] : std::views::zip(lists[0], lists[1], lists[2], lists[3])) {
        affine.scale.push_back(scale / std::sqrt(variance + node.real("epsilon", 1e-5F)));
        affine.shift.push_back(shift - (mean * affine.scale.back()));
    }
    return affine;
}

std::vector<Rule> fusions() {
    return {
        fuseBatchNormalization(),
        fuseArithmetic("fuse-scale", msg("Fold a Mul or Div by a constant into the layer before it"), {"Mul", "Div"},
                       {"Conv", "ConvTranspose", "Gemm", "MatMul", "LayerNormalization"}),
        fuseArithmetic("fuse-bias", msg("Fold an Add or Sub of a constant into the layer before it"), {"Add", "Sub"},
                       {"Conv", "ConvTranspose", "Gemm", "LayerNormalization"}),
        fuseScaleIntoLinear(),
        fuseMatMulAdd(),
        fuseTransposeIntoGemm(),
        fuseMatMulIntoTable(),
        fusePad(),
    };
}

} // namespace netsmith::rules
