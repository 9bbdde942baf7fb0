#include "backends/cpu/Plan.h"

#include "backends/cpu/Blocks.h"
#include "core/Text.h"

#include <numeric>
#include <unordered_set>

namespace netsmith::cpu {
namespace {

/// Hands a value to the caller, out of the arena.
void exportValue(Call& call, const Slot& slot) {
    if (slot.datum) return call.setDatum(slot.datum->isTensor() ? slot.datum->tensor().clone() : *slot.datum, 0);
    const Tensor tensor = Tensor::uninitialized(slot.view.type, slot.view.shape.extents());
    copyView(call.workers(), slot.view, View::of(tensor));
    call.setDatum(tensor, 0);
}

/// The operators of a fused kernel, without the conversions that only stand for its integer form.
std::string nameOf(const Model& model, const std::vector<NodeId>& nodes) {
    std::vector<std::string> names;
    for (const NodeId node : nodes)
        if (names.empty() || !model[node].is("DequantizeLinear")) names.push_back(model[node].op);
    return join(names, "+");
}

} // namespace

Plan::Plan(Engine& engine, const Model& model, std::vector<Operation> operations, std::span<const ValueId> outputs)
    : m_engine(engine) {
    for (Operation& operation : operations)
        addStep(model, std::move(operation));
    for (const ValueId value : outputs) {
        Slot* source = slotFor(model, value);
        Slot* result = m_literals.emplace_back(std::make_unique<Slot>()).get();
        m_variables.push_back(result);
        m_outputs.push_back(result);
        Step step{makeKernel([source](Call& call) { exportValue(call, *source); }, "copy"), {source}, {result}};
        if (const NodeId producer = model.producer(value)) step.nodes = {producer};
        step.name = "Output";
        step.subject = msg("Output '%1'", model[value].name);
        m_steps.push_back(std::move(step));
    }
    scheduleExpiry();
}

Slot* Plan::slotFor(const Model& model, ValueId value) {
    if (!value) return nullptr;
    const auto [entry, isNew] = m_slots.try_emplace(value);
    Slot* slot = &entry->second;
    if (!isNew) return slot;
    if (const std::optional<Weight> constant = model.constant(value)) {
        slot->assign(constant->load());
    } else {
        m_variables.push_back(slot);
        if (model.isInput(value)) m_inputs.emplace_back(model[value].name, slot);
    }
    return slot;
}

void Plan::addStep(const Model& model, Operation operation) {
    Step step{.kernel = std::move(operation.kernel), .nodes = operation.nodes, .name = nameOf(model, operation.nodes)};
    for (const ValueId value : operation.inputs)
        step.inputs.push_back(slotFor(model, value));
    for (const auto& [position, tensor] : operation.literals) {
        step.inputs.resize(std::max(step.inputs.size(), position + 1));
        step.inputs[position] = m_literals.emplace_back(std::make_unique<Slot>()).get();
        step.inputs[position]->assign(tensor);
    }
    for (const ValueId value : operation.outputs)
        step.outputs.push_back(slotFor(model, value));
    if (!step.nodes.empty()) step.subject = msg("%1 '%2'", model[step.nodes[0]].op, model.displayName(step.nodes[0]));

    const std::vector<Index>& channels = operation.joinedChannels;
    const Index allChannels = std::reduce(channels.begin(), channels.end());
    Index first = 0;
    for (std::size_t input = 0; input < channels.size(); first += channels[input++])
        step.inputs[input]->placement = {step.outputs.front(), first, channels[input], allChannels};
    m_steps.push_back(std::move(step));
}

void Plan::scheduleExpiry() {
    std::unordered_set<Slot*> pending(m_variables.begin(), m_variables.end());
    for (Slot* output : m_outputs)
        pending.erase(output);
    for (auto step = m_steps.rbegin(); step != m_steps.rend(); ++step)
        for (const std::vector<Slot*>* slots : {&step->outputs, &step->inputs})
            for (Slot* slot : *slots)
                if (pending.erase(slot) > 0) step->expiring.push_back(slot);
}

std::vector<Datum> Plan::execute(const Feeds& feeds, Runner runStep) {
    const std::unique_ptr<Plan, void (*)(Plan*)> cleanUp(this, [](Plan* plan) { plan->clear(); });
    for (const auto& [name, slot] : m_inputs) {
        const auto feed = feeds.find(name);
        slot->assign(feed != feeds.end() ? feed->second : Datum());
    }
    for (std::size_t index = 0; index < m_steps.size(); ++index) {
        const Step& step = m_steps[index];
        Call call(m_engine, step.inputs, step.outputs);
        try {
            runStep(index, call);
        } catch (const Error& error) {
            if (step.nodes.empty()) throw;
            throw Error(msg("%1: %2", step.subject, error.message()), step.nodes.front());
        }
        for (Slot* slot : step.expiring)
            slot->clear();
    }
    std::vector<Datum> results;
    results.reserve(m_outputs.size());
    for (const Slot* output : m_outputs)
        results.push_back(*output->datum);
    return results;
}

void Plan::clear() {
    for (Slot* slot : m_variables)
        slot->clear();
}

std::vector<Datum> Plan::run(const Feeds& feeds) {
    return execute(feeds, [&](std::size_t index, Call& call) { m_steps[index].kernel->run(call); });
}

std::vector<Layer> Plan::timeLayers(const Feeds& feeds, int runs, Progress& progress) {
    struct Times {
        std::vector<Layer> inner;
        std::vector<double> reorder;
        std::vector<double> own;
    };
    std::vector<Times> times(m_steps.size());
    execute(feeds, [&](std::size_t index, Call& call) {
        m_steps[index].kernel->run(call);
        times[index].inner = m_steps[index].kernel->timeLayers(call, runs, progress);
    });
    for (int run = 0; run < runs; ++run) {
        progress.report(msg("Timing layers"), run, runs);
        execute(feeds, [&](std::size_t index, Call& call) {
            const double start = nowMs();
            m_steps[index].kernel->run(call);
            times[index].own.push_back(nowMs() - start - std::max(call.reorderMs(), 0.0));
            if (call.reorderMs() >= 0) times[index].reorder.push_back(call.reorderMs());
        });
    }

    const std::string device(Backends::defaultTarget);
    std::vector<Layer> layers;
    for (std::size_t index = 0; index < m_steps.size(); ++index) {
        const Step& step = m_steps[index];
        auto& [inner, reorder, own] = times[index];
        const std::vector<NodeId>& nodes = inner.empty() ? step.nodes : inner.front().nodes;
        if (!reorder.empty() && !nodes.empty()) layers.push_back({{nodes.front()}, device, "Reorder", "copy", reorder});
        if (!step.nodes.empty()) layers.push_back({step.nodes, device, step.name, step.kernel->implementation(), own});
        layers.insert(layers.end(), inner.begin(), inner.end());
    }
    return layers;
}

} // namespace netsmith::cpu
