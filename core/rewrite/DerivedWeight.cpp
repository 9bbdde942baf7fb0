#include "core/rewrite/DerivedWeight.h"

namespace netsmith {
namespace {

class DerivedSource final : public WeightSource {
public:
    DerivedSource(Weight source, DataType type, std::function<Tensor(const Tensor&)> compute)
        : WeightSource(type, source.shape()), m_source(std::move(source)), m_compute(std::move(compute)) {}

    Tensor load() const override { return m_compute(m_source.load()); }

private:
    Weight m_source;
    std::function<Tensor(const Tensor&)> m_compute;
};

} // namespace

Weight derivedWeight(Weight source, DataType type, std::function<Tensor(const Tensor&)> compute) {
    constexpr std::int64_t largeBytes = 1 << 20;
    // One that is derived twice is computed now, so that chains stay short.
    if (source.byteSize() < largeBytes || dynamic_cast<const DerivedSource*>(&source.source()) != nullptr)
        return compute(source.load());
    return Weight(std::make_shared<DerivedSource>(std::move(source), type, std::move(compute)));
}

Weight castWeight(const Weight& source, DataType type) {
    return derivedWeight(source, type, [type](const Tensor& values) { return values.cast(type); });
}

} // namespace netsmith
