#include "core/analysis/Cost.h"

#include "core/graph/Operators.h"

#include <ranges>
#include <unordered_set>

namespace netsmith {
namespace {

using Count = std::optional<std::int64_t>;

Count sum(Count first, Count second) {
    std::int64_t result = 0;
    return first && second && !__builtin_add_overflow(*first, *second, &result) ? Count(result) : std::nullopt;
}

bool hasOperator(const Node& node, std::initializer_list<std::string_view> ops) {
    return std::ranges::contains(ops, node.op);
}

/// Whether the input steers the operator, rather than being learnt.
bool isSetting(const Model& model, const Node& node, std::size_t slot) {
    if (slot > 0 && hasOperator(node, {"Clip", "Resize", "Upsample", "Pad", "Dropout", "Pow", "NonMaxSuppression"}))
        return true;
    if (node.op.starts_with("QLinear") && !node.isStandard()) return node.op == "QLinearConcat" || slot % 3 != 0;
    if (node.op == "QGemm") return slot % 3 != 0;
    const OperatorInfo* info = findOperator(model, node);
    const std::string_view name = info != nullptr ? info->inputName(slot) : "";
    return name.ends_with("_scale") || name.ends_with("zero_point") || (slot > 0 && node.op.ends_with("uantizeLinear"));
}

class Accountant {
public:
    Accountant(const Model& model, const Shapes& shapes) : m_model(model), m_shapes(shapes) {
        for (const ValueId input : model.inputs())
            if (const Type& type = shapes[input]; type.rank() > 1 && !type.shape->front().known() &&
                                                  !(type.rank() == 3 && type.element == DataType::UInt8))
                m_batches.emplace_back(type.shape->front());
    }

    Cost costOf(NodeId id) {
        const Node& node = m_model[id];
        Cost cost;
        if (node.is("Constant") || weightBehind(node.output())) return cost;
        addWeights(node, cost);
        cost.macs = macsOf(node);
        for (const ValueId output : node.outputs)
            if (output) cost.activationBytes = sum(cost.activationBytes, bytesOf(m_shapes[output]));

        std::vector<GraphId> bodies = node.subgraphs();
        if (const GraphId function = m_model.function(node); function && m_calls.insert(function).second)
            bodies.push_back(function);
        for (const GraphId body : bodies) {
            const Cost inner = costOf(body);
            cost.parameters += inner.parameters;
            cost.weightBytes += inner.weightBytes;
            const bool runsOnce = node.is("If") || m_calls.erase(body) > 0;
            cost.macs = cost.macs && inner.macs && (runsOnce || inner.macs == 0) ? std::max(cost.macs, inner.macs)
                                                                                 : std::nullopt;
        }
        return cost;
    }

    Cost costOf(GraphId graph) {
        Cost total;
        for (const NodeId node : m_model.nodes(graph)) {
            const Cost cost = costOf(node);
            total.parameters += cost.parameters;
            total.weightBytes += cost.weightBytes;
            total.macs = sum(total.macs, cost.macs);
            total.activationBytes = sum(total.activationBytes, cost.activationBytes);
        }
        return total;
    }

private:
    /// The constant that the value is, or is a converted copy of.
    ValueId weightBehind(ValueId value) const {
        for (int steps = 0; value && steps < 4; ++steps) {
            if (m_model.constant(value)) return value;
            const NodeId producer = m_model.producer(value);
            if (!producer ||
                !hasOperator(m_model[producer], {"DequantizeLinear", "QuantizeLinear", "Identity", "Cast"}))
                break;
            value = m_model[producer].input(0);
        }
        return {};
    }

    void addWeights(const Node& node, Cost& cost) {
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            const ValueId source = weightBehind(node.inputs[slot]);
            if (!source) continue;
            const Weight weight = *m_model.constant(source);
            const bool isIndex = weight.type() == DataType::Int64 || weight.type() == DataType::Bool;
            const Count elements = product(Shape(weight.shape().begin(), weight.shape().end()));
            if (isIndex || !elements || isSetting(m_model, node, slot) || !m_counted.insert(source).second) continue;
            cost.parameters += *elements;
            cost.weightBytes += packedBytes(weight.type(), *elements);
        }
    }

    Count product(std::span<const Dim> dims) const {
        Term total(1);
        for (const Dim& dim : dims) {
            Term size(dim);
            for (const Term& batch : m_batches)
                if (const Term perSample = size / batch; !perSample.unknown()) size = perSample;
            total = total * size;
        }
        constexpr std::int64_t largest = std::int64_t{1} << 54;
        return total.integer() <= largest ? total.integer() : std::nullopt;
    }

    Count bytesOf(const Type& type) const {
        const Count elements = type.shape ? product(*type.shape) : std::nullopt;
        return elements ? Count(packedBytes(type.element, *elements)) : std::nullopt;
    }

    /// The sizes from axis `first` up to `last`, which count from the end if negative. 0 for `last` is the end.
    Shape axes(ValueId value, int first = 0, int last = 0) const {
        const std::optional<Shape>& shape = m_shapes[value].shape;
        const int rank = m_shapes[value].rank().value_or(0);
        if (first < 0) first += rank;
        if (last <= 0) last += rank;
        if (!shape || first < 0 || first > last || last > rank) return {Dim()};
        return {shape->begin() + first, shape->begin() + last};
    }

    Count times(Shape first, const Shape& second) const {
        first.append_range(second);
        return product(first);
    }

    Count macsOf(const Node& node) const {
        const ValueId x = node.input(0);
        const ValueId w = node.input(node.op.starts_with("Q") ? 3 : 1);
        if (hasOperator(node, {"Conv", "ConvInteger", "QLinearConv", "FusedConv", "DeformConv"}))
            return times(axes(node.output()), axes(w, 1));
        if (node.op == "ConvTranspose") return times(axes(x), axes(w, 1));
        if (hasOperator(node,
                        {"MatMul", "MatMulInteger", "QLinearMatMul", "MatMulIntegerToFloat", "DynamicQuantizeMatMul"}))
            return times(axes(node.output()), axes(x, -1));
        if (hasOperator(node, {"Gemm", "QGemm", "FusedGemm"})) return times(axes(node.output(), 0, 1), axes(w));
        if (hasOperator(node, {"LSTM", "GRU", "RNN"}))
            return sum(times(axes(x, 0, 2), axes(w)), times(axes(x, 0, 2), axes(node.input(2))));
        if (node.is("Attention"))
            return sum(times(axes(x), axes(w, -2, -1)), times(axes(node.output()), axes(w, -2, -1)));
        return node.is("Einsum") ? einsumMacs(node) : 0;
    }

    /// A product of two tensors multiplies once for each combination of its letters.
    Count einsumMacs(const Node& node) const {
        if (node.inputs.size() < 2) return 0;
        std::map<char, Dim> letters;
        std::size_t input = 0;
        int axis = 0;
        for (const char letter : node.text("equation")) {
            if (letter == '-') break;
            if (letter == '.' || node.inputs.size() > 2) return std::nullopt;
            if (letter == ',') {
                ++input;
                axis = 0;
            } else if (letter != ' ') {
                letters[letter] = axes(node.input(input), axis, axis + 1).front();
                ++axis;
            }
        }
        return product(Shape(std::from_range, std::views::values(letters)));
    }

    const Model& m_model;
    const Shapes& m_shapes;
    std::vector<Term> m_batches;
    std::unordered_set<ValueId> m_counted;
    std::unordered_set<GraphId> m_calls;
};

} // namespace

Cost costOf(const Model& model, const Shapes& shapes, NodeId node) {
    return Accountant(model, shapes).costOf(node);
}

Cost costOf(const Model& model, const Shapes& shapes) {
    return Accountant(model, shapes).costOf(mainGraph);
}

} // namespace netsmith
