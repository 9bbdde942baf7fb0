#include "backends/cpu/compiler/Registry.h"
#include "backends/cpu/kernels/Views.h"

// Operators that look at whole axes: means, softmax and normalization.

namespace netsmith::cpu {
namespace {

/// The means over `axes`, which are kept with the size 1.
View meanOver(Call& call, const View& input, const Dims& axes) {
    // With the axes next to each other in memory, the tensor is [outer, count, inner].
    const auto isReduced = [&](Index axis) { return axes.contains(axis); };
    Dims order = input.order();
    for (Index *next = std::ranges::find_if(order, isReduced), *at = next; at != order.end(); ++at)
        if (isReduced(*at)) std::rotate(next++, at, at + 1);
    const View x = call.inOrder(input, order);
    Dims shape = x.shape;
    Index count = 1;
    Index inner = 1;
    bool passed = false;
    for (const Index axis : order) {
        passed = passed || isReduced(axis);
        if (isReduced(axis)) count *= std::exchange(shape[axis], 1);
        if (passed) inner *= shape[axis];
    }
    View y = call.engine().allocate(x.type, shape, order);
    float* out = y.as<float>();
    if (count == 0 || y.size() == 0) {
        std::fill_n(out, y.size(), 0.F);
    } else if (inner == 1) {
        call.workers().forRanges(y.size(), count, [&](Index first, Index rows) {
            simd::rowMeans({rows, count}, x.as<float>() + first * count, out + first);
        });
    } else {
        const Index width = evenBlock(inner, std::max<Index>(inner / call.workers().count(), 16), 16);
        const Index across = ceilDiv(inner, width);
        call.workers().forRanges(y.size() / inner * across, count * width / 2, [&](Index first, Index items) {
            for (Index item = first; item < first + items; ++item) {
                const Index outer = item / across;
                const Index column = item % across * width;
                simd::columnMeans({count, std::min(width, inner - column)},
                                  {x.as<float>() + outer * count * inner + column, inner},
                                  out + outer * inner + column);
            }
        });
    }
    return y;
}

void globalAverage(Call& call) {
    const View& x = call.input(0);
    call.setOutput(meanOver(call, x, Dims::sequence(x.rank()).part(resolveAxis(2, x.rank()), x.rank())));
}

std::unique_ptr<Kernel> buildReduceMean(Fusion& fusion) {
    fusion.passAttribute("axes", 1);
    const bool keeps = fusion->integer("keepdims", 1) != 0;
    return makeKernel([keeps, noneIsNone = fusion->integer("noop_with_empty_axes", 0) != 0](Call& call) {
        const View& x = call.input(0);
        Dims axes = resolveAxes(call.integers(1), x.rank());
        if (axes.empty() && noneIsNone) return call.setOutput(x);
        if (axes.empty()) axes = Dims::sequence(x.rank());
        const View y = meanOver(call, x, axes);
        Dims shape = y.shape;
        for (int axis = x.rank() - 1; !keeps && axis >= 0; --axis)
            if (axes.contains(axis)) shape.erase(axis);
        call.setOutput(reshape(call, y, shape));
    });
}

/// Runs `task` on blocks of rows, where a row is made of the axes from `first` up to `last`.
void forRows(Call& call, int first, int last, Callback<Area, const float*, float*> task) {
    const View& input = call.input(0);
    Dims order;
    for (const Index axis : input.order())
        if (axis < first || axis >= last) order.append(axis);
    for (int axis = first; axis < last; ++axis)
        order.append(axis);
    const View x = call.inOrder(input, order);
    const View y = call.engine().allocate(x.type, x.shape, order);
    const Index width = x.shape.part(first, last).product();
    if (x.size() > 0)
        call.workers().forRanges(x.size() / width, 4 * width, [&](Index row, Index rows) {
            task({rows, width}, x.as<float>() + row * width, y.as<float>() + row * width);
        });
    call.setOutput(y);
}

std::unique_ptr<Kernel> buildSoftmax(Fusion& fusion) {
    // Before opset 13 it spans every axis from `axis` on.
    const bool oneAxis = fusion.opset() >= 13;
    return makeKernel([oneAxis, given = fusion->integer("axis", oneAxis ? -1 : 1)](Call& call) {
        const int rank = call.input(0).rank();
        const int axis = resolveAxis(given, rank);
        forRows(call, axis, oneAxis ? axis + 1 : rank,
                [](Area area, const float* in, float* out) { simd::softmax(area, in, out); });
    });
}

bool supportsLayerNormalization(const Site& site) {
    const Index axis = site->integer("axis", -1);
    const Index spanned = axis < 0 ? -axis : site.rank(0) - axis;
    const auto fits = [&](std::size_t slot) { return site.rank(slot) >= 0 && site.rank(slot) <= spanned; };
    return allFloat(site) && site->integer("stash_type", 1) == 1 && fits(1) && (!site.has(2) || fits(2));
}

std::unique_ptr<Kernel> buildLayerNormalization(Fusion& fusion) {
    return makeKernel([given = fusion->integer("axis", -1), epsilon = fusion->real("epsilon", 1e-5F)](Call& call) {
        const View& x = call.input(0);
        const int axis = resolveAxis(given, x.rank());
        const Dims row = x.shape.part(axis, x.rank());
        const View scale = call.dense(call.input(1).broadcast(row));
        const View shift = call.has(2) ? call.dense(call.input(2).broadcast(row)) : View();
        forRows(call, axis, x.rank(), [&](Area area, const float* in, float* out) {
            simd::normalize(area, in, out, scale.as<float>(), shift.as<float>(), epsilon);
        });
    });
}

} // namespace

KernelRules reductionKernels() {
    return {
        {"GlobalAveragePool", 1, "", allFloat, [](Fusion&) { return makeKernel(globalAverage); }},
        {"ReduceMean", 1, "axes keepdims noop_with_empty_axes",
         [](const Site& site) { return site.element(0) == DataType::Float32; }, buildReduceMean},
        {"Softmax", 1, "axis", allFloat, buildSoftmax},
        {"LayerNormalization", 17, "axis epsilon stash_type", supportsLayerNormalization, buildLayerNormalization},
    };
}

} // namespace netsmith::cpu
