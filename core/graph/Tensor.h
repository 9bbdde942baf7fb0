#pragma once

#include "core/graph/Type.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>

namespace netsmith {

/// Dense, row-major values in memory. Copies share them, so write only to a tensor that you just made.
/// Types narrower than a byte are packed as in ONNX.
class Tensor {
public:
    Tensor() = default;
    /// Filled with zeros and aligned to 64 bytes. Throws past `limits::tensorBytes`.
    Tensor(DataType type, Extents shape);

    /// For callers that write every element.
    static Tensor uninitialized(DataType type, Extents shape);
    /// Uses memory that `owner` keeps alive, or that the caller does if it is null.
    static Tensor view(DataType type, Extents shape, void* data, std::shared_ptr<void> owner = nullptr);
    static Tensor ofStrings(Extents shape, std::vector<std::string> strings);

    template <class T>
    static Tensor of(Extents shape, const std::vector<T>& values) {
        Tensor tensor = uninitialized(dataTypeOf<T>(), std::move(shape));
        tensor.requireSize(values.size());
        std::copy(values.begin(), values.end(), tensor.mutableValues<T>().begin());
        return tensor;
    }
    template <class T>
    static Tensor list(const std::vector<T>& values) {
        return of<T>({static_cast<std::int64_t>(values.size())}, values);
    }
    template <class T>
    static Tensor scalar(T value) {
        return of<T>({}, {value});
    }

    DataType type() const { return m_type; }
    const Extents& shape() const { return m_shape; }
    int rank() const { return static_cast<int>(m_shape.size()); }
    std::int64_t size() const { return m_size; }

    std::span<const std::byte> bytes() const;
    std::span<std::byte> mutableBytes();
    const std::vector<std::string>& strings() const;

    /// Throws unless the tensor holds `T`.
    template <class T>
    std::span<const T> values() const {
        requireType(dataTypeOf<T>());
        return {static_cast<const T*>(m_data), static_cast<std::size_t>(m_size)};
    }
    template <class T>
    std::span<T> mutableValues() {
        requireType(dataTypeOf<T>());
        return {static_cast<T*>(m_data), static_cast<std::size_t>(m_size)};
    }

    /// The values of any real type, converted.
    template <class T>
    std::vector<T> toVector() const {
        const Tensor converted = cast(dataTypeOf<T>());
        return {converted.values<T>().begin(), converted.values<T>().end()};
    }

    /// Converts from any real type to one of 8 bits or more, except the 8-bit floats. Floats round to the nearest
    /// float, and become integers by truncating and saturating. To its own type, this shares the values.
    Tensor cast(DataType type) const;
    /// Shares the values.
    Tensor reshaped(Extents shape) const;
    Tensor clone() const;

    /// Same type, shape and bits.
    bool operator==(const Tensor& other) const;

private:
    void requireType(DataType type) const;
    void requireSize(std::size_t size) const;

    DataType m_type = DataType::Undefined;
    Extents m_shape;
    std::int64_t m_size = 0;
    void* m_data = nullptr;
    std::shared_ptr<void> m_owner;
};

/// How many bytes `count` elements take when packed.
std::int64_t packedBytes(DataType type, std::int64_t count);

} // namespace netsmith
