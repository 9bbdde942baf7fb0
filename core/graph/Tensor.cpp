#include "core/graph/Tensor.h"

#include "core/Error.h"
#include "core/Limits.h"
#include "core/Text.h"

#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

namespace netsmith {

std::int64_t packedBytes(DataType type, std::int64_t count) {
    return ((count * bitsOf(type)) + 7) / 8;
}

Tensor::Tensor(DataType type, Extents shape) : Tensor(uninitialized(type, std::move(shape))) {
    std::ranges::fill(mutableBytes(), std::byte{});
}

Tensor Tensor::uninitialized(DataType type, Extents shape) {
    const std::int64_t count = elementCount(shape);
    const bool isText = type == DataType::String;
    const std::int64_t bytes =
        isText ? count * static_cast<std::int64_t>(sizeof(std::string)) : packedBytes(type, count);
    if (bytes > limits::tensorBytes)
        throw Error(msg("A tensor of type %1 would take %2; the limit is %3.", toText(Type::tensor(type, shape)),
                        toByteText(bytes), toByteText(limits::tensorBytes)));
    if (isText) return ofStrings(std::move(shape), std::vector<std::string>(count));

    // The system's allocator gives large blocks back at once, which keeps the peak low.
    constexpr std::size_t alignment = 64;
    void* const data = std::aligned_alloc(alignment, ((bytes / alignment) + 1) * alignment);
    if (data == nullptr) throw std::bad_alloc();
    return view(type, std::move(shape), data, {data, std::free});
}

Tensor Tensor::view(DataType type, Extents shape, void* data, std::shared_ptr<void> owner) {
    Tensor tensor;
    tensor.m_type = type;
    tensor.m_size = elementCount(shape);
    tensor.m_shape = std::move(shape);
    tensor.m_data = data;
    tensor.m_owner = std::move(owner);
    return tensor;
}

Tensor Tensor::ofStrings(Extents shape, std::vector<std::string> strings) {
    const auto held = std::make_shared<std::vector<std::string>>(std::move(strings));
    Tensor tensor = view(DataType::String, std::move(shape), held.get(), held);
    tensor.requireSize(held->size());
    return tensor;
}

std::span<const std::byte> Tensor::bytes() const {
    return {static_cast<const std::byte*>(m_data), static_cast<std::size_t>(packedBytes(m_type, m_size))};
}

std::span<std::byte> Tensor::mutableBytes() {
    return {static_cast<std::byte*>(m_data), bytes().size()};
}

const std::vector<std::string>& Tensor::strings() const {
    requireType(DataType::String);
    return *static_cast<const std::vector<std::string>*>(m_data);
}

Tensor Tensor::reshaped(Extents shape) const {
    Tensor tensor = view(m_type, std::move(shape), m_data, m_owner);
    tensor.requireSize(m_size);
    return tensor;
}

Tensor Tensor::clone() const {
    if (m_type == DataType::String) return ofStrings(m_shape, strings());
    Tensor copy = uninitialized(m_type, m_shape);
    std::ranges::copy(bytes(), copy.mutableBytes().begin());
    return copy;
}

bool Tensor::operator==(const Tensor& other) const {
    if (m_type != other.m_type || m_shape != other.m_shape) return false;
    if (m_type == DataType::String) return strings() == other.strings();
    return bytes().empty() || std::memcmp(m_data, other.m_data, bytes().size()) == 0;
}

void Tensor::requireType(DataType type) const {
    if (type != m_type) throw Error(msg("Expected a tensor of %1, but it holds %2.", toText(type), toText(m_type)));
}

void Tensor::requireSize(std::size_t size) const {
    if (std::cmp_not_equal(size, m_size))
        throw Error(msg("The shape [%1] takes %2 values, but there are %3.", toText(m_shape, ","), m_size, size));
}

} // namespace netsmith
