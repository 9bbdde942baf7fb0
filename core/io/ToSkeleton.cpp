#include "core/io/Proto.h"
#include "core/io/ProtoFields.h"
#include "core/io/StoredTensor.h"

namespace netsmith {
namespace {

template <class T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

/// `protos` holds the imports as the file had them.
void putOpsets(const Opsets& opsets, Repeated<onnx::OperatorSetIdProto>& protos) {
    const auto same = [](const auto& opset, const onnx::OperatorSetIdProto& proto) {
        return opset.first == proto.domain() && opset.second == proto.version();
    };
    if (std::ranges::equal(opsets, protos, same)) return;
    protos.Clear();
    for (const auto& [domain, version] : opsets) {
        onnx::OperatorSetIdProto& proto = *protos.Add();
        proto.set_domain(domain);
        proto.set_version(version);
    }
}

void putDeclaration(const std::string& name, const Type& type, const std::string& extra, onnx::ValueInfoProto& proto) {
    putExtra(extra, proto);
    proto.set_name(name);
    if (fromProto(proto.type()) == type) return;
    proto.clear_type();
    toProto(type, *proto.mutable_type());
}

class Exporter {
public:
    Exporter(const Model& model, WeightTable& table, Stubs stubs) : m_model(model), m_table(table), m_stubs(stubs) {}

    onnx::ModelProto exportModel() {
        const ModelInfo& info = m_model.info();
        onnx::ModelProto proto;
        putExtra(info.extra, proto);
        putOpsets(info.opsets, *proto.mutable_opset_import());
        NETSMITH_PUT(proto, producer_name, info.producer);
        NETSMITH_PUT(proto, producer_version, info.producerVersion);
        NETSMITH_PUT(proto, domain, info.domain);
        NETSMITH_PUT(proto, doc_string, info.doc);
        if (info.version != 0) proto.set_model_version(info.version);
        putMetadata(info.metadata, *proto.mutable_metadata_props());
        exportGraph(mainGraph, *proto.mutable_graph());
        for (const GraphId id : m_model.graphs())
            if (m_model[id].function) exportFunction(id, *proto.add_functions());
        // Up to IR version 3, every initializer must be an input too.
        proto.set_ir_version(m_hasUnlistedWeights ? std::max<std::int64_t>(info.irVersion, 4) : info.irVersion);
        return proto;
    }

private:
    const std::string& nameOf(ValueId value) const {
        static const std::string omitted;
        return value ? m_model[value].name : omitted;
    }

    /// What graphs and functions have alike.
    template <class Proto>
    void exportBody(GraphId id, const std::vector<ValueId>& values, Proto& proto) {
        const Graph& graph = m_model[id];
        putExtra(graph.extra, proto);
        NETSMITH_PUT(proto, name, graph.name);
        NETSMITH_PUT(proto, doc_string, graph.doc);
        putMetadata(graph.metadata, *proto.mutable_metadata_props());
        for (const NodeId node : m_model.nodes(id))
            exportNode(m_model[node], *proto.add_node());
        std::vector<const Value*> declared;
        for (const ValueId value : values)
            if (m_model[value].declared) declared.push_back(&m_model[value]);
        std::ranges::stable_sort(declared, {}, &Value::declaredAt);
        for (const Value* value : declared)
            putDeclaration(value->name, *value->declared, value->extra, *proto.add_value_info());
    }

    void exportGraph(GraphId id, onnx::GraphProto& proto) {
        const std::vector<ValueId> values = m_model.values(id);
        exportBody(id, values, proto);
        for (const Port& port : m_model[id].inputs)
            putDeclaration(nameOf(port.value), port.type, port.extra, *proto.add_input());
        for (const Port& port : m_model[id].outputs)
            putDeclaration(nameOf(port.value), port.type, port.extra, *proto.add_output());
        for (const ValueId value : values)
            if (m_model[value].weight) exportInitializer(m_model[value], proto);
        const auto listedWeights = proto.input_size() - std::ssize(m_model.inputs(id));
        m_hasUnlistedWeights = m_hasUnlistedWeights || listedWeights < proto.initializer_size();
    }

    void exportInitializer(const Value& value, onnx::GraphProto& graph) {
        if (const StoredSparseTensor* sparse = StoredSparseTensor::of(*value.weight)) {
            onnx::SparseTensorProto& proto = *graph.add_sparse_initializer() = sparse->proto();
            proto.mutable_values()->set_name(value.name);
        } else {
            onnx::TensorProto& proto = *graph.add_initializer();
            toProto(*value.weight, proto, &m_table, m_stubs);
            proto.set_name(value.name);
        }
    }

    void exportFunction(GraphId id, onnx::FunctionProto& proto) {
        exportBody(id, m_model.values(id), proto);
        const Function& function = *m_model[id].function;
        NETSMITH_PUT(proto, domain, function.domain);
        NETSMITH_PUT(proto, overload, function.overload);
        putOpsets(function.opsets, *proto.mutable_opset_import());
        proto.mutable_attribute()->Assign(function.requiredAttributes.begin(), function.requiredAttributes.end());
        for (const Attribute& attribute : function.defaultAttributes)
            exportAttribute(attribute, *proto.add_attribute_proto());
        for (const Port& port : m_model[id].inputs)
            proto.add_input(nameOf(port.value));
        for (const Port& port : m_model[id].outputs)
            proto.add_output(nameOf(port.value));
    }

    void exportNode(const Node& node, onnx::NodeProto& proto) {
        putExtra(node.extra, proto);
        NETSMITH_PUT(proto, op_type, node.op);
        NETSMITH_PUT(proto, name, node.name);
        NETSMITH_PUT(proto, domain, node.domain);
        NETSMITH_PUT(proto, overload, node.overload);
        NETSMITH_PUT(proto, doc_string, node.doc);
        putMetadata(node.metadata, *proto.mutable_metadata_props());
        for (const ValueId value : node.inputs)
            proto.add_input(nameOf(value));
        for (const ValueId value : node.outputs)
            proto.add_output(nameOf(value));
        for (const Attribute& attribute : node.attributes)
            exportAttribute(attribute, *proto.add_attribute());
    }

    void exportAttribute(const Attribute& attribute, onnx::AttributeProto& proto) {
        toProto(attribute, proto, m_table, m_stubs);
        if (const auto* one = std::get_if<GraphId>(&attribute.value); one != nullptr && *one)
            exportGraph(*one, *proto.mutable_g());
        if (const auto* many = std::get_if<std::vector<GraphId>>(&attribute.value))
            for (const GraphId body : *many)
                exportGraph(body, *proto.add_graphs());
    }

    const Model& m_model;
    WeightTable& m_table;
    Stubs m_stubs;
    bool m_hasUnlistedWeights = false;
};

} // namespace

onnx::ModelProto toSkeleton(const Model& model, WeightTable& table, Stubs stubs) {
    return Exporter(model, table, stubs).exportModel();
}

} // namespace netsmith
