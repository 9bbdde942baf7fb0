#include "core/Error.h"
#include "core/Limits.h"
#include "core/graph/Editor.h"
#include "core/io/Proto.h"
#include "core/io/ProtoFields.h"
#include "core/io/StoredTensor.h"

namespace netsmith {
namespace {

template <class T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

/// The names that one graph defines.
struct Scope {
    GraphId graph;
    const Scope* outer = nullptr;
    int depth = 0;
    std::unordered_map<std::string, ValueId> names;
};

/// The imports stay in the message too, so that unchanged ones are saved as they were.
Opsets opsetsOf(const Repeated<onnx::OperatorSetIdProto>& protos) {
    Opsets opsets;
    for (const onnx::OperatorSetIdProto& proto : protos)
        opsets.emplace_back(proto.domain(), proto.version());
    return opsets;
}

/// What a declaration has beyond its name and our `Type`. Its type stays in it if `Type` cannot say all of that.
std::string restOf(onnx::ValueInfoProto& proto, const Type& type) {
    onnx::TypeProto plain;
    toProto(type, plain);
    if (type.known() && plain.ByteSizeLong() == proto.type().ByteSizeLong()) proto.clear_type();
    proto.clear_name();
    return proto.SerializeAsString();
}

class Importer {
public:
    Importer(Editor& editor, const WeightTable& table) : m_editor(editor), m_table(table) {}

    void importModel(onnx::ModelProto& proto) {
        importGraph(*proto.mutable_graph(), mainGraph, nullptr);
        for (onnx::FunctionProto& function : *proto.mutable_functions())
            importFunction(function);
        ModelInfo info{.irVersion = proto.ir_version(),
                       .opsets = opsetsOf(proto.opset_import()),
                       .producer = NETSMITH_TAKE(proto, producer_name),
                       .producerVersion = NETSMITH_TAKE(proto, producer_version),
                       .domain = NETSMITH_TAKE(proto, domain),
                       .version = proto.model_version(),
                       .doc = NETSMITH_TAKE(proto, doc_string),
                       .metadata = takeMetadata(*proto.mutable_metadata_props())};
        // Before IR version 3, files named no opset.
        if (info.opsets.empty() && info.irVersion < 3) info.setOpset("", 1);
        if (info.version != 0) proto.clear_model_version();
        proto.clear_ir_version();
        proto.clear_graph();
        proto.clear_functions();
        info.extra = proto.SerializeAsString();
        m_editor.replace(std::move(info));
    }

private:
    /// A name that is defined twice makes two values, and readers get the first.
    ValueId define(Scope& scope, std::string name, std::optional<Weight> weight = std::nullopt) {
        const ValueId id = m_editor.add(Value{.name = name, .graph = scope.graph, .weight = std::move(weight)});
        scope.names.try_emplace(std::move(name), id);
        return id;
    }

    ValueId local(Scope& scope, const std::string& name) {
        const auto found = scope.names.find(name);
        return found != scope.names.end() ? found->second : define(scope, name);
    }

    ValueId resolve(Scope& scope, const std::string& name) {
        for (const Scope* visible = &scope; visible != nullptr; visible = visible->outer)
            if (const auto found = visible->names.find(name); found != visible->names.end()) return found->second;
        return define(scope, name);
    }

    static Port port(ValueId value, onnx::ValueInfoProto& proto) {
        Port result{.value = value, .type = fromProto(proto.type())};
        result.extra = restOf(proto, result.type);
        return result;
    }

    void importGraph(onnx::GraphProto& proto, GraphId id, const Scope* outer) {
        Scope scope{.graph = id, .outer = outer, .depth = outer != nullptr ? outer->depth + 1 : 0};
        if (scope.depth > limits::graphNesting)
            throw Error(msg("Its graphs are nested more than %1 deep.", limits::graphNesting));
        scope.names.reserve(proto.node_size() + proto.initializer_size());
        for (onnx::TensorProto& tensor : *proto.mutable_initializer()) {
            std::string name = tensor.name();
            define(scope, std::move(name), fromProto(std::move(tensor), m_table));
        }
        for (onnx::SparseTensorProto& tensor : *proto.mutable_sparse_initializer()) {
            std::string name = tensor.values().name();
            define(scope, std::move(name), Weight(std::make_shared<StoredSparseTensor>(std::move(tensor))));
        }
        Graph graph{.name = NETSMITH_TAKE(proto, name),
                    .doc = NETSMITH_TAKE(proto, doc_string),
                    .metadata = takeMetadata(*proto.mutable_metadata_props())};
        for (onnx::ValueInfoProto& input : *proto.mutable_input())
            graph.inputs.push_back(port(local(scope, input.name()), input));
        importNodes(*proto.mutable_node(), scope);
        for (onnx::ValueInfoProto& output : *proto.mutable_output())
            graph.outputs.push_back(port(resolve(scope, output.name()), output));
        importDeclarations(*proto.mutable_value_info(), scope);

        proto.clear_initializer();
        proto.clear_sparse_initializer();
        proto.clear_input();
        proto.clear_output();
        graph.extra = proto.SerializeAsString();
        m_editor.replace(id, std::move(graph));
    }

    void importFunction(onnx::FunctionProto& proto) {
        Scope scope{.graph = m_editor.add(Graph{})};
        Function function{.domain = NETSMITH_TAKE(proto, domain),
                          .overload = NETSMITH_TAKE(proto, overload),
                          .opsets = opsetsOf(proto.opset_import()),
                          .requiredAttributes = {proto.attribute().begin(), proto.attribute().end()}};
        for (onnx::AttributeProto& attribute : *proto.mutable_attribute_proto())
            function.defaultAttributes.push_back(importAttribute(attribute, scope));
        Graph graph{.name = NETSMITH_TAKE(proto, name),
                    .function = std::move(function),
                    .doc = NETSMITH_TAKE(proto, doc_string),
                    .metadata = takeMetadata(*proto.mutable_metadata_props())};
        for (const std::string& name : proto.input())
            graph.inputs.push_back({local(scope, name)});
        importNodes(*proto.mutable_node(), scope);
        for (const std::string& name : proto.output())
            graph.outputs.push_back({resolve(scope, name)});
        importDeclarations(*proto.mutable_value_info(), scope);

        proto.clear_attribute();
        proto.clear_attribute_proto();
        proto.clear_input();
        proto.clear_output();
        graph.extra = proto.SerializeAsString();
        m_editor.replace(scope.graph, std::move(graph));
    }

    /// Outputs come first, since nodes may be listed out of order.
    void importNodes(Repeated<onnx::NodeProto>& protos, Scope& scope) {
        if (m_editor.model().nodeCapacity() + protos.size() > limits::nodes)
            throw Error(msg("It has more than %1 nodes.", limits::nodes));
        std::vector<std::vector<ValueId>> outputs(protos.size());
        for (int i = 0; i < protos.size(); ++i)
            for (std::string& name : *protos[i].mutable_output())
                outputs[i].push_back(name.empty() ? ValueId() : define(scope, std::move(name)));
        for (int i = 0; i < protos.size(); ++i)
            importNode(protos[i], std::move(outputs[i]), scope);
        protos.Clear();
    }

    void importNode(onnx::NodeProto& proto, std::vector<ValueId> outputs, Scope& scope) {
        Node node{.op = NETSMITH_TAKE(proto, op_type),
                  .outputs = std::move(outputs),
                  .name = NETSMITH_TAKE(proto, name),
                  .graph = scope.graph,
                  .domain = NETSMITH_TAKE(proto, domain),
                  .overload = NETSMITH_TAKE(proto, overload),
                  .doc = NETSMITH_TAKE(proto, doc_string),
                  .metadata = takeMetadata(*proto.mutable_metadata_props())};
        node.inputs.reserve(proto.input_size());
        for (const std::string& name : proto.input())
            node.inputs.push_back(name.empty() ? ValueId() : resolve(scope, name));
        node.attributes.reserve(proto.attribute_size());
        for (onnx::AttributeProto& attribute : *proto.mutable_attribute())
            node.attributes.push_back(importAttribute(attribute, scope));
        proto.clear_input();
        proto.clear_output();
        proto.clear_attribute();
        node.extra = proto.SerializeAsString();
        m_editor.add(std::move(node));
    }

    Attribute importAttribute(onnx::AttributeProto& proto, const Scope& scope) {
        const auto importBody = [&](onnx::GraphProto& body) {
            const GraphId id = m_editor.add(Graph{});
            importGraph(body, id, &scope);
            return id;
        };
        std::optional<AttributeValue> bodies;
        if (proto.has_g()) {
            proto.set_type(onnx::AttributeProto::GRAPH);
            bodies = importBody(*proto.mutable_g());
        } else if (proto.graphs_size() > 0) {
            proto.set_type(onnx::AttributeProto::GRAPHS);
            std::vector<GraphId> ids;
            std::ranges::transform(*proto.mutable_graphs(), std::back_inserter(ids), importBody);
            bodies = std::move(ids);
        }
        Attribute attribute = fromProto(std::move(proto), m_table);
        if (bodies) attribute.value = std::move(*bodies);
        return attribute;
    }

    /// A declaration of a name that the graph does not define is kept as a value that nothing reads.
    void importDeclarations(Repeated<onnx::ValueInfoProto>& protos, Scope& scope) {
        std::int32_t place = 0;
        for (onnx::ValueInfoProto& proto : protos) {
            m_editor.change(local(scope, proto.name()), [&](Value& value) {
                value.declared = fromProto(proto.type());
                value.declaredAt = place++;
                value.extra = restOf(proto, *value.declared);
            });
        }
        protos.Clear();
    }

    Editor& m_editor;
    const WeightTable& m_table;
};

} // namespace

Model fromSkeleton(onnx::ModelProto proto, const WeightTable& table) {
    Model model;
    Editor editor(model);
    Importer(editor, table).importModel(proto);
    editor.commit();
    return model;
}

} // namespace netsmith
