#pragma once

#include "core/graph/Shapes.h"
#include "core/processing/Processing.h"

namespace netsmith {

/// The stages that stay on the host, as ONNX models of their own.
struct HostStages {
    /// Takes the images. Its outputs are, in order, the deployed model's inputs `prepared`.
    std::optional<Model> before;
    std::vector<std::string> prepared;

    /// Takes the outputs that it needs under `outputInputName`, and the image, its size and thresholds if it needs
    /// them.
    std::optional<Model> after;
    /// The outputs of the deployed model that are results as they are.
    std::vector<std::size_t> untouched;
    /// How many classes the host's stages find, or 0.
    std::int64_t classCount = 0;

    /// `fitted` is attached to `deployed`, or has all its stages on the host. Throws a `StageError` for a stage that
    /// does not suit the model.
    static HostStages of(const Model& deployed, const Processing& fitted);
};

/// A model with no nodes, in an opset that can express every stage.
Model blankModel();

/// The name under which `HostStages::after` takes an output of the deployed model.
std::string outputInputName(std::size_t index);
/// The deployed model's input for the network's input `name`, where the host runs some of its stages but not all.
std::string pixelsInputName(const std::string& name);

/// The processing, fitted to a model that is to stay as it is.
Processing fitOnHost(Processing processing, const Model& network, const Shapes& shapes);

/// Notes the count, unless it is 0. Throws unless there is a label for each class, or none. Gives an alphabet its
/// blank.
void fitLabels(Processing& processing, std::int64_t classCount);

} // namespace netsmith
