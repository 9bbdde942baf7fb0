#pragma once

#include "core/graph/Model.h"
#include "core/io/Archive.h"

namespace netsmith {

/// How a step names a part of a model so that it can be found again in a retrained one: by name, type and
/// surroundings. What is left out is not compared, so a bare name is a reference too.
struct Reference {
    std::string name;
    /// A node's operator. For a tensor, its producer's, or "input" or "weight".
    std::string op;
    /// A node's first output.
    std::string output;
    /// As `scopeOf` gives it.
    std::string scope;
    /// The operators that feed it, in order, and those that it feeds, sorted.
    std::optional<std::vector<std::string>> after;
    std::optional<std::vector<std::string>> before;
    /// Which of several that are alike in all of the above, from 1. Only broken models need it.
    int occurrence = 0;

    bool empty() const { return name.empty() && op.empty() && output.empty(); }
    /// What to call it in a title.
    const std::string& label() const { return name.empty() ? output : name; }
    void transfer(Archive& archive);
    void fields(Archive& archive);
};

struct NodeRef : Reference {
    static NodeRef to(const Model& model, NodeId node);
    /// Throws if no node fits, or if several do.
    NodeId find(const Model& model) const;
};

struct ValueRef : Reference {
    /// Empty for the default id.
    static ValueRef to(const Model& model, ValueId value);
    static ValueRef named(std::string name);
    /// Throws if no value fits, or if several do.
    ValueId find(const Model& model) const;
};

/// Empty for the main graph; "If_3/then_branch" for a subgraph; "domain.name()" for a function.
std::string scopeOf(const Model& model, GraphId graph);
GraphId findScope(const Model& model, std::string_view scope);

} // namespace netsmith
