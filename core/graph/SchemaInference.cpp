#include "core/graph/Inference.h"
#include "core/io/Proto.h"

#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <list>

namespace netsmith {
namespace {

class BodyInferencer final : public onnx::GraphInferencer {
public:
    BodyInferencer(GraphId body, const BodyInference& infer) : m_body(body), m_infer(infer) {}

    std::vector<const onnx::TypeProto*>
    doInferencing(const std::vector<const onnx::TypeProto*>& inputTypes,
                  const std::vector<const onnx::TensorProto*>& /*inputData*/) override {
        std::vector<Type> inputs;
        inputs.reserve(inputTypes.size());
        for (const onnx::TypeProto* type : inputTypes)
            inputs.push_back(type != nullptr ? fromProto(*type) : Type());
        std::vector<const onnx::TypeProto*> outputs;
        for (const Type& type : m_infer(m_body, inputs)) {
            toProto(type, m_outputs.emplace_back());
            outputs.push_back(&m_outputs.back());
        }
        return outputs;
    }

private:
    GraphId m_body;
    const BodyInference& m_infer;
    std::list<onnx::TypeProto> m_outputs;
};

/// Shows one node to ONNX's inference functions.
class NodeContext final : public onnx::InferenceContext {
public:
    NodeContext(const Model& model, const Node& node, const Shapes& shapes, const BodyInference& inferBody)
        : m_model(model), m_node(node), m_shapes(shapes), m_inferBody(inferBody), m_inputs(node.inputs.size()),
          m_outputs(node.outputs.size()) {
        m_proto.set_op_type(node.op);
        m_proto.set_name(node.name);
        for (std::size_t i = 0; i < node.inputs.size(); ++i) {
            m_proto.add_input(node.inputs[i] ? "input" : "");
            toProto(shapes[node.inputs[i]], m_inputs[i]);
        }
        for (const ValueId output : node.outputs)
            m_proto.add_output(output ? "output" : "");
        WeightTable unread;
        for (const Attribute& attribute : node.attributes)
            toProto(attribute, *m_proto.add_attribute(), unread);
    }

    const onnx::NodeProto& proto() const { return m_proto; }
    const std::vector<onnx::TypeProto>& inputs() const { return m_inputs; }
    std::vector<onnx::TypeProto>& outputs() { return m_outputs; }

    const onnx::AttributeProto* getAttribute(const std::string& name) const override {
        for (const onnx::AttributeProto& attribute : m_proto.attribute())
            if (attribute.name() == name) return &attribute;
        return nullptr;
    }

    std::size_t getNumInputs() const override { return m_inputs.size(); }
    std::size_t getNumOutputs() const override { return m_outputs.size(); }
    const onnx::TypeProto* getInputType(std::size_t index) const override {
        return m_node.input(index) ? &m_inputs[index] : nullptr;
    }
    onnx::TypeProto* getOutputType(std::size_t index) override { return &m_outputs.at(index); }
    const onnx::SparseTensorProto* getInputSparseData(std::size_t /*index*/) const override { return nullptr; }

    const onnx::TensorProto* getInputData(std::size_t index) const override {
        constexpr std::int64_t mostBytes = 1 << 16;
        std::optional<Weight> weight = m_shapes.tensor(m_node.input(index));
        if (!weight) weight = m_model.constant(m_node.input(index));
        if (!weight || !weight->source().fault().empty() || weight->byteSize() > mostBytes) return nullptr;
        toProto(*weight, m_data.emplace_back());
        return &m_data.back();
    }

    const onnx::TensorShapeProto* getSymbolicInput(std::size_t index) const override {
        const Contents* contents = m_shapes.contents(m_node.input(index));
        if (contents == nullptr) return nullptr;
        Shape shape;
        for (const Term& term : *contents)
            shape.push_back(term.toDim());
        toProto(Type::tensor(DataType::Int64, shape), m_symbolic.emplace_back());
        return &m_symbolic.back().tensor_type().shape();
    }

    onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& name) override {
        const auto* body = m_node.find<GraphId>(name);
        return body != nullptr && *body ? &m_bodies.emplace_back(*body, m_inferBody) : nullptr;
    }

private:
    const Model& m_model;
    const Node& m_node;
    const Shapes& m_shapes;
    const BodyInference& m_inferBody;
    onnx::NodeProto m_proto;
    std::vector<onnx::TypeProto> m_inputs;
    std::vector<onnx::TypeProto> m_outputs;
    mutable std::list<onnx::TensorProto> m_data;
    mutable std::list<onnx::TypeProto> m_symbolic;
    std::list<BodyInferencer> m_bodies;
};

/// ONNX's inference divides by these, indexes with them or allocates by them, and does not look at them first.
void refuseWhatOnnxCrashesOn(const Node& node, const Shapes& shapes) {
    constexpr std::int64_t mostAxes = 1024;
    constexpr std::int64_t mostParts = 1 << 20;
    struct Range {
        std::string_view attribute;
        std::int64_t least;
        std::int64_t most;
    };
    constexpr auto ranges = std::to_array<Range>({{"axis", -mostAxes, mostAxes},
                                                  {"batch_dims", 0, mostAxes},
                                                  {"num_scan_inputs", 0, mostParts},
                                                  {"num_outputs", 1, mostParts},
                                                  {"q_num_heads", 1, mostParts},
                                                  {"kv_num_heads", 1, mostParts}});
    for (const auto& [attribute, least, most] : ranges)
        if (const std::int64_t value = node.integer(attribute, least); value < least || value > most)
            throw Error(msg("'%1' is %2, but must be from %3 to %4.", attribute, value, least, most));

    if (node.is("ConstantOfShape") || node.is("Expand") || node.is("Reshape"))
        if (const auto list = shapes[node.input(node.is("ConstantOfShape") ? 0 : 1)].extents();
            list && elementCount(*list) > mostAxes)
            throw Error(msg("Its result would have more than %1 axes.", mostAxes));
    if (node.is("SplitToSequence"))
        if (const auto split = shapes.tensor(node.input(1));
            split && split->rank() == 0 && split->toVector<std::int64_t>().front() <= 0)
            throw Error(msg("The size of its parts must be positive."));
}

/// ONNX's messages start with tags such as "[ShapeInferenceError]".
Message withoutTags(std::string_view text) {
    while (text.starts_with('[') && text.contains("] "))
        text.remove_prefix(text.find("] ") + 2);
    return Message::literal(std::string(text));
}

} // namespace

std::vector<Type> inferWithSchema(const onnx::OpSchema& schema, const Model& model, const Node& node,
                                  const Shapes& shapes, const BodyInference& inferBody) {
    refuseWhatOnnxCrashesOn(node, shapes);
    NodeContext context(model, node, shapes, inferBody);
    try {
        schema.Verify(context.proto());
        if (std::ranges::any_of(node.inputs, [&](ValueId input) { return input && !shapes[input].known(); })) return {};
        if (schema.has_type_and_shape_inference_function()) {
            schema.GetTypeAndShapeInferenceFunction()(context);
        } else if (const onnx::FunctionProto* body = schema.GetFunction()) {
            const auto& attributes = context.proto().attribute();
            context.outputs() = onnx::shape_inference::InferFunctionOutputTypes(*body, context.inputs(),
                                                                                {attributes.begin(), attributes.end()});
        }
        schema.CheckInputOutputType(context);
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        throw Error(withoutTags(error.what()));
    }
    std::vector<Type> types;
    for (const onnx::TypeProto& type : context.outputs())
        types.push_back(fromProto(type));
    return types;
}

} // namespace netsmith
