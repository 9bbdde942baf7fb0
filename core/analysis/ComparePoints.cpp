#include "core/analysis/ComparePoints.h"

#include "core/processing/EndToEnd.h"

namespace netsmith {
namespace {

using quant::isAnyOf;
using quant::onlyReader;

/// Which input holds the scale of an integer operator's output. Its zero point is the next.
std::optional<std::size_t> outputScaleSlot(const Node& node) {
    static const std::map<std::string_view, std::size_t> slots{{"QGemm", 7},
                                                               {"QLinearAdd", 6},
                                                               {"QLinearAveragePool", 3},
                                                               {"QLinearConcat", 0},
                                                               {"QLinearConv", 6},
                                                               {"QLinearGlobalAveragePool", 3},
                                                               {"QLinearLeakyRelu", 3},
                                                               {"QLinearMatMul", 6},
                                                               {"QLinearMul", 6},
                                                               {"QLinearSigmoid", 3},
                                                               {"QLinearSoftmax", 3},
                                                               {"QuantizeLinear", 1}};
    const auto found = slots.find(node.op);
    return found != slots.end() && node.input(found->second) ? std::optional(found->second) : std::nullopt;
}

bool isOnlyQuantized(const Model& model, ValueId value) {
    const NodeId reader = onlyReader(model, value);
    return reader && model[reader].op == "QuantizeLinear" && model[reader].input(0) == value;
}

/// Whether it is a rectifier that an engine merges into the integer kernel before it.
bool isMerged(const Model& model, NodeId node) {
    if (!node || !isAnyOf(model[node], {"Clip", "Relu"}) || !isOnlyQuantized(model, model[node].output())) return false;
    const NodeId maker = model.producer(model[node].input(0));
    return maker && onlyReader(model, model[node].input(0)) == node &&
           std::ranges::any_of(model[maker].inputs, [&](ValueId input) {
               return input && model.producer(input) && model[model.producer(input)].op == "DequantizeLinear";
           });
}

std::optional<ComparePoint> integerPoint(const Model& model, NodeId id, std::size_t scaleSlot) {
    const Node& node = model[id];
    ComparePoint point{node.output(), node.input(scaleSlot), node.input(scaleSlot + 1)};
    point.nodes = {id};
    if (node.op == "QuantizeLinear") {
        const ValueId exact = node.input(0);
        const NodeId maker = model.producer(exact);
        if (!maker || !isOnlyQuantized(model, exact) || model.constant(exact)) return std::nullopt;
        if (const Attribute* axis = node.attribute("axis")) point.attributes = {*axis};
        point.names = {model[exact].name};
        point.nodes = {maker};
        if (isMerged(model, maker)) point.nodes = {model.producer(model[maker].input(0)), maker};
    }
    for (const Use& use : model.uses(point.value))
        if (model[use.node].op == "DequantizeLinear") point.names.push_back(model[model[use.node].output()].name);
    // ONNX Runtime's quantizer appends this to the name of the float tensor.
    constexpr std::string_view suffix = "_quantized";
    const std::string& name = model[point.value].name;
    point.names.push_back(name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name);
    return point;
}

} // namespace

ValueId ComparePoint::observe(Editor& editor) const {
    if (!scale) return value;
    return editor.addOp({.op = "DequantizeLinear", .inputs = {value, scale, zeroPoint}, .attributes = attributes});
}

ValueId ComparePoint::substitute(Editor& editor, const Shapes& shapes) const {
    Type type = Type::tensor(shapes[scale ? scale : value].element, shapes[value].shape);
    if (type.shape)
        for (Dim& dim : *type.shape)
            dim.symbol.clear();
    const ValueId input = editor.addValue("substitute");
    editor.change(mainGraph, [&](Graph& graph) { graph.inputs.push_back({input, type}); });
    editor.redirectUses(
        value,
        scale ? editor.addOp({.op = "QuantizeLinear", .inputs = {input, scale, zeroPoint}, .attributes = attributes})
              : input);
    return input;
}

std::optional<quant::Range> ComparePoint::range(const Model& model) const {
    const std::optional<Weight> step = model.constant(scale);
    const std::optional<Weight> zero = model.constant(zeroPoint);
    if (!step || step->size() != 1 || (zeroPoint && (!zero || !isInteger(zero->type())))) return std::nullopt;
    const DataType type = zero ? zero->type() : DataType::UInt8;
    const Encoding encoding{.bits = bitsOf(type), .isSigned = !toText(type).starts_with('u')};
    return quant::Grid{encoding, step->load().toVector<float>().front(),
                       zero ? zero->load().toVector<int>().front() : 0}
        .range();
}

std::vector<ComparePoint> comparePoints(const Model& model, const Shapes& shapes) {
    const NetworkBounds bounds = networkBounds(model);
    std::vector<bool> varies(model.valueCapacity());
    for (const ValueId input : model.inputs())
        varies[input.index] = true;
    std::vector<ComparePoint> points;
    for (const NodeId id : model.nodes()) {
        const Node& node = model[id];
        if (isAnyOf(node, {"Shape", "Size"}) ||
            std::ranges::none_of(model.dependencies(id), [&](ValueId input) { return varies[input.index]; }))
            continue;
        for (const ValueId output : node.outputs)
            if (output) varies[output.index] = true;
        if (node.op == "DequantizeLinear" || node.op == "DynamicQuantizeLinear") continue;

        if (const std::optional<std::size_t> slot = outputScaleSlot(node)) {
            if (std::optional<ComparePoint> point = integerPoint(model, id, *slot)) points.push_back(std::move(*point));
            continue;
        }
        for (const ValueId output : node.outputs)
            if (isFloat(shapes[output].element) && !isOnlyQuantized(model, output) &&
                !isMerged(model, onlyReader(model, output)))
                points.push_back({.value = output, .names = {model[output].name}, .nodes = {id}});
    }
    std::erase_if(points, [&](const ComparePoint& point) { return bounds.stageNodes.contains(point.nodes.front()); });
    return points;
}

} // namespace netsmith
