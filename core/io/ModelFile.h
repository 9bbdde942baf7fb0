#pragma once

#include "core/Progress.h"
#include "core/graph/Model.h"

#include <filesystem>

namespace netsmith {

/// Reads the structure of an ONNX file and leaves its large weights there. A model that is broken, or whose weight
/// files are missing, still opens. Throws if the file is no ONNX model, saying what it is.
Model loadModel(const std::filesystem::path& path, Progress& progress = Progress::none());

/// Writes the model atomically: after a failure or a crash, whatever was at `path` is whole.
/// Weights that came from external files, and all large ones of a model over 2 GB, go into a file beside it.
void saveModel(const Model& model, const std::filesystem::path& path, Progress& progress = Progress::none());

/// Reads ONNX's text format. A bare graph, with no `<ir_version: …>` header, gets opset 17.
Model parseModel(const std::string& text);

/// Weights by the name of their initializer.
using NamedWeights = std::vector<std::pair<std::string, Weight>>;

/// The bytes of an ONNX file. With `leftOut`, the main graph's large initializers are only marked as external, and
/// listed there. Throws past 2 GB.
std::string serializeModel(const Model& model, NamedWeights* leftOut = nullptr);

/// Runs ONNX's own checker and strict shape inference on a copy without the large weights. Throws what they find.
void checkModel(const Model& model);

} // namespace netsmith
