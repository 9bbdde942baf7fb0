#include "core/Error.h"
#include "core/Text.h"
#include "core/io/Proto.h"
#include "core/io/ProtoFields.h"
#include "core/io/StoredTensor.h"

namespace netsmith {
namespace {

using onnx::AttributeProto;
using onnx::TensorProto;
using onnx::TypeProto;

template <class TensorType>
void putTensorType(const Type& type, TensorType& proto) {
    proto.set_elem_type(static_cast<std::int32_t>(type.element));
    if (!type.shape) return;
    onnx::TensorShapeProto& shape = *proto.mutable_shape();
    for (const Dim& dim : *type.shape) {
        auto& target = *shape.add_dim();
        if (dim.known())
            target.set_dim_value(dim.size);
        else if (!dim.symbol.empty())
            target.set_dim_param(dim.symbol);
    }
}

template <class TensorType>
Type takeTensorType(Type::Kind kind, const TensorType& proto) {
    if (proto.elem_type() == 0) return {};
    Type type{.kind = kind, .element = static_cast<DataType>(proto.elem_type())};
    if (!proto.has_shape()) return type;
    type.shape.emplace().reserve(proto.shape().dim_size());
    for (const auto& dim : proto.shape().dim())
        type.shape->push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? Dim(dim.dim_value())
                                                                          : Dim(dim.dim_param()));
    return type;
}

void putHead(const Weight& weight, TensorProto& proto) {
    proto.set_data_type(static_cast<std::int32_t>(weight.type()));
    proto.mutable_dims()->Assign(weight.shape().begin(), weight.shape().end());
}

bool becomesStub(const Weight& weight, Stubs stubs) {
    const StoredTensor* stored = StoredTensor::of(weight);
    if (stored == nullptr) return weight.byteSize() > inlineWeightBytes;
    if (!stored->payload()) return false;
    return stored->payload()->length > inlineWeightBytes || !stored->fault().empty() ||
           (stubs == Stubs::LargeOrExternal && stored->isExternal());
}

/// Files from before IR version 2 do not say which field an attribute uses.
AttributeProto::AttributeType typeOf(const AttributeProto& proto) {
    if (proto.type() != AttributeProto::UNDEFINED) return proto.type();
    if (proto.has_f()) return AttributeProto::FLOAT;
    if (proto.has_i()) return AttributeProto::INT;
    if (proto.has_s()) return AttributeProto::STRING;
    if (proto.has_t()) return AttributeProto::TENSOR;
    if (proto.floats_size() > 0) return AttributeProto::FLOATS;
    if (proto.ints_size() > 0) return AttributeProto::INTS;
    return proto.strings_size() > 0 ? AttributeProto::STRINGS : AttributeProto::UNDEFINED;
}

template <class Result, class Protos, class Convert>
std::vector<Result> convertAll(Protos& protos, Convert convert) {
    std::vector<Result> results;
    results.reserve(protos.size());
    for (auto& proto : protos)
        results.push_back(convert(proto));
    return results;
}

AttributeValue takeValue(AttributeProto& proto, const WeightTable& table) {
    const auto dense = [&](TensorProto& tensor) { return fromProto(std::move(tensor), table); };
    const auto sparse = [](onnx::SparseTensorProto& tensor) {
        return Weight(std::make_shared<StoredSparseTensor>(std::move(tensor)));
    };
    switch (typeOf(proto)) {
    case AttributeProto::FLOAT: return proto.f();
    case AttributeProto::INT: return proto.i();
    case AttributeProto::STRING: return proto.s();
    case AttributeProto::TENSOR: return dense(*proto.mutable_t());
    case AttributeProto::SPARSE_TENSOR: return sparse(*proto.mutable_sparse_tensor());
    case AttributeProto::GRAPH: return GraphId();
    case AttributeProto::TYPE_PROTO: return fromProto(proto.tp());
    case AttributeProto::FLOATS: return std::vector<float>(proto.floats().begin(), proto.floats().end());
    case AttributeProto::INTS: return std::vector<std::int64_t>(proto.ints().begin(), proto.ints().end());
    case AttributeProto::STRINGS: return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
    case AttributeProto::TENSORS: return convertAll<Weight>(*proto.mutable_tensors(), dense);
    case AttributeProto::SPARSE_TENSORS: return convertAll<Weight>(*proto.mutable_sparse_tensors(), sparse);
    case AttributeProto::GRAPHS: return std::vector<GraphId>();
    case AttributeProto::TYPE_PROTOS:
        return convertAll<Type>(proto.type_protos(), [](const TypeProto& type) { return fromProto(type); });
    default: return {};
    }
}

/// Writes an attribute's value, and returns its type.
struct ValueWriter {
    AttributeProto& proto;
    WeightTable& table;
    Stubs stubs;

    using Kind = AttributeProto::AttributeType;

    Kind operator()(std::monostate /*none*/) const { return proto.type(); }
    Kind operator()(std::int64_t value) const {
        proto.set_i(value);
        return AttributeProto::INT;
    }
    Kind operator()(float value) const {
        proto.set_f(value);
        return AttributeProto::FLOAT;
    }
    Kind operator()(const std::string& value) const {
        proto.set_s(value);
        return AttributeProto::STRING;
    }
    Kind operator()(const Weight& value) const {
        if (const StoredSparseTensor* sparse = StoredSparseTensor::of(value)) {
            *proto.mutable_sparse_tensor() = sparse->proto();
            return AttributeProto::SPARSE_TENSOR;
        }
        toProto(value, *proto.mutable_t(), &table, stubs);
        return AttributeProto::TENSOR;
    }
    Kind operator()(GraphId /*graph*/) const {
        proto.mutable_g();
        return AttributeProto::GRAPH;
    }
    Kind operator()(const Type& value) const {
        toProto(value, *proto.mutable_tp());
        return AttributeProto::TYPE_PROTO;
    }
    Kind operator()(const std::vector<std::int64_t>& values) const {
        proto.mutable_ints()->Assign(values.begin(), values.end());
        return AttributeProto::INTS;
    }
    Kind operator()(const std::vector<float>& values) const {
        proto.mutable_floats()->Assign(values.begin(), values.end());
        return AttributeProto::FLOATS;
    }
    Kind operator()(const std::vector<std::string>& values) const {
        proto.mutable_strings()->Assign(values.begin(), values.end());
        return AttributeProto::STRINGS;
    }
    Kind operator()(const std::vector<Weight>& values) const {
        for (const Weight& value : values) {
            if (const StoredSparseTensor* sparse = StoredSparseTensor::of(value))
                *proto.add_sparse_tensors() = sparse->proto();
            else
                toProto(value, *proto.add_tensors(), &table, stubs);
        }
        return proto.sparse_tensors_size() > 0 ? AttributeProto::SPARSE_TENSORS : AttributeProto::TENSORS;
    }
    Kind operator()(const std::vector<GraphId>& /*graphs*/) const { return AttributeProto::GRAPHS; }
    Kind operator()(const std::vector<Type>& values) const {
        for (const Type& value : values)
            toProto(value, *proto.add_type_protos());
        return AttributeProto::TYPE_PROTOS;
    }
};

} // namespace

std::optional<std::size_t> stubIndex(const TensorProto& tensor) {
    if (tensor.data_location() != TensorProto::EXTERNAL || tensor.external_data_size() != 1) return std::nullopt;
    const std::string_view location = tensor.external_data(0).value();
    return location.starts_with('#') ? parseInteger(location.substr(1)) : std::nullopt;
}

void makeStub(TensorProto& tensor, std::size_t index) {
    // ONNX's checker takes a location that starts with '#' for data in memory, and looks for no file.
    tensor.set_data_location(TensorProto::EXTERNAL);
    tensor.clear_external_data();
    putMetadata({{"location", "#" + std::to_string(index)}}, *tensor.mutable_external_data());
}

void toProto(const Weight& weight, TensorProto& proto, WeightTable* table, Stubs stubs) {
    const StoredTensor* stored = StoredTensor::of(weight);
    if (table != nullptr && becomesStub(weight, stubs)) {
        if (stored != nullptr)
            proto = stored->proto();
        else
            putHead(weight, proto);
        makeStub(proto, table->size());
        table->push_back(weight);
    } else if (stored != nullptr) {
        proto = stored->complete();
    } else {
        putHead(weight, proto);
        const Tensor tensor = weight.load();
        if (tensor.type() == DataType::String)
            proto.mutable_string_data()->Assign(tensor.strings().begin(), tensor.strings().end());
        else
            proto.mutable_raw_data()->assign(reinterpret_cast<const char*>(tensor.bytes().data()),
                                             tensor.bytes().size());
    }
}

Weight fromProto(TensorProto proto, const WeightTable& table) {
    if (const auto index = stubIndex(proto); index && *index < table.size()) return table[*index];
    return Weight(std::make_shared<StoredTensor>(std::move(proto)));
}

void toProto(const Type& type, TypeProto& proto) {
    const Type& inner = type.inner.empty() ? Type() : type.inner.front();
    switch (type.kind) {
    case Type::Kind::Unknown: break;
    case Type::Kind::Tensor: putTensorType(type, *proto.mutable_tensor_type()); break;
    case Type::Kind::SparseTensor: putTensorType(type, *proto.mutable_sparse_tensor_type()); break;
    case Type::Kind::Sequence: toProto(inner, *proto.mutable_sequence_type()->mutable_elem_type()); break;
    case Type::Kind::Optional: toProto(inner, *proto.mutable_optional_type()->mutable_elem_type()); break;
    case Type::Kind::Map:
        proto.mutable_map_type()->set_key_type(static_cast<std::int32_t>(type.element));
        toProto(inner, *proto.mutable_map_type()->mutable_value_type());
        break;
    }
}

Type fromProto(const TypeProto& proto) {
    switch (proto.value_case()) {
    case TypeProto::kTensorType: return takeTensorType(Type::Kind::Tensor, proto.tensor_type());
    case TypeProto::kSparseTensorType: return takeTensorType(Type::Kind::SparseTensor, proto.sparse_tensor_type());
    case TypeProto::kSequenceType:
        return {.kind = Type::Kind::Sequence, .inner = {fromProto(proto.sequence_type().elem_type())}};
    case TypeProto::kOptionalType:
        return {.kind = Type::Kind::Optional, .inner = {fromProto(proto.optional_type().elem_type())}};
    case TypeProto::kMapType:
        return {.kind = Type::Kind::Map,
                .element = static_cast<DataType>(proto.map_type().key_type()),
                .inner = {fromProto(proto.map_type().value_type())}};
    default: return {};
    }
}

void toProto(const Attribute& attribute, AttributeProto& proto, WeightTable& table, Stubs stubs) {
    putExtra(attribute.extra, proto);
    proto.set_name(attribute.name);
    if (attribute.reference.empty()) {
        proto.set_type(std::visit(ValueWriter{proto, table, stubs}, attribute.value));
        return;
    }
    AttributeProto unused;
    proto.set_ref_attr_name(attribute.reference);
    proto.set_type(std::visit(ValueWriter{unused, table, stubs}, attribute.value));
}

Attribute fromProto(AttributeProto proto, const WeightTable& table) {
    Attribute attribute{.name = proto.name(), .value = takeValue(proto, table), .reference = proto.ref_attr_name()};
    if (std::holds_alternative<std::monostate>(attribute.value)) {
        attribute.extra = proto.SerializeAsString();
    } else if (proto.has_doc_string() || !proto.unknown_fields().empty()) {
        AttributeProto rest;
        if (proto.has_doc_string()) rest.set_doc_string(proto.doc_string());
        rest.mutable_unknown_fields()->MergeFrom(proto.unknown_fields());
        attribute.extra = rest.SerializeAsString();
    }
    return attribute;
}

} // namespace netsmith
