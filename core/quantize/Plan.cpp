#include "core/quantize/Plan.h"

#include "core/quantize/DisjointSets.h"

#include <ranges>
#include <set>

namespace netsmith::quant {
namespace {

/// Whether layers can write straight onto the grid of the Concat that alone reads them, which saves a second rounding.
/// They must all be rectified alike, or a runtime could no longer drop their Relus.
bool inputsSuitOneGrid(const Network& network, const Plan& plan, NodeId concat) {
    const Model& model = network.model();
    std::set<Role> roles;
    for (const ValueId input : model[concat].inputs) {
        if (onlyReader(model, input) != concat || !plan.isMadeQuantized(input)) return false;
        const NodeId producer = model.producer(input);
        if (network.role(producer) == Role::Sharing || isAnyOf(model[producer], {"Clip", "Concat"})) return false;
        roles.insert(network.role(producer) == Role::Folded ? Role::Folded : Role::Layer);
    }
    return roles.size() == 1 && network.results(concat) == model[concat].outputs;
}

/// Integer matrix products can, and other integer kernels cannot. But ONNX Runtime merges a product of two matrices and
/// the Add after it into a Gemm in float.
bool canGiveFloats(const Network& network, const Node& node) {
    if (!node.is("MatMul")) return node.is("Gemm");
    const NodeId next = onlyReader(network.model(), node.output());
    return !next || !network.model()[next].is("Add") || network.shapes()[node.output()].rank() > 2;
}

} // namespace

Encoding activationEncoding(const Scheme& scheme, Level level) {
    return level == Level::Wide ? scheme.activations.widened() : scheme.activations;
}

Encoding weightEncoding(const Scheme& scheme, Level level) {
    if (level == Level::Wide) return scheme.weights.widened();
    return level == Level::Fine ? scheme.fineWeights.value() : scheme.weights;
}

Plan::Plan(const Network& network, const Levels& levels)
    : m_levels(network.model().nodeCapacity(), Level::Float), m_madeQuantized(network.model().valueCapacity()) {
    offerIntegers(network, levels);
    if (network.scheme().dynamic) return;
    keepWanted(network, levels);
    shareScales(network);
}

void Plan::offerIntegers(const Network& network, const Levels& levels) {
    const Model& model = network.model();
    std::vector<bool> offered(model.valueCapacity());
    for (const NodeId node : network.nodes()) {
        const Role role = network.role(node);
        if (role == Role::Float || role == Role::Folded) continue;
        const auto isOffered = [&](std::size_t slot) { return offered[model[node].input(slot).index]; };
        if (const auto chosen = levels.find(node); chosen != levels.end())
            m_levels[node.index] = chosen->second;
        else if (role != Role::Layer && std::ranges::all_of(network.activationSlots(node), isOffered))
            m_levels[node.index] = Level::Normal;
        if (level(node) < Level::Wide)
            for (const ValueId result : network.results(node))
                offered[result.index] = true;
    }
}

void Plan::keepWanted(const Network& network, const Levels& levels) {
    const Model& model = network.model();
    for (const NodeId node : network.nodes() | std::views::reverse) {
        if (!isInteger(node)) continue;
        const std::vector<ValueId> results = network.results(node);
        const bool wanted = std::ranges::any_of(results, [&](ValueId result) { return m_tensors.contains(result); });
        if (!wanted && !levels.contains(node)) {
            m_levels[node.index] = Level::Float;
            continue;
        }
        if (wanted || !canGiveFloats(network, model[node]))
            for (const ValueId result : results) {
                m_madeQuantized[result.index] = true;
                m_tensors.insert(result);
            }
        for (const std::size_t slot : network.activationSlots(node))
            m_tensors.insert(model[node].input(slot));
    }
}

void Plan::shareScales(const Network& network) {
    const Model& model = network.model();
    DisjointSets groups;
    groups.add(model.valueCapacity());
    std::set<ValueId> copies;
    for (const NodeId id : network.nodes()) {
        if (!isInteger(id)) continue;
        const Node& node = model[id];
        if (network.role(id) != Role::Sharing && !(node.is("Concat") && inputsSuitOneGrid(network, *this, id)))
            continue;
        for (const std::size_t slot : network.activationSlots(id))
            groups.unite(node.input(slot).index, node.output().index);
        for (const ValueId output : node.outputs) {
            groups.unite(output.index, node.output().index);
            if (!isAnyOf(node, {"Add", "HardSigmoid", "Mul", "Sigmoid", "Sub", "Tanh"})) copies.insert(output);
        }
    }
    for (const ValueId tensor : m_tensors) {
        const ValueId group(groups.find(tensor.index));
        m_groups[tensor] = group;
        if (!copies.contains(tensor)) m_sources[group].push_back(tensor);
    }
}

ValueId Plan::groupOf(ValueId value) const {
    return m_groups.at(value);
}

} // namespace netsmith::quant
