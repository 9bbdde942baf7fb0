#include "core/rewrite/opset/Conversion.h"

namespace netsmith::opset {

Shapes& LazyShapes::get() {
    if (!m_shapes) m_shapes.emplace(m_model);
    return *m_shapes;
}

Conversion::Conversion(Editor& editor, NodeId id, LazyShapes& shapes, std::int64_t target)
    : Builder(editor, {&id, 1}), node(editor.model()[id]), m_id(id), m_shapes(shapes), m_target(target) {}

void Conversion::refuse(const Message& reason) const {
    throw Error(msg("%1 '%2' cannot be written in opset %3: %4. Choose another opset.", model()[m_id].op,
                    model().displayName(m_id), m_target, reason),
                m_id);
}

int Conversion::rankOf(ValueId value) {
    if (const auto weight = model().constant(value)) return weight->rank();
    const auto rank = type(value).rank();
    if (!rank) refuse(msg("the rank of '%1' is not known before a run", model()[value].name));
    return *rank;
}

DataType Conversion::elementOf(ValueId value) {
    if (const auto weight = model().constant(value)) return weight->type();
    const DataType element = type(value).element;
    if (element == DataType::Undefined) refuse(msg("the type of '%1' is not known before a run", model()[value].name));
    return element;
}

void Conversion::requirePlain(std::string_view attribute) const {
    const Attribute* found = node.attribute(attribute);
    if (found != nullptr && !found->reference.empty())
        refuse(msg("'%1' comes from the function's caller, so the function must be inlined first", attribute));
}

std::int64_t Conversion::integer(std::string_view attribute, std::int64_t fallback) const {
    requirePlain(attribute);
    return node.integer(attribute, fallback);
}

std::string Conversion::text(std::string_view attribute, std::string_view fallback) const {
    requirePlain(attribute);
    return node.text(attribute, fallback);
}

Tensor Conversion::constantInput(std::size_t slot, std::string_view role) {
    if (const auto weight = model().constant(node.input(slot))) return weight->load();
    if (auto tensor = m_shapes.get().tensor(node.input(slot))) return std::move(*tensor);
    refuse(msg("'%1' must be a constant there, but is computed; simplifying first may make it one", role));
}

void Conversion::setInput(std::size_t slot, ValueId value) {
    if (node.inputs.size() <= slot) node.inputs.resize(slot + 1);
    node.inputs[slot] = value;
    while (!node.inputs.empty() && !node.inputs.back())
        node.inputs.pop_back();
}

void Conversion::attributeToInput(std::string_view attribute, std::size_t slot, DataType type) {
    const Attribute* found = node.attribute(attribute);
    if (found == nullptr) return;
    if (!found->reference.empty() && type == DataType::Int64 && opset() >= 12) {
        setInput(slot, op("Constant", {}, {{"value_ints", Integers(), found->reference}}));
    } else {
        requirePlain(attribute);
        const auto* reals = node.find<std::vector<float>>(attribute);
        const auto* real = node.find<float>(attribute);
        const Tensor tensor = real != nullptr    ? Tensor::scalar(*real)
                              : reals != nullptr ? Tensor::list(*reals)
                                                 : Tensor::list(node.integers(attribute));
        setInput(slot, constant(tensor.cast(type), attribute));
    }
    node.unset(attribute);
}

void Conversion::listToAttribute(std::size_t slot, std::string_view attribute) {
    if (!node.input(slot)) return;
    const Integers values = constantInput(slot, attribute).toVector<std::int64_t>();
    if (!values.empty()) node.set(attribute, values);
    setInput(slot, {});
}

void Conversion::realToAttribute(std::size_t slot, std::string_view attribute) {
    if (!node.input(slot)) return;
    const auto values = constantInput(slot, attribute).toVector<float>();
    if (!values.empty()) node.set(attribute, values.front());
    setInput(slot, {});
}

void Conversion::become(Node other) {
    node.op = std::move(other.op);
    node.inputs = std::move(other.inputs);
    node.attributes = std::move(other.attributes);
}

std::pair<ValueId, ValueId> Conversion::detachOutput() {
    const ValueId old = node.output();
    node.outputs.front() = editor().addValue(model()[old].name, node.graph);
    editor().change(m_id, [&](Node& stored) { stored.outputs = node.outputs; });
    return {node.output(), old};
}

void Conversion::addMaking(ValueId output, Node other) {
    other.outputs = {output};
    add(std::move(other));
}

} // namespace netsmith::opset
