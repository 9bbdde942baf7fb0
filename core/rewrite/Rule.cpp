#include "core/rewrite/Rule.h"

namespace netsmith {
namespace {

/// Whether `to` can become the graph output that `from` is, with no node to copy it.
bool canTakeOver(const Model& model, ValueId from, ValueId to) {
    return model.producer(to) && !model.isOutput(to) && model[to].graph == model[from].graph;
}

} // namespace

Outcome Replacement::by(Node node) {
    replace(m_root, std::move(node));
    return {.applied = true};
}

Outcome Replacement::by(const std::vector<ValueId>& values) {
    const Node& root = model()[m_root];
    if (root.is("Identity") && model().isOutput(root.output()) && !canTakeOver(model(), root.output(), values.front()))
        return declined(msg("an output of the graph needs a node of its own"));
    for (std::size_t i = 0; i < values.size(); ++i)
        if (root.output(i)) redirect(root.output(i), values[i]);
    return {.applied = true};
}

Outcome Replacement::byWeights(const std::vector<std::optional<Weight>>& weights) {
    const std::vector<ValueId> outputs = model()[m_root].outputs;
    editor().remove(m_root);
    for (std::size_t i = 0; i < weights.size(); ++i) {
        if (!weights[i]) continue;
        editor().change(outputs[i], [&](Value& value) {
            value.weight = weights[i];
            value.declared.reset();
        });
    }
    return {.applied = true};
}

Outcome Replacement::into(NodeId inner, Node node) {
    node.outputs = {model()[m_root].output()};
    editor().remove(m_root);
    replace(inner, std::move(node));
    return {.applied = true};
}

Outcome Replacement::around(Node node, const std::function<Node(ValueId)>& finish) {
    const ValueId output = model()[m_root].output();
    Node last = finish(relink(m_root, std::move(node)));
    last.outputs = {output};
    add(std::move(last));
    return {.applied = true};
}

ValueId Replacement::relink(NodeId inner, Node node) {
    const ValueId output = editor().addValue(model()[model()[inner].output()].name, model()[inner].graph);
    node.outputs = {output};
    replace(inner, std::move(node));
    return output;
}

void Replacement::redirect(ValueId from, ValueId to) {
    if (model().isOutput(from) && !canTakeOver(model(), from, to)) to = op("Identity", {to});
    editor().replaceValue(from, to);
    m_redirections.emplace_back(from, to);
}

} // namespace netsmith
