#include "backends/cpu/compiler/Tails.h"

#include <cmath>
#include <numbers>

namespace netsmith::cpu {
namespace {

using simd::Activation;
using simd::Affine;
using simd::Bounds;
using Curve = Activation::Curve;

std::optional<Bounds> boundsOf(const Site& site) {
    if (site->is("Relu")) return Bounds{.low = 0};
    if (!site->is("Clip")) return std::nullopt;
    constexpr float largest = std::numeric_limits<float>::max();
    const std::optional<float> low = site.has(1) ? site.scalar(1) : site->real("min", -largest);
    const std::optional<float> high = site.has(2) ? site.scalar(2) : site->real("max", largest);
    if (!low || !high || !(*low <= *high)) return std::nullopt;
    return Bounds{*low, *high};
}

/// `second` applied to the result of `first`.
Affine chained(Affine first, Affine second) {
    return {first.scale * second.scale, first.shift * second.scale + second.shift};
}

/// A constant as one value for each channel, if that is how it broadcasts.
std::optional<std::vector<float>> channelValues(const std::optional<Weight>& weight, const Channels& channels) {
    if (!weight || weight->type() != DataType::Float32 || weight->rank() > channels.rank) return std::nullopt;
    if (weight->size() == 1) return std::vector(channels.count, weight->load().values<float>()[0]);
    const int axis = weight->rank() + channels.axis;
    if (axis < 0 || weight->size() != channels.count || weight->shape()[axis] != channels.count) return std::nullopt;
    return weight->load().toVector<float>();
}

using Affines = std::vector<Affine>;

std::optional<Affines> normalizationOf(const Site& site, const Channels& channels) {
    if (site.rank(0) + channels.axis != 1) return std::nullopt;
    std::array<std::vector<float>, 4> parameters;
    for (std::size_t slot = 0; slot < parameters.size(); ++slot) {
        const std::optional<Weight> weight = site.constant(slot + 1);
        if (!weight || weight->size() != channels.count) return std::nullopt;
        parameters[slot] = weight->load().toVector<float>();
    }
    const auto& [scale, shift, mean, variance] = parameters;
    Affines affines;
    for (Index channel = 0; channel < channels.count; ++channel) {
        const float factor = scale[channel] / std::sqrt(variance[channel] + site->real("epsilon", 1e-5F));
        affines.push_back({factor, shift[channel] - mean[channel] * factor});
    }
    return affines;
}

std::optional<Affines> arithmeticOf(const Site& site, ValueId x, const Channels& channels) {
    const bool first = site->input(0) == x;
    if (!site->is("Add") && !site->is("Sub") && !site->is("Mul") && !(site->is("Div") && first)) return std::nullopt;
    const auto values = channelValues(site.constant(first ? 1 : 0), channels);
    if (!values) return std::nullopt;
    Affines affines;
    for (const float value : *values) {
        if (site->is("Add")) affines.push_back({1, value});
        if (site->is("Sub")) affines.push_back(first ? Affine{1, -value} : Affine{-1, value});
        if (site->is("Mul")) affines.push_back({value, 0});
        if (site->is("Div")) affines.push_back({1 / value, 0});
    }
    return affines;
}

/// What the node does to `x`, if it scales and shifts each channel by finite constants.
std::optional<Affines> affinesOf(const Site& site, ValueId x, const Channels& channels) {
    auto affines = site->is("BatchNormalization") ? normalizationOf(site, channels) : arithmeticOf(site, x, channels);
    const auto isFinite = [](Affine affine) { return std::isfinite(affine.scale) && std::isfinite(affine.shift); };
    return affines && std::ranges::all_of(*affines, isFinite) ? affines : std::nullopt;
}

/// Follows a chain of nodes without taking them in yet.
class Walk {
public:
    Walk(const Fusion& fusion, const Site& start, int rank)
        : m_fusion(fusion), m_scalars{.count = 1, .rank = rank}, m_value(fusion.output()), m_next(start) {}

    const std::optional<Site>& next() const { return m_next; }
    ValueId value() const { return m_value; }
    const std::vector<Site>& passed() const { return m_passed; }

    void advance() {
        m_passed.push_back(*m_next);
        m_value = (*m_next)->output();
        m_next = m_fusion.onlyReader(m_value);
    }

    /// Passes the nodes that scale, or also shift, by one number.
    Affine passScalars(bool shifts) {
        Affine total;
        for (; m_next; advance()) {
            const std::optional<Affines> affines = affinesOf(*m_next, m_value, m_scalars);
            if (!affines || (!shifts && affines->front().shift != 0)) break;
            total = chained(total, affines->front());
        }
        return total;
    }

private:
    const Fusion& m_fusion;
    Channels m_scalars;
    ValueId m_value;
    std::optional<Site> m_next;
    std::vector<Site> m_passed;
};

/// Matches x × f(x) in any order of its constants, where `gate` starts f and `factor` starts the other operand.
std::optional<Activation> absorbGated(Fusion& fusion, Walk gate, Walk factor) {
    const Affine before = gate.passScalars(true);
    std::optional<Activation> activation = gate.next() ? activationOf(*gate.next()) : std::nullopt;
    if (!activation || activation->gated) return std::nullopt;
    gate.advance();
    activation->inner = chained(before, activation->inner);
    activation->outer = chained(gate.passScalars(true), factor.passScalars(false));
    if (!gate.next() || !factor.next() || gate.next()->id() != factor.next()->id() || !(*gate.next())->is("Mul"))
        return std::nullopt;
    gate.advance();
    activation->outer = chained(activation->outer, gate.passScalars(false));
    activation->gated = true;
    for (const Walk* walk : {&factor, &gate})
        for (const Site& site : walk->passed())
            fusion.absorb(site);
    return activation;
}

Activation absorbActivation(Fusion& fusion, int rank) {
    const std::vector<Site> readers = fusion.readers(fusion.output());
    if (readers.size() == 1) {
        const std::optional<Activation> activation = activationOf(readers[0]);
        if (activation) fusion.absorb(readers[0]);
        return activation.value_or(Activation());
    }
    for (std::size_t gate = 0; readers.size() == 2 && gate < 2; ++gate)
        if (const auto activation =
                absorbGated(fusion, {fusion, readers[gate], rank}, {fusion, readers[1 - gate], rank}))
            return *activation;
    return {};
}

ValueId absorbResidual(Fusion& fusion) {
    const std::optional<Site> sum = fusion.follower();
    if (!sum || !(*sum)->is("Add")) return {};
    const std::optional<Shape>& left = sum->type(0).shape;
    const std::optional<Shape>& right = sum->type(1).shape;
    if (!left || !right || !std::ranges::equal(*left, *right, &Dim::provablyEquals)) return {};
    const ValueId residual = (*sum)->input((*sum)->input(0) == fusion.output() ? 1 : 0);
    fusion.absorb(*sum);
    return residual;
}

} // namespace

std::optional<Activation> activationOf(const Site& site) {
    if (!site->isStandard()) return std::nullopt;
    if (const std::optional<Bounds> bounds = boundsOf(site)) return Activation{.curve = Curve::Clip, .bounds = *bounds};
    const std::string& op = site->op;
    if (op == "LeakyRelu") return Activation{.curve = Curve::Leaky, .slope = site->real("alpha", 0.01F)};
    if (op == "Sigmoid") return Activation{Curve::Sigmoid};
    if (op == "Erf") return Activation{Curve::Erf};
    if (op == "Tanh") return Activation{Curve::Tanh};
    if (op == "Exp") return Activation{Curve::Exp};
    if (op == "Sqrt") return Activation{Curve::Sqrt};
    if (op == "HardSigmoid")
        return Activation{
            .curve = Curve::Clip, .inner{site->real("alpha", 0.2F), site->real("beta", 0.5F)}, .bounds{0, 1}};
    if (op == "HardSwish") return Activation{.curve = Curve::Clip, .inner{1.F / 6, 0.5F}, .gated = true, .bounds{0, 1}};
    if (op == "Gelu" && site->text("approximate", "none") == "none")
        return Activation{Curve::Erf, {1 / std::numbers::sqrt2_v<float>, 0}, {0.5F, 0.5F}, true};
    return std::nullopt;
}

Bounds absorbBounds(Fusion& fusion) {
    const std::optional<Site> next = fusion.follower();
    const std::optional<Bounds> bounds = next ? boundsOf(*next) : std::nullopt;
    if (bounds) fusion.absorb(*next);
    return bounds.value_or(Bounds());
}

Tail absorbTail(Fusion& fusion, const Channels& channels) {
    Tail tail;
    while (const std::optional<Site> next = fusion.follower()) {
        const std::optional<Affines> affines = affinesOf(*next, fusion.output(), channels);
        if (!affines) break;
        tail.factors.resize(channels.count, 1);
        tail.shifts.resize(channels.count, 0);
        for (Index channel = 0; channel < channels.count; ++channel) {
            const Affine total = chained({tail.factors[channel], tail.shifts[channel]}, (*affines)[channel]);
            tail.factors[channel] = total.scale;
            tail.shifts[channel] = total.shift;
        }
        fusion.absorb(*next);
    }
    tail.bounds = absorbBounds(fusion);
    if (tail.bounds == Bounds()) tail.activation = absorbActivation(fusion, channels.rank);
    tail.residual = absorbResidual(fusion);
    if (tail.residual) {
        if (tail.bounds != Bounds()) tail.activation = {.curve = Curve::Clip, .bounds = tail.bounds};
        tail.bounds = absorbBounds(fusion);
    }
    return tail;
}

} // namespace netsmith::cpu
