#pragma once

#include "backends/cpu/Kernel.h"

namespace netsmith::cpu {

/// Copies only if the layout demands it.
View reshape(Call& call, const View& view, const Dims& shape);
/// With the starts, ends, axes and steps that are the call's inputs from `slot` on.
View slice(const Call& call, View view, std::size_t slot);
/// Counts negative axes from the end. Throws for one that does not exist or occurs twice.
Dims resolveAxes(const Dims& axes, int rank);

} // namespace netsmith::cpu
