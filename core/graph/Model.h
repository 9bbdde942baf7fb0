#pragma once

#include "core/graph/Patch.h"

namespace netsmith {

/// One input of one node.
struct Use {
    NodeId node;
    std::int32_t slot = 0;

    auto operator<=>(const Use&) const = default;
};

/// An ONNX model: the nodes and values of all its graphs, by id. It may be broken; `findProblems` says how.
/// It changes only by patches. A copy shares every part, so it is a cheap snapshot that another thread may read.
/// A reference to a part stays valid until that part changes, and after that as long as the patch lives.
class Model {
public:
    /// With an empty main graph.
    Model();

    const ModelInfo& info() const { return *m_info; }
    const Node& operator[](NodeId id) const;
    const Value& operator[](ValueId id) const;
    const Graph& operator[](GraphId id) const;
    bool contains(NodeId id) const;
    bool contains(ValueId id) const;
    bool contains(GraphId id) const;

    /// One past the highest id so far, for sizing side tables.
    std::int32_t nodeCapacity() const { return static_cast<std::int32_t>(m_nodes.size()); }
    std::int32_t valueCapacity() const { return static_cast<std::int32_t>(m_values.size()); }

    /// Producers before consumers, and otherwise in the order of the file. A cycle is broken anywhere.
    std::vector<NodeId> nodes(GraphId graph = mainGraph) const;
    /// The nodes of every graph, by id.
    std::vector<NodeId> allNodes() const;
    /// By id, weights included.
    std::vector<ValueId> values(GraphId graph = mainGraph) const;
    std::vector<ValueId> allValues() const;
    std::vector<GraphId> graphs() const;
    /// The inputs that a caller feeds: those that are not initializers.
    std::vector<ValueId> inputs(GraphId graph = mainGraph) const;
    std::vector<ValueId> outputs(GraphId graph = mainGraph) const;

    /// The default id for an input, a weight or an undefined value.
    NodeId producer(ValueId value) const { return m_values[value.index].producer.latest; }
    /// Sorted. Includes the nodes of subgraphs that read the value from outside.
    std::span<const Use> uses(ValueId value) const { return m_values[value.index].uses; }
    bool isInput(ValueId value) const { return m_values[value.index].inputPorts > 0 && !(*this)[value].weight; }
    bool isOutput(ValueId value) const { return m_values[value.index].outputPorts > 0; }
    /// Whether a node or a graph's output reads it.
    bool isUsed(ValueId value) const { return !uses(value).empty() || isOutput(value); }
    /// The initializer, or what the Constant node that makes the value holds. Nothing for the default id.
    std::optional<Weight> constant(ValueId value) const;

    /// The node whose attribute the graph is. The default id for the main graph and for functions.
    NodeId owner(GraphId graph) const { return m_graphs[graph.index].owner.latest; }
    /// The node's inputs, and the outer values that its subgraphs read at any depth. No default ids.
    std::vector<ValueId> dependencies(NodeId node) const;
    /// The node itself if it is in `graph`, else the node of `graph` that it is nested in, else the default id.
    NodeId ancestorIn(GraphId graph, NodeId node) const;
    /// The local function that the node calls, or the default id.
    GraphId function(const Node& caller) const;
    /// The opsets that hold for a graph: its function's, or else the model's.
    const Opsets& opsets(GraphId graph = mainGraph) const;
    /// The version of the standard operators.
    std::int64_t opset(GraphId graph = mainGraph) const { return versionOf(opsets(graph), ""); }

    /// The default id if there is none. Takes time in proportion to the graph.
    ValueId findValue(std::string_view name, GraphId graph = mainGraph) const;
    /// The node's name, or else that of its first output.
    std::string displayName(NodeId node) const;
    /// For `Node::origins` of a node that takes the place of these.
    std::vector<Origin> originsOf(std::span<const NodeId> sources) const;

    /// The patch must have been recorded on this state of the model.
    void apply(const Patch& patch);

private:
    friend class Editor;

    /// The node that a value or a graph belongs to. In the middle of a change, a second one may claim it.
    struct Claim {
        NodeId latest;
        NodeId earlier;

        void add(NodeId node);
        void drop(NodeId node);
    };
    struct ValueSlot {
        std::shared_ptr<const Value> part;
        Claim producer;
        std::int32_t inputPorts = 0;
        std::int32_t outputPorts = 0;
        std::vector<Use> uses;
    };
    struct GraphSlot {
        std::shared_ptr<const Graph> part;
        Claim owner;
        /// Everything that was ever in the graph, so that removing costs nothing.
        std::vector<NodeId> nodes;
        std::vector<ValueId> values;
    };

    void store(NodeId id, std::shared_ptr<const Node> node);
    void store(ValueId id, std::shared_ptr<const Value> value);
    void store(GraphId id, std::shared_ptr<const Graph> graph);
    void link(NodeId id, const Node& node);
    void unlink(NodeId id, const Node& node);
    void countPorts(const Graph& graph, int step);
    ValueSlot& slot(ValueId id);
    GraphSlot& slot(GraphId id);
    std::vector<NodeId> unsortedNodes(GraphId graph) const;

    std::shared_ptr<const ModelInfo> m_info;
    std::vector<std::shared_ptr<const Node>> m_nodes;
    std::vector<ValueSlot> m_values;
    std::vector<GraphSlot> m_graphs;
    std::multimap<std::string, GraphId, std::less<>> m_functions;
};

} // namespace netsmith
