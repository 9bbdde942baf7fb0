#include "backends/cpu/kernels/Views.h"

#include "backends/cpu/compiler/Registry.h"

// Operators that only look at their input in another way.

namespace netsmith::cpu {
namespace {

using Role = KernelRule::Role;

std::unique_ptr<Kernel> viewKernel(std::function<View(Call&, const View&)> transform) {
    return makeKernel(
        [transform = std::move(transform)](Call& call) { call.setOutput(transform(call, call.input(0))); }, "view");
}

std::unique_ptr<Kernel> buildIdentity(Fusion& /*fusion*/) {
    return viewKernel([](Call&, const View& x) { return x; });
}

std::unique_ptr<Kernel> buildReshape(Fusion& fusion) {
    return viewKernel([keepsZero = fusion->integer("allowzero", 0) != 0](Call& call, const View& x) {
        Dims shape = call.integers(1);
        for (int axis = 0; !keepsZero && axis < shape.size(); ++axis)
            if (shape[axis] == 0) shape[axis] = x.shape[resolveAxis(axis, x.rank())];
        if (Index* open = std::ranges::find(shape, -1); open != shape.end()) {
            *open = 1;
            *open = x.size() / std::max<Index>(shape.product(), 1);
        }
        if (std::ranges::any_of(shape, [](Index size) { return size < 0; }) || shape.product() != x.size())
            throw Error(msg("The shape [%1] cannot become [%2].", toText(x.shape), toText(call.integers(1))));
        return reshape(call, x, shape);
    });
}

std::unique_ptr<Kernel> buildFlatten(Fusion& fusion) {
    return viewKernel([axis = fusion->integer("axis", 1)](Call& call, const View& x) {
        const int cut = axis == x.rank() ? x.rank() : resolveAxis(axis, x.rank());
        return reshape(call, x, {x.shape.part(0, cut).product(), x.shape.part(cut, x.rank()).product()});
    });
}

std::unique_ptr<Kernel> buildSqueeze(Fusion& fusion) {
    fusion.passAttribute("axes", 1);
    return viewKernel([](Call& call, const View& x) {
        const Dims axes = resolveAxes(call.integers(1), x.rank());
        Dims shape;
        for (int axis = 0; axis < x.rank(); ++axis) {
            if (axes.contains(axis) && x.shape[axis] != 1)
                throw Error(msg("Axis %1 of [%2] must have the size 1.", axis, toText(x.shape)));
            if (axes.empty() ? x.shape[axis] != 1 : !axes.contains(axis)) shape.append(x.shape[axis]);
        }
        return reshape(call, x, shape);
    });
}

std::unique_ptr<Kernel> buildUnsqueeze(Fusion& fusion) {
    fusion.passAttribute("axes", 1);
    return viewKernel([](Call& call, const View& x) {
        const Dims given = call.integers(1);
        const Dims axes = resolveAxes(given, x.rank() + given.size());
        Dims shape = x.shape;
        for (int axis = 0; axis < x.rank() + axes.size(); ++axis)
            if (axes.contains(axis)) shape.insert(axis, 1);
        return reshape(call, x, shape);
    });
}

std::unique_ptr<Kernel> buildTranspose(Fusion& fusion) {
    return viewKernel([given = Dims(fusion->integers("perm"))](Call&, const View& x) {
        Dims axes = given.empty() ? Dims::sequence(x.rank()) : resolveAxes(given, x.rank());
        if (given.empty()) std::ranges::reverse(axes);
        if (axes.size() != x.rank())
            throw Error(msg("'perm' has %1 axes, but the input has %2.", axes.size(), x.rank()));
        return x.permuted(axes);
    });
}

View sliceAxis(const View& x, int axis, Index start, Index end, Index step) {
    if (step == 0) throw Error(msg("A step must not be 0."));
    const Index size = x.shape[axis];
    if (size == 0) return x;
    step = std::clamp(step, -size, size);
    // Exporters write the largest integer for "to the end", whatever the direction.
    if (step < 0 &&
        (end == std::numeric_limits<std::int64_t>::max() || end == std::numeric_limits<std::int32_t>::max()))
        end = -size - 1;
    const Index back = step < 0 ? 1 : 0;
    start = std::clamp<Index>(start < 0 ? start + size : start, 0, size - back);
    end = std::clamp<Index>(end < 0 ? end + size : end, -back, size - back);
    const Index distance = std::max<Index>(step < 0 ? start - end : end - start, 0);
    return x.sliced(axis, start, ceilDiv(distance, std::abs(step)), step);
}

std::unique_ptr<Kernel> buildSlice(Fusion& fusion) {
    fusion.passAttribute("starts", 1);
    fusion.passAttribute("ends", 2);
    fusion.passAttribute("axes", 3);
    return viewKernel([](Call& call, const View& x) { return slice(call, x, 1); });
}

std::unique_ptr<Kernel> buildSplit(Fusion& fusion) {
    fusion.passAttribute("split", 1);
    const auto run = [given = fusion->integer("axis", 0), uneven = fusion.opset() >= 18](Call& call) {
        const View& x = call.input(0);
        const int axis = resolveAxis(given, x.rank());
        const Index size = x.shape[axis];
        const auto parts = static_cast<Index>(call.outputCount());
        const bool stated = call.has(1) && call.input(1).size() > 0;
        bool fits = stated ? call.input(1).rank() == 1 && call.input(1).size() == parts : uneven || size % parts == 0;
        Index first = 0;
        for (Index part = 0; fits && part < parts; ++part) {
            const Index count = stated ? call.input(1).integerAt(part) : std::min(ceilDiv(size, parts), size - first);
            fits = count >= 0 && count <= size - first;
            if (!fits) break;
            call.setOutput(x.sliced(axis, first, count), part);
            first += count;
        }
        if (!fits || first != size)
            throw Error(msg("An axis of size %1 does not split into these %2 parts.", size, parts));
    };
    return makeKernel(run, "view");
}

std::unique_ptr<Kernel> buildExpand(Fusion& /*fusion*/) {
    return viewKernel([](Call& call, const View& x) {
        const Dims shape = call.integers(1);
        if (std::ranges::any_of(shape, [](Index size) { return size < 0; }))
            throw Error(msg("No tensor can have the shape [%1].", toText(shape)));
        return x.broadcast(broadcastShape(x.shape, shape));
    });
}

std::unique_ptr<Kernel> buildShape(Fusion& fusion) {
    return viewKernel(
        [start = fusion->integer("start", 0), end = fusion->integer("end", maxRank)](Call& call, const View& x) {
            const View sizes = call.allocate(DataType::Int64, {x.rank()});
            std::ranges::copy(x.shape, sizes.as<Index>());
            return sliceAxis(sizes, 0, start, end, 1);
        });
}

} // namespace

View reshape(Call& call, const View& view, const Dims& shape) {
    if (std::optional<View> same = view.reshaped(shape)) return *std::move(same);
    if (shape.size() == 4 && view.strides.back() != 1 && view.shape.back() == shape.back()) {
        // A channel shuffle: the image stays channels-last, as the next convolution wants it.
        View image = call.engine().allocate(view.type, shape, channelsLastOrder(4));
        if (const std::optional<View> target = image.reshaped(view.shape)) {
            call.reorder(view, *target);
            return image;
        }
    }
    return *call.dense(view).reshaped(shape);
}

View slice(const Call& call, View view, std::size_t slot) {
    const Dims starts = call.integers(slot);
    const Dims ends = call.integers(slot + 1);
    const Dims axes =
        resolveAxes(call.has(slot + 2) ? call.integers(slot + 2) : Dims::sequence(starts.size()), view.rank());
    const Dims steps = call.has(slot + 3) ? call.integers(slot + 3) : Dims::filled(starts.size(), 1);
    if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size())
        throw Error(msg("A slice's starts, ends, axes and steps must be equally many."));
    for (int index = 0; index < axes.size(); ++index)
        view = sliceAxis(view, static_cast<int>(axes[index]), starts[index], ends[index], steps[index]);
    return view;
}

Dims resolveAxes(const Dims& axes, int rank) {
    Dims resolved;
    for (const Index given : axes) {
        const int axis = resolveAxis(given, rank);
        if (resolved.contains(axis)) throw Error(msg("Axis %1 is named twice.", axis));
        resolved.append(axis);
    }
    return resolved;
}

KernelRules viewKernels() {
    return {
        {"Identity", 1, "", always, buildIdentity, Role::Picks},
        {"Dropout", 7, "ratio seed", [](const Site& site) { return !site.has(2); }, buildIdentity},
        {"Reshape", 5, "allowzero", [](const Site& site) { return site.has(1); }, buildReshape, Role::Picks},
        {"Flatten", 1, "axis", always, buildFlatten, Role::Picks},
        {"Squeeze", 1, "axes", always, buildSqueeze, Role::Picks},
        {"Unsqueeze", 1, "axes", always, buildUnsqueeze, Role::Picks},
        {"Transpose", 1, "perm", always, buildTranspose, Role::Picks},
        {"Slice", 1, "starts ends axes", always, buildSlice, Role::Picks},
        {"Split", 2, "axis split num_outputs", always, buildSplit, Role::Light, 0},
        {"Expand", 8, "", always, buildExpand},
        {"Shape", 1, "start end", always, buildShape},
    };
}

} // namespace netsmith::cpu
