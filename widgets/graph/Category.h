#pragma once

#include "core/graph/Parts.h"

namespace netsmith {

/// The families of operators that share a colour. Where several nodes fall on one pixel, the later family shows.
enum class Category : std::uint8_t {
    Terminal,
    Other,
    Dropout,
    Data,
    Quantization,
    Shape,
    Tensor,
    Transform,
    Activation,
    Pool,
    Attention,
    Stage,
    Layer,
};

Category categoryOf(const Node& node);

} // namespace netsmith
