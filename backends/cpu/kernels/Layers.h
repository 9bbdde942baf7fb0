#pragma once

#include "backends/cpu/compiler/Fusion.h"

namespace netsmith::cpu {

/// Whether the node is a float Conv, Gemm or MatMul that runs on the bytes which its operands are dequantized from.
bool isQuantizedLayer(const Site& site);

} // namespace netsmith::cpu
