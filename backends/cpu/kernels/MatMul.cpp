#include "backends/cpu/Blocks.h"
#include "backends/cpu/compiler/Registry.h"
#include "backends/cpu/kernels/Views.h"

// Products of two tensors that both change from run to run, and attention, which is two of them.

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

Dims batchOf(const Dims& shape) {
    return shape.part(0, shape.size() - 2);
}

/// A left-hand operand needs rows without gaps that do not overlap.
View asLeftOperand(Call& call, const View& view) {
    const int rowAxis = view.rank() - 2;
    const bool fits = (view.shape.back() == 1 || view.strides.back() == 1) &&
                      (view.shape[rowAxis] == 1 || view.strides[rowAxis] >= view.shape.back());
    return fits ? view : call.dense(view);
}

/// The shape of the product.
Dims productShape(const Dims& left, const Dims& right) {
    if (left.size() < 2 || right.size() < 2 || left.back() != right[right.size() - 2])
        throw Error(msg("[%1] cannot be multiplied by [%2].", toText(left), toText(right)));
    Dims shape = broadcastShape(batchOf(left), batchOf(right));
    shape.append(left[left.size() - 2]);
    shape.append(right.back());
    return shape;
}

View multiply(Call& call, const View& first, const View& second) {
    const Dims shape = productShape(first.shape, second.shape);
    const Dims batch = batchOf(shape);
    const Matrices left(asLeftOperand(call, first), batch);
    const Matrices right(second, batch);
    const Area size{left.size().rows, right.size().columns};
    const Index depth = left.size().columns;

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

/// softmax(queries × keys × scale + bias) × values, a few queries at a time, so that the scores stay in the cache.
class Attention final : public Kernel {
public:
    explicit Attention(float scale) : m_scale(scale) {}

    std::string implementation() const override { return "attention f32"; }

    void run(Call& call) override {
        Dims scores = productShape(call.input(0).shape, call.input(1).shape);
        if (call.has(3)) scores = broadcastShape(scores, call.input(3).shape);
        const Dims shape = productShape(scores, call.input(2).shape);
        const Dims batch = batchOf(shape);
        const Operands operands{
            {asLeftOperand(call, call.input(0)), batch},
            {call.input(1), batch},
            {call.input(2), batch},
            call.has(3) ? std::optional(Matrices(withGaplessRows(call, call.input(3), scores), batch)) : std::nullopt};
        const Index queries = operands.queries.size().rows;
        if (queries != shape[shape.size() - 2] || operands.keys.size().columns != scores.back())
            throw Error(
                msg("The model declares that [%1] fits the scores, but it does not.", toText(call.input(3).shape)));
        const View y = call.allocate(DataType::Float32, shape);
        call.setOutput(y);
        if (y.size() == 0 || scores.back() == 0) return std::fill(y.as<float>(), y.as<float>() + y.size(), 0.F);

        const Index block = evenBlock(queries, 54, 3);
        const Index blocks = ceilDiv(queries, block);
        call.workers().forEach(batch.product() * blocks, [&](Index index, Worker& worker) {
            const Index matrix = index / blocks;
            const Index row = index % blocks * block;
            attend(operands, matrix, row, std::min(block, queries - row), worker,
                   Rows<float>{y.as<float>(), shape.back()}.from(matrix * queries + row));
        });
    }

private:
    struct Operands {
        Matrices queries;
        Matrices keys;
        Matrices values;
        std::optional<Matrices> bias;
    };

    static View withGaplessRows(Call& call, const View& bias, const Dims& scores) {
        Dims shape = bias.rank() > 0 ? bias.shape : Dims{1};
        shape.back() = scores.back();
        return call.dense(bias.broadcast(shape)).broadcast(scores);
    }

    static const float* packed(const Matrices& matrices, Index matrix, Scratch use, Worker& worker, bool isNew) {
        const Area size = matrices.size();
        auto* panels = worker.scratch<float>(use, ceilDiv(size.columns, panelWidth) * panelSize(size.rows));
        if (isNew) matrices.pack(matrix, 0, size.columns, panels);
        return panels;
    }

    void attend(const Operands& operands, Index matrix, Index row, Index rows, Worker& worker, Rows<float> out) const {
        const bool isNew = worker.turnsTo(matrix);
        const auto [depth, keys] = operands.keys.size();
        const Area area{rows, keys};
        const Rows<float> scores{worker.scratch<float>(Scratch::Sums, rows * keys), keys};
        worker.multiplier().multiply({rows, depth, keys}, operands.queries.at(matrix, row).rows<float>(),
                                     packed(operands.keys, matrix, Scratch::Input, worker, isNew), scores);
        if (m_scale != 1)
            simd::combine(simd::Arithmetic::Multiply, {1, rows * keys}, {scores}, {{&m_scale, 0}, true}, scores);
        if (operands.bias)
            simd::combine(simd::Arithmetic::Add, area, {scores}, {operands.bias->at(matrix, row).rows<float>()},
                          scores);
        simd::softmax(area, scores.data, scores.data);
        worker.multiplier().multiply({rows, keys, operands.values.size().columns}, scores,
                                     packed(operands.values, matrix, Scratch::Tile, worker, isNew), out);
    }

    float m_scale;
};

/// Null unless the node starts an attention.
std::unique_ptr<Kernel> fuseAttention(Fusion& fusion) {
    const int rank = fusion.outputType().rank().value_or(0);
    if (fusion.rank(0) < 2 || fusion.rank(1) < 2 || rank < 2 || fusion.type(0).shape->back().size < 1) return nullptr;
    std::vector<Site> chain{fusion};
    const auto last = [&] { return chain.back()->output(); };
    const auto next = [&](std::string_view op) {
        const std::optional<Site> reader = fusion.onlyReader(last());
        return reader && (*reader)->is(op) && reader->outputType().rank() == rank ? reader : std::nullopt;
    };
    float scale = 1;
    if (const auto factor = next("Mul") ? next("Mul") : next("Div"); factor && factor->scalar(1)) {
        scale = (*factor)->is("Mul") ? *factor->scalar(1) : 1 / *factor->scalar(1);
        chain.push_back(*factor);
    }
    ValueId bias;
    const auto matrixOf = [&](const Site& site) { return std::span(*site.outputType().shape).last(2); };
    if (const auto sum = next("Add");
        sum && std::ranges::equal(matrixOf(*sum), matrixOf(fusion), &Dim::provablyEquals)) {
        bias = (*sum)->input((*sum)->input(0) == last() ? 1 : 0);
        chain.push_back(*sum);
    }
    const std::optional<Site> softmax = next("Softmax");
    if (!softmax || ((*softmax)->integer("axis", fusion.opset() >= 13 ? -1 : 1) + rank) % rank != rank - 1)
        return nullptr;
    chain.push_back(*softmax);
    const std::optional<Site> product = next("MatMul");
    if (!product || (*product)->input(0) != last() || product->rank(1) < 2) return nullptr;
    chain.push_back(*product);

    for (const Site& site : std::span(chain).subspan(1))
        fusion.absorb(site);
    fusion.operation().inputs = {fusion->input(0), fusion->input(1), (*product)->input(1), bias};
    return std::make_unique<Attention>(scale);
}

std::unique_ptr<Kernel> buildMatMul(Fusion& fusion) {
    std::unique_ptr<Kernel> attention = fuseAttention(fusion);
    return attention ? std::move(attention) : makeKernel(matMul, "oneDNN matmul f32");
}

} // namespace

KernelRules matMulKernels() {
    return {{"MatMul", 1, "", allFloat, buildMatMul, KernelRule::Role::Heavy}};
}

} // namespace netsmith::cpu
