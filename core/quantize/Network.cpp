#include "core/quantize/Network.h"

#include "core/analysis/Cost.h"

#include <numeric>
#include <ranges>
#include <set>

namespace netsmith::quant {
namespace {

/// Past this ratio of two ranges, the narrower one is left with fewer than four of 256 levels.
constexpr float unlikeRatio = 64;

bool isListed(const std::vector<std::string>& ops, const Node& node) {
    return node.isStandard() && std::ranges::contains(ops, node.op);
}

std::vector<std::size_t> slotsOf(const Model& model, const Node& node) {
    const bool all =
        isAnyOf(node, {"Add", "Concat", "Mul", "Sub"}) || (node.is("MatMul") && !model.constant(node.input(1)));
    std::vector<std::size_t> slots(all ? node.inputs.size() : 1);
    std::iota(slots.begin(), slots.end(), 0);
    return slots;
}

bool areUnlike(const std::vector<Range>& ranges) {
    Range magnitudes;
    for (const Range& range : ranges)
        if (range.high > range.low) magnitudes = magnitudes.united({range.magnitude(), range.magnitude()});
    return !magnitudes.empty() && magnitudes.high > unlikeRatio * magnitudes.low;
}

} // namespace

Network::Network(const Model& model, const Shapes& shapes, const Scheme& scheme, const std::set<NodeId>& keptFloat)
    : m_model(model), m_shapes(shapes), m_scheme(scheme), m_nodes(model.nodes()),
      m_roles(model.nodeCapacity(), Role::Float), m_shares(model.nodeCapacity()) {
    for (const NodeId node : m_nodes) {
        if (!keptFloat.contains(node)) m_roles[node.index] = roleOf(model[node]);
        if (role(node) == Role::Layer) m_layers.push_back(node);
    }
    foldRectifiers(keptFloat);
    countShares();
    findHeads();
}

Role Network::roleOf(const Node& node) const {
    const auto isFloat32 = [&](ValueId value) { return m_shapes[value].element == DataType::Float32; };
    if (node.outputs.empty() || !std::ranges::all_of(node.outputs, isFloat32)) return Role::Float;
    for (const std::size_t slot : slotsOf(m_model, node))
        if (!isFloat32(node.input(slot)) || m_model.constant(node.input(slot))) return Role::Float;

    if (isListed(m_scheme.layers, node)) {
        if (m_scheme.dynamic) return !node.is("Conv") && hasPlainWeights(m_model, node) ? Role::Layer : Role::Float;
        return hasPlainWeights(m_model, node) || slotsOf(m_model, node).size() == 2 ? Role::Layer : Role::Float;
    }
    if (m_scheme.dynamic || (node.is("Resize") && node.text("mode", "nearest") != "nearest")) return Role::Float;
    if (isListed(m_scheme.sharing, node)) return Role::Sharing;
    return isListed(m_scheme.rescaling, node) ? Role::Rescaling : Role::Float;
}

void Network::foldRectifiers(const std::set<NodeId>& keptFloat) {
    // Only on such a grid does saturation end exactly where the rectifier does.
    if (m_scheme.dynamic || m_scheme.activations.symmetric) return;
    for (const NodeId node : m_nodes) {
        if (role(node) != Role::Layer && role(node) != Role::Rescaling) continue;
        const NodeId next = onlyReader(m_model, m_model[node].output());
        if (!next || keptFloat.contains(next) || (m_scheme.powerOfTwo && !m_model[next].is("Relu"))) continue;
        const std::optional<Range> bounds = boundsOf(m_model, m_model[next]);
        if (bounds && bounds->low == 0) m_roles[next.index] = Role::Folded;
    }
}

void Network::countShares() {
    double total = 0;
    for (const NodeId node : m_nodes)
        total += m_shares[node.index] = static_cast<double>(costOf(m_model, m_shapes, node).macs.value_or(0));
    if (total > 0)
        for (double& share : m_shares)
            share /= total;
}

void Network::findHeads() {
    std::vector<bool> leadsToLayer(m_model.valueCapacity());
    for (const NodeId id : m_nodes | std::views::reverse) {
        const Node& node = m_model[id];
        const bool isLayer = role(id) == Role::Layer || isAnyOf(node, {"Conv", "ConvTranspose", "Gemm", "MatMul"});
        const bool isInner =
            std::ranges::any_of(node.outputs, [&](ValueId value) { return value && leadsToLayer[value.index]; });
        const bool counts = isLayer && (role(id) == Role::Layer || m_model.constant(node.input(1)));
        if (counts || isInner)
            for (const ValueId value : m_model.dependencies(id))
                leadsToLayer[value.index] = true;
        if (!counts || isInner) continue;

        Head head{id, node.output(), channelAxisOf(node)};
        for (NodeId next = onlyReader(m_model, head.value);
             next && isAnyOf(m_model[next], {"AveragePool", "Clip", "GlobalAveragePool", "Relu"});
             next = onlyReader(m_model, head.value))
            head.value = m_model[next].output();
        m_heads.push_back(head);
    }
}

std::vector<std::size_t> Network::activationSlots(NodeId node) const {
    return slotsOf(m_model, m_model[node]);
}

std::vector<ValueId> Network::results(NodeId node) const {
    const NodeId next = onlyReader(m_model, m_model[node].output());
    return m_model[next && role(next) == Role::Folded ? next : node].outputs;
}

bool hasPlainWeights(const Model& model, const Node& node) {
    const std::optional<Weight> weight = model.constant(node.input(1));
    if (!weight || weight->type() != DataType::Float32 || weight->size() == 0) return false;
    if (node.is("MatMul")) return weight->rank() == 2;
    const std::optional<Weight> bias = model.constant(node.input(2));
    if (node.input(2) && !bias) return false;
    if (node.is("Conv")) return weight->rank() > 2;
    if (!node.is("Gemm") || weight->rank() != 2) return false;
    const std::int64_t outputs = weight->shape()[node.integer("transB", 0) != 0 ? 0 : 1];
    const bool hasPlainBias = !bias || (bias->size() == outputs && (outputs == 1 || bias->shape().back() == outputs));
    return node.real("alpha", 1) == 1 && node.real("beta", 1) == 1 && node.integer("transA", 0) == 0 && hasPlainBias;
}

int channelAxisOf(const Node& layer) {
    return isAnyOf(layer, {"Conv", "ConvTranspose"}) ? 1 : -1;
}

std::set<NodeId> nodesMixingRanges(const Network& network, const StatisticsMap& statistics) {
    const Model& model = network.model();
    std::set<NodeId> mixing;
    if (network.scheme().activations.bits > 8) return mixing;
    for (const NodeId id : network.nodes()) {
        if (!model[id].is("Concat")) continue;
        std::vector<Range> ranges;
        for (const ValueId input : model[id].inputs)
            if (statistics.contains(input)) ranges.push_back(statistics.at(input).whole.range);
        if (!areUnlike(ranges)) continue;
        for (std::vector<NodeId> pending{id}; !pending.empty();) {
            const NodeId node = pending.back();
            pending.pop_back();
            if (!mixing.insert(node).second || (node != id && network.role(node) != Role::Sharing)) continue;
            for (const ValueId output : model[node].outputs)
                for (const Use& use : model.uses(output))
                    pending.push_back(use.node);
        }
    }
    // Gemm and MatMul hand their last results over in float. A rectified channel may merely be a rare one.
    for (const Head& head : network.heads()) {
        if (!model[head.layer].is("Conv") || head.value != model[head.layer].output()) continue;
        std::vector<Range> ranges;
        for (const Moments& channel : statistics.at(head.value).channels)
            ranges.push_back(channel.range);
        if (areUnlike(ranges)) mixing.insert(head.layer);
    }
    return mixing;
}

} // namespace netsmith::quant
