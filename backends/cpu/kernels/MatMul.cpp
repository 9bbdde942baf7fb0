#include "backends/cpu/Blocks.h"
#include "backends/cpu/compiler/Registry.h"
#include "backends/cpu/kernels/Views.h"

// Products of two tensors that both change from run to run.

namespace netsmith::cpu {
namespace {

/// Matrices over the leading axes of a view, which are broadcast to a common shape.
class Matrices {
public:
    Matrices(const View& view, const Dims& batch) {
        Dims shape = batch;
        shape.append(view.shape[view.rank() - 2]);
        shape.append(view.shape.back());
        m_view = view.broadcast(shape);
    }

    Area size() const { return {m_view.shape[m_view.rank() - 2], m_view.shape.back()}; }

    Block::Operand at(Index matrix, Index row = 0, Index column = 0) const {
        const int rowAxis = m_view.rank() - 2;
        const Index rowStride = size().rows == 1 ? size().columns : m_view.strides[rowAxis];
        Index offset = row * rowStride + column * m_view.strides.back();
        for (int axis = rowAxis - 1; matrix > 0; matrix /= m_view.shape[axis--])
            offset += matrix % m_view.shape[axis] * m_view.strides[axis];
        return {m_view.data + offset * m_view.elementBytes(), rowStride, m_view.strides.back()};
    }

    /// Packs `count` columns of one matrix from `first` on.
    void pack(Index matrix, Index first, Index count, float* panels) const {
        for (Index done = 0; done < count; done += panelWidth, panels += panelSize(size().rows))
            copyBlock({{size().rows, std::min(panelWidth, count - done)},
                       {{{reinterpret_cast<std::byte*>(panels), panelWidth, 1}, at(matrix, 0, first + done)}}},
                      sizeof(float));
    }

private:
    View m_view;
};

Dims batchOf(const View& view) {
    return view.shape.part(0, view.rank() - 2);
}

/// A left-hand operand needs rows without gaps that do not overlap.
View asLeftOperand(Call& call, const View& view) {
    const int rowAxis = view.rank() - 2;
    const bool fits = (view.shape.back() == 1 || view.strides.back() == 1) &&
                      (view.shape[rowAxis] == 1 || view.strides[rowAxis] >= view.shape.back());
    return fits ? view : call.dense(view);
}

View multiply(Call& call, const View& first, const View& second) {
    if (first.shape.back() != second.shape[second.rank() - 2])
        throw Error(msg("[%1] cannot be multiplied by [%2].", toText(first.shape), toText(second.shape)));
    const Dims batch = broadcastShape(batchOf(first), batchOf(second));
    const Matrices left(asLeftOperand(call, first), batch);
    const Matrices right(second, batch);
    const Area size{left.size().rows, right.size().columns};
    const Index depth = left.size().columns;
    Dims shape = batch;
    shape.append(size.rows);
    shape.append(size.columns);
    View y = call.allocate(DataType::Float32, shape);
    if (depth == 0 || y.size() == 0) {
        std::fill_n(y.as<float>(), y.size(), 0.F);
        return y;
    }

    const Area block{evenBlock(size.rows, 128, 6), evenBlock(size.columns, 256, panelWidth)};
    const Index down = ceilDiv(size.rows, block.rows);
    const Index across = ceilDiv(size.columns, block.columns);
    call.workers().forEach(batch.product() * across * down, [&](Index index, Worker& worker) {
        const Index matrix = index / down / across;
        const Index row = index % down * block.rows;
        const Index column = index / down % across * block.columns;
        const Product product{std::min(block.rows, size.rows - row), depth,
                              std::min(block.columns, size.columns - column)};
        auto* panels = worker.scratch<float>(Scratch::Input, ceilDiv(block.columns, panelWidth) * panelSize(depth));
        if (worker.turnsTo(index / down)) right.pack(matrix, column, product.columns, panels);
        worker.multiplier().multiply(product, left.at(matrix, row).rows<float>(), panels,
                                     Rows<float>{y.as<float>(), size.columns}.from(matrix * size.rows + row, column));
    });
    return y;
}

/// A list counts as one row on the left and as one column on the right, and the result loses that axis.
void matMul(Call& call) {
    const View& a = call.input(0);
    const View& b = call.input(1);
    if (a.rank() == 0 || b.rank() == 0) throw Error(msg("A scalar is no matrix."));
    const View y = multiply(call, a.rank() == 1 ? reshape(call, a, {1, a.size()}) : a,
                            b.rank() == 1 ? reshape(call, b, {b.size(), 1}) : b);
    Dims shape = y.shape;
    if (a.rank() == 1) shape.erase(shape.size() - 2);
    if (b.rank() == 1) shape.erase(shape.size() - 1);
    call.setOutput(reshape(call, y, shape));
}

} // namespace

KernelRules matMulKernels() {
    return {{"MatMul", 1, "", allFloat, [](Fusion&) { return makeKernel(matMul, "oneDNN matmul f32"); },
             KernelRule::Role::Heavy}};
}

} // namespace netsmith::cpu
