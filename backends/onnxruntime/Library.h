#pragma once

#include "core/runtime/Datum.h"

#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

// ONNX Runtime's library, and values on their way to it and back.

namespace netsmith::ort {

/// Loads the library on first use. Nothing else of its API works before that.
Ort::Env& environment();

/// Numbers are not copied: the datum must outlive the result.
Ort::Value toValue(const Datum& datum);
Datum toDatum(Ort::Value value);

} // namespace netsmith::ort
