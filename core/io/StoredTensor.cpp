#include "core/io/StoredTensor.h"

#include "core/Error.h"
#include "core/io/Wire.h"

#include <bit>
#include <cstring>

static_assert(std::endian::native == std::endian::little,
              "ONNX stores little-endian values, and we use them as they are");

namespace netsmith {
namespace {

using onnx::TensorProto;

/// The field that holds a type's values where `raw_data` does not, as its bytes and the size of one entry.
struct TypedField {
    const void* data = nullptr;
    std::int64_t entries = 0;
    std::int64_t entryBytes = 0;
    /// How many of an entry's bytes belong to the values.
    std::int64_t usedBytes = 0;
};

TypedField typedField(const TensorProto& proto) {
    const auto type = static_cast<DataType>(proto.data_type());
    const std::int64_t width = std::max(1, bitsOf(type) / 8);
    if (proto.has_raw_data()) return {proto.raw_data().data(), std::ssize(proto.raw_data()), 1, 1};
    switch (type) {
    case DataType::Float32:
    case DataType::Complex64: return {proto.float_data().data(), proto.float_data_size(), 4, 4};
    case DataType::Float64:
    case DataType::Complex128: return {proto.double_data().data(), proto.double_data_size(), 8, 8};
    case DataType::Int64: return {proto.int64_data().data(), proto.int64_data_size(), 8, 8};
    case DataType::UInt32:
    case DataType::UInt64: return {proto.uint64_data().data(), proto.uint64_data_size(), 8, width};
    default: return {proto.int32_data().data(), proto.int32_data_size(), 4, width};
    }
}

Message wrongSize(const WeightSource& source, std::int64_t needed, std::int64_t found) {
    return msg("A tensor of type %1 takes %2 bytes, but the file has %3 for it.",
               toText(Type::tensor(source.type(), source.shape())), needed, found);
}

} // namespace

StoredTensor::StoredTensor(TensorProto proto, std::optional<Payload> payload)
    : WeightSource(static_cast<DataType>(proto.data_type()), Extents(proto.dims().begin(), proto.dims().end())),
      m_proto(std::move(proto)), m_payload(std::move(payload)), m_fault(findFault()) {}

bool StoredTensor::payloadIsPlainBytes() const {
    return m_payload && (m_payload->field == TensorProto::kRawDataFieldNumber ||
                         (m_payload->field == TensorProto::kFloatDataFieldNumber && type() == DataType::Float32) ||
                         (m_payload->field == TensorProto::kDoubleDataFieldNumber && type() == DataType::Float64));
}

Message StoredTensor::findFault() const {
    if (m_payload && !m_payload->fault.empty()) return m_payload->fault;
    if (m_proto.data_location() == TensorProto::EXTERNAL)
        return msg("Its values are in another file, which is not known here.");
    std::int64_t count = 0;
    try {
        count = elementCount(shape());
    } catch (const Error& error) {
        return error.message();
    }
    if (type() == DataType::String)
        return count == m_proto.string_data_size()
                   ? Message()
                   : msg("It should have %1 strings, but has %2.", count, m_proto.string_data_size());
    if (bitsOf(type()) == 0) return msg("Its element type, number %1, is unknown.", m_proto.data_type());
    if (m_payload && !payloadIsPlainBytes()) return {};
    const TypedField field = typedField(m_proto);
    const std::int64_t found = m_payload ? m_payload->length : field.entries * field.usedBytes;
    return found == packedBytes(type(), count) ? Message() : wrongSize(*this, packedBytes(type(), count), found);
}

TensorProto StoredTensor::complete() const {
    TensorProto proto = m_proto;
    if (!m_payload) return proto;
    if (!m_payload->fault.empty()) throw Error(m_payload->fault);
    std::string bytes = m_payload->file->read(m_payload->offset, m_payload->length);
    if (m_payload->field == TensorProto::kRawDataFieldNumber)
        proto.set_raw_data(std::move(bytes));
    else if (!proto.MergeFromString(wire::header(m_payload->field, m_payload->length) + bytes))
        throw Error(msg("The values of '%1' in '%2' are damaged.", m_proto.name(), m_payload->file->path()));
    return proto;
}

Tensor StoredTensor::load() const {
    if (!m_fault.empty()) throw Error(msg("The weight '%1' cannot be read. %2", m_proto.name(), m_fault));
    if (type() == DataType::String)
        return Tensor::ofStrings(shape(), {m_proto.string_data().begin(), m_proto.string_data().end()});
    if (m_payload && !payloadIsPlainBytes()) return StoredTensor(complete()).load();

    Tensor tensor = Tensor::uninitialized(type(), shape());
    const std::span<std::byte> bytes = tensor.mutableBytes();
    if (m_payload) {
        m_payload->file->read(m_payload->offset, bytes);
        return tensor;
    }
    const TypedField field = typedField(m_proto);
    const auto* const entries = static_cast<const std::byte*>(field.data);
    if (field.usedBytes == field.entryBytes)
        std::copy_n(entries, bytes.size(), bytes.data());
    else
        for (std::int64_t i = 0; i < field.entries; ++i)
            std::copy_n(entries + (i * field.entryBytes), field.usedBytes, bytes.data() + (i * field.usedBytes));
    return tensor;
}

Tensor StoredTensor::loadRange(std::int64_t first, std::int64_t count) const {
    if (!m_fault.empty() || !payloadIsPlainBytes() || bitsOf(type()) < 8 || first < 0 || count < 0 ||
        first + count > elementCount(shape()))
        return WeightSource::loadRange(first, count);
    Tensor tensor = Tensor::uninitialized(type(), {count});
    m_payload->file->read(m_payload->offset + packedBytes(type(), first), tensor.mutableBytes());
    return tensor;
}

StoredSparseTensor::StoredSparseTensor(onnx::SparseTensorProto proto)
    : WeightSource(static_cast<DataType>(proto.values().data_type()),
                   Extents(proto.dims().begin(), proto.dims().end())),
      m_proto(std::move(proto)) {}

Tensor StoredSparseTensor::load() const {
    const Tensor values = StoredTensor(m_proto.values()).load();
    const Tensor indices = StoredTensor(m_proto.indices()).load();
    const std::vector<std::int64_t> positions = indices.toVector<std::int64_t>();
    Tensor dense(type(), shape());
    // An index is either one offset, or one position for each axis.
    const Extents axes = indices.rank() == 1 ? Extents{dense.size()} : shape();
    const std::int64_t width = bitsOf(type()) / 8;
    const auto refuse = [&] {
        return Error(msg("The sparse weight '%1' cannot be made dense.", m_proto.values().name()));
    };
    if (width == 0 || std::ssize(positions) != values.size() * std::ssize(axes)) throw refuse();

    auto position = positions.begin();
    for (std::int64_t i = 0; i < values.size(); ++i) {
        std::int64_t offset = 0;
        for (const std::int64_t size : axes) {
            if (*position < 0 || *position >= size) throw refuse();
            offset = (offset * size) + *position++;
        }
        std::copy_n(values.bytes().data() + (i * width), width, dense.mutableBytes().data() + (offset * width));
    }
    return dense;
}

} // namespace netsmith
