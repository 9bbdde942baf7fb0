#pragma once

#include "core/graph/Shapes.h"

namespace netsmith {

/// Infers the weights and nodes from these ids on, which were built to feed `node`, and then `node` itself.
inline void inferBuilt(Shapes& shapes, const Model& model, NodeId node, std::int32_t firstNode,
                       std::int32_t firstValue) {
    for (std::int32_t index = firstValue; index < model.valueCapacity(); ++index)
        shapes.noteWeight(model, ValueId(index));
    for (std::int32_t index = firstNode; index < model.nodeCapacity(); ++index)
        shapes.infer(model, NodeId(index));
    shapes.infer(model, node);
}

} // namespace netsmith
