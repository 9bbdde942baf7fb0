#include "backends/cpu/simd/Winograd.h"

#include "backends/cpu/layers/Convolver.h"
#include "backends/cpu/simd/Windows.h"

namespace netsmith::cpu {
namespace {

/// The output channels of one task.
constexpr Index chunkWidth = 2 * panelWidth;
/// Keeps the matrices of a patch's positions from sharing cache sets.
constexpr Index skew = 16;

/// Writes a row of pixels, each the largest of 2 × 2 in an image of that width.
void poolPairs(Area area, Rows<const float> in, Index width, Rows<float> out) {
    simd::maxPool({.input = reinterpret_cast<const std::byte*>(in.data),
                   .taps = {2, 2},
                   .rowStep = width * in.stride,
                   .columnStep = in.stride,
                   .pixelStep = 2 * in.stride,
                   .output = reinterpret_cast<std::byte*>(out.data),
                   .outputStep = out.stride,
                   .pixels = area.rows,
                   .channels = area.columns},
                  DataType::Float32);
}

/// Winograd's F(tile × tile, 3 × 3): transforms blocks of patches, multiplies at each position of the patch, and
/// transforms back.
class Winograd final : public Convolver {
public:
    Winograd(LayerSpec spec, int tile, Engine& engine)
        : m_spec(std::move(spec)), m_tile(tile), m_positions((tile + 2) * (tile + 2)), m_inputs(m_spec.filter.inputs),
          m_zeros(m_inputs),
          m_weights(engine.allocate(DataType::Float32,
                                    {ceilDiv(m_spec.filter.channels, panelWidth), m_positions, panelSize(m_inputs)},
                                    {0, 1, 2})) {
        engine.workers.forEach(m_weights.shape[0], [&](Index index, Worker& worker) {
            const Index first = index * panelWidth;
            const Index chunk = first / chunkWidth * chunkWidth;
            auto* taps = worker.scratch<float>(Scratch::Input, m_spec.filter.depth() * panelWidth);
            m_spec.filter.readPanel(first, std::min(panelWidth, m_spec.filter.channels - first), taps, worker);
            simd::transformWeights(tile, m_inputs * panelWidth, {taps, m_inputs * panelWidth},
                                   {weightsOf(chunk) + (first - chunk) / panelWidth * panelSize(m_inputs),
                                    ceilDiv(widthOf(chunk), panelWidth) * panelSize(m_inputs)});
        });
    }

    std::string name() const override { return m_tile == 4 ? "Winograd 4×4 f32" : "Winograd 2×2 f32"; }

    void run(const Job& job, Engine& engine) override {
        const Index tiles = job.output.batch * gridOf(job).rows * gridOf(job).columns;
        const Index chunks = ceilDiv(m_spec.filter.channels, chunkWidth);
        const Index block = blockFor(tiles, chunks, engine.workers.count());
        std::atomic<bool> finite = true;
        engine.workers.forEach(ceilDiv(tiles, block) * chunks, [&](Index index, Worker& worker) {
            const Index first = index / chunks * block;
            const Index count = std::min(block, tiles - first);
            const Index chunk = index % chunks * chunkWidth;
            const Rows<float> patches = matrices(worker, Scratch::Input, block * m_inputs);
            const Rows<float> sums = matrices(worker, Scratch::Sums, block * chunkWidth);
            if (worker.turnsTo(first))
                for (Index tile = 0; tile < count; ++tile)
                    readPatch(job, cornerOf(job, first + tile), patches.from(0, tile * m_inputs));
            worker.multiplier().multiply({count, m_inputs, widthOf(chunk), m_positions, patches.stride, sums.stride},
                                         {patches.data, m_inputs}, weightsOf(chunk), {sums.data, chunkWidth});
            for (Index tile = 0; tile < count; ++tile)
                if (!writeTile(job, cornerOf(job, first + tile), chunk, sums.from(0, tile * chunkWidth)))
                    finite = false;
        });
        if (!finite) runDirectly(job, engine);
    }

private:
    /// The place of a tile in the grid of tiles.
    struct Corner {
        Index image;
        Index y;
        Index x;
    };

    /// The transforms spread one NaN or infinity over a whole tile, and overflow sooner than the plain sums do.
    void runDirectly(Job job, Engine& engine) {
        if (!m_direct) m_direct = makeDirect(m_spec, engine);
        if (!m_spec.pools) return m_direct->run(job, engine);
        const Image pooled = job.output;
        const View whole =
            engine.allocate(DataType::Float32, {pooled.batch, pooled.channels, 2 * pooled.height, 2 * pooled.width},
                            channelsLastOrder(4));
        job.output = Image(whole);
        m_direct->run(job, engine);
        for (Index row = 0; row < pooled.batch * pooled.height; ++row)
            poolPairs({pooled.width, pooled.channels}, job.output.rows<float>(2 * row * job.output.width),
                      job.output.width, pooled.rows<float>(row * pooled.width));
    }

    /// The side of a tile in the output.
    Index side() const { return m_spec.pools ? m_tile / 2 : m_tile; }
    Area gridOf(const Job& job) const {
        return {ceilDiv(job.output.height, side()), ceilDiv(job.output.width, side())};
    }
    Index widthOf(Index chunk) const { return std::min(chunkWidth, m_spec.filter.channels - chunk); }
    /// The weights of a chunk lie by position, and then by panel.
    float* weightsOf(Index chunk) const { return m_weights.as<float>() + chunk / panelWidth * m_weights.strides[0]; }

    /// Small blocks stay in the cache, and large ones read the weights fewer times.
    Index blockFor(Index tiles, Index chunks, Index threads) const {
        const Index most = m_inputs * m_spec.filter.channels > 128 * 128 ? 64 : 30;
        Index blocks = ceilDiv(tiles, most);
        if (blocks * chunks % threads != 0) blocks = roundUp(blocks, threads);
        return std::min(tiles, roundUp(ceilDiv(tiles, blocks), 3));
    }

    Rows<float> matrices(Worker& worker, Scratch use, Index size) const {
        const Index stride = roundUp(size, 2 * skew) + skew;
        return {worker.scratch<float>(use, m_positions * stride), stride};
    }

    Corner cornerOf(const Job& job, Index tile) const {
        const auto [down, across] = gridOf(job);
        return {tile / across / down, tile / across % down, tile % across};
    }

    void readPatch(const Job& job, Corner corner, Rows<float> out) const {
        std::array<const float*, 36> pixels;
        auto* next = pixels.begin();
        const Index top = job.window.y.start(corner.y * m_tile);
        const Index left = job.window.x.start(corner.x * m_tile);
        for (Index y = top; y < top + m_tile + 2; ++y) {
            for (Index x = left; x < left + m_tile + 2; ++x) {
                const bool inside = y >= 0 && y < job.input.height && x >= 0 && x < job.input.width;
                *next++ = inside ? job.input.rows<float>()[job.input.pixel(corner.image, y, x)] : m_zeros.data();
            }
        }
        simd::transformInput(m_tile, m_inputs, pixels.data(), out);
    }

    bool writeTile(const Job& job, Corner corner, Index chunk, Rows<const float> sums) const {
        alignas(64) std::array<float, 16 * chunkWidth> buffer;
        const Rows<float> pixels{buffer.data(), chunkWidth};
        const bool finite = simd::transformOutput(m_tile, widthOf(chunk), sums, pixels);
        const Epilogue& epilogue = m_spec.epilogue;
        if (m_spec.pools)
            simd::finish({m_tile * m_tile, widthOf(chunk)}, pixels, pixels,
                         {&epilogue.shifts[chunk], epilogue.activation, {}, epilogue.bounds});
        const Area area{std::min(side(), job.output.width - corner.x * side()), widthOf(chunk)};
        for (Index row = 0; row < std::min(side(), job.output.height - corner.y * side()); ++row) {
            const Index pixel = job.output.pixel(corner.image, corner.y * side() + row, corner.x * side());
            if (m_spec.pools)
                poolPairs(area, pixels.from(2 * row * m_tile), m_tile, job.output.rows<float>(pixel, chunk));
            else
                epilogue.store(area, pixels.from(row * m_tile), job, pixel, chunk);
        }
        return finite;
    }

    LayerSpec m_spec;
    int m_tile;
    Index m_positions;
    Index m_inputs;
    /// One pixel of padding.
    std::vector<float> m_zeros;
    View m_weights;
    /// Made when a result is first not finite.
    std::unique_ptr<Convolver> m_direct;
};

} // namespace

std::unique_ptr<Convolver> makeWinograd(LayerSpec spec, int tile, Engine& engine) {
    return std::make_unique<Winograd>(std::move(spec), tile, engine);
}

} // namespace netsmith::cpu
