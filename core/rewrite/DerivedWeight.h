#pragma once

#include "core/graph/Weight.h"

#include <functional>

namespace netsmith {

/// A weight of the same shape that is computed from `source`. A large one is computed each time that it is read, so
/// that rewriting takes no memory in proportion to the weights. `compute` must own what it reads.
Weight derivedWeight(Weight source, DataType type, std::function<Tensor(const Tensor&)> compute);

/// `source` in another type.
Weight castWeight(const Weight& source, DataType type);

} // namespace netsmith
