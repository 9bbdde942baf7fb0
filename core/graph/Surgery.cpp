#include "core/graph/Surgery.h"

#include "core/graph/Operators.h"
#include "core/graph/Shapes.h"

#include <unordered_set>
#include <utility>

namespace netsmith {
namespace {

const Port* findPort(const std::vector<Port>& ports, ValueId value) {
    const auto found = std::ranges::find(ports, value, &Port::value);
    return found != ports.end() ? &*found : nullptr;
}

/// The port that the value has among `ports`, or else a new one of its inferred type.
Port portFor(ValueId value, const std::vector<Port>& ports, const Shapes& shapes) {
    if (const Port* port = findPort(ports, value)) return *port;
    return {.value = value, .type = shapes[value].published()};
}

/// Takes the value from whatever defines it, so that it can be fed.
void detach(Editor& editor, ValueId value) {
    const Model& model = editor.model();
    if (model[value].weight) editor.change(value, [](Value& part) { part.weight.reset(); });
    if (const NodeId producer = model.producer(value)) {
        const ValueId spare = editor.addValue(model[value].name);
        editor.change(producer, [&](Node& node) { std::ranges::replace(node.outputs, value, spare); });
    }
}

class GraphCopier {
public:
    GraphCopier(Editor& editor, const Model& source, ValueMap& values, std::string_view prefix)
        : m_editor(editor), m_source(source), m_values(values), m_prefix(prefix) {}

    std::vector<NodeId> copyContents(GraphId from, GraphId into) {
        for (const ValueId id : m_source.values(from)) {
            if (m_values.contains(id)) continue;
            Value value = m_source[id];
            value.graph = into;
            value.name = m_editor.uniqueValueName(m_prefix + value.name);
            m_values[id] = m_editor.add(std::move(value));
        }
        std::vector<NodeId> copies;
        for (const NodeId id : m_source.nodes(from))
            copies.push_back(m_editor.add(copyOf(m_source[id], into)));
        return copies;
    }

private:
    void translate(ValueId& value) const {
        if (const auto found = m_values.find(value); found != m_values.end()) value = found->second;
    }

    Node copyOf(Node node, GraphId into) {
        node.graph = into;
        if (!node.name.empty()) node.name = m_editor.uniqueNodeName(m_prefix + node.name);
        for (ValueId& value : node.inputs)
            translate(value);
        for (ValueId& value : node.outputs)
            translate(value);
        for (Attribute& attribute : node.attributes) {
            if (auto* one = std::get_if<GraphId>(&attribute.value); one != nullptr && *one) *one = copyOf(*one);
            if (auto* many = std::get_if<std::vector<GraphId>>(&attribute.value))
                for (GraphId& body : *many)
                    body = copyOf(body);
        }
        return node;
    }

    GraphId copyOf(GraphId from) {
        const GraphId into = m_editor.add(Graph{});
        copyContents(from, into);
        Graph graph = m_source[from];
        for (Port& port : graph.inputs)
            translate(port.value);
        for (Port& port : graph.outputs)
            translate(port.value);
        m_editor.replace(into, std::move(graph));
        return into;
    }

    Editor& m_editor;
    const Model& m_source;
    ValueMap& m_values;
    std::string m_prefix;
};

/// What to declare of a value whose inferred type went from `before` to `after`.
Type restated(const Type& declared, const Type& before, const Type& after) {
    if (!after.known() || after.published() == before.published()) return declared;
    Type result = after.published();
    if (!result.shape && !before.shape && declared.kind == result.kind) result.shape = declared.shape;
    if (!result.shape || declared.rank() != result.rank()) return result;
    for (std::size_t axis = 0; axis < result.shape->size(); ++axis) {
        // Where inference cannot tell, the declared name stays, and so does a size that it never could tell.
        Dim& dim = (*result.shape)[axis];
        const Dim& stated = (*declared.shape)[axis];
        const bool wasKnown = before.rank() == result.rank() && (*before.shape)[axis].known();
        if (!dim.known() && !dim.named() && (stated.named() || !wasKnown)) dim = stated;
    }
    return result;
}

/// Drops the declared shapes that inference relies on, where the inputs that they were stated for have changed.
void forgetOutdatedShapes(Editor& editor, const Shapes& before, const Shapes& after) {
    const Model& model = editor.model();
    const auto changed = [&](ValueId value) {
        return before[value].known() && before[value].published() != after[value].published();
    };
    const auto unknown = [&](ValueId value) { return value && !after[value].known(); };
    for (const NodeId id : model.allNodes()) {
        const Node& node = model[id];
        const bool reliesOnFile = (findOperator(model, node) == nullptr && !model.function(node)) ||
                                  std::ranges::any_of(node.inputs, unknown);
        if (!reliesOnFile || std::ranges::none_of(node.inputs, changed)) continue;
        for (const ValueId output : node.outputs)
            if (output && model[output].declared && model[output].declared->shape)
                editor.change(output, [](Value& value) { value.declared->shape.reset(); });
    }
}

void restatePorts(Editor& editor, GraphId id, const Shapes& before, const Shapes& after) {
    Graph graph = editor.model()[id];
    if (graph.function) return;
    bool changed = false;
    const auto restate = [&](std::vector<Port>& ports, bool weightsOnly) {
        for (Port& port : ports) {
            if (weightsOnly && !editor.model()[port.value].weight) continue;
            if (id != mainGraph && !port.type.known()) continue;
            Type type = restated(port.type, before[port.value], after[port.value]);
            changed = changed || type != port.type;
            port.type = std::move(type);
        }
    };
    restate(graph.inputs, id == mainGraph);
    restate(graph.outputs, false);
    if (changed) editor.replace(id, std::move(graph));
}

} // namespace

void modernize(Editor& editor) {
    const Model& model = editor.model();
    const auto isWeight = [&](const Port& port) { return !model.isInput(port.value); };
    for (const GraphId id : model.graphs()) {
        if (std::ranges::any_of(model[id].inputs, isWeight))
            editor.change(id, [&](Graph& graph) { std::erase_if(graph.inputs, isWeight); });
        std::unordered_set<std::string_view> names;
        for (const NodeId node : model.nodes(id))
            if (const std::string& name = model[node].name; !name.empty() && !names.insert(name).second)
                editor.change(node, [&](Node& part) { part.name = editor.uniqueNodeName(part.name); });
    }
    // From IR version 4 on, initializers need not be inputs.
    const std::int64_t needed = std::max<std::int64_t>(4, irVersionFor(model.info().opsets));
    if (model.info().irVersion < needed) editor.changeInfo([&](ModelInfo& info) { info.irVersion = needed; });
}

void cutModel(Editor& editor, const Shapes& shapes, std::span<const ValueId> inputs, std::span<const ValueId> outputs) {
    const Model& model = editor.model();
    Graph graph = model[mainGraph];
    const std::vector<Port> oldInputs = std::exchange(graph.inputs, {});
    const std::vector<Port> oldOutputs = std::exchange(graph.outputs, {});
    for (const ValueId value : inputs) {
        graph.inputs.push_back(portFor(value, oldInputs, shapes));
        detach(editor, value);
    }
    for (const ValueId value : outputs)
        graph.outputs.push_back(portFor(value, oldOutputs, shapes));
    editor.replace(mainGraph, graph);
    editor.sweep();

    const std::unordered_set<ValueId> chosen(inputs.begin(), inputs.end());
    for (const Port& port : oldInputs)
        if (model.contains(port.value) && !chosen.contains(port.value)) graph.inputs.push_back(port);
    editor.replace(mainGraph, std::move(graph));
}

std::vector<NodeId> copyNodes(Editor& editor, GraphId into, const Model& source, GraphId from, ValueMap& values,
                              std::string_view prefix) {
    return GraphCopier(editor, source, values, prefix).copyContents(from, into);
}

Shapes restateTypes(Editor& editor, const Shapes& before) {
    const Model& model = editor.model();
    Shapes after = before;
    for (Patch latest = editor.patch(); !latest.empty();) {
        after.update(model, latest);
        Editor pass(&editor);
        forgetOutdatedShapes(pass, before, after);
        latest = pass.commit();
    }
    for (const ValueId id : model.allValues()) {
        const std::optional<Type>& declared = model[id].declared;
        if (!declared || &before[id] == &after[id]) continue;
        Type type = restated(*declared, before[id], after[id]);
        if (type != *declared) editor.change(id, [&](Value& value) { value.declared = std::move(type); });
    }
    for (const GraphId graph : model.graphs())
        restatePorts(editor, graph, before, after);
    return after;
}

} // namespace netsmith
