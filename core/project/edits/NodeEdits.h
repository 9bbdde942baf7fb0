#pragma once

#include "core/project/Step.h"
#include "core/project/edits/Literals.h"
#include "core/project/edits/Reference.h"

// Hand edits of nodes. An edit may leave the model broken, so that the next one can mend it. The first note of an
// edit that makes a node names that node.

namespace netsmith {

/// What a node reads: a tensor of the model, a new weight, or with neither, nothing.
struct NodeInput {
    ValueRef tensor;
    std::optional<TensorLiteral> constant;

    void fields(Archive& archive);
};

struct NewNode {
    std::string op;
    std::string domain;
    /// Made unique. Empty takes the operator's.
    std::string name;
    std::vector<NodeInput> inputs;
    int outputs = 1;
    AttributeLiterals attributes;

    void fields(Archive& archive);
};

/// Adds a node whose outputs nothing reads yet.
struct AddNode {
    static constexpr std::string_view kind = "add-node";

    NewNode node;
    /// As `scopeOf` gives it.
    std::string scope;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

/// Puts a node on an edge. `tensor` is its first input, and `node.inputs` are the further ones.
struct InsertNode {
    static constexpr std::string_view kind = "insert-node";

    ValueRef tensor;
    /// The one reader that gets the new node's output. If empty, all do, graph outputs included.
    NodeRef reader;
    NewNode node;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

/// Removes nodes, the weights that only they read, and the model outputs that they made. Readers are left unconnected.
struct DeleteNodes {
    static constexpr std::string_view kind = "delete-nodes";

    std::vector<NodeRef> nodes;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

/// Removes a node, and gives its readers one of its inputs in place of its first output.
struct BypassNode {
    static constexpr std::string_view kind = "bypass";

    NodeRef node;
    /// By default, the first input that is not constant.
    std::optional<int> input;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

/// Connects one input of a node anew, or disconnects it. Refuses to make a cycle.
struct Rewire {
    static constexpr std::string_view kind = "rewire";

    NodeRef node;
    int input = 0;
    NodeInput to;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

struct SetAttribute {
    static constexpr std::string_view kind = "set-attribute";

    NodeRef node;
    std::string name;
    /// Nothing removes the attribute.
    std::optional<AttributeLiteral> value;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

struct RenameNode {
    static constexpr std::string_view kind = "rename-node";

    NodeRef node;
    std::string to;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

} // namespace netsmith
