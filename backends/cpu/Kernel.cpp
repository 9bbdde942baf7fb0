#include "backends/cpu/Kernel.h"

#include "backends/cpu/Blocks.h"

#include <chrono>

namespace netsmith::cpu {
namespace {

class FunctionKernel final : public Kernel {
public:
    FunctionKernel(std::function<void(Call&)> run, const char* implementation)
        : m_run(std::move(run)), m_implementation(implementation) {}

    void run(Call& call) override { m_run(call); }
    std::string implementation() const override { return m_implementation; }

private:
    std::function<void(Call&)> m_run;
    const char* m_implementation;
};

} // namespace

View Engine::allocate(DataType type, const Dims& shape, const Dims& order) {
    std::shared_ptr<void> storage = arena.allocate(shape.product() * (bitsOf(type) / 8));
    auto* data = static_cast<std::byte*>(storage.get());
    return {type, shape, stridesFor(shape, order), data, std::move(storage)};
}

void Slot::assign(Datum value) {
    const auto owner = std::make_shared<Datum>(std::move(value));
    const bool fits = owner->isTensor() && View::holds(owner->tensor().type()) && owner->tensor().rank() <= maxRank;
    view = fits ? View::of(owner->tensor(), owner) : View();
    datum = owner;
}

void Slot::clear() {
    view.type = DataType::Undefined;
    view.storage.reset();
    datum.reset();
}

const View& Call::input(std::size_t slot) const {
    if (!has(slot)) throw Error(msg("Its input number %1 is missing.", slot + 1));
    if (m_inputs[slot]->view.type == DataType::Undefined)
        throw Error(msg("Its input number %1 must be a tensor of numbers with at most %2 axes.", slot + 1, maxRank));
    return m_inputs[slot]->view;
}

Dims Call::integers(std::size_t slot) const {
    Dims values;
    if (!has(slot)) return values;
    const View& list = input(slot);
    if (list.rank() > 1)
        throw Error(msg("Its input number %1 must be a list, but has the shape [%2].", slot + 1, toText(list.shape)));
    for (Index position = 0; position < list.size(); ++position)
        values.append(list.integerAt(position));
    return values;
}

Datum Call::datum(std::size_t slot) {
    if (m_inputs[slot]->datum) return *m_inputs[slot]->datum;
    const View view = dense(input(slot));
    return Tensor::view(view.type, view.shape.extents(), view.data, view.storage);
}

View Call::allocate(DataType type, const Dims& shape) const {
    return m_engine.allocate(type, shape, Dims::sequence(shape.size()));
}

View Call::allocateLike(const View& model, DataType type, const Dims& shape) const {
    return m_engine.allocate(type, shape, model.order());
}

View Call::allocateImage(DataType type, const Dims& shape) const {
    const Dims order = channelsLastOrder(shape.size());
    const Slot::Placement& place = m_outputs.front()->placement;
    if (place.whole != nullptr && shape[1] == place.channels) {
        Dims joined = shape;
        joined[1] = place.allChannels;
        View& whole = place.whole->view;
        if (whole.type == DataType::Undefined) whole = m_engine.allocate(type, joined, order);
        if (whole.type == type && whole.shape == joined) return whole.sliced(1, place.first, place.channels);
    }
    return m_engine.allocate(type, shape, order);
}

View Call::inOrder(const View& view, const Dims& order) {
    View result = view;
    result.strides = stridesFor(view.shape, order);
    if (view.hasStrides(result.strides)) return result;
    result = m_engine.allocate(view.type, view.shape, order);
    reorder(view, result);
    return result;
}

void Call::reorder(const View& from, const View& to) {
    const double start = nowMs();
    copyView(workers(), from, to);
    m_reorderMs = std::max(m_reorderMs, 0.0) + nowMs() - start;
}

void Call::setOutput(View view, std::size_t slot) const {
    if (m_outputs[slot] != nullptr) m_outputs[slot]->view = std::move(view);
}

std::unique_ptr<Kernel> makeKernel(std::function<void(Call&)> run, const char* implementation) {
    return std::make_unique<FunctionKernel>(std::move(run), implementation);
}

double nowMs() {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace netsmith::cpu
