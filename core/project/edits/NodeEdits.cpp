#include "core/project/edits/NodeEdits.h"

#include "core/graph/Operators.h"
#include "core/project/edits/Scopes.h"

#include <unordered_set>

namespace netsmith {
namespace {

constexpr int mostPorts = 10'000;

/// Finds a tensor for a node in `graph` to read. The default id unless the input names one.
ValueId findInput(const Model& model, const NodeInput& input, GraphId graph) {
    if (input.tensor.empty()) return {};
    const ValueId value = input.tensor.find(model);
    if (!isWithin(model, graph, model[value].graph))
        throw Error(msg("The tensor '%1' belongs to another subgraph, and cannot be read here.", model[value].name));
    return value;
}

std::vector<ValueId> findInputs(const Model& model, const NewNode& node, GraphId graph) {
    std::vector<ValueId> values;
    values.reserve(node.inputs.size());
    for (const NodeInput& input : node.inputs)
        values.push_back(findInput(model, input, graph));
    return values;
}

void connect(Editor& editor, NodeId id, std::size_t slot, ValueId value, const NodeInput& input) {
    const Model& model = editor.model();
    if (input.constant) {
        const OperatorInfo* info = findOperator(model, model[id]);
        const std::string role = info != nullptr ? std::string(info->inputName(slot)) : std::to_string(slot);
        value = editor.addWeight(model.displayName(id) + "_" + role, input.constant->load(), model[id].graph);
    }
    editor.setInput(id, slot, value);
    editor.change(id, [](Node& node) {
        while (!node.inputs.empty() && !node.inputs.back())
            node.inputs.pop_back();
    });
}

void refuseCycle(const Model& model, NodeId node) {
    // A node in a subgraph may not depend on the nodes that it is nested in either.
    std::unordered_set<NodeId> forbidden;
    for (NodeId outer = node; outer; outer = model.owner(model[outer].graph))
        forbidden.insert(outer);
    std::unordered_set<NodeId> seen;
    std::vector<ValueId> pending = model.dependencies(node);
    while (!pending.empty()) {
        const NodeId producer = model.producer(pending.back());
        pending.pop_back();
        if (forbidden.contains(producer))
            throw Error(msg("That would make a cycle: '%1' would read what it produces.", model.displayName(node)),
                        node);
        if (producer && seen.insert(producer).second) pending.append_range(model.dependencies(producer));
    }
}

/// Without its inputs.
NodeId create(Editor& editor, const NewNode& wanted, GraphId graph) {
    const Model& model = editor.model();
    if (wanted.outputs < 1 || wanted.outputs > mostPorts)
        throw Error(msg("A node has from 1 to %1 outputs.", mostPorts));
    Node node{.op = wanted.op,
              .name = editor.uniqueNodeName(wanted.name.empty() ? wanted.op : wanted.name),
              .graph = graph,
              .domain = wanted.domain};
    if (node.isStandard() && findOperator(model, node) == nullptr && !model.function(node))
        throw Error(msg("ONNX has no operator '%1' in opset %2.", node.op, model.opset(graph)));
    if (versionOf(model.info().opsets, node.domain) == 0)
        editor.changeInfo([&](ModelInfo& info) { info.setOpset(node.domain, 1); });
    for (const auto& [name, literal] : wanted.attributes)
        node.set(name, literal.load());
    for (int i = 0; i < wanted.outputs; ++i)
        node.outputs.push_back(editor.addValue(node.name + "_output", graph));
    return editor.add(std::move(node));
}

/// Removes those of the values that nothing reads any more and that no node computes.
void dropUnusedWeights(Editor& editor, std::vector<ValueId> values) {
    const Model& model = editor.model();
    std::erase_if(values, [&](ValueId value) {
        return !model.contains(value) || (model.producer(value) && !model.constant(value));
    });
    editor.sweep(std::move(values));
}

Report added(const Model& model, NodeId node) {
    return {{.message = msg("Added %1 '%2'.", model[node].op, model[node].name), .nodes = {node}}};
}

std::size_t checkedSlot(int input) {
    if (input < 0 || input >= mostPorts)
        throw Error(msg("Inputs are counted from 0 to %1, so there is no input %2.", mostPorts - 1, input));
    return input;
}

} // namespace

void NodeInput::fields(Archive& archive) {
    archive.field("tensor", tensor);
    archive.field("constant", constant);
}

void NewNode::fields(Archive& archive) {
    archive.required("op", op);
    archive.field("domain", domain);
    archive.field("name", name);
    archive.field("inputs", inputs);
    archive.field("outputs", outputs, 1);
    archive.field("attributes", attributes);
}

void AddNode::fields(Archive& archive) {
    node.fields(archive);
    archive.field("scope", scope);
}

Message AddNode::title() const {
    return msg("Add %1", node.op);
}

Report AddNode::apply(const StepContext& context) const {
    const GraphId graph = findScope(context.model(), scope);
    const std::vector<ValueId> inputs = findInputs(context.model(), node, graph);
    const NodeId id = create(context.editor, node, graph);
    for (std::size_t slot = 0; slot < inputs.size(); ++slot)
        connect(context.editor, id, slot, inputs[slot], node.inputs[slot]);
    refuseCycle(context.model(), id);
    return added(context.model(), id);
}

void InsertNode::fields(Archive& archive) {
    archive.required("tensor", tensor);
    archive.field("reader", reader);
    node.fields(archive);
}

Message InsertNode::title() const {
    return msg("Insert %1 after %2", node.op, tensor.label());
}

Report InsertNode::apply(const StepContext& context) const {
    const Model& model = context.model();
    const ValueId value = tensor.find(model);
    const NodeId only = reader.empty() ? NodeId() : reader.find(model);
    if (only && !std::ranges::contains(model[only].inputs, value))
        throw Error(msg("'%1' does not read '%2'.", model.displayName(only), model[value].name), only);
    const GraphId graph = only ? model[only].graph : model[value].graph;
    const std::vector<ValueId> further = findInputs(model, node, graph);

    const NodeId id = create(context.editor, node, graph);
    const ValueId output = model[id].output();
    if (only)
        context.editor.change(only, [&](Node& part) { std::ranges::replace(part.inputs, value, output); });
    else
        context.editor.replaceValue(value, output);
    context.editor.setInput(id, 0, value);
    for (std::size_t i = 0; i < further.size(); ++i)
        connect(context.editor, id, i + 1, further[i], node.inputs[i]);
    refuseCycle(model, id);
    return added(model, id);
}

void DeleteNodes::fields(Archive& archive) {
    archive.required("nodes", nodes);
}

Message DeleteNodes::title() const {
    return nodes.size() == 1 ? msg("Delete %1", nodes.front().label()) : msg("Delete %1 nodes", nodes.size());
}

Report DeleteNodes::apply(const StepContext& context) const {
    const Model& model = context.model();
    std::vector<NodeId> ids;
    ids.reserve(nodes.size());
    for (const NodeRef& node : nodes)
        ids.push_back(node.find(model));
    std::vector<ValueId> touched;
    std::unordered_set<ValueId> orphans;
    for (const NodeId id : ids) {
        if (!model.contains(id)) continue;
        touched.append_range(model.dependencies(id));
        touched.append_range(model[id].outputs);
        orphans.insert_range(model[id].outputs);
        context.editor.remove(id);
    }
    context.editor.change(mainGraph, [&](Graph& graph) {
        std::erase_if(graph.outputs, [&](const Port& port) { return orphans.contains(port.value); });
    });
    dropUnusedWeights(context.editor, std::move(touched));
    return {};
}

void BypassNode::fields(Archive& archive) {
    archive.required("node", node);
    archive.field("input", input);
}

Message BypassNode::title() const {
    return msg("Bypass %1", node.label());
}

Report BypassNode::apply(const StepContext& context) const {
    const Model& model = context.model();
    const NodeId id = node.find(model);
    const Node bypassed = model[id];
    const auto computed =
        std::ranges::find_if(bypassed.inputs, [&](ValueId value) { return value && !model.constant(value); });
    const ValueId source = bypassed.input(
        input ? checkedSlot(*input) : (computed != bypassed.inputs.end() ? computed - bypassed.inputs.begin() : 0));
    if (!source || !bypassed.output()) throw Error(msg("'%1' has no input to pass on.", model.displayName(id)), id);
    for (const ValueId other : std::span(bypassed.outputs).subspan(1))
        if (other && model.isUsed(other))
            throw Error(msg("'%1' cannot be bypassed, since its output '%2' is read too.", model.displayName(id),
                            model[other].name),
                        id);

    std::vector<ValueId> touched = model.dependencies(id);
    touched.append_range(bypassed.outputs);
    context.editor.remove(id);
    context.editor.replaceValue(bypassed.output(), source);
    dropUnusedWeights(context.editor, std::move(touched));
    return {};
}

void Rewire::fields(Archive& archive) {
    archive.required("node", node);
    archive.required("input", input);
    to.fields(archive);
}

Message Rewire::title() const {
    if (to.constant) return msg("Set input %1 of %2", input, node.label());
    return to.tensor.empty() ? msg("Disconnect input %1 of %2", input, node.label())
                             : msg("Connect %1 to %2", to.tensor.label(), node.label());
}

Report Rewire::apply(const StepContext& context) const {
    const Model& model = context.model();
    const NodeId id = node.find(model);
    const ValueId old = model[id].input(checkedSlot(input));
    connect(context.editor, id, input, findInput(model, to, model[id].graph), to);
    if (!to.tensor.empty()) refuseCycle(model, id);
    dropUnusedWeights(context.editor, {old});
    return {};
}

void SetAttribute::fields(Archive& archive) {
    archive.required("node", node);
    archive.required("name", name);
    archive.field("value", value);
}

Message SetAttribute::title() const {
    return value ? msg("Set %1 of %2", name, node.label()) : msg("Remove %1 from %2", name, node.label());
}

Report SetAttribute::apply(const StepContext& context) const {
    const NodeId id = node.find(context.model());
    Node changed = context.model()[id];
    if (name.empty()) throw Error(msg("An attribute needs a name."), id);
    if (value)
        changed.set(name, value->load());
    else
        changed.unset(name);
    if (changed.subgraphs() != context.model()[id].subgraphs())
        throw Error(msg("The attribute '%1' is a subgraph. Enter it to edit it.", name), id);
    context.editor.replace(id, std::move(changed));
    return {};
}

void RenameNode::fields(Archive& archive) {
    archive.required("node", node);
    archive.required("to", to);
}

Message RenameNode::title() const {
    return msg("Rename %1 to %2", node.label(), to);
}

Report RenameNode::apply(const StepContext& context) const {
    const Model& model = context.model();
    const NodeId id = node.find(model);
    for (const NodeId other : model.nodes(model[id].graph))
        if (other != id && !to.empty() && model[other].name == to)
            throw Error(msg("Another node is named '%1' already.", to), other);
    context.editor.change(id, [&](Node& part) { part.name = to; });
    return {};
}

} // namespace netsmith
