#pragma once

#include "core/rewrite/Builder.h"

// What rewrites ask of nodes: their constant operands, whichever form the opset gives them, and their kinds.

namespace netsmith {

/// Nothing unless the value is a constant of whole numbers.
std::optional<Integers> constantIntegers(const Model& model, ValueId value);
/// Nothing unless the value is a constant with one real element, of any rank.
std::optional<double> constantScalar(const Model& model, ValueId value);
/// The number that every element of a constant equals. Nothing if they differ. Stops reading at the first that does.
std::optional<double> uniformValue(const Model& model, ValueId value);

/// The list in the attribute or else in that input: empty if the node has neither, nothing if it is not constant.
std::optional<Integers> listOperand(const Model& model, const Node& node, std::string_view attribute, std::size_t slot);
/// As `listOperand`, for one number.
std::optional<double> realOperand(const Model& model, const Node& node, std::string_view attribute, std::size_t slot,
                                  double fallback);
/// Of a Squeeze, an Unsqueeze or a reduction.
std::optional<Integers> axesOf(const Model& model, const Node& node);
/// A Pad's amounts for every axis, first those before and then those after.
std::optional<Integers> padsOf(const Model& model, const Node& pad, std::optional<int> rank);

/// Counted from the front. Nothing if one is out of range, or negative while the rank is unknown.
std::optional<Integers> fromFront(std::optional<Integers> axes, std::optional<int> rank);
std::optional<std::int64_t> axisFromFront(std::int64_t axis, std::optional<int> rank);
/// Of a Transpose. Nothing if it reverses axes of which the number is unknown, or if it is no permutation.
std::optional<Integers> permutationOf(const Node& transpose, std::optional<int> rank);
Integers inverseOf(const Integers& permutation);
/// `first`, `first` + 1, and so on, below `end`.
Integers sequence(std::int64_t first, std::int64_t end);
bool allEqual(const Integers& values, std::int64_t value);

/// Producers first, and each node before those of its subgraphs. Functions are left out.
std::vector<NodeId> nodesInOrder(const Model& model);

bool isOneOf(const Node& node, std::initializer_list<std::string_view> standardOps);
bool isReduction(const Node& node);
/// Whether each output element rests on the input elements at its place alone, after broadcasting.
bool isElementwise(const Node& node);
/// Whether it is a standard operator that ONNX defines, and gives the same outputs for the same inputs.
bool isPure(const Model& model, const Node& node);
/// Whether both are certain to be one shape at run time.
bool sameShape(const Type& one, const Type& other);
/// Whether the opset has the operator, for that type as its first input.
bool hasOperator(std::string_view op, std::int64_t opset, DataType type);
/// The type as ONNX's schemas write it, such as "tensor(float)".
std::string schemaName(DataType type);

} // namespace netsmith
