#pragma once

#include "backends/cpu/Kernel.h"

#include <unordered_map>

namespace netsmith::cpu {

/// A kernel with the values that it reads and writes.
struct Operation {
    std::unique_ptr<Kernel> kernel;
    /// The default id stands for an omitted one.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    /// Inputs that are no values of the model, by position.
    std::map<std::size_t, Tensor> literals;
    /// The main one first. None for a part that runs on the host, which names its own.
    std::vector<NodeId> nodes;
    /// For a Concat of images: the channels of each input.
    std::vector<Index> joinedChannels;
};

/// Kernels in the order in which they run. Sizes are no part of it: each kernel derives its own from its inputs.
class Plan {
public:
    /// Loads the constants that the operations read. The engine must outlive the plan.
    Plan(Engine& engine, const Model& model, std::vector<Operation> operations, std::span<const ValueId> outputs);

    std::vector<Datum> run(const Feeds& feeds);
    std::vector<Layer> timeLayers(const Feeds& feeds, int runs, Progress& progress);

private:
    struct Step {
        std::unique_ptr<Kernel> kernel;
        std::vector<Slot*> inputs;
        std::vector<Slot*> outputs;
        /// What no later step reads.
        std::vector<Slot*> expiring;
        std::vector<NodeId> nodes;
        /// Such as "Conv+Relu".
        std::string name;
        /// How errors name its main node.
        Message subject;
    };
    /// Runs the step with that index.
    using Runner = Callback<std::size_t, Call&>;

    Slot* slotFor(const Model& model, ValueId value);
    void addStep(const Model& model, Operation operation);
    void scheduleExpiry();
    std::vector<Datum> execute(const Feeds& feeds, Runner runStep);
    void clear();

    Engine& m_engine;
    std::unordered_map<ValueId, Slot> m_slots;
    std::vector<std::unique_ptr<Slot>> m_literals;
    /// Those that are no constants.
    std::vector<Slot*> m_variables;
    std::vector<std::pair<std::string, Slot*>> m_inputs;
    std::vector<Slot*> m_outputs;
    std::vector<Step> m_steps;
};

} // namespace netsmith::cpu
