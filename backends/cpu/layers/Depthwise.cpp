#include "backends/cpu/layers/Convolver.h"
#include "backends/cpu/simd/Windows.h"

namespace netsmith::cpu {
namespace {

/// A task takes one panel of channels, this many columns of output, and about this many pixels of input.
constexpr Index widestTile = 8 * simd::depthwiseRun;
constexpr Index stagedPixels = 1024;
/// Larger, since the pixels that tiles share are computed twice.
constexpr Index expandedPixels = 2048;
constexpr Index pixelsPerProduct = 200;

/// Copies a tile of the input, with its padding, into a buffer of floats, so that the inner loop meets no border.
/// Bytes are copied less their zero point, and their sums stay exact. An expansion writes straight into that buffer.
class Depthwise final : public Convolver {
public:
    Depthwise(LayerSpec spec, Engine& engine, std::optional<LayerSpec> expansion)
        : m_input(spec.input), m_epilogue(std::move(spec.epilogue)), m_panels(spec.filter.pack(1, engine)) {
        if (expansion) m_expansion = {expansion->filter.pack(1, engine), std::move(expansion->epilogue)};
    }

    std::string name() const override {
        return m_expansion ? "oneDNN matmul + depthwise f32" : m_input ? "depthwise 8-bit" : "depthwise f32";
    }

    void run(const Job& job, Engine& engine) override {
        const Image& output = job.output;
        const Area block = blockFor(job, engine.workers.count());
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

    struct Expansion {
        View panels;
        Epilogue epilogue;
    };

    static const float* panelOf(const View& panels, Index channel) {
        return panels.as<float>() + channel / panelWidth * panels.shape[1];
    }

    Area blockFor(const Job& job, Index threads) const {
        const Image& output = job.output;
        const Index columns = evenBlock(output.width, widestTile, simd::depthwiseRun);
        const Index covered = columns * job.window.x.stride * job.window.y.stride;
        Index bands = ceilDiv(output.height, ceilDiv(m_expansion ? expandedPixels : stagedPixels, covered));
        const Index perBand = output.batch * ceilDiv(output.width, columns) * m_panels.shape[0];
        while (bands * perBand < 6 * threads && bands * perBand % threads != 0)
            ++bands;
        return {ceilDiv(output.height, bands), columns};
    }

    /// Fills `size` pixels from `pixel` of the input on. The rows of `staged` are those of the image.
    void copyInput(const Job& job, const Tile& tile, Index pixel, Area size, Rows<float> staged) const {
        for (Index row = 0; row < size.rows; ++row, pixel += job.input.width) {
            const Area area{size.columns, tile.channels};
            if (m_input)
                simd::dequantize(area, job.input.bytes(pixel, tile.channel), {staged[row], panelWidth},
                                 {m_input->type, 1, m_input->zero});
            else
                simd::finish(area, job.input.rows<const float>(pixel, tile.channel), {staged[row], panelWidth}, {});
        }
    }

    void expandInput(const Job& job, const Tile& tile, Index pixel, Area size, Rows<float> staged,
                     Worker& worker) const {
        const Epilogue& epilogue = m_expansion->epilogue;
        const simd::Finish steps{&epilogue.shifts[tile.channel], epilogue.activation, {}, epilogue.bounds};
        const Index together =
            size.columns == job.input.width ? evenBlock(size.rows, ceilDiv(pixelsPerProduct, size.columns)) : 1;
        const Rows<float> sums{worker.scratch<float>(Scratch::Term, together * size.columns * panelWidth), panelWidth};
        for (Index first = 0; first < size.rows; first += together) {
            const Index rows = std::min(together, size.rows - first);
            worker.multiplier().multiply({rows * size.columns, job.input.channels, tile.channels},
                                         job.input.rows<const float>(pixel + first * job.input.width),
                                         panelOf(m_expansion->panels, tile.channel), sums);
            for (Index row = 0; row < rows; ++row)
                simd::finish({size.columns, tile.channels}, sums.from(row * size.columns),
                             {staged[first + row], panelWidth}, steps);
        }
    }

    Rows<const float> stage(const Job& job, const Tile& tile, Worker& worker) const {
        const auto& [spanY, spanX] = job.window;
        const Area size{(tile.size.rows - 1) * spanY.stride + spanY.reach(),
                        (roundUp(tile.size.columns, simd::depthwiseRun) - 1) * spanX.stride + spanX.reach()};
        const Rows<float> staged{worker.scratch<float>(Scratch::Input, size.rows * size.columns * panelWidth),
                                 size.columns * panelWidth};
        const Index top = spanY.start(tile.y);
        const Index left = spanX.start(tile.x);
        const Area first{std::clamp<Index>(-top, 0, size.rows), std::clamp<Index>(-left, 0, size.columns)};
        const Area inside{std::clamp(job.input.height - top, first.rows, size.rows) - first.rows,
                          std::clamp(job.input.width - left, first.columns, size.columns) - first.columns};
        const Rows<float> interior = staged.from(first.rows, first.columns * panelWidth);
        float* border = staged.data;
        for (Index row = 0; row < inside.rows; ++row) {
            std::fill(border, interior[row], 0.F);
            border = interior[row] + inside.columns * panelWidth;
        }
        std::fill(border, staged[size.rows], 0.F);
        if (inside.rows == 0 || inside.columns == 0) return staged;

        const Index pixel = job.input.pixel(tile.image, top + first.rows, left + first.columns);
        if (m_expansion)
            expandInput(job, tile, pixel, inside, interior, worker);
        else
            copyInput(job, tile, pixel, inside, interior);
        return staged;
    }

    void convolve(const Job& job, const Tile& tile, Worker& worker) const {
        const auto& [spanY, spanX] = job.window;
        const Rows<const float> staged = stage(job, tile, worker);
        void* sums = worker.scratch<float>(Scratch::Sums, roundUp(tile.size.columns, simd::depthwiseRun) * panelWidth);
        for (Index row = 0; row < tile.size.rows; ++row) {
            simd::depthwise({.input = {staged[row * spanY.stride], staged.stride * spanY.dilation},
                             .weights = panelOf(m_panels, tile.channel),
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
                m_epilogue.store(area, {static_cast<std::int32_t*>(sums), panelWidth}, job, pixel, tile.channel);
            else
                m_epilogue.store(area, {static_cast<const float*>(sums), panelWidth}, job, pixel, tile.channel);
        }
    }

    std::optional<simd::Quantization> m_input;
    Epilogue m_epilogue;
    View m_panels;
    std::optional<Expansion> m_expansion;
};

} // namespace

std::unique_ptr<Convolver> makeDepthwise(LayerSpec spec, Engine& engine, std::optional<LayerSpec> expansion) {
    return std::make_unique<Depthwise>(std::move(spec), engine, std::move(expansion));
}

} // namespace netsmith::cpu
