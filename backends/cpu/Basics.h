#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace netsmith::cpu {

/// Sizes, strides and positions.
using Index = std::int64_t;

constexpr Index ceilDiv(Index value, Index divisor) {
    return (value + divisor - 1) / divisor;
}

constexpr Index roundUp(Index value, Index multiple) {
    return ceilDiv(value, multiple) * multiple;
}

/// The block size, about `most` at the most, that cuts `total` into the fewest blocks and makes them most alike.
constexpr Index evenBlock(Index total, Index most, Index multiple = 1) {
    return total <= most ? (total > 0 ? total : 1) : roundUp(ceilDiv(total, ceilDiv(total, most)), multiple);
}

/// A matrix in memory whose rows are `stride` elements apart.
template <class T>
struct Rows {
    T* data = nullptr;
    Index stride = 0;

    T* operator[](Index row) const { return data + row * stride; }
    /// The matrix that starts there. Nothing stays nothing.
    Rows from(Index row, Index column = 0) const { return {data ? (*this)[row] + column : nullptr, stride}; }
    operator Rows<const T>() const
        requires(!std::is_const_v<T>)
    {
        return {data, stride};
    }
};

/// The size of a matrix.
struct Area {
    Index rows = 0;
    Index columns = 0;
};

/// Refers to a callable that outlives it. Unlike `std::function`, it never allocates.
template <class... Arguments>
class Callback {
public:
    template <std::invocable<Arguments...> Callable>
    Callback(const Callable& callable)
        : m_callable(&callable), m_invoke([](const void* erased, Arguments... arguments) {
              (*static_cast<const Callable*>(erased))(std::forward<Arguments>(arguments)...);
          }) {}

    void operator()(Arguments... arguments) const { m_invoke(m_callable, std::forward<Arguments>(arguments)...); }

private:
    const void* m_callable;
    void (*m_invoke)(const void*, Arguments...);
};

} // namespace netsmith::cpu
