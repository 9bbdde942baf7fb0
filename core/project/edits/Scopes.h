#pragma once

#include "core/graph/Model.h"

namespace netsmith {

/// Whether `inner` is `outer`, or is nested in it and so can read its values.
inline bool isWithin(const Model& model, GraphId inner, GraphId outer) {
    return inner == outer || model.ancestorIn(outer, model.owner(inner));
}

} // namespace netsmith
