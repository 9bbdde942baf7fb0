#pragma once

#include "core/layout/Layers.h"

namespace netsmith::layout {

/// Where each bar stands among all the bars of a layer, counted from the left.
struct Ordering {
    std::vector<int> top;    ///< In its first layer.
    std::vector<int> bottom; ///< In its last layer.
    std::int64_t crossings = 0;
};

/// Orders the layers so that few links cross.
Ordering ordered(const Layers& layers, Progress& progress);

} // namespace netsmith::layout
