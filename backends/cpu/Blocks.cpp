#include "backends/cpu/Blocks.h"

#include "backends/cpu/Workers.h"
#include "backends/cpu/simd/Floats.h"

#include <cstring>

namespace netsmith::cpu {
namespace {

constexpr Index longestRow = 16384;
constexpr Index shortRow = 8;

/// The loops over some views, outermost first, with neighbouring axes merged where every view allows it.
struct Loops {
    Dims sizes;
    std::array<Dims, 3> strides;

    explicit Loops(std::span<const View* const> views) {
        for (const Index axis : views.front()->order())
            if (views.front()->shape[axis] != 1) add(views, axis);
        while (sizes.size() < 2) {
            sizes.insert(0, 1);
            for (Dims& operand : strides)
                operand.insert(0, sizes.size() == 1 ? 1 : 0);
        }
        if (views.size() > 1) makeRowsFollow(strides[1]);
    }

private:
    void add(std::span<const View* const> views, Index axis) {
        const Index size = views.front()->shape[axis];
        bool merges = !sizes.empty();
        for (std::size_t view = 0; merges && view < views.size(); ++view)
            merges = strides[view].back() == views[view]->strides[axis] * size;
        if (!merges) {
            sizes.append(1);
            for (Dims& operand : strides)
                operand.append(0);
        }
        sizes.back() *= size;
        for (std::size_t view = 0; view < views.size(); ++view)
            strides[view].back() = views[view]->strides[axis];
    }

    /// Where the source's fastest axis is not the columns, makes it the rows, so that a block is a plain transposition.
    void makeRowsFollow(const Dims& source) {
        const auto fastest = std::ranges::find(source, 1) - source.begin();
        const int rows = sizes.size() - 2;
        if (fastest >= rows || std::abs(source.back()) <= 1) return;
        std::swap(sizes[fastest], sizes[rows]);
        for (Dims& operand : strides)
            std::swap(operand[fastest], operand[rows]);
    }
};

Block blockAt(const Loops& loops, std::span<const View* const> views, Index row, Index column) {
    const int rowAxis = loops.sizes.size() - 2;
    Block block;
    for (std::size_t view = 0; view < views.size(); ++view) {
        const Dims& strides = loops.strides[view];
        Index offset = column * strides.back();
        Index rest = row;
        for (int axis = rowAxis; rest > 0; rest /= loops.sizes[axis--])
            offset += rest % loops.sizes[axis] * strides[axis];
        block.operands[view] = {views[view]->data + offset * views[view]->elementBytes(), strides[rowAxis],
                                strides.back()};
    }
    return block;
}

template <class T>
void copyElements(const Block& block) {
    const auto [to, from, unused] = block.operands;
    const Area area = block.area;
    for (Index row = 0; row < area.rows; ++row)
        for (Index column = 0; column < area.columns; ++column)
            to.at<T>(row, column) = from.at<T>(row, column);
}

} // namespace

Block Block::lengthwise() const {
    if (area.columns >= shortRow || area.rows <= area.columns) return *this;
    Block swapped{{area.columns, area.rows}, operands};
    for (Operand& operand : swapped.operands)
        std::swap(operand.rowStride, operand.columnStride);
    return swapped;
}

void forEachBlock(Workers& workers, std::initializer_list<const View*> views, Callback<const Block&> task) {
    const Index total = (*views.begin())->size();
    if (total == 0) return;
    const Loops loops(views);
    const Index columns = loops.sizes.back();
    const Index rows = loops.sizes[loops.sizes.size() - 2];
    const Index allRows = total / columns;
    const bool transposes = rows > 1 && std::abs(loops.strides[1].back()) > 1;
    const Index width = evenBlock(columns, transposes ? 256 : longestRow, 64);
    workers.forRanges(allRows * ceilDiv(columns, width), width, [&](Index first, Index count) {
        for (Index item = first; item < first + count;) {
            const Index row = item % allRows;
            const Index column = item / allRows * width;
            Block block = blockAt(loops, views, row, column);
            block.area = {std::min(rows - row % rows, first + count - item), std::min(width, columns - column)};
            task(block);
            item += block.area.rows;
        }
    });
}

void copyBlock(const Block& block, Index elementBytes) {
    const auto& [to, from, unused] = block.operands;
    const Area area = block.area;
    if (to.columnStride == 1 && from.columnStride == 1 && area.columns >= shortRow) {
        for (Index row = 0; row < area.rows; ++row)
            std::memcpy(to.data + row * to.rowStride * elementBytes, from.data + row * from.rowStride * elementBytes,
                        area.columns * elementBytes);
    } else if (elementBytes == 1 && to.columnStride == 1 && from.columnStride == 0 && area.columns >= shortRow) {
        for (Index row = 0; row < area.rows; ++row)
            std::memset(to.rows<std::uint8_t>()[row], from.at<std::uint8_t>(row, 0), area.columns);
    } else if (elementBytes == 4 && to.columnStride == 1 && from.rowStride == 1 && area.columns >= 3) {
        simd::transpose({area.columns, area.rows}, {from.rows<const float>().data, from.columnStride},
                        to.rows<float>());
    } else {
        switch (elementBytes) {
        case 1: copyElements<std::uint8_t>(block.lengthwise()); break;
        case 2: copyElements<std::uint16_t>(block.lengthwise()); break;
        case 4: copyElements<std::uint32_t>(block.lengthwise()); break;
        default: copyElements<std::uint64_t>(block.lengthwise());
        }
    }
}

void copyView(Workers& workers, const View& from, const View& to) {
    const Index elementBytes = to.elementBytes();
    forEachBlock(workers, {&to, &from}, [&](const Block& block) { copyBlock(block, elementBytes); });
}

} // namespace netsmith::cpu
