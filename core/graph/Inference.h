#pragma once

#include "core/graph/Shapes.h"

// The parts of `Shapes` that work on one node.

namespace onnx {
class OpSchema;
}

namespace netsmith {

/// Null if ONNX has none.
const onnx::OpSchema* findSchema(std::string_view op, std::int64_t opset, std::string_view domain);

/// Infers a body of the node from the types of its inputs, and returns the types of its outputs.
using BodyInference = std::function<std::vector<Type>(GraphId, const std::vector<Type>&)>;

/// Checks the node against its schema, and returns the types of its outputs. Throws what the schema objects to.
std::vector<Type> inferWithSchema(const onnx::OpSchema& schema, const Model& model, const Node& node,
                                  const Shapes& shapes, const BodyInference& inferBody);

/// The output types of ONNX Runtime's own quantized and fused operators. Empty for other nodes.
std::vector<Type> inferContribution(const Node& node, const Shapes& shapes);

/// Adds to the first output's type what follows from symbolic sizes, which ONNX does not compute with.
/// Throws if they prove the node wrong.
void refineShape(const Node& node, const Shapes& shapes, Type& type);

/// What the first output of a standard node holds, given its type.
std::optional<Contents> inferContents(const Node& node, const Shapes& shapes, const Type& type);

/// A list of integers that the operator takes as an input, or in older opsets as an attribute.
/// `absent` if it has neither; nothing if the input's values are not known.
std::optional<std::vector<std::int64_t>> integersOf(const Node& node, const Shapes& shapes, std::size_t slot,
                                                    std::string_view attribute, std::vector<std::int64_t> absent = {});

} // namespace netsmith
