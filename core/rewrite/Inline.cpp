#include "core/rewrite/Inline.h"

#include "core/graph/Surgery.h"
#include "core/rewrite/Builder.h"

namespace netsmith {
namespace {

const Attribute* suppliedAttribute(const Node& caller, const Function& function, const std::string& name) {
    if (const Attribute* given = caller.attribute(name)) return given;
    const auto found = std::ranges::find(function.defaultAttributes, name, &Attribute::name);
    return found != function.defaultAttributes.end() ? &*found : nullptr;
}

void resolveReferences(Node& node, const Node& caller, const Function& function) {
    std::vector<Attribute> resolved;
    for (Attribute& attribute : node.attributes) {
        if (attribute.reference.empty())
            resolved.push_back(std::move(attribute));
        else if (const Attribute* supplied = suppliedAttribute(caller, function, attribute.reference))
            resolved.push_back({attribute.name, supplied->value, supplied->reference});
    }
    node.attributes = std::move(resolved);
}

/// Gives the copies of a function's nodes, at any depth, the caller's attributes.
void adopt(Editor& editor, std::vector<NodeId> copies, const Node& caller, const Function& function,
           const std::vector<Origin>& origins) {
    while (!copies.empty()) {
        const NodeId id = copies.back();
        copies.pop_back();
        for (const GraphId subgraph : editor.model()[id].subgraphs())
            copies.append_range(editor.model().nodes(subgraph));
        editor.change(id, [&](Node& node) {
            resolveReferences(node, caller, function);
            node.origins = origins;
        });
    }
}

/// Makes the node that produces `result` produce `output` in its place, or else copies it.
void deliver(Editor& editor, Builder& builder, ValueId result, ValueId output, bool isCopy) {
    const NodeId producer = editor.model().producer(result);
    if (!producer || !isCopy) {
        Node identity = makeNode("Identity", {result});
        identity.outputs = {output};
        builder.add(std::move(identity));
        return;
    }
    editor.change(producer, [&](Node& node) { std::ranges::replace(node.outputs, result, output); });
    editor.redirectUses(result, output);
    editor.remove(result);
}

} // namespace

void inlineBody(Editor& editor, NodeId caller, const Model& source, GraphId body) {
    const Model& model = editor.model();
    const Node call = model[caller];
    const Graph graph = source[body];
    const std::vector<Origin> origins = model.originsOf({&caller, 1});
    Builder builder(editor, {&caller, 1});

    ValueMap values;
    for (std::size_t i = 0; i < graph.inputs.size(); ++i)
        values[graph.inputs[i].value] = call.input(i);
    if (!graph.function)
        for (const ValueId outer : model.dependencies(caller))
            values[outer] = outer;
    const std::int32_t firstCopy = model.valueCapacity();
    const std::string prefix = graph.function ? model.displayName(caller) + "/" : "";
    const std::vector<NodeId> copies = copyNodes(editor, call.graph, source, body, values, prefix);
    if (graph.function) adopt(editor, copies, call, *graph.function, origins);

    editor.remove(caller);
    for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
        if (!call.output(i)) continue;
        ValueId& result = values.at(graph.outputs[i].value);
        deliver(editor, builder, result, call.output(i), result.index >= firstCopy);
        result = call.output(i);
    }
}

} // namespace netsmith
