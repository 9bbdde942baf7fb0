#include "core/graph/Editor.h"
#include "core/graph/Inference.h"

namespace netsmith {
namespace {

/// An operator of ONNX Runtime, and the standard one whose output has the same shape.
struct Counterpart {
    std::string_view op;
    std::string_view standardOp;
    /// Where the standard operator's inputs are: `count` of them, or all if 0, `step` apart from `first` on.
    std::size_t first = 0;
    std::size_t step = 1;
    std::size_t count = 1;
    /// The input whose element type the output has; float32 if that input is absent.
    std::size_t typedLike = 0;
    std::vector<std::string_view> attributes;
};

const Counterpart* counterpartOf(const Node& node) {
    static const std::vector<Counterpart> counterparts = {
        {"QLinearAdd", "Add", 0, 3, 2},
        {"QLinearMul", "Mul", 0, 3, 2},
        {"QLinearSigmoid", "Identity"},
        {"QLinearLeakyRelu", "Identity"},
        {"QLinearSoftmax", "Identity"},
        {"QLinearGlobalAveragePool", "GlobalAveragePool"},
        {"QLinearAveragePool", "AveragePool", 0, 1, 1, 0, {"auto_pad", "ceil_mode", "kernel_shape", "pads", "strides"}},
        {"QLinearConcat", "Concat", 2, 3, 0, 1, {"axis"}},
        {"QGemm", "Gemm", 0, 3, 2, 8, {"transA", "transB"}},
        {"QuantizeLinear", "Identity", 0, 1, 1, 2},
        {"DequantizeLinear", "Identity", 0, 1, 1, 1},
        {"MatMulIntegerToFloat", "MatMul", 0, 1, 2, 2},
        {"DynamicQuantizeMatMul", "MatMul", 0, 1, 2},
        {"FusedConv", "Conv", 0, 1, 2, 0, {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}},
        {"FusedGemm", "Gemm", 0, 1, 2, 0, {"transA", "transB"}},
        {"Gelu", "Identity"},
        {"FastGelu", "Identity"},
        {"QuickGelu", "Identity"},
        {"BiasGelu", "Identity"},
    };
    if (node.domain != "com.microsoft" || node.integer("channels_last", 0) != 0) return nullptr;
    const auto found = std::ranges::find(counterparts, node.op, &Counterpart::op);
    return found != counterparts.end() ? &*found : nullptr;
}

} // namespace

std::vector<Type> inferContribution(const Node& node, const Shapes& shapes) {
    const Counterpart* counterpart = counterpartOf(node);
    if (counterpart == nullptr) return {};

    // The standard operator, alone in a model whose inputs are floats of the same shapes.
    Model standIn;
    Editor editor(standIn);
    editor.changeInfo([](ModelInfo& info) { info.setOpset("", 17); });
    Node standard{.op = std::string(counterpart->standardOp)};
    Graph graph;
    for (std::size_t slot = counterpart->first; slot < node.inputs.size(); slot += counterpart->step) {
        if (counterpart->count != 0 && standard.inputs.size() == counterpart->count) break;
        standard.inputs.push_back(editor.addValue("input"));
        graph.inputs.push_back(
            {standard.inputs.back(), Type::tensor(DataType::Float32, shapes[node.inputs[slot]].shape)});
    }
    for (const std::string_view name : counterpart->attributes)
        if (const Attribute* attribute = node.attribute(name)) standard.attributes.push_back(*attribute);
    editor.replace(mainGraph, std::move(graph));
    const ValueId output = editor.addOp(std::move(standard));

    const ValueId typed = node.input(counterpart->typedLike);
    const DataType untyped = node.op == "QuantizeLinear" ? DataType::UInt8 : DataType::Float32;
    if (typed && !shapes[typed].known()) return {};
    return {Type::tensor(typed ? shapes[typed].element : untyped, Shapes(standIn)[output].published().shape)};
}

} // namespace netsmith
