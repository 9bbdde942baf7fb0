#include "core/quantize/Calibration.h"

#include <omp.h>

#include <cmath>

namespace netsmith::quant {
namespace {

/// Sums are NaN if any value is not finite.
Moments momentsOf(const float* values, std::int64_t size) {
    Range range;
    float low = range.low;
    float high = range.high;
    float sum = 0;
    float squares = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : sum, squares)
    for (std::int64_t i = 0; i < size; ++i) {
        const float value = values[i];
        low = value < low ? value : low;
        high = value > high ? value : high;
        sum += value;
        squares += value * value;
    }
    range = {low, high};
    return {range, static_cast<double>(size), sum, squares};
}

std::vector<Moments> channelMoments(const Tensor& tensor, int axis) {
    // Sums in float32 stay accurate over this many values.
    constexpr std::int64_t longestRun = 8192;
    const ChannelLayout layout(tensor.shape(), axis);
    std::vector<Moments> channels(layout.channels);
    const float* values = tensor.values<float>().data();
    for (std::int64_t outer = 0; outer < layout.outer; ++outer)
        for (Moments& channel : channels) {
            if (layout.inner == 1)
                channel += {{*values, *values}, 1, *values, static_cast<double>(*values) * *values};
            else
                for (std::int64_t start = 0; start < layout.inner; start += longestRun)
                    channel += momentsOf(values + start, std::min(longestRun, layout.inner - start));
            values += layout.inner;
        }
    return channels;
}

Moments total(const std::vector<Moments>& channels) {
    Moments whole;
    for (const Moments& channel : channels)
        whole += channel;
    return whole;
}

bool isFinite(const std::vector<Moments>& channels) {
    const Moments whole = total(channels);
    return !std::isnan(whole.squares) && std::isfinite(whole.range.magnitude());
}

void accumulate(Statistics& statistics, const std::vector<Moments>& channels) {
    if (statistics.whole.count == 0) statistics.channels.resize(channels.size());
    if (statistics.channels.size() != channels.size()) statistics.channels.clear();
    for (std::size_t i = 0; i < statistics.channels.size(); ++i)
        statistics.channels[i] += channels[i];
    statistics.whole += total(channels);
}

} // namespace

ChannelLayout::ChannelLayout(const Extents& shape, int axis) {
    const int rank = static_cast<int>(shape.size());
    if (axis < 0) axis += rank;
    if (axis >= rank) axis = -1;
    for (int i = 0; i < rank; ++i)
        (i < axis ? outer : i == axis ? channels : inner) *= shape[i];
}

Moments& Moments::operator+=(const Moments& other) {
    range = range.united(other.range);
    count += other.count;
    sum += other.sum;
    squares += other.squares;
    return *this;
}

Calibration calibrate(const Model& model, std::span<const Sample> samples, const CalibrationRequest& request,
                      std::string_view target, const Context& context) {
    Calibration calibration;
    SessionOptions options{.threads = context.threads, .sharesCores = true};
    std::vector<int> axes;
    std::vector<Statistics*> statistics;
    for (const auto& [value, axis] : request.tensors) {
        options.outputs.push_back(value);
        axes.push_back(axis);
        statistics.push_back(&calibration.statistics[value]);
    }
    context.progress.report(request.stage);
    const std::unique_ptr<Session> session = context.backends[target].compile(model, options);

    std::vector<std::vector<Moments>> moments(axes.size());
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
        context.progress.report(request.stage, sample, samples.size());
        const std::vector<Datum> tensors = session->run(samples[sample].feeds());
        forEachInParallel(axes.size(), context.threads,
                          [&](std::size_t i) { moments[i] = channelMoments(tensors[i].tensor(), axes[i]); });
        if (!std::ranges::all_of(moments, isFinite)) {
            calibration.unusable.push_back(sample);
            continue;
        }
        forEachInParallel(axes.size(), context.threads, [&](std::size_t i) {
            accumulate(*statistics[i], moments[i]);
            if (request.histograms)
                statistics[i]->histogram.add(tensors[i].tensor().values<float>(), total(moments[i]).range);
        });
        if (request.observer)
            for (std::size_t i = 0; i < tensors.size(); ++i)
                request.observer(options.outputs[i], tensors[i].tensor());
    }
    if (calibration.unusable.size() == samples.size())
        throw Error(msg("Every calibration sample, such as '%1', gives NaN or infinity inside the model. Check the "
                        "samples and their processing.",
                        samples.front().file));
    return calibration;
}

void forEachInParallel(std::size_t count, int threads, const std::function<void(std::size_t)>& work) {
    std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads > 0 ? threads : omp_get_max_threads())
    for (std::size_t i = 0; i < count; ++i) {
        try {
            work(i);
        } catch (...) {
#pragma omp critical(netsmithFailure)
            failure = std::current_exception();
        }
    }
    if (failure) std::rethrow_exception(failure);
}

} // namespace netsmith::quant
