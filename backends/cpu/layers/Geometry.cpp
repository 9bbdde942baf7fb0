#include "backends/cpu/layers/Geometry.h"

namespace netsmith::cpu {
namespace {

/// Keeps the arithmetic on windows far from overflow.
constexpr Index largestAttribute = Index{1} << 24;

Index pixelStride(const View& view) {
    for (int axis = view.rank() - 1; axis >= 0; --axis)
        if (axis != 1 && view.shape[axis] > 1) return view.strides[axis];
    return view.shape[1];
}

} // namespace

Image::Image(const View& view)
    : data(view.data), elementBytes(view.elementBytes()), batch(view.shape[0]), channels(view.shape[1]),
      height(view.rank() == 4 ? view.shape[2] : 1), width(view.rank() > 2 ? view.shape.back() : 1),
      stride(pixelStride(view)) {}

bool Image::fits(const View& view) {
    Dims padded = view.shape;
    padded[1] = pixelStride(view);
    return padded[1] >= view.shape[1] && view.hasStrides(stridesFor(padded, channelsLastOrder(view.rank())));
}

View channelsLast(Call& call, const View& view) {
    return Image::fits(view) ? view : call.inOrder(view, channelsLastOrder(view.rank()));
}

std::optional<WindowRule> WindowRule::of(const Node& node, const Extents& kernel) {
    const std::size_t axes = kernel.size();
    const std::string padding = node.text("auto_pad", "NOTSET");
    const Extents strides = node.integers("strides", Extents(axes, 1));
    const Extents dilations = node.integers("dilations", Extents(axes, 1));
    const Extents pads = node.integers("pads", Extents(2 * axes, 0));
    const auto within = [](const Extents& values, std::size_t count, Index least, Index most = largestAttribute) {
        return values.size() == count && std::ranges::all_of(values, [&](Index v) { return v >= least && v <= most; });
    };
    const bool stated = padding == "NOTSET" || padding.empty();
    if (axes < 1 || axes > 2 || node.integers("kernel_shape", kernel) != kernel || !within(kernel, axes, 1) ||
        !within(strides, axes, 1) || !within(dilations, axes, 1) ||
        !within(pads, 2 * axes, 0, stated ? largestAttribute : 0))
        return std::nullopt;

    WindowRule rule;
    rule.m_axes = static_cast<int>(axes);
    rule.m_roundsUp = node.integer("ceil_mode", 0) != 0;
    if (padding == "SAME_UPPER") rule.m_padding = Padding::SameUpper;
    if (padding == "SAME_LOWER") rule.m_padding = Padding::SameLower;
    if (!stated && (rule.m_roundsUp || (rule.m_padding == Padding::Stated && padding != "VALID"))) return std::nullopt;
    const auto spanOf = [&](std::size_t axis) {
        return Span{kernel[axis], strides[axis], dilations[axis], pads[axis], pads[axis + axes]};
    };
    rule.m_window = {axes == 2 ? spanOf(0) : Span(), spanOf(axes - 1)};
    return rule;
}

Window WindowRule::apply(Dims& shape) const {
    if (shape.size() != m_axes + 2)
        throw Error(msg("Expected an input of %1 axes, but found [%2].", m_axes + 2, toText(shape)));
    Window window = m_window;
    if (m_axes == 2) shape[2] = fit(window.y, shape[2]);
    shape.back() = fit(window.x, shape.back());
    return window;
}

Index WindowRule::fit(Span& span, Index size) const {
    if (m_padding != Padding::Stated) {
        const Index total = std::max<Index>(0, (ceilDiv(size, span.stride) - 1) * span.stride + span.reach() - size);
        span.before = m_padding == Padding::SameUpper ? total / 2 : total - total / 2;
        span.after = total - span.before;
    }
    const Index room = size + span.before + span.after - span.reach() + (m_roundsUp ? span.stride - 1 : 0);
    if (room < 0 || size == 0)
        throw Error(msg("Its window of %1 does not fit an input of size %2. Use a larger input.", span.reach(), size));
    const Index count = room / span.stride + 1;
    return m_roundsUp && span.start(count - 1) >= size ? count - 1 : count;
}

} // namespace netsmith::cpu
