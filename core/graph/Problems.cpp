#include "core/graph/Problems.h"

#include "core/Text.h"
#include "core/graph/Inference.h"
#include "core/graph/Operators.h"

#include <set>
#include <unordered_set>

namespace netsmith {
namespace {

constexpr Problem::Severity error = Problem::Severity::Error;
constexpr Problem::Severity warning = Problem::Severity::Warning;

class Inspection {
public:
    Inspection(const Model& model, const Shapes& shapes)
        : m_model(model), m_shapes(shapes), m_places(model.nodeCapacity(), -1) {}

    std::vector<Problem> run() {
        checkModel();
        for (const GraphId graph : m_model.graphs()) {
            const std::vector<NodeId> nodes = m_model.nodes(graph);
            checkCycles(graph, nodes);
            checkValues(graph);
            checkNodes(nodes);
            checkOutputs(graph);
        }
        // A branch that a model never takes with these inputs need not fit them.
        for (const auto& [node, reason] : m_shapes.failures())
            if (m_model.contains(node)) addAtNode(m_model[node].graph == mainGraph ? error : warning, node, reason);
        std::ranges::stable_sort(m_problems, {}, &Problem::severity);
        return std::move(m_problems);
    }

private:
    void addAtNode(Problem::Severity severity, NodeId node, const Message& what) {
        m_problems.push_back({severity, msg("%1 '%2': %3", m_model[node].op, m_model.displayName(node), what), node});
    }

    void addAtValue(Problem::Severity severity, ValueId value, Message message) {
        const std::span<const Use> uses = m_model.uses(value);
        const NodeId node = m_model.producer(value) || uses.empty() ? m_model.producer(value) : uses.front().node;
        m_problems.push_back({severity, std::move(message), node, value});
    }

    bool isDefined(ValueId value) const {
        return m_model.producer(value) || m_model.isInput(value) || m_model[value].weight;
    }

    void checkModel() {
        if (m_model.opset() > newestOpset())
            m_problems.push_back(
                {warning, msg("The model has opset %1; the newest known one is %2.", m_model.opset(), newestOpset())});
        if (m_model[mainGraph].outputs.empty()) m_problems.push_back({error, msg("The model has no outputs.")});
        for (const Port& port : m_model[mainGraph].inputs)
            if (!port.type.known() && m_model.isInput(port.value))
                addAtValue(error, port.value, msg("The input '%1' has no type.", m_model[port.value].name));
    }

    /// In sorted nodes, only a cycle makes one read from a later one.
    void checkCycles(GraphId graph, const std::vector<NodeId>& nodes) {
        for (std::int32_t place = 0; place < std::ssize(nodes); ++place)
            m_places[nodes[place].index] = place;
        for (const NodeId node : nodes)
            for (const NodeId source : producersOf(node, graph))
                if (m_places[source.index] >= m_places[node.index]) return reportCycle(graph, source, node);
    }

    std::vector<NodeId> producersOf(NodeId node, GraphId graph) const {
        std::vector<NodeId> producers;
        for (const ValueId value : m_model.dependencies(node))
            if (const NodeId source = m_model.producer(value); source && m_model[source].graph == graph)
                producers.push_back(source);
        return producers;
    }

    /// `first` reads from `last`, which depends on `first`.
    void reportCycle(GraphId graph, NodeId last, NodeId first) {
        std::unordered_map<NodeId, NodeId> feeds{{last, NodeId()}};
        std::vector<NodeId> queue{last};
        for (std::size_t next = 0; next < queue.size() && !feeds.contains(first); ++next)
            for (const NodeId source : producersOf(queue[next], graph))
                if (feeds.emplace(source, queue[next]).second) queue.push_back(source);
        std::vector<std::string> names;
        for (NodeId node = first; node; node = feeds[node])
            names.push_back(m_model.displayName(node));
        m_problems.push_back({error, msg("These nodes form a cycle: %1.", quotedList(names)), first});
    }

    void checkValues(GraphId graph) {
        const std::vector<ValueId> values = m_model.values(graph);
        std::unordered_set<std::string_view> names(2 * values.size());
        for (const ValueId id : values) {
            const Value& value = m_model[id];
            if (!isDefined(id)) {
                if (m_model.isUsed(id))
                    addAtValue(error, id, msg("'%1' is read, but no node, input or weight provides it.", value.name));
                continue;
            }
            if (!names.insert(value.name).second) addAtValue(error, id, msg("Two tensors are named '%1'.", value.name));
            if (const std::optional<Weight> weight = m_model.constant(id)) checkWeight(id, *weight);
            if (value.declared) checkDeclared(id, *value.declared);
        }
    }

    /// One missing file makes one problem.
    void checkWeight(ValueId id, const Weight& weight) {
        const Message fault = weight.source().fault();
        if (!fault.empty() && m_reported.insert(fault.text()).second)
            addAtValue(error, id, msg("The weight '%1' cannot be read. %2", m_model[id].name, fault));
    }

    void checkDeclared(ValueId id, const Type& declared) {
        if (contradicts(declared, m_shapes[id]))
            addAtValue(
                warning, id,
                msg("'%1' is declared as %2, but it is %3.", m_model[id].name, toText(declared), toText(m_shapes[id])));
    }

    void checkNodes(const std::vector<NodeId>& nodes) {
        std::unordered_set<std::string_view> names(2 * nodes.size());
        for (const NodeId id : nodes) {
            const Node& node = m_model[id];
            if (!node.name.empty() && !names.insert(node.name).second)
                addAtNode(warning, id,
                          msg("Another node has this name too, which ONNX Runtime refuses. Simplify renames it."));
            checkOperator(id, node);
        }
    }

    void checkOperator(NodeId id, const Node& node) {
        if (m_model.function(node)) return;
        const std::int64_t opset = versionOf(m_model.opsets(node.graph), node.domain);
        if (findSchema(node.op, opset, node.domain) != nullptr ||
            !m_reported.insert(node.domain + "::" + node.op).second)
            return;
        if (opset == 0)
            addAtNode(
                error, id,
                msg("The model imports no opset of the domain '%1'.", node.isStandard() ? "ai.onnx" : node.domain));
        else if (node.isStandard())
            addAtNode(warning, id, msg("ONNX has no such operator in opset %1.", opset));
        else if (node.domain != "com.microsoft")
            addAtNode(warning, id, msg("This is a custom operator of the domain '%1'.", node.domain));
    }

    void checkOutputs(GraphId graph) {
        for (const Port& port : m_model[graph].outputs)
            checkDeclared(port.value, port.type);
    }

    const Model& m_model;
    const Shapes& m_shapes;
    std::vector<std::int32_t> m_places;
    std::set<std::string> m_reported;
    std::vector<Problem> m_problems;
};

} // namespace

bool contradicts(const Type& declared, const Type& inferred) {
    if (!declared.isTensor() || !inferred.isTensor()) return false;
    if (declared.element != inferred.element) return true;
    if (!declared.shape || !inferred.shape) return false;
    return !std::ranges::equal(*declared.shape, *inferred.shape,
                               [](const Dim& a, const Dim& b) { return !a.known() || !b.known() || a == b; });
}

std::vector<Problem> findProblems(const Model& model, const Shapes& shapes) {
    return Inspection(model, shapes).run();
}

void requireSound(const Model& model, const Shapes& shapes) {
    const std::vector<Problem> problems = findProblems(model, shapes);
    if (!problems.empty() && problems.front().severity == Problem::Severity::Error)
        throw Error(problems.front().message, problems.front().node);
}

} // namespace netsmith
