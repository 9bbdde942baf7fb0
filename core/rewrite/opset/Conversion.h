#pragma once

#include "core/Error.h"
#include "core/graph/Shapes.h"
#include "core/rewrite/Operands.h"

namespace netsmith::opset {

/// The shapes of a model as it was when this was made. They are inferred only if something asks for them.
class LazyShapes {
public:
    explicit LazyShapes(Model model) : m_model(std::move(model)) {}

    Shapes& get();

private:
    Model m_model;
    std::optional<Shapes> m_shapes;
};

/// One node on its way to another opset. `node` is a copy to change; nodes that are built have the form of `opset()`.
class Conversion : public Builder {
public:
    Conversion(Editor& editor, NodeId id, LazyShapes& shapes, std::int64_t target);

    using Builder::setOpset;

    const Type& type(ValueId value) { return m_shapes.get()[value]; }
    const Contents* contents(ValueId value) { return m_shapes.get().contents(value); }
    [[noreturn]] void refuse(const Message& reason) const;

    /// These refuse the node if they cannot tell.
    int rankOf(ValueId value);
    DataType elementOf(ValueId value);
    std::int64_t integer(std::string_view attribute, std::int64_t fallback) const;
    std::string text(std::string_view attribute, std::string_view fallback) const;
    Tensor constantInput(std::size_t slot, std::string_view role);

    void setInput(std::size_t slot, ValueId value);
    /// Moves an attribute, if the node has it, to a constant input. A list stays a list and a float becomes a scalar.
    void attributeToInput(std::string_view attribute, std::size_t slot, DataType type);
    /// Moves a constant input, if the node has it, to an attribute.
    void listToAttribute(std::size_t slot, std::string_view attribute);
    void realToAttribute(std::size_t slot, std::string_view attribute);
    /// Makes `node` another operator, with the same outputs.
    void become(Node other);
    /// Gives `node` a new output, and returns it with the old one, which a node that is built must then make.
    std::pair<ValueId, ValueId> detachOutput();
    void addMaking(ValueId output, Node other);

    Node node;

private:
    void requirePlain(std::string_view attribute) const;

    NodeId m_id;
    LazyShapes& m_shapes;
    std::int64_t m_target;
};

/// What to do where an operator changed with `version`, besides what its schemas show. Either function may be null.
struct Adapter {
    std::int64_t version;
    std::vector<std::string_view> ops;
    /// From the opset before `version` to it, and back.
    void (*up)(Conversion&);
    void (*down)(Conversion&);
};

/// Sorted by version.
const std::vector<Adapter>& adapters();

/// Writes an operator that `target` lacks as simpler ones of the model's present opset. Refuses it if there is no way.
void expand(Editor& editor, NodeId id, LazyShapes& shapes, std::int64_t target);

void resizeFromUpsample(Conversion& c);
void resizeToUpsample(Conversion& c);
void resizeTo11(Conversion& c);
void resizeFrom11(Conversion& c);
void resizeTo13(Conversion& c);
void resizeFrom13(Conversion& c);
void resizeFrom18(Conversion& c);

} // namespace netsmith::opset
