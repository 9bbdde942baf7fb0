#include "core/graph/Model.h"

#include <ranges>
#include <stdexcept>
#include <unordered_set>
#include <utility>

namespace netsmith {
namespace {

template <class Slots, class Part>
bool inRange(const Slots& slots, Id<Part> id) {
    return id && std::cmp_less(id.index, slots.size());
}

template <class Slots, class Part>
auto& growingAt(Slots& slots, Id<Part> id) {
    if (!id) throw std::out_of_range("The default id names no part of a model");
    if (!inRange(slots, id)) slots.resize(id.index + 1);
    return slots[id.index];
}

template <class Part>
void requirePresent(const Model& model, Id<Part> id) {
    if (!model.contains(id)) throw std::out_of_range("The model has no part with the id " + std::to_string(id.index));
}

/// Those of the ids that are in the graph now, sorted, each once.
template <class Part>
std::vector<Id<Part>> membersOf(const Model& model, GraphId graph, std::vector<Id<Part>> ids) {
    std::erase_if(ids, [&](Id<Part> id) { return !model.contains(id) || model[id].graph != graph; });
    if (!std::ranges::is_sorted(ids)) std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
    return ids;
}

template <class Part>
std::vector<Id<Part>> presentIds(const Model& model, std::size_t capacity) {
    std::vector<Id<Part>> ids;
    for (std::int32_t index = 0; std::cmp_less(index, capacity); ++index)
        if (model.contains(Id<Part>(index))) ids.emplace_back(index);
    return ids;
}

std::optional<Weight> valueOfConstant(const Node& node) {
    if (const auto* weight = node.find<Weight>("value")) return *weight;
    if (const auto* weight = node.find<Weight>("sparse_value")) return *weight;
    if (const auto* real = node.find<float>("value_float")) return Tensor::scalar(*real);
    if (const auto* integer = node.find<std::int64_t>("value_int")) return Tensor::scalar(*integer);
    if (const auto* reals = node.find<std::vector<float>>("value_floats")) return Tensor::list(*reals);
    if (const auto* integers = node.find<std::vector<std::int64_t>>("value_ints")) return Tensor::list(*integers);
    if (const auto* text = node.find<std::string>("value_string")) return Tensor::ofStrings({}, {*text});
    if (const auto* texts = node.find<std::vector<std::string>>("value_strings"))
        return Tensor::ofStrings({std::ssize(*texts)}, *texts);
    return std::nullopt;
}

} // namespace

void Model::Claim::add(NodeId node) {
    earlier = std::exchange(latest, node);
}

void Model::Claim::drop(NodeId node) {
    if (latest == node)
        latest = std::exchange(earlier, {});
    else if (earlier == node)
        earlier = {};
}

Model::Model() : m_info(std::make_shared<ModelInfo>()) {
    store(mainGraph, std::make_shared<Graph>(Graph{.name = "main"}));
}

const Node& Model::operator[](NodeId id) const {
    requirePresent(*this, id);
    return *m_nodes[id.index];
}

const Value& Model::operator[](ValueId id) const {
    requirePresent(*this, id);
    return *m_values[id.index].part;
}

const Graph& Model::operator[](GraphId id) const {
    requirePresent(*this, id);
    return *m_graphs[id.index].part;
}

bool Model::contains(NodeId id) const {
    return inRange(m_nodes, id) && m_nodes[id.index];
}

bool Model::contains(ValueId id) const {
    return inRange(m_values, id) && m_values[id.index].part;
}

bool Model::contains(GraphId id) const {
    return inRange(m_graphs, id) && m_graphs[id.index].part;
}

std::vector<NodeId> Model::unsortedNodes(GraphId graph) const {
    return membersOf(*this, graph, m_graphs.at(graph.index).nodes);
}

std::vector<NodeId> Model::nodes(GraphId graph) const {
    const std::vector<NodeId> members = unsortedNodes(graph);
    if (members.empty()) return {};
    enum class State : std::uint8_t { Outside, Waiting, Open, Placed };
    const std::int32_t first = members.front().index;
    std::vector<State> states(members.back().index - first + 1, State::Outside);
    for (const NodeId node : members)
        states[node.index - first] = State::Waiting;

    std::vector<NodeId> sorted;
    sorted.reserve(members.size());
    std::vector<NodeId> stack(members.rbegin(), members.rend());
    const auto pushProducers = [&](const std::vector<ValueId>& values) {
        for (const ValueId value : std::views::reverse(values)) {
            const NodeId source = value ? producer(value) : NodeId();
            if (source >= members.front() && source <= members.back() && states[source.index - first] == State::Waiting)
                stack.push_back(source);
        }
    };
    while (!stack.empty()) {
        const NodeId node = stack.back();
        State& state = states[node.index - first];
        if (state == State::Waiting) {
            state = State::Open;
            const Node& part = *m_nodes[node.index];
            if (part.subgraphs().empty())
                pushProducers(part.inputs);
            else
                pushProducers(dependencies(node));
            continue;
        }
        stack.pop_back();
        if (std::exchange(state, State::Placed) == State::Open) sorted.push_back(node);
    }
    return sorted;
}

std::vector<NodeId> Model::allNodes() const {
    return presentIds<Node>(*this, m_nodes.size());
}

std::vector<ValueId> Model::values(GraphId graph) const {
    return membersOf(*this, graph, m_graphs.at(graph.index).values);
}

std::vector<ValueId> Model::allValues() const {
    return presentIds<Value>(*this, m_values.size());
}

std::vector<GraphId> Model::graphs() const {
    return presentIds<Graph>(*this, m_graphs.size());
}

std::vector<ValueId> Model::inputs(GraphId graph) const {
    std::vector<ValueId> ids;
    for (const Port& port : (*this)[graph].inputs)
        if (isInput(port.value)) ids.push_back(port.value);
    return ids;
}

std::vector<ValueId> Model::outputs(GraphId graph) const {
    std::vector<ValueId> ids;
    for (const Port& port : (*this)[graph].outputs)
        ids.push_back(port.value);
    return ids;
}

std::optional<Weight> Model::constant(ValueId value) const {
    if (!value) return std::nullopt;
    if (const NodeId source = producer(value))
        return (*this)[source].is("Constant") ? valueOfConstant((*this)[source]) : std::nullopt;
    return (*this)[value].weight;
}

std::vector<ValueId> Model::dependencies(NodeId node) const {
    std::vector<ValueId> values = (*this)[node].inputs;
    std::erase(values, ValueId());
    std::unordered_set<ValueId> captured;
    for (const GraphId body : (*this)[node].subgraphs()) {
        const auto capture = [&](const std::vector<ValueId>& read) {
            for (const ValueId value : read)
                if ((*this)[value].graph != body && captured.insert(value).second) values.push_back(value);
        };
        for (const NodeId inner : unsortedNodes(body))
            capture(dependencies(inner));
        capture(outputs(body));
    }
    return values;
}

NodeId Model::ancestorIn(GraphId graph, NodeId node) const {
    while (node && (*this)[node].graph != graph)
        node = owner((*this)[node].graph);
    return node;
}

GraphId Model::function(const Node& caller) const {
    const auto [first, last] = m_functions.equal_range(caller.op);
    for (const auto& [name, graph] : std::ranges::subrange(first, last)) {
        const Function& candidate = *(*this)[graph].function;
        if (candidate.domain == caller.domain && candidate.overload == caller.overload) return graph;
    }
    return {};
}

const Opsets& Model::opsets(GraphId graph) const {
    while (const NodeId node = owner(graph))
        graph = (*this)[node].graph;
    const std::optional<Function>& root = (*this)[graph].function;
    return root ? root->opsets : m_info->opsets;
}

ValueId Model::findValue(std::string_view name, GraphId graph) const {
    for (const ValueId id : m_graphs.at(graph.index).values)
        if (contains(id) && (*this)[id].graph == graph && (*this)[id].name == name) return id;
    return {};
}

std::string Model::displayName(NodeId node) const {
    const Node& part = (*this)[node];
    if (!part.name.empty()) return part.name;
    return part.output() ? (*this)[part.output()].name : part.op;
}

std::vector<Origin> Model::originsOf(std::span<const NodeId> sources) const {
    std::vector<Origin> origins;
    std::unordered_set<NodeId> seen;
    for (const NodeId source : sources) {
        const Node& node = (*this)[source];
        if (node.origins.empty() && seen.insert(source).second)
            origins.push_back({.node = source, .name = displayName(source), .op = node.op});
        for (const Origin& origin : node.origins)
            if (seen.insert(origin.node).second) origins.push_back(origin);
    }
    return origins;
}

void Model::apply(const Patch& patch) {
    for (const Change<Graph>& change : patch.graphs)
        store(change.id, change.after);
    for (const Change<Value>& change : patch.values)
        store(change.id, change.after);
    for (const Change<Node>& change : patch.nodes)
        store(change.id, change.after);
    if (!patch.infos.empty()) m_info = patch.infos.back().after;
}

Model::ValueSlot& Model::slot(ValueId id) {
    return growingAt(m_values, id);
}

Model::GraphSlot& Model::slot(GraphId id) {
    return growingAt(m_graphs, id);
}

void Model::store(NodeId id, std::shared_ptr<const Node> node) {
    std::shared_ptr<const Node>& held = growingAt(m_nodes, id);
    if (held) unlink(id, *held);
    if (node) {
        link(id, *node);
        if (!held || held->graph != node->graph) slot(node->graph).nodes.push_back(id);
    }
    held = std::move(node);
}

void Model::store(ValueId id, std::shared_ptr<const Value> value) {
    std::shared_ptr<const Value>& held = slot(id).part;
    if (value && (!held || held->graph != value->graph)) slot(value->graph).values.push_back(id);
    held = std::move(value);
}

void Model::store(GraphId id, std::shared_ptr<const Graph> graph) {
    std::shared_ptr<const Graph>& held = slot(id).part;
    if (held) countPorts(*held, -1);
    if (held && held->function) std::erase_if(m_functions, [&](const auto& entry) { return entry.second == id; });
    held = std::move(graph);
    if (held) countPorts(*held, 1);
    if (held && held->function) m_functions.emplace(held->name, id);
}

void Model::link(NodeId id, const Node& node) {
    for (std::int32_t i = 0; i < std::ssize(node.inputs); ++i) {
        if (!node.inputs[i]) continue;
        std::vector<Use>& uses = slot(node.inputs[i]).uses;
        const Use use{.node = id, .slot = i};
        uses.insert(std::ranges::lower_bound(uses, use), use);
    }
    for (const ValueId output : node.outputs)
        if (output) slot(output).producer.add(id);
    for (const GraphId body : node.subgraphs())
        slot(body).owner.add(id);
}

void Model::unlink(NodeId id, const Node& node) {
    for (std::int32_t i = 0; i < std::ssize(node.inputs); ++i) {
        if (!node.inputs[i]) continue;
        std::vector<Use>& uses = slot(node.inputs[i]).uses;
        uses.erase(std::ranges::lower_bound(uses, Use{.node = id, .slot = i}));
    }
    for (const ValueId output : node.outputs)
        if (output) slot(output).producer.drop(id);
    for (const GraphId body : node.subgraphs())
        slot(body).owner.drop(id);
}

void Model::countPorts(const Graph& graph, int step) {
    for (const Port& port : graph.inputs)
        slot(port.value).inputPorts += step;
    for (const Port& port : graph.outputs)
        slot(port.value).outputPorts += step;
}

} // namespace netsmith
