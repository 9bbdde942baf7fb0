#include "core/rewrite/Builder.h"

namespace netsmith {
namespace {

bool isInFunction(const Model& model, GraphId graph) {
    while (const NodeId owner = model.owner(graph))
        graph = model[owner].graph;
    return model[graph].function.has_value();
}

} // namespace

Node makeNode(std::string_view op, std::vector<ValueId> inputs, std::initializer_list<Attribute> attributes) {
    while (!inputs.empty() && !inputs.back())
        inputs.pop_back();
    return {.op = std::string(op), .inputs = std::move(inputs), .attributes = attributes};
}

std::int64_t axesInputOpset(std::string_view op) {
    return op == "Squeeze" || op == "Unsqueeze" || op == "ReduceSum" ? 13 : 18;
}

Builder::Builder(Editor& editor, std::span<const NodeId> sources)
    : Builder(editor, editor.model()[sources.front()].graph, editor.model().displayName(sources.front())) {
    // Merging a chain link by link would otherwise copy all earlier origins each time.
    constexpr std::size_t mostOrigins = 32;
    m_origins = model().originsOf(sources);
    if (m_origins.size() > mostOrigins) m_origins.resize(mostOrigins);
}

Builder::Builder(Editor& editor, GraphId graph, std::string stem)
    : m_editor(editor), m_graph(graph), m_opset(editor.model().opset(graph)), m_stem(std::move(stem)) {
    // Names grow with each rewrite of a rewrite, so a long one gives way to its beginning.
    constexpr std::size_t longestStem = 160;
    if (m_stem.size() > longestStem) m_stem.resize(std::min(m_stem.size(), m_stem.find_first_of("_/", longestStem)));
}

ValueId Builder::add(Node node) {
    node.graph = m_graph;
    node.name = m_stem + "_" + node.op;
    node.origins = m_origins;
    return m_editor.addOp(std::move(node));
}

ValueId Builder::op(std::string_view op, std::vector<ValueId> inputs, std::initializer_list<Attribute> attributes) {
    return add(makeNode(op, std::move(inputs), attributes));
}

ValueId Builder::cast(ValueId input, DataType type) {
    return op("Cast", {input}, {{"to", static_cast<std::int64_t>(type)}});
}

void Builder::replace(NodeId id, Node node) {
    const Node& old = model()[id];
    if (node.outputs.empty()) node.outputs = old.outputs;
    node.graph = old.graph;
    node.name = old.name;
    node.doc = old.doc;
    node.metadata = old.metadata;
    node.extra = old.extra;
    node.origins = m_origins.size() > 1 || node.op != old.op ? m_origins : old.origins;
    // The node's own source stays the first.
    std::ranges::stable_partition(node.origins, [&](const Origin& origin) { return origin.node == id; });
    m_editor.replace(id, std::move(node));
}

ValueId Builder::constant(Weight weight, std::string_view role) {
    if (isInFunction(model(), m_graph)) return op("Constant", {}, {{"value", std::move(weight)}});
    return m_editor.addWeight(m_stem + "_" + std::string(role), std::move(weight), m_graph);
}

ValueId Builder::integers(const Integers& values, std::string_view role) {
    return constant(Tensor::list(values), role);
}

ValueId Builder::scalar(double value, DataType type) {
    return constant(Tensor::scalar(value).cast(type));
}

Node Builder::withAxes(std::string_view op, ValueId input, const Integers& axes) {
    if (m_opset >= axesInputOpset(op)) return makeNode(op, {input, integers(axes, "axes")});
    return makeNode(op, {input}, {{"axes", axes}});
}

Node Builder::slice(ValueId input, const Integers& starts, const Integers& ends, const Integers& axes,
                    const Integers& steps) {
    if (m_opset < 10) return makeNode("Slice", {input}, {{"starts", starts}, {"ends", ends}, {"axes", axes}});
    Node node = makeNode("Slice", {input, integers(starts, "starts"), integers(ends, "ends"), integers(axes, "axes")});
    if (std::ranges::any_of(steps, [](std::int64_t step) { return step != 1; }))
        node.inputs.push_back(integers(steps, "steps"));
    return node;
}

Node Builder::reshape(ValueId input, const Integers& shape) {
    return makeNode("Reshape", {input, integers(shape, "shape")});
}

} // namespace netsmith
