#include "core/rewrite/Inline.h"

#include "core/graph/Surgery.h"
#include "core/rewrite/Builder.h"

#include <functional>
#include <ranges>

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

/// Removes the node, and lets the producers of `results` make its outputs. Results for which `isOwn` is false, and
/// weights, are copied instead.
void takePlaceOf(Editor& editor, NodeId id, const std::vector<ValueId>& results,
                 const std::function<bool(ValueId)>& isOwn) {
    const std::vector<ValueId> outputs = editor.model()[id].outputs;
    Builder builder(editor, {&id, 1});
    editor.remove(id);
    ValueMap delivered;
    for (const auto [result, output] : std::views::zip(results, outputs)) {
        if (!output) continue;
        const NodeId producer = delivered.contains(result) ? NodeId() : editor.model().producer(result);
        if (producer && isOwn(result)) {
            editor.change(producer, [&](Node& node) { std::ranges::replace(node.outputs, result, output); });
            editor.redirectUses(result, output);
            editor.remove(result);
            delivered[result] = output;
        } else {
            Node identity = makeNode("Identity", {delivered.contains(result) ? delivered[result] : result});
            identity.outputs = {output};
            builder.add(std::move(identity));
        }
    }
}

} // namespace

void inlineBody(Editor& editor, NodeId caller, const Model& source, GraphId body) {
    const Model& model = editor.model();
    const Node call = model[caller];
    const Graph graph = source[body];
    ValueMap values;
    for (std::size_t i = 0; i < graph.inputs.size(); ++i)
        values[graph.inputs[i].value] = call.input(i);
    const std::int32_t firstCopy = model.valueCapacity();
    const std::vector<NodeId> copies =
        copyNodes(editor, call.graph, source, body, values, model.displayName(caller) + "/");
    adopt(editor, copies, call, graph.function.value(), model.originsOf({&caller, 1}));

    std::vector<ValueId> results;
    results.reserve(graph.outputs.size());
    for (const Port& port : graph.outputs)
        results.push_back(values.at(port.value));
    takePlaceOf(editor, caller, results, [&](ValueId value) { return value.index >= firstCopy; });
}

void hoistBranch(Editor& editor, NodeId owner, GraphId branch) {
    const Model& model = editor.model();
    const GraphId home = model[owner].graph;
    const std::vector<ValueId> values = model.values(branch);
    for (const NodeId id : model.nodes(branch))
        editor.change(id, [&](Node& node) { node.graph = home; });
    // Another subgraph may have a value of the same name, which must not be hidden.
    for (const ValueId id : values)
        editor.change(id, [&](Value& value) {
            value.graph = home;
            value.name = editor.uniqueValueName(value.name);
        });
    takePlaceOf(editor, owner, model.outputs(branch),
                [&](ValueId value) { return std::ranges::binary_search(values, value); });
}

} // namespace netsmith
