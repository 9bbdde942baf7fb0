#pragma once

#include "core/runtime/Backend.h"

// ONNX Runtime names a fused kernel after one of its nodes or outputs. With ids for names, that leads back to them.

namespace netsmith::ort {

/// The model with every node and inner value of the main graph named after its id.
Model withTracingNames(Model model);

/// Reads ONNX Runtime's profile of such a model. The first run is a warm-up, and is left out.
std::vector<Layer> readLayerTimes(const std::string& profile, const Model& model);

} // namespace netsmith::ort
