#pragma once

#include "backends/cpu/compiler/Fusion.h"

namespace netsmith::cpu {

/// Null unless the activation stands between a DequantizeLinear and a QuantizeLinear of bytes.
std::unique_ptr<Kernel> fuseQuantizedActivation(Fusion& fusion, const simd::Activation& activation);

} // namespace netsmith::cpu
