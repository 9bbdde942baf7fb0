#include "core/analysis/FeatureMaps.h"

#include "core/processing/Frames.h"

#include <cmath>
#include <ranges>

namespace netsmith {
namespace {

constexpr std::size_t bins = 64;
constexpr std::int64_t mostPlanes = 512;

Tensor planesOf(const Tensor& tensor) {
    const Tensor values = tensor.cast(DataType::Float32);
    Extents shape = tensor.shape();
    if (tensor.size() == 0) return values.reshaped({0, 0, 0});
    shape.insert(shape.begin(), 3, 1);
    // A list is wrapped into a square where it has one.
    if (std::ranges::max(shape) == tensor.size()) {
        auto rows = static_cast<std::int64_t>(std::sqrt(tensor.size()));
        while (tensor.size() % rows != 0)
            --rows;
        return values.reshaped({1, rows, tensor.size() / rows});
    }
    const auto last = std::span(shape).last(3);
    const bool channelsLast =
        last[2] <= 4 && last[0] > 4 && last[1] > 4 && tensor.size() == last[0] * last[1] * last[2];
    if (!channelsLast) return values.reshaped({tensor.size() / (last[1] * last[2]), last[1], last[2]});
    Tensor planes = Tensor::uninitialized(DataType::Float32, {last[2], last[0], last[1]});
    const std::span<float> moved = planes.mutableValues<float>();
    for (const auto& [i, value] : std::views::enumerate(values.values<float>()))
        moved[i % last[2] * last[0] * last[1] + i / last[2]] = value;
    return planes;
}

void addMosaic(FeatureMaps& maps) {
    const std::int64_t count = std::min(maps.planes.shape()[0], mostPlanes);
    const std::int64_t height = maps.planes.shape()[1];
    const std::int64_t width = maps.planes.shape()[2];
    if (count == 0) return;
    const double square = std::sqrt(static_cast<double>(count * height) / static_cast<double>(width));
    maps.columns = std::clamp<std::int64_t>(std::llround(square), 1, count);
    const std::int64_t rows = (count + maps.columns - 1) / maps.columns;
    const std::int64_t stride = maps.columns * (width + 1) - 1;
    maps.mosaic = Tensor(DataType::UInt8, {rows * (height + 1) - 1, stride});
    const std::span<std::uint8_t> pixels = maps.mosaic.mutableValues<std::uint8_t>();
    for (std::int64_t plane = 0; plane < count; ++plane) {
        const auto values = maps.planes.values<float>().subspan(plane * height * width, height * width);
        const auto [least, most] = valueRange(values);
        const double scale = most > least ? 254 / (static_cast<double>(most) - least) : 0;
        const std::int64_t corner = plane / maps.columns * (height + 1) * stride + plane % maps.columns * (width + 1);
        for (const auto& [i, value] : std::views::enumerate(values))
            if (std::isfinite(value))
                pixels[corner + i / width * stride + i % width] =
                    static_cast<std::uint8_t>(1 + (static_cast<double>(value) - least) * scale);
    }
}

} // namespace

FeatureMaps FeatureMaps::of(const Tensor& tensor) {
    FeatureMaps maps{Datum(tensor).type(), planesOf(tensor)};
    const std::span<const float> values = maps.planes.values<float>();
    std::tie(maps.least, maps.most) = valueRange(values);
    maps.histogram.resize(bins);
    const double scale = maps.most > maps.least ? bins / (static_cast<double>(maps.most) - maps.least) : 0;
    for (const float value : values) {
        if (!std::isfinite(value)) {
            ++maps.notFinite;
            continue;
        }
        maps.mean += value;
        ++maps.histogram[std::min(static_cast<std::size_t>((static_cast<double>(value) - maps.least) * scale),
                                  bins - 1)];
    }
    maps.mean /= static_cast<double>(std::max<std::int64_t>(std::ssize(values) - maps.notFinite, 1));
    addMosaic(maps);
    return maps;
}

std::int64_t FeatureMaps::planeAt(std::int64_t x, std::int64_t y) const {
    return std::min(y / (planes.shape()[1] + 1) * columns + x / (planes.shape()[2] + 1), planes.shape()[0] - 1);
}

Tensor valueFor(const Model& model, ValueId value, const std::filesystem::path& file, std::string_view target,
                const Context& context) {
    if (const std::optional<Weight> constant = model.constant(value)) return constant->load();
    if (model[value].graph != mainGraph)
        throw Error(msg("'%1' lies inside a subgraph, whose values a run does not give out.", model[value].name));
    const Harness harness(model, std::nullopt, Backends::referenceTarget, context);
    const Feeds feeds = harness.prepare(harness.read(file));
    if (model.isInput(value)) return feeds.at(model[value].name).tensor();
    const auto session = context.backends[target].compile(model, {.threads = context.threads, .outputs = {value}});
    context.progress.check();
    return session->run(feeds).front().tensor();
}

} // namespace netsmith
