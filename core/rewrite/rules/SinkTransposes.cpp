#include "core/rewrite/Rewriter.h"
#include "core/rewrite/rules/Rules.h"

#include <set>
#include <unordered_set>

// Many operators work in any layout. A connected region of them behind a Transpose can as well work on what that
// Transpose reads. Then the Transposes into the region go, and so do those out of it that undo them; its other inputs
// and outputs each need a new one. The region is changed only if fewer are left.

namespace netsmith::rules {
namespace {

class Region {
public:
    Region(const Rewriter& rewriter, const Node& transpose, Integers permutation)
        : m_model(rewriter.model()), m_shapes(rewriter.shapes()), m_graph(transpose.graph),
          m_permutation(std::move(permutation)), m_inverse(inverseOf(m_permutation)),
          m_rank(static_cast<int>(m_permutation.size())) {}

    /// Takes in all that is connected to the value, apart from the nodes that earlier regions have `taken`.
    void grow(ValueId start, std::unordered_set<NodeId>& taken) {
        std::vector<ValueId> waiting{start};
        const auto admit = [&](NodeId id) {
            if (!id || taken.contains(id) || !worksInAnyLayout(m_model[id])) return;
            taken.insert(id);
            m_nodes.insert(id);
            for (const ValueId input : laidOutInputs(m_model[id]))
                if (!m_model.constant(input)) waiting.push_back(input);
            waiting.append_range(m_model[id].outputs);
        };
        while (!waiting.empty()) {
            const ValueId value = waiting.back();
            waiting.pop_back();
            if (!m_values.insert(value).second) continue;
            admit(m_model.producer(value));
            for (const Use& use : m_model.uses(value))
                admit(use.node);
        }
    }

    /// How many Transposes fewer there would be.
    int gain() const {
        int gain = 0;
        for (const ValueId value : m_values) {
            const auto uses = m_model.uses(value);
            const bool inside = m_nodes.contains(m_model.producer(value));
            const auto exits = std::ranges::count_if(uses, [&](const Use& use) { return isExit(use.node); });
            const auto readers =
                std::ranges::count_if(uses, [&](const Use& use) { return m_nodes.contains(use.node); });
            const bool neededAsItIs = m_model.isOutput(value) || exits + readers < std::ssize(uses);
            if (inside)
                gain += static_cast<int>(exits) - (neededAsItIs ? 1 : 0);
            else if (readers > 0 && isEntry(m_model.producer(value)))
                gain += neededAsItIs || exits > 0 ? 0 : 1;
            else if (readers > 0)
                --gain;
        }
        return gain;
    }

    /// The region's nodes in their order, then the Transposes out of it.
    std::vector<NodeId> nodes(const std::vector<std::size_t>& places) const {
        std::vector<NodeId> nodes(m_nodes.begin(), m_nodes.end());
        std::ranges::sort(nodes, {}, [&](NodeId id) { return places[id.index]; });
        for (const ValueId value : m_values)
            if (m_nodes.contains(m_model.producer(value)))
                for (const Use& use : m_model.uses(value))
                    if (isExit(use.node)) nodes.push_back(use.node);
        return nodes;
    }

    void convert(Replacement& r, const std::vector<NodeId>& nodes) {
        for (const NodeId id : nodes) {
            if (m_nodes.contains(id))
                convertNode(r.editor(), id);
            else
                r.redirect(m_model[id].output(), m_converted.at(m_model[id].input(0)));
        }
    }

private:
    bool isTransposeBy(NodeId id, const Integers& permutation) const {
        return id && m_model[id].is("Transpose") && m_model[id].graph == m_graph &&
               permutationOf(m_model[id], m_rank) == permutation;
    }
    bool isEntry(NodeId id) const { return isTransposeBy(id, m_permutation); }
    bool isExit(NodeId id) const { return isTransposeBy(id, m_inverse); }

    /// The inputs that have a layout: not the parameters, and not single numbers.
    std::vector<ValueId> laidOutInputs(const Node& node) const {
        if (!isElementwise(node) && !node.is("Concat")) return {node.input(0)};
        std::vector<ValueId> inputs = node.inputs;
        std::erase_if(inputs, [&](ValueId input) {
            const auto extents = m_shapes[input].extents();
            return !input || (extents && allEqual(*extents, 1) && std::ssize(*extents) < m_rank);
        });
        return inputs;
    }

    std::optional<Integers> namedAxes(const Node& node) const {
        auto axes = fromFront(listOperand(m_model, node, "axes", node.is("Slice") ? 3 : 1), m_rank);
        return axes && !axes->empty() ? axes : std::nullopt;
    }

    bool worksInAnyLayout(const Node& node) const {
        const bool movable =
            isElementwise(node) || isOneOf(node, {"Concat", "Split"}) ||
            (isOneOf(node, {"Softmax", "LogSoftmax"}) && m_model.opset() >= 13) ||
            (node.is("Pad") && node.text("mode", "constant") == "constant" && padsOf(m_model, node, m_rank)) ||
            ((node.is("Slice") || isReduction(node)) && namedAxes(node));
        const auto hasRank = [&](ValueId value) { return m_shapes[value].rank() == m_rank; };
        return movable && node.graph == m_graph && std::ranges::all_of(node.outputs, hasRank) &&
               axisFromFront(node.integer("axis", 0), m_rank) &&
               std::ranges::all_of(laidOutInputs(node),
                                   [&](ValueId input) { return hasRank(input) || m_model.constant(input); });
    }

    ValueId converted(Builder& builder, ValueId value) {
        ValueId& result = m_converted[value];
        if (result) return result;
        if (const NodeId source = m_model.producer(value); isEntry(source)) return result = m_model[source].input(0);
        if (const auto weight = m_model.constant(value); weight && weight->rank() < m_rank) {
            Extents shape(m_rank - weight->rank(), 1);
            shape.append_range(weight->shape());
            value = builder.constant(weight->load().reshaped(shape));
        }
        return result = builder.op("Transpose", {value}, {{"perm", m_inverse}});
    }

    void moveAxes(Builder& builder, Node& node) const {
        const auto setList = [&](std::string_view attribute, std::size_t slot, const Integers& list) {
            if (const auto old = m_model.constant(node.input(slot)))
                node.inputs[slot] = builder.constant(Tensor::list(list).cast(old->type()), attribute);
            else
                node.set(attribute, list);
        };
        if (isOneOf(node, {"Concat", "Split", "Softmax", "LogSoftmax"})) {
            const std::int64_t axis = node.integer("axis", node.op.ends_with("Softmax") ? -1 : 0);
            node.set("axis", m_permutation[axisFromFront(axis, m_rank).value()]);
        } else if (node.is("Pad")) {
            const Integers pads = padsOf(m_model, node, m_rank).value();
            Integers moved(pads.size());
            for (int axis = 0; axis < m_rank; ++axis) {
                moved.at(m_permutation[axis]) = pads.at(axis);
                moved.at(m_permutation[axis] + m_rank) = pads.at(axis + m_rank);
            }
            setList("pads", 1, moved);
            if (node.inputs.size() > 3) node.inputs.resize(node.input(2) ? 3 : 2);
        } else if (!isElementwise(node)) {
            Integers axes = namedAxes(node).value();
            for (std::int64_t& axis : axes)
                axis = m_permutation[axis];
            setList("axes", node.is("Slice") ? 3 : 1, axes);
        }
    }

    /// Each old output is then made by a Transpose, which goes again if nothing reads it.
    void convertNode(Editor& editor, NodeId id) {
        Builder builder(editor, {&id, 1});
        Node node = m_model[id];
        const std::vector<ValueId> laidOut = laidOutInputs(node);
        moveAxes(builder, node);
        for (ValueId& input : node.inputs)
            if (std::ranges::contains(laidOut, input)) input = converted(builder, input);
        const std::vector<ValueId> outputs = node.outputs;
        for (ValueId& output : node.outputs)
            output = m_converted[output] = editor.addValue(m_model[output].name, m_graph);
        editor.replace(id, std::move(node));
        for (const ValueId output : outputs) {
            Node back = makeNode("Transpose", {m_converted[output]}, {{"perm", m_permutation}});
            back.outputs = {output};
            builder.add(std::move(back));
        }
    }

    const Model& m_model;
    const Shapes& m_shapes;
    GraphId m_graph;
    Integers m_permutation;
    Integers m_inverse;
    int m_rank;
    std::unordered_set<NodeId> m_nodes;
    /// What the nodes read and make, apart from constants.
    std::set<ValueId> m_values;
    std::unordered_map<ValueId, ValueId> m_converted;
};

void sink(Rewriter& rewriter, const Rule& rule) {
    const Model& model = rewriter.model();
    const std::vector<NodeId> order = rewriter.order();
    std::vector<std::size_t> places(model.nodeCapacity());
    for (std::size_t place = 0; place < order.size(); ++place)
        if (rewriter.refresh(order[place])) places[order[place].index] = place;

    std::unordered_set<NodeId> taken;
    for (const NodeId id : order) {
        if (!model.contains(id) || !model[id].is("Transpose")) continue;
        auto permutation = permutationOf(model[id], rewriter.shapes()[model[id].input(0)].rank());
        if (!permutation || std::ranges::is_sorted(*permutation)) continue;
        Region region(rewriter, model[id], std::move(*permutation));
        region.grow(model[id].output(), taken);
        if (region.gain() <= 0) continue;
        const std::vector<NodeId> nodes = region.nodes(places);
        const std::int32_t firstNew = model.nodeCapacity();
        rewriter.attempt(rule, nodes, [&](Replacement& r) -> Outcome {
            region.convert(r, nodes);
            return {.applied = true};
        });
        // New nodes have no place in the order, so they wait for the next round.
        for (std::int32_t index = firstNew; index < model.nodeCapacity(); ++index)
            taken.emplace(index);
    }
}

} // namespace

Rule sinkTransposes() {
    return {.name = "sink-transposes",
            .summary = msg("Move Transposes through operators that work in any layout, until they cancel"),
            .pass = sink};
}

} // namespace netsmith::rules
