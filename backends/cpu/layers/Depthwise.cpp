#include "backends/cpu/layers/Convolver.h"
#include "backends/cpu/simd/Windows.h"

namespace netsmith::cpu {
namespace {

/// The output pixels of one task, for one panel of channels.
constexpr Area largestTile{14, 8 * simd::depthwiseRun};

/// Copies a tile of the input, with its padding, into a buffer of floats, so that the inner loop meets no border.
/// Bytes are copied less their zero point, and their sums stay exact.
class Depthwise final : public Convolver {
public:
    Depthwise(LayerSpec spec, Engine& engine)
        : m_input(spec.input), m_epilogue(std::move(spec.epilogue)),
          m_panels(engine.allocate(DataType::Float32, {ceilDiv(spec.groups, panelWidth), spec.filter.taps * panelWidth},
                                   {0, 1})) {
        engine.workers.forEach(m_panels.shape[0], [&](Index index, Worker& worker) {
            const Index first = index * panelWidth;
            spec.filter.readPanel(first, std::min(panelWidth, spec.groups - first), panelOf(first), worker);
        });
    }

    std::string name() const override { return m_input ? "depthwise 8-bit" : "depthwise f32"; }

    void run(const Job& job, Engine& engine) override {
        const Image& output = job.output;
        const Area block{evenBlock(output.height, ceilDiv(largestTile.rows, job.window.y.stride)),
                         evenBlock(output.width, largestTile.columns, simd::depthwiseRun)};
        const Index panels = m_panels.shape[0];
        const Index across = ceilDiv(output.width, block.columns);
        const Index down = ceilDiv(output.height, block.rows);
        engine.workers.forEach(output.batch * down * across * panels, [&](Index index, Worker& worker) {
            const Index place = index / panels;
            Tile tile{.image = place / across / down,
                      .y = place / across % down * block.rows,
                      .x = place % across * block.columns,
                      .channel = index % panels * panelWidth};
            tile.size = {std::min(block.rows, output.height - tile.y), std::min(block.columns, output.width - tile.x)};
            tile.channels = std::min(panelWidth, output.channels - tile.channel);
            convolve(job, tile, worker);
        });
    }

private:
    struct Tile {
        Index image = 0;
        Index y = 0;
        Index x = 0;
        Index channel = 0;
        Index channels = 0;
        Area size;
    };

    float* panelOf(Index channel) const { return m_panels.as<float>() + channel / panelWidth * m_panels.shape[1]; }

    Rows<const float> stage(const Job& job, const Tile& tile, Worker& worker) const {
        const auto& [spanY, spanX] = job.window;
        const Area size{(tile.size.rows - 1) * spanY.stride + spanY.reach(),
                        (roundUp(tile.size.columns, simd::depthwiseRun) - 1) * spanX.stride + spanX.reach()};
        const Rows<float> staged{worker.scratch<float>(Scratch::Input, size.rows * size.columns * panelWidth),
                                 size.columns * panelWidth};
        const Index left = spanX.start(tile.x);
        const Index first = std::clamp<Index>(-left, 0, size.columns);
        const Index last = std::clamp(job.input.width - left, first, size.columns);
        for (Index row = 0; row < size.rows; ++row) {
            const Index y = spanY.start(tile.y) + row;
            const Rows<float> pixels{staged[row], panelWidth};
            const Area inside{y >= 0 && y < job.input.height ? last - first : 0, tile.channels};
            std::fill(pixels[0], pixels[first], 0.F);
            std::fill(pixels[first + inside.rows], pixels[size.columns], 0.F);
            if (inside.rows == 0) continue;
            const Index pixel = job.input.pixel(tile.image, y, left + first);
            if (m_input) {
                const Rows<std::byte> bytes = job.input.bytes(pixel, tile.channel);
                simd::dequantize(inside, bytes, pixels.from(first), {m_input->type, 1, m_input->zero});
            } else {
                simd::finish(inside, job.input.rows<const float>(pixel, tile.channel), pixels.from(first), {});
            }
        }
        return staged;
    }

    void convolve(const Job& job, const Tile& tile, Worker& worker) const {
        const auto& [spanY, spanX] = job.window;
        const Rows<const float> staged = stage(job, tile, worker);
        void* sums = worker.scratch<float>(Scratch::Sums, roundUp(tile.size.columns, simd::depthwiseRun) * panelWidth);
        for (Index row = 0; row < tile.size.rows; ++row) {
            simd::depthwise({.input = {staged[row * spanY.stride], staged.stride * spanY.dilation},
                             .weights = panelOf(tile.channel),
                             .kernel = {spanY.size, spanX.size},
                             .stride = spanX.stride,
                             .dilation = spanX.dilation,
                             .pixels = tile.size.columns,
                             .channels = tile.channels,
                             .wholeSums = m_input.has_value()},
                            sums);
            const Area area{tile.size.columns, tile.channels};
            const Index pixel = job.output.pixel(tile.image, tile.y + row, tile.x);
            if (m_input)
                m_epilogue.store(area, {static_cast<const std::int32_t*>(sums), panelWidth}, job, pixel, tile.channel);
            else
                m_epilogue.store(area, {static_cast<const float*>(sums), panelWidth}, job, pixel, tile.channel);
        }
    }

    std::optional<simd::Quantization> m_input;
    Epilogue m_epilogue;
    View m_panels;
};

} // namespace

std::unique_ptr<Convolver> makeDepthwise(LayerSpec spec, Engine& engine) {
    return std::make_unique<Depthwise>(std::move(spec), engine);
}

} // namespace netsmith::cpu
