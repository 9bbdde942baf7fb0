#include "core/quantize/Grid.h"

#include <cmath>

namespace netsmith::quant {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
/// The product of two scales, which a bias has, must still be a normal float.
constexpr float smallestScale = 1e-18F;
/// For a tensor that was never seen to be anything but zero.
constexpr Range rangeOfZeros{0, 1};

/// Whether `gate` is a Sigmoid or a HardSigmoid of x, and `product` multiplies x by it.
bool isGated(const Model& model, const Node& gate, NodeId product) {
    return isAnyOf(gate, {"Sigmoid", "HardSigmoid"}) && model[product].is("Mul") &&
           onlyReader(model, gate.output()) == product;
}

Range usefulTo(const Model& model, const Node& reader, int bits) {
    const auto logit = static_cast<float>(bits);
    if (const std::optional<Range> bounds = boundsOf(model, reader)) return *bounds;
    if (reader.is("Sigmoid")) return {-logit, logit};
    if (reader.is("Tanh")) return {-logit / 2, logit / 2};
    if (reader.is("Gelu")) return {-logit / 2, infinity};
    if (reader.is("HardSwish")) return {-3, infinity};
    if (reader.is("HardSigmoid")) {
        const float alpha = reader.real("alpha", 0.2F);
        const float beta = reader.real("beta", 0.5F);
        if (alpha > 0) return {-beta / alpha, (1 - beta) / alpha};
    }
    return Range::everything();
}

} // namespace

Grid Grid::covering(Range range, const Encoding& encoding, bool powerOfTwo) {
    range = range.magnitude() > 0 ? range.withZero() : rangeOfZeros;
    const double span = encoding.symmetric ? range.magnitude() : static_cast<double>(range.high) - range.low;
    const int steps = encoding.symmetric ? encoding.stepsFromZero() : encoding.highest() - encoding.lowest();
    auto scale = static_cast<float>(span / steps);
    // A runtime drops a Clip before a quantizer only if the grid ends within its bounds, to the last bit.
    if (static_cast<double>(scale) * steps > span) scale = std::nextafter(scale, 0.F);
    scale = std::max(scale, smallestScale);
    if (powerOfTwo) scale = std::exp2(std::ceil(std::log2(scale)));
    const int zeroPoint =
        encoding.symmetric ? encoding.middle() : encoding.lowest() + static_cast<int>(std::lround(-range.low / scale));
    return {encoding, scale, std::min(zeroPoint, encoding.highest())};
}

Range Grid::range() const {
    return {static_cast<float>(encoding.lowest() - zeroPoint) * scale,
            static_cast<float>(encoding.highest() - zeroPoint) * scale};
}

Range usefulRange(const Model& model, ValueId value, int bits) {
    const std::span<const Use> uses = model.uses(value);
    if (model.isOutput(value) || uses.empty()) return Range::everything();
    if (uses.size() == 2)
        for (const auto& [gate, product] :
             {std::pair(uses[0].node, uses[1].node), std::pair(uses[1].node, uses[0].node)})
            if (isGated(model, model[gate], product)) return {usefulTo(model, model[gate], bits).low, infinity};
    Range useful;
    for (const Use& use : uses)
        useful = useful.united(use.slot == 0 ? usefulTo(model, model[use.node], bits) : Range::everything());
    return useful;
}

std::optional<Range> boundsOf(const Model& model, const Node& node) {
    if (node.is("Relu")) return Range{0, infinity};
    if (!node.is("Clip")) return std::nullopt;
    Range bounds{node.real("min", -infinity), node.real("max", infinity)};
    for (const auto& [slot, bound] : {std::pair(1, &bounds.low), std::pair(2, &bounds.high)}) {
        if (!node.input(slot)) continue;
        const std::optional<Weight> constant = model.constant(node.input(slot));
        if (!constant || constant->size() != 1) return std::nullopt;
        *bound = constant->load().toVector<float>().front();
    }
    return bounds.empty() ? std::nullopt : std::optional(bounds);
}

NodeId onlyReader(const Model& model, ValueId value) {
    if (!value || model.isOutput(value) || model.uses(value).size() != 1) return {};
    const NodeId reader = model.uses(value).front().node;
    return model[reader].graph == model[value].graph ? reader : NodeId();
}

bool isAnyOf(const Node& node, std::initializer_list<std::string_view> ops) {
    return node.isStandard() && std::ranges::contains(ops, node.op);
}

} // namespace netsmith::quant
