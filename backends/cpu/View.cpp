#include "backends/cpu/View.h"

#include "core/Error.h"

#include <numeric>

namespace netsmith::cpu {

Dims::Dims(std::span<const Index> values) {
    for (const Index value : values)
        append(value);
}

Dims Dims::filled(int size, Index value) {
    Dims dims;
    for (int axis = 0; axis < size; ++axis)
        dims.append(value);
    return dims;
}

Dims Dims::sequence(int size) {
    Dims dims = filled(size, 0);
    std::ranges::iota(dims, 0);
    return dims;
}

void Dims::insert(int position, Index value) {
    if (m_size >= maxRank)
        throw Error(msg("A tensor has more than %1 axes. Run this model on the target 'onnxruntime'.", maxRank));
    for (int axis = m_size++; axis > position; --axis)
        m_values[axis] = m_values[axis - 1];
    m_values[position] = value;
}

void Dims::erase(int position) {
    std::shift_left(begin() + position, end(), 1);
    --m_size;
}

Index Dims::product() const {
    constexpr Index limit = Index{1} << 56;
    Index total = 1;
    for (const Index value : *this)
        if (__builtin_mul_overflow(total, value, &total) || total < 0 || total > limit)
            throw Error(msg("No tensor can have the shape [%1].", toText(*this)));
    return total;
}

std::string toText(const Dims& shape) {
    return netsmith::toText(shape.extents());
}

int resolveAxis(Index axis, int rank) {
    if (axis < -rank || axis >= rank) throw Error(msg("There is no axis %1 in a tensor of %2 axes.", axis, rank));
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims broadcastShape(const Dims& first, const Dims& second) {
    Dims result = first.size() >= second.size() ? first : second;
    const Dims& shorter = first.size() >= second.size() ? second : first;
    for (int axis = 0; axis < shorter.size(); ++axis) {
        Index& size = result[axis + result.size() - shorter.size()];
        if (size == 1) size = shorter[axis];
        if (shorter[axis] != size && shorter[axis] != 1)
            throw Error(msg("The shapes [%1] and [%2] do not broadcast.", toText(first), toText(second)));
    }
    return result;
}

Dims stridesFor(const Dims& shape, const Dims& order) {
    Dims strides = shape;
    Index stride = 1;
    for (int position = order.size() - 1; position >= 0; --position) {
        strides[order[position]] = stride;
        stride *= std::max<Index>(shape[order[position]], 1);
    }
    return strides;
}

Dims channelsLastOrder(int rank) {
    Dims order = Dims::sequence(rank);
    if (rank > 2) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return order;
}

bool View::holds(DataType type) {
    return bitsOf(type) >= 8 && bitsOf(type) <= 64 && type != DataType::Complex64;
}

View View::of(const Tensor& tensor, std::shared_ptr<void> storage) {
    const Dims shape(tensor.shape());
    return {tensor.type(), shape, stridesFor(shape, Dims::sequence(shape.size())),
            const_cast<std::byte*>(tensor.bytes().data()), std::move(storage)};
}

bool View::hasStrides(const Dims& expected) const {
    for (int axis = 0; axis < rank(); ++axis)
        if (shape[axis] > 1 && strides[axis] != expected[axis]) return size() == 0;
    return true;
}

Dims View::order() const {
    // Axes that do not move through memory keep their places, and the others are sorted among themselves.
    const auto moves = [&](Index axis) { return shape[axis] > 1 && strides[axis] != 0; };
    Dims axes = Dims::sequence(rank());
    for (int outer = 0; outer < rank(); ++outer)
        for (int inner = outer + 1; inner < rank(); ++inner)
            if (moves(outer) && moves(inner) && std::abs(strides[axes[inner]]) > std::abs(strides[axes[outer]]))
                std::swap(axes[outer], axes[inner]);
    return axes;
}

View View::permuted(const Dims& axes) const {
    View result = *this;
    for (int axis = 0; axis < rank(); ++axis) {
        result.shape[axis] = shape[axes[axis]];
        result.strides[axis] = strides[axes[axis]];
    }
    return result;
}

View View::sliced(int axis, Index first, Index count, Index step) const {
    View result = *this;
    result.shape[axis] = count;
    if (count > 1) result.strides[axis] *= step;
    if (result.size() > 0) result.data += first * strides[axis] * elementBytes();
    return result;
}

View View::broadcast(const Dims& target) const {
    if (broadcastShape(shape, target) != target)
        throw Error(msg("The shape [%1] does not broadcast to [%2].", toText(shape), toText(target)));
    View result{type, target, Dims::filled(target.size(), 0), data, storage};
    for (int axis = 0; axis < rank(); ++axis)
        if (shape[axis] != 1) result.strides[axis + target.size() - rank()] = strides[axis];
    return result;
}

std::optional<View> View::reshaped(const Dims& target) const {
    View result{type, target, stridesFor(target, Dims::sequence(target.size())), data, storage};
    if (size() == 0) return result;
    // From the inside out, each new axis takes its share of a run of old axes that follow each other without gaps.
    int source = rank();
    Index left = 1;
    Index stride = 1;
    for (int axis = target.size() - 1; axis >= 0; --axis) {
        while (left % target[axis] != 0) {
            if (--source < 0) return std::nullopt;
            if (shape[source] == 1) continue;
            if (left == 1) stride = strides[source];
            if (strides[source] != stride * left) return std::nullopt;
            left *= shape[source];
        }
        result.strides[axis] = stride;
        stride *= target[axis];
        left /= target[axis];
    }
    return result;
}

Index View::integerAt(Index position) const {
    const Index offset = rank() == 0 ? 0 : position * strides.back();
    if (type == DataType::Int64) return as<std::int64_t>()[offset];
    if (type == DataType::Int32) return as<std::int32_t>()[offset];
    throw Error(msg("Expected 32-bit or 64-bit integers, but found %1.", netsmith::toText(type)));
}

} // namespace netsmith::cpu
