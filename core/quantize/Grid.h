#pragma once

#include "core/graph/Model.h"
#include "core/quantize/Scheme.h"

#include <limits>

namespace netsmith::quant {

/// A closed interval. The default one is empty.
struct Range {
    float low = std::numeric_limits<float>::infinity();
    float high = -std::numeric_limits<float>::infinity();

    static Range everything() { return {Range().high, Range().low}; }

    bool empty() const { return low > high; }
    float magnitude() const { return empty() ? 0 : std::max(-low, high); }
    float clamp(float value) const { return std::min(std::max(value, low), high); }
    Range united(Range other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
    Range withZero() const { return united({0, 0}); }
};

/// The real numbers that the integers of an encoding stand for: (integer - zeroPoint) × scale.
struct Grid {
    Encoding encoding;
    float scale = 1;
    int zeroPoint = 0;

    /// The finest one that covers `range` and holds zero exactly. Its scale is finite and positive for any range.
    static Grid covering(Range range, const Encoding& encoding, bool powerOfTwo);

    Range range() const;
};

/// Beyond this range, the nodes that read `value` give what they give at its ends, so clipping to it loses nothing.
/// Functions that only approach a limit, as Sigmoid does, count as having reached it within a fraction of a step.
Range usefulRange(const Model& model, ValueId value, int bits = 8);

/// The bounds of a Relu, or of a Clip with constant bounds. Nothing for other nodes.
std::optional<Range> boundsOf(const Model& model, const Node& node);

/// The node that alone reads `value`, once. The default id if there is no such node, or if a graph output reads it too.
NodeId onlyReader(const Model& model, ValueId value);

/// Whether it is one of these standard operators.
bool isAnyOf(const Node& node, std::initializer_list<std::string_view> ops);

} // namespace netsmith::quant
