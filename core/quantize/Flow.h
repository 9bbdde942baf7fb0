#pragma once

#include "core/quantize/Quantize.h"

namespace netsmith::quant {

/// Prepares, equalizes, calibrates, recovers, writes and judges. The edited model ends quantized, whatever the verdict.
/// What else the user should know is appended to `remarks`.
QuantizeVerdict runFlow(const Quantize& settings, const StepContext& context, Report& remarks);

} // namespace netsmith::quant
