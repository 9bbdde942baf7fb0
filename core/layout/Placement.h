#pragma once

#include "core/layout/Ordering.h"

namespace netsmith::layout {

/// From an edge to the near side of its label.
inline constexpr double labelOffset = 5;
/// The least room between a node and whatever is beside it.
inline constexpr double nodeClearance = 16;

/// The coordinate of each bar's axis along the layers, such that main paths are straight and links are short.
std::vector<double> placed(const Layers& layers, const Ordering& order, Progress& progress);

} // namespace netsmith::layout
