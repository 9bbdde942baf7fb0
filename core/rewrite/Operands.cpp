#include "core/rewrite/Operands.h"

#include "core/Text.h"
#include "core/graph/Operators.h"

#include <numeric>

namespace netsmith {
namespace {

bool isReal(DataType type) {
    return isFloat(type) || isInteger(type) || type == DataType::Bool;
}

void appendInOrder(const Model& model, GraphId graph, std::vector<NodeId>& order) {
    for (const NodeId id : model.nodes(graph)) {
        order.push_back(id);
        for (const GraphId subgraph : model[id].subgraphs())
            appendInOrder(model, subgraph, order);
    }
}

} // namespace

std::optional<Integers> constantIntegers(const Model& model, ValueId value) {
    const auto weight = model.constant(value);
    if (!weight || !isInteger(weight->type())) return std::nullopt;
    return weight->load().toVector<std::int64_t>();
}

std::optional<double> constantScalar(const Model& model, ValueId value) {
    const auto weight = model.constant(value);
    if (!weight || weight->size() != 1) return std::nullopt;
    return uniformValue(model, value);
}

std::optional<double> uniformValue(const Model& model, ValueId value) {
    const auto weight = model.constant(value);
    if (!weight || weight->size() == 0 || !isReal(weight->type())) return std::nullopt;
    constexpr std::int64_t longestRead = 1 << 16;
    std::optional<double> first;
    for (std::int64_t done = 0; done < weight->size();) {
        const std::int64_t count = std::min(weight->size() - done, done == 0 ? 16 : longestRead);
        for (const double element : weight->loadRange(done, count).toVector<double>()) {
            if (!first) first = element;
            if (element != *first) return std::nullopt;
        }
        done += count;
    }
    return first;
}

std::optional<Integers> listOperand(const Model& model, const Node& node, std::string_view attribute,
                                    std::size_t slot) {
    if (node.input(slot)) return constantIntegers(model, node.input(slot));
    if (node.attribute(attribute) != nullptr && node.find<Integers>(attribute) == nullptr) return std::nullopt;
    return node.integers(attribute);
}

std::optional<double> realOperand(const Model& model, const Node& node, std::string_view attribute, std::size_t slot,
                                  double fallback) {
    if (node.input(slot)) return constantScalar(model, node.input(slot));
    if (const auto* real = node.find<float>(attribute)) return *real;
    return node.attribute(attribute) == nullptr ? std::optional(fallback) : std::nullopt;
}

std::optional<Integers> axesOf(const Model& model, const Node& node) {
    return listOperand(model, node, "axes", 1);
}

std::optional<Integers> padsOf(const Model& model, const Node& pad, std::optional<int> rank) {
    auto pads = listOperand(model, pad, "pads", 1);
    if (!pads || !pad.input(3)) return pads;
    const auto axes = fromFront(constantIntegers(model, pad.input(3)), rank);
    if (!axes || !rank || pads->size() != 2 * axes->size()) return std::nullopt;
    Integers all(2 * static_cast<std::size_t>(*rank));
    for (std::size_t i = 0; i < axes->size(); ++i) {
        all[(*axes)[i]] = (*pads)[i];
        all[(*axes)[i] + *rank] = (*pads)[i + axes->size()];
    }
    return all;
}

std::optional<std::int64_t> axisFromFront(std::int64_t axis, std::optional<int> rank) {
    if (axis < 0 && rank) axis += *rank;
    if (axis < 0 || (rank && axis >= *rank)) return std::nullopt;
    return axis;
}

std::optional<Integers> fromFront(std::optional<Integers> axes, std::optional<int> rank) {
    if (!axes) return std::nullopt;
    for (std::int64_t& axis : *axes) {
        const auto counted = axisFromFront(axis, rank);
        if (!counted) return std::nullopt;
        axis = *counted;
    }
    return axes;
}

std::optional<Integers> permutationOf(const Node& transpose, std::optional<int> rank) {
    if (const auto* given = transpose.find<Integers>("perm")) {
        const bool fits = std::ranges::is_permutation(*given, sequence(0, rank.value_or(std::ssize(*given))));
        return fits ? std::optional(*given) : std::nullopt;
    }
    if (!rank) return std::nullopt;
    Integers reversed = sequence(0, *rank);
    std::ranges::reverse(reversed);
    return reversed;
}

Integers inverseOf(const Integers& permutation) {
    Integers inverse(permutation.size());
    for (std::size_t axis = 0; axis < permutation.size(); ++axis)
        inverse[permutation[axis]] = static_cast<std::int64_t>(axis);
    return inverse;
}

Integers sequence(std::int64_t first, std::int64_t end) {
    Integers values(std::max<std::int64_t>(end - first, 0));
    std::ranges::iota(values, first);
    return values;
}

bool allEqual(const Integers& values, std::int64_t value) {
    return std::ranges::all_of(values, [&](std::int64_t other) { return other == value; });
}

std::vector<NodeId> nodesInOrder(const Model& model) {
    std::vector<NodeId> nodes;
    appendInOrder(model, mainGraph, nodes);
    return nodes;
}

bool isOneOf(const Node& node, std::initializer_list<std::string_view> standardOps) {
    return node.isStandard() && std::ranges::contains(standardOps, node.op);
}

bool isReduction(const Node& node) {
    return node.isStandard() && node.op.starts_with("Reduce");
}

bool isElementwise(const Node& node) {
    return isOneOf(node, {"Abs",
                          "Acos",
                          "Acosh",
                          "Add",
                          "And",
                          "Asin",
                          "Asinh",
                          "Atan",
                          "Atanh",
                          "Cast",
                          "Ceil",
                          "Celu",
                          "Clip",
                          "Cos",
                          "Cosh",
                          "Div",
                          "Elu",
                          "Equal",
                          "Erf",
                          "Exp",
                          "Floor",
                          "Gelu",
                          "Greater",
                          "GreaterOrEqual",
                          "HardSigmoid",
                          "HardSwish",
                          "Identity",
                          "IsInf",
                          "IsNaN",
                          "LeakyRelu",
                          "Less",
                          "LessOrEqual",
                          "Log",
                          "Max",
                          "Mean",
                          "Min",
                          "Mish",
                          "Mod",
                          "Mul",
                          "Neg",
                          "Not",
                          "Or",
                          "Pow",
                          "PRelu",
                          "Reciprocal",
                          "Relu",
                          "Round",
                          "Selu",
                          "Sigmoid",
                          "Sign",
                          "Sin",
                          "Sinh",
                          "Softplus",
                          "Softsign",
                          "Sqrt",
                          "Sub",
                          "Sum",
                          "Swish",
                          "Tan",
                          "Tanh",
                          "ThresholdedRelu",
                          "Where",
                          "Xor"});
}

bool isPure(const Model& model, const Node& node) {
    return node.isStandard() && findOperator(model, node) != nullptr && node.subgraphs().empty() &&
           !node.op.starts_with("Random") && !isOneOf(node, {"Bernoulli", "Multinomial", "Dropout"});
}

bool sameShape(const Type& one, const Type& other) {
    return one.shape && other.shape && std::ranges::equal(*one.shape, *other.shape, &Dim::provablyEquals);
}

bool hasOperator(std::string_view op, std::int64_t opset, DataType type) {
    const OperatorInfo* info = findOperator(op, opset);
    return info != nullptr && std::ranges::contains(info->inputs.front().types, schemaName(type));
}

std::string schemaName(DataType type) {
    if (type == DataType::Float32) return "tensor(float)";
    if (type == DataType::Float64) return "tensor(double)";
    std::string name = toLower(toText(type));
    std::erase(name, '_');
    return "tensor(" + name + ")";
}

} // namespace netsmith
