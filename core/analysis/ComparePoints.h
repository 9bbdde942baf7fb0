#pragma once

#include "core/graph/Editor.h"
#include "core/graph/Shapes.h"
#include "core/quantize/Grid.h"

namespace netsmith {

/// A tensor of a model that can be looked at without breaking up an integer kernel.
struct ComparePoint {
    /// A float tensor, or else the integers that `scale` and `zeroPoint` belong to.
    ValueId value;
    ValueId scale;
    ValueId zeroPoint;
    /// Of a scale for each channel.
    std::vector<Attribute> attributes;
    /// The names that the same tensor may have in another form of the model.
    std::vector<std::string> names;
    /// Those that make it, the main one first.
    std::vector<NodeId> nodes;

    /// Adds what it takes to read the tensor as floats, and returns that value.
    ValueId observe(Editor& editor) const;
    /// Makes the tensor's readers read a new float input of the model in its place, and returns that.
    ValueId substitute(Editor& editor, const Shapes& shapes) const;
    /// What the integers can hold. Nothing for a float tensor, or for a scale that is not one constant.
    std::optional<quant::Range> range(const Model& model) const;
};

/// In the order of the main graph, without processing stages.
std::vector<ComparePoint> comparePoints(const Model& model, const Shapes& shapes);

} // namespace netsmith
