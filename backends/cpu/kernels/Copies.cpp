#include "backends/cpu/Blocks.h"
#include "backends/cpu/compiler/Registry.h"
#include "backends/cpu/kernels/Views.h"
#include "backends/cpu/simd/Resample.h"

#include <cstring>

// Operators that move values without changing them.

namespace netsmith::cpu {
namespace {

using Role = KernelRule::Role;

/// Nothing unless the node joins images by channel, and their channels are known.
std::vector<Index> channelsToJoin(const Site& site) {
    std::vector<Index> channels;
    const Index axis = site->integer("axis", 1);
    for (std::size_t slot = 0; slot < site->inputs.size(); ++slot) {
        if (site.rank(slot) != 4 || (axis != 1 && axis != -3) || !(*site.type(slot).shape)[1].known()) return {};
        channels.push_back((*site.type(slot).shape)[1].size);
    }
    return channels;
}

void concatenate(Call& call, Index givenAxis) {
    const View* largest = &call.input(0);
    for (std::size_t slot = 1; slot < call.inputCount(); ++slot)
        if (call.input(slot).size() > largest->size()) largest = &call.input(slot);
    const int axis = resolveAxis(givenAxis, largest->rank());
    Dims shape = largest->shape;
    shape[axis] = 0;
    for (std::size_t slot = 0; slot < call.inputCount(); ++slot) {
        const View& part = call.input(slot);
        Dims expected = largest->shape;
        expected[axis] = part.shape[axis];
        if (part.rank() != shape.size() || (part.shape != expected && part.size() > 0) || part.type != largest->type)
            throw Error(msg("[%1] and [%2] do not join on axis %3.", toText(largest->shape), toText(part.shape), axis));
        if (part.shape == expected) shape[axis] += part.shape[axis];
    }

    const bool inPlace = call.reserved().type == largest->type && call.reserved().shape == shape;
    const View whole = inPlace ? call.reserved() : call.allocateLike(*largest, largest->type, shape);
    Index first = 0;
    for (std::size_t slot = 0; slot < call.inputCount(); ++slot) {
        const View& part = call.input(slot);
        if (part.size() == 0) continue;
        const View place = whole.sliced(axis, first, part.shape[axis]);
        if (place.data != part.data) copyView(call.workers(), part, place);
        first += part.shape[axis];
    }
    call.setOutput(whole);
}

std::unique_ptr<Kernel> buildConcat(Fusion& fusion) {
    if (fusion.optimizes()) fusion.operation().joinedChannels = channelsToJoin(fusion);
    return makeKernel([axis = fusion->integer("axis", 1)](Call& call) { concatenate(call, axis); }, "copy");
}

Index checkedIndex(const View& indices, Index position, Index size) {
    const Index index = indices.integerAt(position);
    if (index < -size || index >= size) throw Error(msg("The index %1 is outside an axis of size %2.", index, size));
    return index < 0 ? index + size : index;
}

/// Whether `x` is small pixels without gaps, and `axis` their channels.
bool hasSmallPixels(const View& x, int axis) {
    return x.shape[axis] > 1 && x.strides[axis] == 1 && x.shape[axis] * x.elementBytes() <= simd::pickedBytes &&
           x.hasStrides(stridesFor(x.shape, x.order()));
}

/// Gathers in one pass, where both views have small pixels and their axes in one order.
void pickChannels(Workers& workers, const View& x, int axis, const View& indices, const View& result) {
    const Index bytes = x.elementBytes();
    const Index before = x.shape[axis] * bytes;
    const Index after = result.shape[axis] * bytes;
    std::array<std::uint8_t, simd::pickedBytes> places{};
    for (Index at = 0; at < after; ++at)
        places[at] =
            static_cast<std::uint8_t>((checkedIndex(indices, at / bytes, x.shape[axis]) * bytes) + (at % bytes));
    workers.forRanges(x.size() / x.shape[axis], 1, [&](Index first, Index count) {
        simd::pickBytes({.rows = count, .columns = before}, x.as<std::uint8_t>() + (first * before),
                        std::span(places).first(after), result.as<std::uint8_t>() + (first * after));
    });
}

/// Gives `x` with `axis` replaced by one entry for each of a list of indices.
View gatherList(Call& call, const View& x, int axis, const View& indices) {
    constexpr Index few = 16;
    const Index count = indices.size();
    const Index size = x.shape[axis];
    if (count == 1) return x.sliced(axis, checkedIndex(indices, 0, size), 1);
    Dims shape = x.shape;
    shape[axis] = count;
    if (count <= few) {
        View result = call.allocateLike(x, x.type, shape);
        if (hasSmallPixels(x, axis) && hasSmallPixels(result, axis)) {
            pickChannels(call.workers(), x, axis, indices, result);
            return result;
        }
        for (Index at = 0; at < count; ++at)
            copyView(call.workers(), x.sliced(axis, checkedIndex(indices, at, size), 1), result.sliced(axis, at, 1));
        return result;
    }
    const View source = call.dense(x);
    View result = call.allocate(x.type, shape);
    const Index bytes = shape.part(axis + 1, x.rank()).product() * x.elementBytes();
    call.workers().forRanges(shape.part(0, axis + 1).product(), bytes + 16, [&](Index first, Index items) {
        for (Index item = first; item < first + items; ++item) {
            const Index from = item / count * size + checkedIndex(indices, item % count, size);
            std::memcpy(result.data + item * bytes, source.data + from * bytes, bytes);
        }
    });
    return result;
}

std::unique_ptr<Kernel> buildGather(Fusion& fusion) {
    return makeKernel([given = fusion->integer("axis", 0)](Call& call) {
        const View& x = call.input(0);
        const View& indices = call.input(1);
        const int axis = resolveAxis(given, x.rank());
        Dims shape = x.shape;
        shape.erase(axis);
        for (int inner = 0; inner < indices.rank(); ++inner)
            shape.insert(axis + inner, indices.shape[inner]);
        call.setOutput(reshape(call, gatherList(call, x, axis, reshape(call, indices, {indices.size()})), shape));
    });
}

void pad(Call& call) {
    const View& pads = call.input(1);
    View kept = call.input(0);
    const Dims axes = resolveAxes(call.has(3) ? call.integers(3) : Dims::sequence(kept.rank()), kept.rank());
    if (pads.rank() != 1 || pads.size() != 2 * axes.size())
        throw Error(msg("Expected %1 pads, but found [%2].", 2 * axes.size(), toText(pads.shape)));
    Dims shape = kept.shape;
    Dims offsets = Dims::filled(kept.rank(), 0);
    for (int index = 0; index < axes.size(); ++index) {
        const int axis = static_cast<int>(axes[index]);
        const Index before = pads.integerAt(index);
        const Index after = pads.integerAt(index + axes.size());
        const Index size = shape[axis];
        constexpr Index largest = Index{1} << 40;
        if (std::min(before, after) < -largest || std::max(before, after) > largest || size + before + after < 0)
            throw Error(msg("An axis of size %1 cannot be padded by %2 and %3.", size, before, after));
        shape[axis] = size + before + after;
        offsets[axis] = std::clamp<Index>(before, 0, shape[axis]);
        const Index cut = std::clamp<Index>(-before, 0, size);
        kept = kept.sliced(axis, cut, std::min(size - cut, shape[axis] - offsets[axis]));
    }
    if (shape == kept.shape) return call.setOutput(kept);

    std::uint64_t bits = 0;
    if (call.has(2) && call.input(2).size() > 0) std::memcpy(&bits, call.input(2).data, kept.elementBytes());
    const View filler{kept.type, {}, {}, reinterpret_cast<std::byte*>(&bits)};
    View rest = call.allocateLike(kept, kept.type, shape);
    call.setOutput(rest);
    for (int axis = 0; axis < kept.rank(); ++axis) {
        const Index end = offsets[axis] + kept.shape[axis];
        for (const View& border : {rest.sliced(axis, 0, offsets[axis]), rest.sliced(axis, end, shape[axis] - end)})
            copyView(call.workers(), filler.broadcast(border.shape), border);
        rest = rest.sliced(axis, offsets[axis], kept.shape[axis]);
    }
    copyView(call.workers(), kept, rest);
}

bool supportsPad(const Site& site) {
    const bool valueFits = site.opset() < 11 ? allFloat(site) : !site.has(2) || site.element(2) == site.element(0);
    return site->text("mode", "constant") == "constant" && valueFits;
}

std::unique_ptr<Kernel> buildPad(Fusion& fusion) {
    fusion.passAttribute("pads", 1);
    if (const auto* value = fusion->find<float>("value")) fusion.operation().literals[2] = Tensor::scalar(*value);
    return makeKernel(pad, "copy");
}

} // namespace

KernelRules copyKernels() {
    return {
        {"Concat", 4, "axis", always, buildConcat, Role::Joins},
        {"Gather", 1, "axis", always, buildGather, Role::Picks},
        {"Pad", 2, "mode pads value", supportsPad, buildPad},
    };
}

} // namespace netsmith::cpu
