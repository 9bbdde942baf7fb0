#pragma once

#include "core/project/History.h"

namespace netsmith {

/// Saves the history's current model. If steps have changed it and `verify` is set, it must first pass ONNX's checker,
/// and run as its users will run it: in ONNX Runtime with default options, an end-to-end model on images of several
/// sizes. A model that fails is not written. The report says what was checked, and what could not be.
Report exportModel(const History& history, const std::filesystem::path& path, const Context& context,
                   bool verify = true);

} // namespace netsmith
