#include "backends/cpu/layers/Convolver.h"

#include <cstring>

namespace netsmith::cpu {
namespace {

/// Copies `count` runs in pieces of a fixed size, the last of which overlaps the one before it.
template <Index Piece>
void copyPieces(Index count, Index bytes, Rows<std::byte> from, Rows<std::byte> to) {
    for (Index run = 0; run < count; ++run) {
        for (Index at = 0; at + Piece < bytes; at += Piece)
            std::memcpy(to[run] + at, from[run] + at, Piece);
        std::memcpy(to[run] + bytes - Piece, from[run] + bytes - Piece, Piece);
    }
}

/// Patches are mostly made of short runs, for which a call to memcpy costs more than the copy.
void copyRuns(Index count, Index bytes, Rows<std::byte> from, Rows<std::byte> to) {
    if (bytes > 256) {
        for (Index run = 0; run < count; ++run)
            std::memcpy(to[run], from[run], bytes);
    } else if (bytes >= 32) {
        copyPieces<32>(count, bytes, from, to);
    } else if (bytes >= 16) {
        copyPieces<16>(count, bytes, from, to);
    } else if (bytes >= 8) {
        copyPieces<8>(count, bytes, from, to);
    } else {
        copyPieces<1>(count, bytes, from, to);
    }
}

/// Copies the input under each output pixel's window into a row of a matrix, tap by tap.
class Patches {
public:
    /// `padding` is the byte that stands for what lies outside.
    Patches(const Job& job, Index firstChannel, Index channels, int padding)
        : m_job(job), m_pixels(job.input.bytes(0, firstChannel)), m_tapBytes(channels * job.input.elementBytes),
          m_padding(padding) {}

    void gather(Index first, Index count, void* matrix) const {
        const auto& [spanY, spanX] = m_job.window;
        const Image& output = m_job.output;
        const Index rowBytes = spanX.size * m_tapBytes;
        const Rows<std::byte> patches{static_cast<std::byte*>(matrix), spanY.size * rowBytes};
        for (Index pixel = first; pixel < first + count;) {
            const Index x = pixel % output.width;
            const Index line = pixel / output.width;
            const Index pixels = std::min(output.width - x, first + count - pixel);
            for (Index tap = 0; tap < spanY.size; ++tap) {
                const Index y = spanY.start(line % output.height) + tap * spanY.dilation;
                const Rows<std::byte> to = patches.from(pixel - first, tap * rowBytes);
                if (y >= 0 && y < m_job.input.height)
                    gatherLine(m_pixels.from(m_job.input.pixel(line / output.height, y, 0)), x, pixels, to);
                else
                    for (Index at = 0; at < pixels; ++at)
                        std::memset(to[at], m_padding, rowBytes);
            }
            pixel += pixels;
        }
    }

private:
    /// One row of the kernel, for `count` output pixels from column `x` on.
    void gatherLine(Rows<std::byte> line, Index x, Index count, Rows<std::byte> to) const {
        const Span& span = m_job.window.x;
        const Index width = m_job.input.width;
        const Index tapsPerRun = span.dilation == 1 && line.stride == m_tapBytes ? span.size : 1;
        for (Index at = 0; at < count;) {
            const Index left = span.start(x + at);
            if (left >= 0 && left + span.reach() <= width) {
                const Index inside = std::min(count - at, (width - span.reach() - left) / span.stride + 1);
                for (Index tap = 0; tap < span.size; tap += tapsPerRun)
                    copyRuns(inside, tapsPerRun * m_tapBytes,
                             {line[left + tap * span.dilation], span.stride * line.stride},
                             to.from(at, tap * m_tapBytes));
                at += inside;
                continue;
            }
            for (Index tap = 0, column = left; tap < span.size; ++tap, column += span.dilation) {
                if (column >= 0 && column < width)
                    std::memcpy(to[at] + tap * m_tapBytes, line[column], m_tapBytes);
                else
                    std::memset(to[at] + tap * m_tapBytes, m_padding, m_tapBytes);
            }
            ++at;
        }
    }

    const Job& m_job;
    Rows<std::byte> m_pixels;
    Index m_tapBytes;
    int m_padding;
};

void gatherGated(const Job& job, Index first, Index count, Rows<float> to) {
    const Index perImage = job.input.height * job.input.width;
    for (Index pixel = first; pixel < first + count;) {
        const Area area{std::min(first + count - pixel, perImage - pixel % perImage), job.input.channels};
        simd::combine(simd::Arithmetic::Multiply, area, {job.input.rows<const float>(pixel)},
                      {{job.gate.rows<const float>(pixel / perImage).data, 0}}, to.from(pixel - first));
        pixel += area.rows;
    }
}

/// A block of the output: some pixels, and some channels of one group.
struct Tile {
    Area area;
    Index pixel = 0;
    Index group = 0;
    /// Within the group.
    Index column = 0;
};

/// Cuts the output into tiles that stay in the cache until their epilogue has run.
class Tiling {
public:
    explicit Tiling(const LayerSpec& spec)
        : m_groups(spec.groups), m_columns(spec.filter.channels / spec.groups),
          m_mostRows(
              std::clamp<Index>(cachedElements / (spec.filter.depth() + std::min<Index>(m_columns, 128)), 96, 1024)) {}

    Index columns() const { return m_columns; }
    Index channelOf(const Tile& tile) const { return tile.group * m_columns + tile.column; }

    /// Where the weights are the larger operand, few blocks of rows read them fewest times.
    Index rowsFor(Index pixels, Index threads) const {
        if (m_columns >= std::min<Index>(pixels, 256) && m_columns >= 64 * threads) return evenBlock(pixels, 256, 6);
        const Index blocks = roundUp(ceilDiv(pixels, m_mostRows), threads);
        return std::min(pixels, roundUp(ceilDiv(pixels, blocks), 6));
    }

    /// Tells `task` whether the worker's previous tile had other patches.
    void forEach(const Job& job, Workers& workers, Area block, Callback<const Tile&, Worker&, bool> task) const {
        const Index pixels = job.output.pixels();
        const Index across = ceilDiv(m_columns, block.columns);
        workers.forEach(ceilDiv(pixels, block.rows) * m_groups * across, [&](Index index, Worker& worker) {
            const Index patches = index / across;
            Tile tile{{}, patches / m_groups * block.rows, patches % m_groups, index % across * block.columns};
            tile.area = {std::min(block.rows, pixels - tile.pixel), std::min(block.columns, m_columns - tile.column)};
            task(tile, worker, worker.turnsTo(patches));
        });
    }

private:
    /// Of patches and sums together. Each call to oneDNN costs about a microsecond, so thin layers take many rows.
    static constexpr Index cachedElements = 32768;

    Index m_groups;
    Index m_columns;
    Index m_mostRows;
};

class FloatDirect final : public Convolver {
public:
    FloatDirect(LayerSpec spec, Engine& engine)
        : m_tiling(spec), m_inputs(spec.filter.inputs), m_depth(spec.filter.depth()),
          m_panelsPerGroup(ceilDiv(m_tiling.columns(), panelWidth)), m_epilogue(std::move(spec.epilogue)),
          m_panels(spec.filter.pack(spec.groups, engine)) {}

    std::string name() const override { return "oneDNN matmul f32"; }

    void run(const Job& job, Engine& engine) override {
        const Index threads = engine.workers.count();
        const Index rows = m_tiling.rowsFor(job.output.pixels(), threads);
        const Index share = ceilDiv(m_tiling.columns() * ceilDiv(job.output.pixels(), rows), threads);
        const Index columns =
            evenBlock(m_tiling.columns(), std::min({tileFloats / rows, share, widestTile}), panelWidth);
        m_tiling.forEach(job, engine.workers, {rows, columns}, [&](const Tile& tile, Worker& worker, bool isNew) {
            Rows<const float> left = job.input.rows<const float>(tile.pixel, tile.group * m_inputs);
            if (!job.window.isPoint() || job.gate.data != nullptr) {
                auto* patches = worker.scratch<float>(Scratch::Input, rows * m_depth);
                if (isNew && job.gate.data != nullptr)
                    gatherGated(job, tile.pixel, tile.area.rows, {patches, m_depth});
                else if (isNew)
                    Patches(job, tile.group * m_inputs, m_inputs, 0).gather(tile.pixel, tile.area.rows, patches);
                left = {patches, m_depth};
            }
            const Rows<float> sums = job.output.rows<float>(tile.pixel, m_tiling.channelOf(tile));
            worker.multiplier().multiply({tile.area.rows, m_depth, tile.area.columns}, left, panelsOf(tile), sums);
            m_epilogue.store(tile.area, sums, job, tile.pixel, m_tiling.channelOf(tile));
        });
    }

private:
    static constexpr Index tileFloats = 32768;
    static constexpr Index widestTile = 256;

    float* panelsOf(const Tile& tile) const {
        return m_panels.as<float>() + (tile.group * m_panelsPerGroup + tile.column / panelWidth) * panelSize(m_depth);
    }

    Tiling m_tiling;
    Index m_inputs;
    Index m_depth;
    Index m_panelsPerGroup;
    Epilogue m_epilogue;
    View m_panels;
};

/// Some columns of integer weights, as a sum of terms that oneDNN multiplies exactly.
class ExactWeights {
public:
    ExactWeights() = default;

    /// `values` is row-major, and within ±255.
    ExactWeights(const std::vector<std::int16_t>& values, Area size, Index likelyRows) : m_size(size) {
        const auto [least, most] = std::ranges::minmax(values);
        if (least >= -PackedBytes::largestExact() && most <= std::min(PackedBytes::largestExact(), 127)) {
            addTerms(values, 1, likelyRows, [](int value) { return value; });
        } else {
            addTerms(values, 1, likelyRows, [](int value) { return value & 3; });
            addTerms(values, 4, likelyRows, [](int value) { return value >> 2; });
        }
    }

    bool isSplit() const { return m_terms.back().factor > 1; }

    void multiply(Index rows, const std::uint8_t* left, std::int32_t* sums, Worker& worker) const {
        for (const Term& term : m_terms) {
            const std::uint8_t* operand = left;
            if (term.depth < m_size.rows) {
                auto* slice = worker.scratch<std::uint8_t>(Scratch::Slice, rows * term.depth);
                for (Index row = 0; row < rows; ++row)
                    std::memcpy(slice + row * term.depth, left + row * m_size.rows + term.first, term.depth);
                operand = slice;
            }
            const bool isFirst = &term == m_terms.data();
            auto* result = isFirst ? sums : worker.scratch<std::int32_t>(Scratch::Term, rows * m_size.columns);
            worker.multiplier().multiply(rows, operand, term.weights, result);
            if (!isFirst) simd::accumulate(rows * m_size.columns, result, term.factor, sums);
        }
    }

private:
    struct Term {
        Index first;
        Index depth;
        std::int32_t factor;
        PackedBytes weights;
    };

    /// Starts a new term wherever a sum could otherwise pass what a float holds exactly.
    void addTerms(const std::vector<std::int16_t>& values, std::int32_t factor, Index likelyRows, int (*part)(int)) {
        constexpr Index band = 64;
        constexpr Index mostWeight = exactFloatLimit / 255 - band * 128;
        std::vector<std::int8_t> bytes(values.size());
        std::ranges::transform(values, bytes.begin(), part);
        for (Index first = 0, last = 0; first < m_size.rows; first = last) {
            std::vector<std::int32_t> weights(2 * m_size.columns);
            while (last < m_size.rows && std::ranges::max(weights) <= mostWeight) {
                for (const Index end = std::min(last + band, m_size.rows); last < end; ++last) {
                    for (Index column = 0; column < m_size.columns; ++column) {
                        const int value = bytes[last * m_size.columns + column];
                        weights[2 * column] += std::max(value, 0);
                        weights[2 * column + 1] += std::max(-value, 0);
                    }
                }
            }
            m_terms.push_back({first, last - first, factor,
                               PackedBytes(&bytes[first * m_size.columns], last - first, m_size.columns, likelyRows)});
        }
    }

    Area m_size;
    std::vector<Term> m_terms;
};

class IntegerDirect final : public Convolver {
public:
    IntegerDirect(LayerSpec spec, Engine& engine)
        : m_tiling(spec), m_inputs(spec.filter.inputs), m_depth(spec.filter.depth()), m_input(*spec.input),
          m_epilogue(std::move(spec.epilogue)) {
        const Index pixels = spec.likelyBatch * spec.likelySize.rows * spec.likelySize.columns;
        const Index likelyRows = m_tiling.rowsFor(pixels, engine.workers.count());
        m_blockColumns = m_tiling.columns() <= 192 && likelyRows < pixels ? m_tiling.columns() : 64;
        m_blocksPerGroup = ceilDiv(m_tiling.columns(), m_blockColumns);
        m_blocks.resize(spec.groups * m_blocksPerGroup);
        engine.workers.forEach(std::ssize(m_blocks), [&](Index index, Worker& worker) {
            const Tile tile{.group = index / m_blocksPerGroup, .column = index % m_blocksPerGroup * m_blockColumns};
            const Area size{m_depth, std::min(m_blockColumns, m_tiling.columns() - tile.column)};
            m_blocks[index] = {readBlock(spec.filter, m_tiling.channelOf(tile), size, worker), size, likelyRows};
        });
    }

    std::string name() const override {
        return std::ranges::any_of(m_blocks, &ExactWeights::isSplit) ? "oneDNN u8×s8, split weights" : "oneDNN u8×s8";
    }

    void run(const Job& job, Engine& engine) override {
        const Area block{m_tiling.rowsFor(job.output.pixels(), engine.workers.count()), m_blockColumns};
        const bool inPlace = job.window.isPoint() && job.input.stride == m_depth && !isSigned();
        m_tiling.forEach(job, engine.workers, block, [&](const Tile& tile, Worker& worker, bool isNew) {
            std::uint8_t* left = inPlace ? job.input.rows<std::uint8_t>(tile.pixel).data
                                         : worker.scratch<std::uint8_t>(Scratch::Input, block.rows * m_depth);
            if (!inPlace && isNew) gatherUnsigned(job, tile, left);
            auto* sums = worker.scratch<std::int32_t>(Scratch::Sums, block.rows * block.columns);
            m_blocks[tile.group * m_blocksPerGroup + tile.column / m_blockColumns].multiply(tile.area.rows, left, sums,
                                                                                            worker);
            m_epilogue.store(tile.area, {sums, tile.area.columns}, job, tile.pixel, m_tiling.channelOf(tile));
        });
    }

private:
    bool isSigned() const { return m_input.type == DataType::Int8; }

    /// Also takes what the input's zero point adds to each sum out of the channel's offset.
    std::vector<std::int16_t> readBlock(const Filter& filter, Index firstChannel, Area size, Worker& worker) {
        std::vector<std::int16_t> values(size.rows * size.columns);
        auto* panel = worker.scratch<float>(Scratch::Tile, panelSize(m_depth));
        const Index zero = m_input.zero + (isSigned() ? 128 : 0);
        for (Index first = 0; first < size.columns; first += panelWidth) {
            const Index count = std::min(panelWidth, size.columns - first);
            filter.readPanel(firstChannel + first, count, panel, worker);
            std::array<Index, panelWidth> sums{};
            for (Index row = 0; row < size.rows; ++row)
                for (Index column = 0; column < count; ++column)
                    sums[column] += values[row * size.columns + first + column] =
                        static_cast<std::int16_t>(panel[row * panelWidth + column]);
            for (Index column = 0; column < count; ++column) {
                std::int32_t& offset = m_epilogue.offsets[firstChannel + first + column];
                offset = static_cast<std::int32_t>(offset - zero * sums[column]);
            }
        }
        return values;
    }

    /// oneDNN is exact only on unsigned activations, so signed ones move up by 128.
    void gatherUnsigned(const Job& job, const Tile& tile, std::uint8_t* patches) const {
        Patches(job, tile.group * m_inputs, m_inputs, m_input.zero).gather(tile.pixel, tile.area.rows, patches);
        if (!isSigned()) return;
        constexpr Index line = 64;
        const Index end = roundUp(tile.area.rows * m_depth, line);
        for (Index first = 0; first < end; first += line)
            for (Index at = 0; at < line; ++at)
                patches[first + at] ^= 0x80U;
    }

    Tiling m_tiling;
    Index m_inputs;
    Index m_depth;
    simd::Quantization m_input;
    Epilogue m_epilogue;
    Index m_blockColumns = 0;
    Index m_blocksPerGroup = 0;
    std::vector<ExactWeights> m_blocks;
};

} // namespace

std::unique_ptr<Convolver> makeDirect(LayerSpec spec, Engine& engine) {
    if (spec.input) return std::make_unique<IntegerDirect>(std::move(spec), engine);
    return std::make_unique<FloatDirect>(std::move(spec), engine);
}

} // namespace netsmith::cpu
