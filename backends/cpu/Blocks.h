#pragma once

#include "backends/cpu/View.h"

// Element-wise work on views of any layout.

namespace netsmith::cpu {

class Workers;

/// The same two-dimensional piece of several views.
struct Block {
    struct Operand {
        std::byte* data = nullptr;
        Index rowStride = 0;
        Index columnStride = 0;

        template <class T>
        Rows<T> rows() const {
            return {reinterpret_cast<T*>(data), rowStride};
        }
        template <class T>
        T& at(Index row, Index column) const {
            return rows<T>()[row][column * columnStride];
        }
    };

    Area area;
    std::array<Operand, 3> operands;

    /// With rows and columns swapped if the rows are too short for an inner loop.
    Block lengthwise() const;
};

/// Covers views of one shape with blocks, in parallel. Columns run along the fastest axis of the first view.
void forEachBlock(Workers& workers, std::initializer_list<const View*> views, Callback<const Block&> task);

/// From the second operand to the first.
void copyBlock(const Block& block, Index elementBytes);
/// Between views of one shape and element size.
void copyView(Workers& workers, const View& from, const View& to);

} // namespace netsmith::cpu
