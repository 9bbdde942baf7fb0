#pragma once

#include "core/graph/Model.h"

#include <unordered_map>

namespace netsmith {

/// The one way to change a model. Each change shows at once and is recorded; `commit` hands out the record.
/// An editor that ends without a commit, as when an error is thrown, takes all its changes back.
class Editor {
public:
    explicit Editor(Model& model);
    /// A transaction inside another: what it commits becomes part of `outer`, which must rest meanwhile.
    explicit Editor(Editor* outer);
    Editor(const Editor&) = delete;
    Editor& operator=(const Editor&) = delete;
    ~Editor();

    const Model& model() const { return m_model; }
    /// The changes so far.
    const Patch& patch() const { return m_patch; }
    Patch commit();
    /// Replays a patch that was recorded on this state of the model.
    void apply(const Patch& patch);

    /// These store the part as it is, name included.
    NodeId add(Node node);
    ValueId add(Value value);
    GraphId add(Graph graph);
    void replace(NodeId id, Node node);
    void replace(ValueId id, Value value);
    void replace(GraphId id, Graph graph);
    void replace(ModelInfo info);

    /// Lets `edit` change a copy of the part, and stores that.
    template <class Part, class Edit>
    void change(Id<Part> id, Edit edit) {
        Part part = m_model[id];
        edit(part);
        replace(id, std::move(part));
    }
    template <class Edit>
    void changeInfo(Edit edit) {
        ModelInfo info = m_model.info();
        edit(info);
        replace(std::move(info));
    }

    /// Takes the node's subgraphs with it. Its outputs stay, for another node to produce; `sweep` drops unused ones.
    void remove(NodeId id);
    /// No node or graph output may still name it.
    void remove(ValueId id);
    /// With all that it holds.
    void remove(GraphId id);

    /// `wanted`, with a number if the model has that name already. The name counts as taken from then on.
    std::string uniqueValueName(std::string_view wanted);
    std::string uniqueNodeName(std::string_view wanted);

    /// These make the name unique.
    ValueId addValue(std::string_view name, GraphId graph = mainGraph);
    ValueId addWeight(std::string_view name, Weight weight, GraphId graph = mainGraph);
    /// Adds the node under a unique name, the operator's if it has none, and with one new output unless it has
    /// outputs. Returns its first output: `addOp({.op = "Relu", .inputs = {x}})`.
    ValueId addOp(Node node);

    void setInput(NodeId node, std::size_t slot, ValueId value);
    /// Points every node that reads `from` at `to`, in subgraphs too, apart from `except`. Graph outputs stay.
    void redirectUses(ValueId from, ValueId to, NodeId except = {});
    /// Makes everything that reads `from` read `to`. A graph output keeps its name: `to` takes it over where it can,
    /// and is copied by an Identity node where it cannot. Whatever produced `from` is left unused.
    void replaceValue(ValueId from, ValueId to);

    /// Removes what nothing reads among `values`, then what only their producers read, and so on. Graph inputs stay.
    void sweep(std::vector<ValueId> values);
    /// Removes every node and value that no graph output depends on. Graph inputs stay.
    void sweep();

private:
    /// Each name in use, and the last number that was appended to it.
    using Names = std::unordered_map<std::string, int>;

    void store(NodeId id, std::shared_ptr<const Node> node);
    void store(ValueId id, std::shared_ptr<const Value> value);
    void store(GraphId id, std::shared_ptr<const Graph> graph);
    Editor& root() { return m_outer != nullptr ? m_outer->root() : *this; }

    Model& m_model;
    Editor* m_outer = nullptr;
    Patch m_patch;
    std::optional<Names> m_valueNames;
    std::optional<Names> m_nodeNames;
};

} // namespace netsmith
