#include "backends/cpu/layers/Convolver.h"

#include <cstring>

namespace netsmith::cpu {
namespace {

using PanelRow = std::array<float, panelWidth>;

PanelRow rowOf(const std::vector<float>& values, Index first, Index count, float otherwise) {
    PanelRow row;
    row.fill(otherwise);
    if (!values.empty()) std::copy_n(values.begin() + first, count, row.begin());
    return row;
}

} // namespace

void Filter::readPanel(Index first, Index count, float* panel, Worker& worker) const {
    const bool adjusts = taps > 1 || !zeros.empty() || !factors.empty();
    const Rows<float> stored{adjusts ? worker.scratch<float>(Scratch::Term, depth() * panelWidth) : panel, panelWidth};
    if (count < panelWidth) std::fill_n(stored.data, depth() * panelWidth, 0.F);
    if (transposed) {
        const Tensor values = weight.load();
        for (Index row = 0; row < depth(); ++row)
            std::memcpy(stored[row], &values.values<float>()[row * channels + first], count * sizeof(float));
    } else {
        const Tensor values = weight.loadRange(first * depth(), count * depth()).cast(DataType::Float32);
        simd::transpose({count, depth()}, {values.values<float>().data(), depth()}, stored);
    }
    if (!adjusts) return;

    const PanelRow zero = rowOf(zeros, first, count, 0);
    const PanelRow factor = rowOf(factors, first, count, 1);
    for (Index input = 0; input < inputs; ++input) {
        for (Index tap = 0; tap < taps; ++tap) {
            PanelRow row;
            for (Index column = 0; column < panelWidth; ++column)
                row[column] = (stored[input * taps + tap][column] - zero[column]) * factor[column];
            std::ranges::copy(row, panel + (tap * inputs + input) * panelWidth);
        }
    }
}

View Filter::pack(Index groups, Engine& engine) const {
    const Index columns = channels / groups;
    const Index perGroup = ceilDiv(columns, panelWidth);
    View panels = engine.allocate(DataType::Float32, {groups * perGroup, panelSize(depth())}, {0, 1});
    engine.workers.forEach(panels.shape[0], [&](Index index, Worker& worker) {
        const Index column = index % perGroup * panelWidth;
        readPanel(index / perGroup * columns + column, std::min(panelWidth, columns - column),
                  panels.as<float>() + index * panelSize(depth()), worker);
    });
    return panels;
}

void Epilogue::store(Area area, Rows<const float> sums, const Job& job, Index pixel, Index channel) const {
    simd::finish(area, sums, job.output.rows<float>(pixel, channel),
                 {&shifts[channel], activation, job.residual.rows<const float>(pixel, channel), bounds});
}

void Epilogue::store(Area area, Rows<std::int32_t> sums, const Job& job, Index pixel, Index channel) const {
    const simd::Rescale factors{&offsets[channel], &scales[channel], &shifts[channel]};
    if (steps) {
        simd::requantize(area, sums, job.output.bytes(pixel, channel), factors, *steps, quantization->zero);
    } else if (output == DataType::Int32) {
        for (Index row = 0; row < area.rows; ++row) {
            simd::accumulate(area.columns, factors.offsets, 1, sums[row]);
            std::copy_n(sums[row], area.columns, job.output.rows<std::int32_t>(pixel, channel)[row]);
        }
    } else {
        const Rows<float> reals{reinterpret_cast<float*>(sums.data), sums.stride};
        simd::rescale(area, sums, reals, factors);
        simd::finish(area, reals, quantization ? reals : job.output.rows<float>(pixel, channel),
                     {nullptr, activation, job.residual.rows<const float>(pixel, channel), bounds});
        if (quantization) simd::quantize(area, reals, job.output.bytes(pixel, channel), *quantization);
    }
}

bool isDepthwise(const LayerSpec& spec) {
    // Its integer sums are kept in floats, and it pads its input in a buffer.
    const bool exact = !spec.input || spec.filter.taps * 255 * 255 <= exactFloatLimit;
    const auto modest = [](const Span& span) { return span.reach() <= 256 && span.stride <= 16; };
    return spec.groups > 1 && spec.filter.inputs == 1 && spec.filter.channels == spec.groups && exact &&
           modest(spec.window.y) && modest(spec.window.x);
}

int winogradTile(const LayerSpec& spec) {
    const auto suits = [](const Span& span) { return span.size == 3 && span.stride == 1 && span.dilation == 1; };
    if (spec.input || spec.groups > 1 || !suits(spec.window.y) || !suits(spec.window.x) || spec.filter.inputs < 16 ||
        spec.filter.channels < 8)
        return 0;
    for (const int tile : {4, 2}) {
        const Area size = spec.likelySize;
        if (std::min(size.rows, size.columns) >= tile &&
            spec.likelyBatch * ceilDiv(size.rows, tile) * ceilDiv(size.columns, tile) >= 12)
            return tile;
    }
    return 0;
}

std::unique_ptr<Convolver> makeConvolver(LayerSpec spec, Engine& engine) {
    // Only the plain floats of a file can be read panel by panel, which keeps large layers out of memory.
    Weight& weight = spec.filter.weight;
    if (spec.filter.transposed)
        weight = weight.load().cast(DataType::Float32);
    else if (spec.input)
        weight = weight.load();

    if (isDepthwise(spec)) return makeDepthwise(std::move(spec), engine);
    if (const int tile = winogradTile(spec)) return makeWinograd(std::move(spec), tile, engine);
    return makeDirect(std::move(spec), engine);
}

} // namespace netsmith::cpu
