#include "core/quantize/Writers.h"

#include <ranges>

namespace netsmith::quant {
namespace {

/// Adds nodes and constants on behalf of one node of the model.
class Helpers {
public:
    Helpers(Editor& editor, NodeId served) : m_editor(editor), m_origins(editor.model().originsOf({&served, 1})) {}

    /// The prefix keeps it from being taken for a processing stage.
    void add(const std::string& op, std::vector<ValueId> inputs, std::vector<ValueId> outputs,
             std::vector<Attribute> attributes = {}) {
        const std::string name = op + "/" + m_editor.model()[outputs.front()].name;
        m_editor.addOp({.op = op,
                        .inputs = std::move(inputs),
                        .outputs = std::move(outputs),
                        .attributes = std::move(attributes),
                        .name = name,
                        .origins = m_origins});
    }
    ValueId compute(const std::string& name, const std::string& op, std::vector<ValueId> inputs,
                    std::vector<Attribute> attributes = {}) {
        const ValueId output = m_editor.addValue(name);
        add(op, std::move(inputs), {output}, std::move(attributes));
        return output;
    }

private:
    Editor& m_editor;
    std::vector<Origin> m_origins;
};

/// A scalar for one value.
template <class T>
Tensor perChannel(const std::vector<T>& values) {
    return values.size() == 1 ? Tensor::scalar(values.front()) : Tensor::list(values);
}

Tensor zeroPointsOf(const IntegerWeights& weights) {
    return perChannel(std::vector<std::int32_t>(weights.scales.size(), weights.encoding.middle()))
        .cast(weights.encoding.type());
}

std::vector<Attribute> axisOf(const IntegerWeights& weights, std::int64_t axis) {
    if (weights.scales.size() == 1) return {};
    return {{"axis", axis}};
}

bool onlyMovesValues(const Node& node) {
    return isAnyOf(node, {"Flatten", "Identity", "MaxPool", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"});
}

class QdqWriter {
public:
    QdqWriter(Editor& editor, Quantizer& quantizer, const Plan& plan, const RangeRule& rule)
        : m_editor(editor), m_quantizer(quantizer), m_network(quantizer.network()), m_source(m_network.model()),
          m_plan(plan), m_rule(rule) {}

    void write(const Progress& progress) {
        for (const NodeId node : m_network.nodes()) {
            progress.check();
            if (m_plan.isInteger(node)) quantize(node);
        }
        for (const NodeId node : m_network.nodes())
            if (!m_plan.isInteger(node) && isAnyOf(m_source[node], {"Conv", "ConvTranspose", "Gemm"})) shield(node);
        m_editor.sweep(std::move(m_floatWeights));
    }

private:
    struct Quantized {
        /// What DequantizeLinear gives.
        ValueId value;
        Grid grid;
    };

    void quantize(NodeId id) {
        const Node& node = m_source[id];
        for (const std::size_t slot : m_network.activationSlots(id)) {
            const Quantized input = quantizedInput(node.input(slot), id);
            m_editor.setInput(id, slot, input.value);
            if (slot == 0 && m_network.role(id) == Role::Layer && m_source.constant(node.input(1)))
                quantizeConstants(id, input.grid.scale);
        }
        for (const ValueId result : m_network.results(id))
            if (m_plan.isMadeQuantized(result)) quantizeResult(result, id);
        if (node.is("MatMul") && !m_plan.isMadeQuantized(node.output())) keepBiasApart(node.output());
    }

    /// ONNX Runtime turns a MatMul and the Add of its bias into a Gemm in float, unless the bias has three axes.
    void keepBiasApart(ValueId product) {
        const NodeId add = onlyReader(m_source, product);
        if (!add || !m_source[add].is("Add")) return;
        const std::size_t slot = m_source[add].input(0) == product ? 1 : 0;
        const ValueId bias = m_source[add].input(slot);
        const std::optional<Weight> values = m_source.constant(bias);
        if (!values || values->rank() >= 3) return;
        Extents shape = values->shape();
        shape.insert(shape.begin(), 3 - shape.size(), 1);
        m_editor.setInput(add, slot, m_editor.addWeight(m_source[bias].name + "_3d", values->load().reshaped(shape)));
        m_floatWeights.push_back(bias);
    }

    Quantized quantizedInput(ValueId value, NodeId reader) {
        const int bits = activationEncoding(m_network.scheme(), m_plan.level(reader)).bits;
        if (const auto made = m_results.find(value); made != m_results.end() && made->second.grid.encoding.bits <= bits)
            return made->second;
        const auto [entry, isNew] = m_inputs.try_emplace({value, bits});
        if (isNew)
            entry->second = addPair(value, value, m_editor.addValue(m_source[value].name + "_dequantized"), reader);
        return entry->second;
    }

    void quantizeResult(ValueId result, NodeId maker) {
        const ValueId exact = m_editor.addValue(m_source[result].name + "_exact");
        m_editor.change(m_source.producer(result),
                        [&](Node& node) { std::ranges::replace(node.outputs, result, exact); });
        m_results[result] = addPair(result, exact, result, maker);
    }

    Quantized addPair(ValueId tensor, ValueId from, ValueId to, NodeId served) {
        const Grid grid = m_quantizer.grid(m_plan, tensor, m_plan.level(served), m_rule);
        const std::string& name = m_source[tensor].name;
        auto& [scale, zeroPoint] = m_gridConstants[{m_plan.groupOf(tensor), grid.encoding.bits}];
        if (!scale) {
            scale = m_editor.addWeight(name + "_scale", Tensor::scalar(grid.scale));
            zeroPoint = m_editor.addWeight(name + "_zero_point",
                                           Tensor::scalar<std::int32_t>(grid.zeroPoint).cast(grid.encoding.type()));
        }
        Helpers helpers(m_editor, served);
        const ValueId integers = helpers.compute(name + "_quantized", "QuantizeLinear", {from, scale, zeroPoint});
        helpers.add("DequantizeLinear", {integers, scale, zeroPoint}, {to});
        return {to, grid};
    }

    void quantizeConstants(NodeId id, float inputScale) {
        const Node& node = m_source[id];
        const IntegerWeights& weights = m_quantizer.weights(id, m_plan.level(id), inputScale);
        Helpers helpers(m_editor, id);
        const std::string& name = m_source[node.input(1)].name;
        std::vector<ValueId> inputs{m_editor.model()[id].input(0)};
        inputs.push_back(helpers.compute(name + "_dequantized", "DequantizeLinear",
                                         {m_editor.addWeight(name + "_quantized", weights.values),
                                          m_editor.addWeight(name + "_scale", perChannel(weights.scales)),
                                          m_editor.addWeight(name + "_zero_point", zeroPointsOf(weights))},
                                         axisOf(weights, weights.rowAxis)));
        if (!weights.bias.empty()) {
            const std::string bias = node.input(2) ? m_source[node.input(2)].name : name + "_bias";
            std::vector<float> scales = weights.scales;
            for (float& scale : scales)
                scale *= inputScale;
            inputs.push_back(helpers.compute(bias + "_dequantized", "DequantizeLinear",
                                             {m_editor.addWeight(bias + "_quantized", weights.integerBias(inputScale)),
                                              m_editor.addWeight(bias + "_scale", perChannel(scales))},
                                             axisOf(weights, 0)));
        }
        m_editor.change(id, [&](Node& layer) { layer.inputs = inputs; });
        for (const ValueId constant : node.inputs | std::views::drop(1))
            if (constant) m_floatWeights.push_back(constant);
    }

    /// ONNX Runtime quantizes a float layer by itself, with coarse weights that saturate, if it finds it between a
    /// DequantizeLinear and a QuantizeLinear. A Clip that changes no value keeps it from matching.
    void shield(NodeId id) {
        const Model& model = m_editor.model();
        ValueId input = model[id].input(0);
        while (!m_results.contains(input) && model.producer(input) && onlyMovesValues(model[model.producer(input)]))
            input = model[model.producer(input)].input(0);
        if (!m_results.contains(input)) return;

        NodeId next = onlyReader(model, model[id].output());
        while (next && (onlyMovesValues(model[next]) || isAnyOf(model[next], {"Clip", "Relu"})))
            next = onlyReader(model, model[next].output());
        if (!next || !model[next].is("QuantizeLinear")) return;

        const std::string name = model[model[id].input(0)].name;
        const ValueId lowest =
            m_editor.addWeight(name + "_lowest", Tensor::scalar(m_results.at(input).grid.range().low));
        m_editor.setInput(id, 0, Helpers(m_editor, id).compute(name + "_float", "Clip", {model[id].input(0), lowest}));
    }

    Editor& m_editor;
    Quantizer& m_quantizer;
    const Network& m_network;
    const Model& m_source;
    const Plan& m_plan;
    const RangeRule& m_rule;
    std::unordered_map<ValueId, Quantized> m_results;
    /// These two are by tensor and bits.
    std::map<std::pair<ValueId, int>, Quantized> m_inputs;
    std::map<std::pair<ValueId, int>, std::pair<ValueId, ValueId>> m_gridConstants;
    std::vector<ValueId> m_floatWeights;
};

} // namespace

void writeQdq(Editor& editor, Quantizer& quantizer, const Plan& plan, const RangeRule& rule, const Progress& progress) {
    QdqWriter(editor, quantizer, plan, rule).write(progress);
}

void writeDynamic(Editor& editor, Quantizer& quantizer, const Plan& plan, const Progress& progress) {
    const Model& source = quantizer.network().model();
    // For each input: its integers, their scale and their zero point.
    std::unordered_map<ValueId, std::vector<ValueId>> inputs;
    std::vector<ValueId> floatWeights;
    for (const NodeId id : quantizer.network().layers()) {
        progress.check();
        if (!plan.isInteger(id)) continue;
        const Node& node = source[id];
        Helpers helpers(editor, id);
        std::vector<ValueId>& input = inputs[node.input(0)];
        if (input.empty()) {
            for (const char* suffix : {"_quantized", "_scale", "_zero_point"})
                input.push_back(editor.addValue(source[node.input(0)].name + suffix));
            helpers.add("DynamicQuantizeLinear", {node.input(0)}, input);
        }

        const IntegerWeights& weights = quantizer.weights(id, plan.level(id), 0);
        const std::string& weight = source[node.input(1)].name;
        const std::string& name = source[node.output()].name;
        const std::vector<ValueId> operands{
            input[0],
            editor.addWeight(weight + "_quantized", weights.rowAxis == 1 ? weights.values : transposed(weights.values)),
            input[2], editor.addWeight(weight + "_zero_point", zeroPointsOf(weights))};
        const ValueId sums = editor.addValue(name + "_sums");
        editor.replace(id, {.op = "MatMulInteger",
                            .inputs = operands,
                            .outputs = {sums},
                            .name = node.name,
                            .origins = source.originsOf({&id, 1})});

        const std::vector<ValueId> factors{
            helpers.compute(name + "_steps", "Cast", {sums}, {{"to", static_cast<std::int64_t>(DataType::Float32)}}),
            helpers.compute(name + "_step", "Mul",
                            {input[1], editor.addWeight(weight + "_scale", perChannel(weights.scales))})};
        if (weights.bias.empty())
            helpers.add("Mul", factors, {node.output()});
        else
            helpers.add("Add",
                        {helpers.compute(name + "_product", "Mul", factors),
                         editor.addWeight(weight + "_bias", Tensor::list(weights.bias))},
                        {node.output()});
        for (const ValueId constant : node.inputs | std::views::drop(1))
            if (constant) floatWeights.push_back(constant);
    }
    editor.sweep(std::move(floatWeights));
}

} // namespace netsmith::quant
