#pragma once

#include "core/quantize/Histogram.h"
#include "core/quantize/Sample.h"

#include <unordered_map>

namespace netsmith::quant {

/// A tensor as [outer, channels, inner].
struct ChannelLayout {
    std::int64_t outer = 1;
    std::int64_t channels = 1;
    std::int64_t inner = 1;

    /// A negative axis counts from the end. Without that axis, the tensor is one channel.
    ChannelLayout(const Extents& shape, int axis);
};

struct Moments {
    Range range;
    double count = 0;
    double sum = 0;
    double squares = 0;

    double mean() const { return count > 0 ? sum / count : 0; }
    double variance() const { return count > 0 ? std::max(squares / count - mean() * mean(), 0.0) : 0; }
    Moments& operator+=(const Moments& other);
};

/// What the samples showed of one tensor.
struct Statistics {
    Moments whole;
    /// Empty if their number differs between samples.
    std::vector<Moments> channels;
    /// Empty unless asked for.
    Histogram histogram;
};

using StatisticsMap = std::unordered_map<ValueId, Statistics>;

struct CalibrationRequest {
    /// The float32 tensors to watch, each with the axis of its channels.
    std::map<ValueId, int> tensors;
    bool histograms = false;
    /// Also sees every watched tensor of every usable sample. Optional.
    std::function<void(ValueId, const Tensor&)> observer;
    /// For the progress report.
    Message stage;
};

struct Calibration {
    StatisticsMap statistics;
    /// The places of the samples that gave NaN or infinity, and so were left out.
    std::vector<std::size_t> unusable;
};

/// Runs the samples one at a time, so that memory does not grow with their number. Throws if none is usable.
Calibration calibrate(const Model& model, std::span<const Sample> samples, const CalibrationRequest& request,
                      std::string_view target, const Context& context);

/// Calls `work` with each index below `count`, on up to `threads` threads, or on all for 0. Passes on what it throws.
void forEachInParallel(std::size_t count, int threads, const std::function<void(std::size_t)>& work);

} // namespace netsmith::quant
