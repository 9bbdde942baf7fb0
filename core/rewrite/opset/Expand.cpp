#include "core/io/Proto.h"
#include "core/rewrite/Inline.h"
#include "core/rewrite/opset/Conversion.h"

#include <onnx/defs/schema.h>

#include <numbers>

// ONNX defines many newer operators by older ones. Where its definition is slow or inexact, we have our own.

namespace netsmith::opset {
namespace {

Node expandLayerNormalization(Conversion& c) {
    const ValueId input = c.node.input(0);
    const DataType type = c.elementOf(input);
    const DataType working = type == DataType::Float64 ? type : DataType::Float32;
    const auto cast = [&](ValueId value, DataType to) { return type == working ? value : c.cast(value, to); };
    const std::int64_t axis = c.integer("axis", -1);
    const Integers axes = sequence(axis, axis < 0 ? 0 : c.rankOf(input));

    const ValueId x = cast(input, working);
    const ValueId centred = c.op("Sub", {x, c.add(c.withAxes("ReduceMean", x, axes))});
    const ValueId variance = c.add(c.withAxes("ReduceMean", c.op("Pow", {centred, c.scalar(2, working)}), axes));
    const ValueId epsilon = c.scalar(c.node.real("epsilon", 1e-5F), working);
    const ValueId normal = c.op("Div", {centred, c.op("Sqrt", {c.op("Add", {variance, epsilon})})});
    Node scaled = makeNode("Mul", {cast(normal, type), c.node.input(1)});
    return c.node.input(2) ? makeNode("Add", {c.add(std::move(scaled)), c.node.input(2)}) : scaled;
}

Node expandGelu(Conversion& c) {
    const ValueId x = c.node.input(0);
    const DataType type = c.elementOf(x);
    ValueId gate;
    if (c.text("approximate", "none") == "tanh") {
        const ValueId cubic = c.op("Mul", {c.op("Pow", {x, c.scalar(3, type)}), c.scalar(0.044715, type)});
        const ValueId factor = c.scalar(std::numbers::sqrt2 * std::numbers::inv_sqrtpi, type);
        gate = c.op("Tanh", {c.op("Mul", {c.op("Add", {x, cubic}), factor})});
    } else {
        gate = c.op("Erf", {c.op("Div", {x, c.scalar(std::numbers::sqrt2, type)})});
    }
    return makeNode("Mul", {c.op("Mul", {x, c.op("Add", {gate, c.scalar(1, type)})}), c.scalar(0.5, type)});
}

Node expandHardSwish(Conversion& c) {
    const ValueId x = c.node.input(0);
    return makeNode("Mul", {x, c.op("HardSigmoid", {x}, {{"alpha", 1.0F / 6}, {"beta", 0.5F}})});
}

std::optional<Node> ownExpansion(Conversion& c) {
    if (c.node.is("LayerNormalization") && !c.node.output(1) && !c.node.output(2)) {
        c.node.outputs.resize(1);
        return expandLayerNormalization(c);
    }
    if (c.node.is("Gelu")) return expandGelu(c);
    if (c.node.is("HardSwish")) return expandHardSwish(c);
    return std::nullopt;
}

std::optional<onnx::FunctionProto> definitionOf(Conversion& c) {
    const int version = static_cast<int>(c.opset());
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(c.node.op, version);
    if (schema == nullptr) return std::nullopt;
    if (schema->HasFunction()) {
        const onnx::FunctionProto* function = schema->GetFunction(version);
        return function != nullptr ? std::optional(*function) : std::nullopt;
    }
    if (!schema->HasContextDependentFunction() || !c.node.subgraphs().empty()) return std::nullopt;

    onnx::NodeProto call;
    std::vector<onnx::TypeProto> types(c.node.inputs.size());
    for (std::size_t i = 0; i < c.node.inputs.size(); ++i) {
        const ValueId input = c.node.inputs[i];
        call.add_input(input ? "input" : "");
        if (input) toProto(Type::tensor(c.elementOf(input), c.type(input).shape), types[i]);
    }
    for (const ValueId output : c.node.outputs)
        call.add_output(output ? "output" : "");
    WeightTable table;
    for (const Attribute& attribute : c.node.attributes)
        toProto(attribute, *call.add_attribute(), table);
    onnx::FunctionProto function;
    if (!schema->BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(call, types), function, version))
        return std::nullopt;
    return function;
}

/// A model that holds nothing but the function, with the operator's default attributes.
Model holderOf(onnx::FunctionProto function, const Conversion& c) {
    function.set_domain("definition");
    function.clear_attribute();
    for (const auto& [name, attribute] :
         onnx::OpSchemaRegistry::Schema(c.node.op, static_cast<int>(c.opset()))->attributes())
        if (attribute.default_value.has_type()) *function.add_attribute_proto() = attribute.default_value;
    onnx::ModelProto proto;
    proto.set_ir_version(onnx::IR_VERSION);
    proto.add_opset_import()->set_version(c.opset());
    proto.mutable_graph()->set_name("definition");
    *proto.add_functions() = std::move(function);
    return fromSkeleton(std::move(proto), {});
}

} // namespace

void expand(Editor& editor, NodeId id, LazyShapes& shapes, std::int64_t target) {
    Conversion c(editor, id, shapes, target);
    if (auto last = ownExpansion(c)) {
        last->outputs = c.node.outputs;
        c.replace(id, std::move(*last));
        return;
    }
    auto definition = definitionOf(c);
    if (!definition) c.refuse(msg("it has no such operator, and no equivalent"));
    const Model holder = holderOf(std::move(*definition), c);
    for (const GraphId graph : holder.graphs())
        if (holder[graph].function) inlineBody(editor, id, holder, graph);
}

} // namespace netsmith::opset
