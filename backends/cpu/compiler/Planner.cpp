#include "backends/cpu/compiler/Compiler.h"
#include "backends/cpu/compiler/Registry.h"
#include "core/runtime/Partitioner.h"

#include <unordered_set>

namespace netsmith::cpu {
namespace {

using Role = KernelRule::Role;

/// Between a DequantizeLinear and a QuantizeLinear that undoes it, a kernel that only picks values picks the bytes.
void keepQuantized(Fusion& fusion, std::size_t dataInputs) {
    const std::optional<Site> next = fusion->outputs.size() == 1 ? fusion.follower() : std::nullopt;
    const std::optional<simd::Quantization> quantization = next ? next->quantization() : std::nullopt;
    if (!quantization) return;
    std::vector<ValueId> inputs = fusion->inputs;
    for (std::size_t slot = 0; slot < dataInputs; ++slot) {
        const std::optional<Site> source = fusion.source(slot, "DequantizeLinear");
        if (!source || source->quantization() != quantization) return;
        inputs[slot] = (*source)->input(0);
    }
    fusion.operation().inputs = inputs;
    fusion.absorb(*next);
}

class Planner {
public:
    Planner(const Program& program, std::span<const ValueId> outputs)
        : m_program(program), m_model(program.model), m_outputs(outputs), m_rules(m_model.nodeCapacity()),
          m_available(m_model.nodeCapacity()) {}

    std::unique_ptr<Plan> run() {
        for (const NodeId node : nodesNeededFor(m_model, m_outputs))
            m_rules[node.index] = findKernel(siteOf(node));
        for (const Part& part : split()) {
            if (part.side == Side::Host)
                m_operations.push_back(hostOperation(m_program, part));
            else
                addNative(part.nodes);
        }
        dropBypassed();
        return std::make_unique<Plan>(m_program.engine, m_model, std::move(m_operations), m_outputs);
    }

private:
    Site siteOf(NodeId node) const { return {m_model, m_program.shapes, node}; }

    /// Leaves light work between two of the host's parts to the host, which joins them.
    std::vector<Part> split() {
        const auto sideOf = [&](NodeId node) { return m_rules[node.index] ? Side::Accelerator : Side::Host; };
        const auto isHeavy = [&](NodeId node) { return m_rules[node.index]->role == Role::Heavy; };
        const std::vector<Part> parts = partition(m_model, m_outputs, sideOf, Side::Host);
        for (std::size_t index = 1; index + 1 < parts.size(); ++index)
            if (parts[index].side == Side::Accelerator && std::ranges::none_of(parts[index].nodes, isHeavy))
                for (const NodeId node : parts[index].nodes)
                    m_rules[node.index] = nullptr;
        return partition(m_model, m_outputs, sideOf, Side::Host);
    }

    /// A fused operation runs in the place of its last node, by when all its inputs exist.
    void addNative(const std::vector<NodeId>& nodes) {
        for (const NodeId node : nodes)
            m_available[node.index] = true;
        std::unordered_map<NodeId, Operation> byLastNode;
        for (const NodeId node : nodes) {
            if (m_available[node.index]) {
                Operation operation = build(node);
                const NodeId last = operation.nodes.back();
                byLastNode.emplace(last, std::move(operation));
            }
            if (auto entry = byLastNode.extract(node)) m_operations.push_back(std::move(entry.mapped()));
        }
    }

    Operation build(NodeId node) {
        const KernelRule& rule = *m_rules[node.index];
        Fusion fusion(siteOf(node), m_program.engine, m_available, m_program.options.optimize);
        if (rule.role == Role::Picks) keepQuantized(fusion, 1);
        if (rule.role == Role::Joins) keepQuantized(fusion, fusion->inputs.size());
        try {
            fusion.operation().kernel = rule.build(fusion);
        } catch (const Error& error) {
            throw Error(msg("%1 '%2': %3", fusion->op, m_model.displayName(node), error.message()), node);
        }
        return std::move(fusion.operation());
    }

    /// Drops the operations whose readers all look past them, and counts their nodes to one of those readers.
    void dropBypassed() {
        std::unordered_set<ValueId> needed(m_outputs.begin(), m_outputs.end());
        std::unordered_map<NodeId, Operation*> homes;
        for (auto operation = m_operations.rbegin(); operation != m_operations.rend(); ++operation) {
            Operation* home = &*operation;
            if (std::ranges::any_of(operation->outputs, [&](ValueId value) { return needed.contains(value); })) {
                needed.insert(operation->inputs.begin(), operation->inputs.end());
                needed.erase(ValueId());
            } else {
                operation->kernel.reset();
                for (const Use use : m_model.uses(operation->outputs.front()))
                    if (const auto reader = homes.find(use.node); reader != homes.end()) home = reader->second;
                if (home != &*operation) home->nodes.append_range(operation->nodes);
            }
            for (const NodeId node : operation->nodes)
                homes[node] = home;
        }
        std::erase_if(m_operations, [](const Operation& operation) { return !operation.kernel; });
    }

    const Program& m_program;
    const Model& m_model;
    std::span<const ValueId> m_outputs;
    /// By node; null for the host's.
    std::vector<const KernelRule*> m_rules;
    std::vector<bool> m_available;
    std::vector<Operation> m_operations;
};

} // namespace

std::unique_ptr<Plan> makePlan(const Program& program, std::span<const ValueId> outputs) {
    return Planner(program, outputs).run();
}

} // namespace netsmith::cpu
