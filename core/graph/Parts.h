#pragma once

#include "core/graph/Ids.h"
#include "core/graph/Weight.h"

#include <map>
#include <variant>

// The plain values that a model is made of. Each `extra` holds the ONNX fields that we do not interpret, serialized,
// so that a save loses nothing.

namespace netsmith {

using Metadata = std::vector<std::pair<std::string, std::string>>;

using AttributeValue = std::variant<std::monostate, std::int64_t, float, std::string, Weight, GraphId, Type,
                                    std::vector<std::int64_t>, std::vector<float>, std::vector<std::string>,
                                    std::vector<Weight>, std::vector<GraphId>, std::vector<Type>>;

struct Attribute {
    std::string name;
    AttributeValue value;
    /// Inside a function: the function's attribute that supplies the value.
    std::string reference;
    std::string extra;
};

/// The value as one line for people. Long lists are cut.
std::string toText(const Attribute& attribute);

/// A node that another one was made from. It may have left the model, so its name is kept.
struct Origin {
    NodeId node;
    std::string name;
    std::string op;
};

struct Node {
    std::string op;
    /// An omitted optional input or output is the default id. Inside a subgraph, an input may be an outer value.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::vector<Attribute> attributes;
    /// May be empty or shared: identity rests on ids alone.
    std::string name;
    GraphId graph = mainGraph;
    std::string domain;
    std::string overload;
    /// The nodes that this one was fused, converted or quantized from. Empty if it is its own source.
    std::vector<Origin> origins;
    std::string doc;
    Metadata metadata;
    std::string extra;

    bool isStandard() const { return domain.empty() || domain == "ai.onnx"; }
    /// Whether this is the standard operator of that name.
    bool is(std::string_view standardOp) const { return op == standardOp && isStandard(); }
    /// The default id if there is none at that place.
    ValueId input(std::size_t slot) const { return slot < inputs.size() ? inputs[slot] : ValueId(); }
    ValueId output(std::size_t slot = 0) const { return slot < outputs.size() ? outputs[slot] : ValueId(); }
    std::vector<GraphId> subgraphs() const;

    const Attribute* attribute(std::string_view attributeName) const;
    /// Null if the attribute is absent, of another type, or a reference.
    template <class T>
    const T* find(std::string_view attributeName) const {
        const Attribute* found = attribute(attributeName);
        return found != nullptr && found->reference.empty() ? std::get_if<T>(&found->value) : nullptr;
    }
    std::int64_t integer(std::string_view attributeName, std::int64_t fallback) const;
    float real(std::string_view attributeName, float fallback) const;
    std::string text(std::string_view attributeName, std::string_view fallback = {}) const;
    std::vector<std::int64_t> integers(std::string_view attributeName, std::vector<std::int64_t> fallback = {}) const;

    void set(std::string_view attributeName, AttributeValue value);
    void unset(std::string_view attributeName);
};

/// A tensor, or a sequence, map or optional, that flows along edges.
struct Value {
    std::string name;
    GraphId graph = mainGraph;
    /// The initializer, if it is one.
    std::optional<Weight> weight;
    /// What the file says of it in `value_info`. `Shapes` has what is true.
    std::optional<Type> declared;
    /// Its place among those declarations.
    std::int32_t declaredAt = 0;
    std::string extra;
};

/// An input or an output of a graph.
struct Port {
    ValueId value;
    /// As declared.
    Type type;
    std::string extra;
};

/// Domain and version; the standard operators have the empty domain.
using Opsets = std::vector<std::pair<std::string, std::int64_t>>;

/// 0 if the domain is not imported.
std::int64_t versionOf(const Opsets& opsets, std::string_view domain);

/// The entry with that name, or null.
const Attribute* findAttribute(const std::vector<Attribute>& attributes, std::string_view name);

/// What makes a graph a model-local function. Its name is the graph's.
struct Function {
    std::string domain;
    std::string overload;
    Opsets opsets;
    std::vector<std::string> requiredAttributes;
    std::vector<Attribute> defaultAttributes;
};

/// The main graph, the body of an If, Loop or Scan, or a function. Its nodes and values name it in their `graph`.
struct Graph {
    std::string name;
    /// Old files list their initializers here too; `Model::inputs` leaves those out.
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    std::optional<Function> function;
    std::string doc;
    Metadata metadata;
    std::string extra;
};

struct ModelInfo {
    std::int64_t irVersion = 8;
    Opsets opsets;
    std::string producer;
    std::string producerVersion;
    std::string domain;
    std::int64_t version = 0;
    std::string doc;
    Metadata metadata;
    std::string extra;

    /// Null if there is no such key.
    const std::string* findMetadata(std::string_view key) const;
    void setMetadata(std::string_view key, std::string value);
    void setOpset(std::string_view opsetDomain, std::int64_t opsetVersion);
};

} // namespace netsmith
