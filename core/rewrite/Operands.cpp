#include "core/rewrite/Operands.h"

#include "core/Text.h"
#include "core/graph/Operators.h"

#include <numeric>

namespace netsmith {
namespace {

bool isReal(DataType type) {
    return isFloat(type) || isInteger(type) || type == DataType::Bool;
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

Integers sequence(std::int64_t first, std::int64_t end) {
    Integers values(std::max<std::int64_t>(end - first, 0));
    std::ranges::iota(values, first);
    return values;
}

bool allEqual(const Integers& values, std::int64_t value) {
    return std::ranges::all_of(values, [&](std::int64_t other) { return other == value; });
}

bool isOneOf(const Node& node, std::initializer_list<std::string_view> standardOps) {
    return node.isStandard() && std::ranges::contains(standardOps, node.op);
}

bool isReduction(const Node& node) {
    return node.isStandard() && node.op.starts_with("Reduce");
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
