#include "core/graph/Editor.h"

#include <ranges>
#include <utility>

namespace netsmith {
namespace {

template <class Names>
std::string claimName(Names& names, std::string_view wanted) {
    const auto [entry, isNew] = names.try_emplace(std::string(wanted), 0);
    if (isNew) return entry->first;
    int& number = entry->second;
    while (true) {
        std::string name = std::string(wanted) + "_" + std::to_string(++number);
        if (names.try_emplace(name, 0).second) return name;
    }
}

template <class Names, class Ids>
Names namesOf(const Model& model, const Ids& ids) {
    Names names(2 * ids.size());
    for (const auto id : ids)
        names.try_emplace(model[id].name, 0);
    return names;
}

} // namespace

Editor::Editor(Model& model) : m_model(model) {}

Editor::Editor(Editor* outer) : m_model(outer->m_model), m_outer(outer) {}

Editor::~Editor() {
    m_model.apply(m_patch.inverted());
}

Patch Editor::commit() {
    if (m_outer != nullptr) m_outer->m_patch.append(m_patch);
    return std::exchange(m_patch, {});
}

void Editor::apply(const Patch& patch) {
    for (const Change<Graph>& change : patch.graphs)
        store(change.id, change.after);
    for (const Change<Value>& change : patch.values)
        store(change.id, change.after);
    for (const Change<Node>& change : patch.nodes)
        store(change.id, change.after);
    if (!patch.infos.empty()) replace(*patch.infos.back().after);
}

void Editor::store(NodeId id, std::shared_ptr<const Node> node) {
    if (std::optional<Names>& names = root().m_nodeNames; names && node) names->try_emplace(node->name, 0);
    m_patch.nodes.push_back({id, m_model.contains(id) ? m_model.m_nodes[id.index] : nullptr, node});
    m_model.store(id, std::move(node));
}

void Editor::store(ValueId id, std::shared_ptr<const Value> value) {
    if (std::optional<Names>& names = root().m_valueNames; names && value) names->try_emplace(value->name, 0);
    m_patch.values.push_back({id, m_model.slot(id).part, value});
    m_model.store(id, std::move(value));
}

void Editor::store(GraphId id, std::shared_ptr<const Graph> graph) {
    m_patch.graphs.push_back({id, m_model.slot(id).part, graph});
    m_model.store(id, std::move(graph));
}

NodeId Editor::add(Node node) {
    const NodeId id(m_model.nodeCapacity());
    replace(id, std::move(node));
    return id;
}

ValueId Editor::add(Value value) {
    const ValueId id(m_model.valueCapacity());
    replace(id, std::move(value));
    return id;
}

GraphId Editor::add(Graph graph) {
    const GraphId id(static_cast<std::int32_t>(m_model.m_graphs.size()));
    replace(id, std::move(graph));
    return id;
}

void Editor::replace(NodeId id, Node node) {
    store(id, std::make_shared<const Node>(std::move(node)));
}

void Editor::replace(ValueId id, Value value) {
    store(id, std::make_shared<const Value>(std::move(value)));
}

void Editor::replace(GraphId id, Graph graph) {
    store(id, std::make_shared<const Graph>(std::move(graph)));
}

void Editor::replace(ModelInfo info) {
    m_patch.infos.push_back({{}, m_model.m_info, std::make_shared<const ModelInfo>(std::move(info))});
    m_model.m_info = m_patch.infos.back().after;
}

void Editor::remove(NodeId id) {
    const std::vector<GraphId> bodies = m_model[id].subgraphs();
    store(id, nullptr);
    for (const GraphId body : bodies)
        if (m_model.contains(body) && !m_model.owner(body)) remove(body);
}

void Editor::remove(ValueId id) {
    // Old files list their initializers as inputs too.
    if (m_model.slot(id).inputPorts > 0)
        change(m_model[id].graph,
               [&](Graph& graph) { std::erase_if(graph.inputs, [&](const Port& port) { return port.value == id; }); });
    store(id, nullptr);
}

void Editor::remove(GraphId id) {
    for (const NodeId node : m_model.unsortedNodes(id))
        remove(node);
    store(id, nullptr);
    for (const ValueId value : m_model.values(id))
        remove(value);
}

std::string Editor::uniqueValueName(std::string_view wanted) {
    std::optional<Names>& names = root().m_valueNames;
    if (!names) names = namesOf<Names>(m_model, m_model.allValues());
    return claimName(*names, wanted.empty() ? "value" : wanted);
}

std::string Editor::uniqueNodeName(std::string_view wanted) {
    std::optional<Names>& names = root().m_nodeNames;
    if (!names) names = namesOf<Names>(m_model, m_model.allNodes());
    return claimName(*names, wanted.empty() ? "node" : wanted);
}

ValueId Editor::addValue(std::string_view name, GraphId graph) {
    return add(Value{.name = uniqueValueName(name), .graph = graph});
}

ValueId Editor::addWeight(std::string_view name, Weight weight, GraphId graph) {
    // Functions have no initializers.
    if (m_model[graph].function)
        return addOp({.op = "Constant",
                      .outputs = {addValue(name, graph)},
                      .attributes = {{"value", std::move(weight)}},
                      .graph = graph});
    return add(Value{.name = uniqueValueName(name), .graph = graph, .weight = std::move(weight)});
}

ValueId Editor::addOp(Node node) {
    node.name = uniqueNodeName(node.name.empty() ? node.op : node.name);
    if (node.outputs.empty()) node.outputs.push_back(addValue(node.name + "_output", node.graph));
    const ValueId output = node.outputs.front();
    add(std::move(node));
    return output;
}

void Editor::setInput(NodeId node, std::size_t slot, ValueId value) {
    change(node, [&](Node& part) {
        if (slot >= part.inputs.size()) part.inputs.resize(slot + 1);
        part.inputs[slot] = value;
    });
}

void Editor::redirectUses(ValueId from, ValueId to, NodeId except) {
    const std::vector<Use> uses(std::from_range, m_model.uses(from));
    NodeId previous;
    for (const Use& use : uses)
        if (std::exchange(previous, use.node) != use.node && use.node != except)
            change(use.node, [&](Node& node) { std::ranges::replace(node.inputs, from, to); });
}

void Editor::replaceValue(ValueId from, ValueId to) {
    if (from == to) return;
    redirectUses(from, to);
    if (!m_model.isOutput(from)) return;

    // An output that is an input too cannot hand its name on.
    const GraphId home = m_model[from].graph;
    const bool keepsName = !m_model.isInput(from);
    ValueId output = to;
    if (m_model.isInput(to) || m_model.isOutput(to) || m_model[to].graph != home)
        output = addOp({.op = "Identity", .inputs = {to}, .graph = home});
    if (keepsName) {
        const std::string name = m_model[from].name;
        change(from, [&](Value& value) { value.name = uniqueValueName(name); });
        change(output, [&](Value& value) { value.name = name; });
    }

    const auto redirectPorts = [&](GraphId graph) {
        if (!std::ranges::contains(m_model[graph].outputs, from, &Port::value)) return;
        change(graph, [&](Graph& part) {
            for (Port& port : part.outputs)
                if (port.value == from) port.value = output;
        });
    };
    redirectPorts(home);
    if (m_model.isOutput(from)) std::ranges::for_each(m_model.graphs(), redirectPorts);
}

void Editor::sweep(std::vector<ValueId> values) {
    const auto isUsed = [&](ValueId value) { return value && m_model.isUsed(value); };
    while (!values.empty()) {
        const ValueId value = values.back();
        values.pop_back();
        if (!m_model.contains(value) || isUsed(value) || m_model.isInput(value)) continue;
        const NodeId node = m_model.producer(value);
        if (!node) {
            remove(value);
        } else if (std::ranges::none_of(m_model[node].outputs, isUsed)) {
            values.append_range(m_model.dependencies(node));
            values.append_range(m_model[node].outputs);
            remove(node);
        }
    }
}

void Editor::sweep() {
    sweep(m_model.allValues());
}

} // namespace netsmith
