#pragma once

#include "backends/cpu/compiler/Fusion.h"

// The element-wise nodes that a kernel can apply to its result while that is in the cache.

namespace netsmith::cpu {

/// What one node does to its first input, if it is an activation with constant parameters.
std::optional<simd::Activation> activationOf(const Site& site);

/// Takes in a Relu or Clip that follows.
simd::Bounds absorbBounds(Fusion& fusion);

/// bounds(activation(x × factor + shift) + residual).
struct Tail {
    /// One for each channel, or none.
    std::vector<float> factors;
    std::vector<float> shifts;
    simd::Activation activation;
    ValueId residual;
    simd::Bounds bounds;
};

/// Where a layer's result has its channels.
struct Channels {
    Index count = 0;
    /// Counted from the end: -1 is the last axis.
    int axis = -1;
    /// The least rank that the result may have.
    int rank = 1;
};

/// Takes in as much as it can of the nodes that follow.
Tail absorbTail(Fusion& fusion, const Channels& channels);

} // namespace netsmith::cpu
