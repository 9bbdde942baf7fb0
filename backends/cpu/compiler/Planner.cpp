#include "backends/cpu/compiler/Compiler.h"
#include "backends/cpu/compiler/Registry.h"
#include "core/runtime/Partitioner.h"

#include <ranges>
#include <unordered_set>

namespace netsmith::cpu {
namespace {

using Role = KernelRule::Role;

class Planner {
public:
    Planner(const Program& program, std::span<const ValueId> outputs)
        : m_program(program), m_model(program.model), m_outputs(outputs), m_rules(m_model.nodeCapacity()),
          m_available(m_model.nodeCapacity()) {}

    std::unique_ptr<Plan> run() {
        for (const NodeId node : nodesNeededFor(m_model, m_outputs))
            m_rules[node.index] = findKernel(siteOf(node));
        m_needed.insert(m_outputs.begin(), m_outputs.end());
        // Backwards, since a fused kernel may read past a node, and so changes what earlier ones have to supply.
        for (Part& part : split() | std::views::reverse) {
            if (part.side == Side::Host)
                prependHost(std::move(part));
            else
                for (Operation& operation : fuse(part.nodes) | std::views::reverse)
                    prepend(std::move(operation));
        }
        std::ranges::reverse(m_operations);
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
    std::vector<Operation> fuse(const std::vector<NodeId>& nodes) {
        std::vector<Operation> operations;
        for (const NodeId node : nodes)
            m_available[node.index] = true;
        std::unordered_map<NodeId, Operation> byLastNode;
        for (const NodeId node : nodes) {
            if (m_available[node.index]) {
                Operation operation = build(node);
                const NodeId last = operation.nodes.back();
                byLastNode.emplace(last, std::move(operation));
            }
            if (auto entry = byLastNode.extract(node)) operations.push_back(std::move(entry.mapped()));
        }
        return operations;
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

    void prependHost(Part part) {
        part.outputs.clear();
        for (const NodeId node : part.nodes)
            for (const ValueId value : m_model[node].outputs)
                if (isNeeded(value)) part.outputs.push_back(value);
        if (!part.outputs.empty()) prepend(hostOperation(m_program, part));
    }

    /// Drops an operation whose readers all look past it, and counts its nodes to one of those readers.
    void prepend(Operation operation) {
        if (std::ranges::none_of(operation.outputs, [&](ValueId value) { return isNeeded(value); })) {
            for (const Use use : m_model.uses(operation.outputs.front())) {
                const auto reader = m_homes.find(use.node);
                if (reader == m_homes.end()) continue;
                m_operations[reader->second].nodes.append_range(operation.nodes);
                break;
            }
            return;
        }
        m_needed.insert(operation.inputs.begin(), operation.inputs.end());
        for (const NodeId node : operation.nodes)
            m_homes[node] = m_operations.size();
        m_operations.push_back(std::move(operation));
    }

    bool isNeeded(ValueId value) const { return value && m_needed.contains(value); }

    const Program& m_program;
    const Model& m_model;
    std::span<const ValueId> m_outputs;
    /// By node; null for the host's.
    std::vector<const KernelRule*> m_rules;
    std::vector<bool> m_available;
    /// Last first, with the values that they read and the place of each of their nodes.
    std::vector<Operation> m_operations;
    std::unordered_set<ValueId> m_needed;
    std::unordered_map<NodeId, std::size_t> m_homes;
};

} // namespace

std::unique_ptr<Plan> makePlan(const Program& program, std::span<const ValueId> outputs) {
    return Planner(program, outputs).run();
}

} // namespace netsmith::cpu
