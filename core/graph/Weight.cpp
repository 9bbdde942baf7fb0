#include "core/graph/Weight.h"

namespace netsmith {
namespace {

class TensorInMemory final : public WeightSource {
public:
    explicit TensorInMemory(Tensor tensor) : WeightSource(tensor.type(), tensor.shape()), m_tensor(std::move(tensor)) {}

    Tensor load() const override { return m_tensor; }

private:
    Tensor m_tensor;
};

} // namespace

Tensor WeightSource::loadRange(std::int64_t first, std::int64_t count) const {
    Tensor whole = load();
    first = std::clamp<std::int64_t>(first, 0, whole.size());
    count = std::clamp<std::int64_t>(count, 0, whole.size() - first);
    if (whole.type() == DataType::String) {
        const auto begin = whole.strings().begin() + first;
        return Tensor::ofStrings({count}, {begin, begin + count});
    }
    if (bitsOf(whole.type()) < 8) whole = whole.cast(isFloat(whole.type()) ? DataType::Float32 : DataType::Int8);
    return Tensor::view(whole.type(), {count}, whole.mutableBytes().data() + packedBytes(whole.type(), first)).clone();
}

Weight::Weight() : Weight(Tensor(DataType::Float32, {0})) {}

Weight::Weight(Tensor tensor) : m_source(std::make_shared<TensorInMemory>(std::move(tensor))) {}

bool Weight::operator==(const Weight& other) const {
    return m_source == other.m_source || (type() == other.type() && shape() == other.shape() && load() == other.load());
}

} // namespace netsmith
