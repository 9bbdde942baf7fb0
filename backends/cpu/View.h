#pragma once

#include "backends/cpu/Basics.h"
#include "core/graph/Tensor.h"

#include <array>
#include <initializer_list>

namespace netsmith::cpu {

/// Native kernels take tensors of up to this many axes.
constexpr int maxRank = 12;

/// One number for each axis, with no allocation.
class Dims {
public:
    Dims() = default;
    Dims(std::initializer_list<Index> values) : Dims(std::span(values.begin(), values.size())) {}
    explicit Dims(std::span<const Index> values);
    static Dims filled(int size, Index value);
    /// 0, 1, 2 and so on.
    static Dims sequence(int size);

    int size() const { return m_size; }
    bool empty() const { return m_size == 0; }
    Index& operator[](Index axis) { return m_values[axis]; }
    Index operator[](Index axis) const { return m_values[axis]; }
    Index& back() { return m_values[m_size - 1]; }
    Index back() const { return m_values[m_size - 1]; }
    Index* begin() { return m_values.data(); }
    Index* end() { return begin() + m_size; }
    const Index* begin() const { return m_values.data(); }
    const Index* end() const { return begin() + m_size; }

    /// Throws past `maxRank`.
    void insert(int position, Index value);
    void append(Index value) { insert(m_size, value); }
    void erase(int position);
    bool contains(Index value) const { return std::find(begin(), end(), value) != end(); }
    /// The entries from `first` up to, and without, `last`.
    Dims part(int first, int last) const { return Dims(std::span(begin() + first, begin() + last)); }
    /// Throws if it overflows.
    Index product() const;
    Extents extents() const { return {begin(), end()}; }

    bool operator==(const Dims& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

private:
    std::array<Index, maxRank> m_values{};
    int m_size = 0;
};

std::string toText(const Dims& shape);
/// Counts a negative axis from the end. Throws if there is no such axis.
int resolveAxis(Index axis, int rank);
/// Throws if the shapes do not broadcast.
Dims broadcastShape(const Dims& first, const Dims& second);
/// The strides of a tensor without gaps whose axes lie in `order`, outermost first.
Dims stridesFor(const Dims& shape, const Dims& order);
/// The order of axes in which the second varies fastest.
Dims channelsLastOrder(int rank);

/// A tensor in any layout. Transposing, slicing and most reshaping only make another view of the same memory,
/// and a kernel copies its input only if it cannot read that layout.
struct View {
    DataType type = DataType::Undefined;
    Dims shape;
    /// In elements. May be zero or negative.
    Dims strides;
    std::byte* data = nullptr;
    std::shared_ptr<void> storage;

    /// Whether views can hold that type: its elements are whole bytes, eight at most.
    static bool holds(DataType type);
    /// The tensor must outlive the view, unless `storage` keeps it.
    static View of(const Tensor& tensor, std::shared_ptr<void> storage = nullptr);

    int rank() const { return shape.size(); }
    Index size() const { return shape.product(); }
    Index elementBytes() const { return bitsOf(type) / 8; }
    template <class T>
    T* as() const {
        return reinterpret_cast<T*>(data);
    }

    /// Whether its elements are where these strides would put them.
    bool hasStrides(const Dims& expected) const;
    bool isDense() const { return hasStrides(stridesFor(shape, Dims::sequence(rank()))); }
    /// Its axes as they lie in memory, outermost first.
    Dims order() const;

    View permuted(const Dims& axes) const;
    View sliced(int axis, Index first, Index count, Index step = 1) const;
    /// Throws if it does not broadcast to that shape.
    View broadcast(const Dims& target) const;
    /// Nothing if that takes a copy.
    std::optional<View> reshaped(const Dims& target) const;

    /// One element of a list or scalar of 32-bit or 64-bit integers.
    Index integerAt(Index position) const;
};

} // namespace netsmith::cpu
