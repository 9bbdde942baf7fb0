#include "backends/cpu/layers/Convolver.h"
#include "backends/cpu/simd/Windows.h"

namespace netsmith::cpu {
namespace {

/// A task takes one panel of channels, this many columns of output, and about this many pixels of input.
constexpr Index widestTile = 8 * simd::depthwiseRun;
constexpr Index stagedPixels = 1024;
/// Larger, since the pixels that tiles share are computed twice.
constexpr Index expandedPixels = 2048;
constexpr Index pixelsPerProduct = 640;
/// As many as the first-level cache holds.
constexpr Index pixelsPerPass = 200;

/// How many rows of a tile to take as one run of pixels, which they are only if they span the image.
Index rowsTogether(Area size, Index imageWidth) {
    return size.columns == imageWidth ? evenBlock(size.rows, std::max<Index>(pixelsPerPass / size.columns, 1)) : 1;
}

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
        // Narrow rows are multiplied as one matrix and then spread out. Wide ones are a batch, and go to their places.
        const bool narrow = size.columns <= 32 && size.columns == job.input.width;
        const Index together =
            evenBlock(size.rows, narrow ? pixelsPerPass / size.columns : ceilDiv(pixelsPerProduct, size.columns));
        for (Index first = 0; first < size.rows; first += together) {
            const Index rows = std::min(together, size.rows - first);
            const Rows<float> sums = narrow
                                         ? Rows<float>{worker.scratch<float>(Scratch::Term, pixelsPerPass * panelWidth),
                                                       size.columns * panelWidth}
                                         : staged.from(first);
            const Product product = narrow ? Product{rows * size.columns, job.input.channels, tile.channels}
                                           : Product{size.columns,
                                                     job.input.channels,
                                                     tile.channels,
                                                     rows,
                                                     job.input.width * job.input.stride,
                                                     staged.stride,
                                                     true};
            worker.multiplier().multiply(product, job.input.rows<const float>(pixel + first * job.input.width),
                                         panelOf(m_expansion->panels, tile.channel), {sums.data, panelWidth});
            for (Index row = 0; row < rows; ++row)
                simd::finish({size.columns, tile.channels}, {sums[row], panelWidth}, {staged[first + row], panelWidth},
                             steps);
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
        const Index corner = job.output.pixel(tile.image, tile.y, tile.x);
        simd::DepthwiseTile work{.input = stage(job, tile, worker),
                                 .weights = panelOf(m_panels, tile.channel),
                                 .kernel = {spanY.size, spanX.size},
                                 .stride = {spanY.stride, spanX.stride},
                                 .dilation = {spanY.dilation, spanX.dilation},
                                 .size = tile.size,
                                 .channels = tile.channels,
                                 .output = job.output.rows<float>(corner, tile.channel),
                                 .outputWidth = job.output.width};
        if (!m_input && m_epilogue.activation.curve == simd::Activation::Curve::None && job.residual.data == nullptr) {
            work.bias = &m_epilogue.shifts[tile.channel];
            work.bounds = m_epilogue.bounds;
            return simd::depthwise(work);
        }

        static constexpr std::array<float, panelWidth> noBias{};
        const Index together = rowsTogether(tile.size, job.output.width);
        work.bias = m_input ? nullptr : noBias.data();
        work.output = {worker.scratch<float>(Scratch::Sums, together * tile.size.columns * panelWidth), panelWidth};
        work.outputWidth = tile.size.columns;
        for (Index row = 0; row < tile.size.rows; row += together) {
            work.size.rows = std::min(together, tile.size.rows - row);
            simd::depthwise(work);
            const Area area{work.size.rows * tile.size.columns, tile.channels};
            const Index pixel = corner + row * job.output.width;
            if (m_input)
                m_epilogue.store(area, {reinterpret_cast<std::int32_t*>(work.output.data), panelWidth}, job, pixel,
                                 tile.channel);
            else
                m_epilogue.store(area, work.output, job, pixel, tile.channel);
            work.input = work.input.from(work.size.rows * spanY.stride);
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
