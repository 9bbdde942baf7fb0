#pragma once

#include "core/quantize/Histogram.h"
#include "core/quantize/Method.h"

namespace netsmith::quant {

struct RangeRule {
    Method method = Method::MinMax;
    /// The share of values, in percent, that `Percentile` keeps. Half of the rest is cut from each end.
    double percentile = 99.999;
};

/// The range to quantize to, within `useful`. For a method other than `MinMax`, which needs only the extremes.
Range clippedRange(const Histogram& histogram, Range useful, const RangeRule& rule, const Encoding& encoding,
                   bool powerOfTwo);

} // namespace netsmith::quant
