#pragma once

#include "backends/cpu/Kernel.h"
#include "backends/cpu/simd/Floats.h"

namespace netsmith::cpu {

/// Float32 arithmetic with broadcasting. The result has the layout of the larger operand.
View combine(Call& call, simd::Arithmetic operation, const View& left, const View& right, simd::Bounds bounds = {});
/// From bytes and from 32-bit and 64-bit integers.
View toFloats(Call& call, const View& view);
/// The view itself if its fastest axis has no gaps, and otherwise a copy in the same order.
View withUnitStride(Call& call, const View& view);

} // namespace netsmith::cpu
