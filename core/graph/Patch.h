#pragma once

#include "core/graph/Parts.h"

namespace netsmith {

/// One part of a model before and after. Null stands for absent.
template <class Part>
struct Change {
    Id<Part> id;
    std::shared_ptr<const Part> before;
    std::shared_ptr<const Part> after;
};

/// Any change to a model, as a value. An `Editor` records it; applying it cannot fail halfway.
/// It shares its nodes and weights with the model, so it is cheap to keep.
struct Patch {
    /// Each list is in the order of the changes, and may name a part several times.
    std::vector<Change<Node>> nodes;
    std::vector<Change<Value>> values;
    std::vector<Change<Graph>> graphs;
    std::vector<Change<ModelInfo>> infos;

    bool empty() const { return nodes.empty() && values.empty() && graphs.empty() && infos.empty(); }
    Patch inverted() const;
    void append(const Patch& later);
};

} // namespace netsmith
