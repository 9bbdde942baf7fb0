#pragma once

#include "core/graph/Model.h"

#include <onnx/onnx_pb.h>

// Between the model and protobuf, for the parts of `core` that call ONNX's own tools. No public header includes this.

namespace netsmith {

/// The weights that a skeleton leaves out. A skeleton is an ONNX message in which each large tensor is a stub with
/// its name, type and shape, marked as external data whose location is an index into this table.
using WeightTable = std::vector<Weight>;

/// Tensors of up to this many bytes travel inside a skeleton.
constexpr std::int64_t inlineWeightBytes = 1024;

/// Which weights become stubs: tools need to see small ones, while a save keeps external ones external.
enum class Stubs : std::uint8_t { Large, LargeOrExternal };

/// With nodes sorted. Appends the weights that it leaves out to `table`.
onnx::ModelProto toSkeleton(const Model& model, WeightTable& table, Stubs stubs = Stubs::Large);
/// Ids follow the order of the message.
Model fromSkeleton(onnx::ModelProto proto, const WeightTable& table);

/// Where a stub points into its table. Nothing for other tensors.
std::optional<std::size_t> stubIndex(const onnx::TensorProto& tensor);
void makeStub(onnx::TensorProto& tensor, std::size_t index);

/// As in a skeleton. Without a table, the values are always inside.
void toProto(const Weight& weight, onnx::TensorProto& proto, WeightTable* table = nullptr, Stubs stubs = Stubs::Large);
Weight fromProto(onnx::TensorProto proto, const WeightTable& table = {});

void toProto(const Type& type, onnx::TypeProto& proto);
Type fromProto(const onnx::TypeProto& proto);

/// A graph inside the attribute is left empty.
void toProto(const Attribute& attribute, onnx::AttributeProto& proto, WeightTable& table, Stubs stubs = Stubs::Large);
/// For attributes that hold no graph.
Attribute fromProto(onnx::AttributeProto proto, const WeightTable& table = {});

} // namespace netsmith
