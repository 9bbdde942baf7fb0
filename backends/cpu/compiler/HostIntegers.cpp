#include "backends/cpu/compiler/Compiler.h"
#include "backends/cpu/compiler/Registry.h"
#include "core/graph/Editor.h"

namespace netsmith::cpu {
namespace {

constexpr int none = -1;

/// Where an operator takes the factors of its integer products.
struct IntegerProduct {
    struct Factor {
        int values = none;
        int zero = none;
    };

    std::string_view op;
    std::array<Factor, 2> factors;
    int outputZero = none;
};

constexpr std::array<IntegerProduct, 9> integerProducts{{
    {"ConvInteger", {{{0, 2}, {1, 3}}}},
    {"MatMulInteger", {{{0, 2}, {1, 3}}}},
    {"QLinearConv", {{{0, 2}, {3, 5}}}, 7},
    {"QLinearMatMul", {{{0, 2}, {3, 5}}}, 7},
    {"QGemm", {{{0, 2}, {3, 5}}}, 8},
    {"MatMulIntegerToFloat", {{{0, 4}, {1, 5}}}},
    {"DynamicQuantizeMatMul", {{{1, 3}}}},
    {"QAttention", {{{0, 6}, {1, 7}}}},
    {"DynamicQuantizeLSTM", {{{1, 9}, {2, 11}}}},
}};

/// For com.microsoft's operators: an input that has the type of the output.
constexpr std::array<std::pair<std::string_view, int>, 14> outputTypeSlots{{
    {"QLinearAdd", 7},
    {"QLinearMul", 7},
    {"QLinearSigmoid", 4},
    {"QLinearLeakyRelu", 4},
    {"QLinearSoftmax", 4},
    {"QLinearAveragePool", 4},
    {"QLinearGlobalAveragePool", 4},
    {"QLinearReduceMean", 4},
    {"QLinearConcat", 1},
    {"QGemm", 8},
    {"MatMulIntegerToFloat", 2},
    {"DynamicQuantizeMatMul", 2},
    {"QuantizeLinear", 2},
    {"DequantizeLinear", 1},
}};

/// Adds `shift` to the bytes of `value`, giving `type`, as `result` if that is set.
ValueId shifted(Editor& editor, GraphId graph, ValueId value, std::int32_t shift, DataType type, ValueId result = {}) {
    const auto cast = [&](ValueId input, DataType to, std::vector<ValueId> outputs) {
        return editor.addOp({.op = "Cast",
                             .inputs = {input},
                             .outputs = std::move(outputs),
                             .attributes = {{"to", static_cast<std::int64_t>(to)}},
                             .graph = graph});
    };
    const ValueId amount = editor.addWeight("shift", Tensor::scalar(shift), graph);
    const ValueId sum =
        editor.addOp({.op = "Add", .inputs = {cast(value, DataType::Int32, {}), amount}, .graph = graph});
    return cast(sum, type, result ? std::vector{result} : std::vector<ValueId>());
}

void makeUnsigned(Editor& editor, const Shapes& shapes, NodeId id, const IntegerProduct& product) {
    Node node = editor.model()[id];
    const auto isSigned = [&](int slot) { return slot != none && shapes[node.input(slot)].element == DataType::Int8; };
    const auto raise = [&](int slot) {
        const ValueId raised = node.input(slot)
                                   ? shifted(editor, node.graph, node.input(slot), 128, DataType::UInt8)
                                   : editor.addWeight("zero", Tensor::scalar<std::uint8_t>(128), node.graph);
        node.inputs.resize(std::max<std::size_t>(node.inputs.size(), slot + 1));
        node.inputs[slot] = raised;
    };
    for (const auto [values, zero] : product.factors) {
        if (!isSigned(values) && !isSigned(zero)) continue;
        raise(values);
        raise(zero);
    }
    const ValueId result = node.output();
    if (result && isSigned(product.outputZero)) {
        raise(product.outputZero);
        node.outputs[0] = editor.addValue("unsigned", node.graph);
    }
    editor.replace(id, node);
    if (node.output() != result) shifted(editor, node.graph, node.output(), -128, DataType::Int8, result);
}

} // namespace

void declareQuantizedTypes(Editor& editor) {
    const Model& model = editor.model();
    for (const NodeId id : model.allNodes()) {
        const Node& node = model[id];
        if (node.domain != microsoftDomain || !node.output() || model[node.output()].declared) continue;
        const auto* entry = std::ranges::find(outputTypeSlots, node.op, &std::pair<std::string_view, int>::first);
        if (entry == outputTypeSlots.end()) continue;
        const std::optional<Weight> example = model.constant(node.input(entry->second));
        const bool givesFloats = node.op == "QGemm" && !node.input(7);
        if (!example && !givesFloats) continue;
        const Type type = Type::tensor(example ? example->type() : DataType::Float32);
        editor.change(node.output(), [&](Value& value) { value.declared = type; });
    }
}

void makeHostProductsUnsigned(Editor& editor, const Shapes& shapes, Sources& sources) {
    const Model& model = editor.model();
    for (const NodeId id : model.allNodes()) {
        const Node& node = model[id];
        const auto* product = std::ranges::find(integerProducts, node.op, &IntegerProduct::op);
        if (product == integerProducts.end() || (!node.isStandard() && node.domain != microsoftDomain)) continue;
        const NodeId outermost = model.ancestorIn(mainGraph, id);
        if (!outermost || (outermost == id && findKernel(Site(model, shapes, id)) != nullptr)) continue;
        sources.track(model, outermost, [&] { makeUnsigned(editor, shapes, id, *product); });
    }
}

} // namespace netsmith::cpu
