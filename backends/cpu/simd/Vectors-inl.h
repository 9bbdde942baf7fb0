// What the vector code shares. Highway includes this once for each instruction set, hence the guard that toggles.
#if defined(NETSMITH_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NETSMITH_VECTORS_INL_H
#undef NETSMITH_VECTORS_INL_H
#else
#define NETSMITH_VECTORS_INL_H
#endif

#include "backends/cpu/Basics.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace netsmith::cpu::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;

constexpr Index lanes = hn::MaxLanes(FloatTag());

/// Loads and stores as many elements as a vector has floats.
struct Whole {
    template <class T>
    HWY_INLINE auto load(const T* from) const {
        return hn::LoadU(hn::Rebind<T, FloatTag>(), from);
    }
    template <class V, class T>
    HWY_INLINE void store(V values, T* to) const {
        hn::StoreU(values, hn::Rebind<T, FloatTag>(), to);
    }
};

/// Loads and stores fewer. The other lanes load as zero.
struct Partial {
    std::size_t count;

    template <class T>
    HWY_INLINE auto load(const T* from) const {
        return hn::LoadN(hn::Rebind<T, FloatTag>(), from, count);
    }
    template <class V, class T>
    HWY_INLINE void store(V values, T* to) const {
        hn::StoreN(values, hn::Rebind<T, FloatTag>(), to, count);
    }
};

/// Calls `body(position, access)` for each vector of `count` elements.
template <class Body>
HWY_INLINE void forVectors(Index count, const Body& body) {
    Index position = 0;
    for (; position + lanes <= count; position += lanes)
        body(position, Whole());
    if (position < count) body(position, Partial{static_cast<std::size_t>(count - position)});
}

HWY_INLINE Floats splat(float value) {
    return hn::Set(FloatTag(), value);
}

/// NaN stays NaN.
HWY_INLINE Floats clamped(Floats values, Floats low, Floats high) {
#if HWY_ARCH_X86
    // These instructions return their second operand if either is NaN.
    return hn::Min(high, hn::Max(low, values));
#else
    const Floats raised = hn::IfThenElse(hn::Lt(values, low), low, values);
    return hn::IfThenElse(hn::Gt(raised, high), high, raised);
#endif
}

} // namespace netsmith::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

/// Goes after the parameters of a lambda in vector code.
#undef NETSMITH_INLINE
#define NETSMITH_INLINE HWY_ATTR __attribute__((always_inline))

#endif
