#pragma once

#include "backends/cpu/Arena.h"
#include "backends/cpu/View.h"
#include "backends/cpu/Workers.h"
#include "core/runtime/Backend.h"

namespace netsmith::cpu {

/// What the kernels of a session share.
struct Engine {
    explicit Engine(int threads) : workers(threads) {}

    Arena arena;
    Workers workers;

    /// Uninitialized, with its axes in `order`, outermost first.
    View allocate(DataType type, const Dims& shape, const Dims& order);
};

/// Holds one value while a run needs it.
struct Slot {
    /// Of no type for what views cannot hold, such as sequences and strings.
    View view;
    /// Set for what was not made by a native kernel.
    std::shared_ptr<const Datum> datum;

    /// Where a Concat joins this image to others by channel: its result, so that the image is written in place.
    struct Placement {
        Slot* whole = nullptr;
        Index first = 0;
        Index channels = 0;
        Index allChannels = 0;
    };
    Placement placement;

    void assign(Datum value);
    void clear();
};

/// One run of one kernel: its inputs, its outputs, and memory.
class Call {
public:
    Call(Engine& engine, std::span<Slot* const> inputs, std::span<Slot* const> outputs)
        : m_engine(engine), m_inputs(inputs), m_outputs(outputs) {}

    Engine& engine() const { return m_engine; }
    Workers& workers() const { return m_engine.workers; }

    std::size_t inputCount() const { return m_inputs.size(); }
    std::size_t outputCount() const { return m_outputs.size(); }
    bool has(std::size_t slot) const { return slot < m_inputs.size() && m_inputs[slot] != nullptr; }
    const View& input(std::size_t slot) const;
    /// A list with an entry for each axis at the most. Empty if the input is omitted.
    Dims integers(std::size_t slot) const;
    /// The input in row-major order. It may share the arena's memory, and so must not outlive the call.
    Datum datum(std::size_t slot);

    View allocate(DataType type, const Dims& shape) const;
    /// With its axes in the order of `model`'s.
    View allocateLike(const View& model, DataType type, const Dims& shape) const;
    /// For the first output: channels-last, and in its place in a Concat's result if it has one.
    View allocateImage(DataType type, const Dims& shape) const;
    /// What the producers of a Concat's inputs have allocated for it. Of no type if none has.
    const View& reserved() const { return m_outputs.front()->view; }

    /// The view itself if it has that layout, and otherwise a copy.
    View inOrder(const View& view, const Dims& order);
    View dense(const View& view) { return inOrder(view, Dims::sequence(view.rank())); }
    /// Copies to change the layout. The time shows as a layer of its own.
    void reorder(const View& from, const View& to);
    /// Negative if there was no reorder.
    double reorderMs() const { return m_reorderMs; }

    void setOutput(View view, std::size_t slot = 0) const;
    void setDatum(Datum datum, std::size_t slot) const { m_outputs[slot]->assign(std::move(datum)); }

private:
    Engine& m_engine;
    std::span<Slot* const> m_inputs;
    std::span<Slot* const> m_outputs;
    double m_reorderMs = -1;
};

/// Computes one node, or several that were fused. It is built once, and takes inputs of any size.
class Kernel {
public:
    virtual ~Kernel() = default;

    virtual void run(Call& call) = 0;
    /// For `Layer::implementation`.
    virtual std::string implementation() const { return {}; }
    /// The layers inside it, if it is made of several.
    virtual std::vector<Layer> timeLayers(Call& /*call*/, int /*runs*/, Progress& /*progress*/) { return {}; }
};

/// For kernels that are one function.
std::unique_ptr<Kernel> makeKernel(std::function<void(Call&)> run, const char* implementation = "");

/// On a steady clock.
double nowMs();

} // namespace netsmith::cpu
