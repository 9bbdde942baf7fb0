#pragma once

#include "backends/cpu/Kernel.h"

// Images, and the windows that slide over them.

namespace netsmith::cpu {

/// A batch of channels-last images. Pixels may be further apart than their channels need.
struct Image {
    Image() = default;
    /// The view has the axes batch, channel, height and width, or only one of the last two. It must fit.
    explicit Image(const View& view);
    static bool fits(const View& view);

    std::byte* data = nullptr;
    Index elementBytes = 0;
    Index batch = 0;
    Index channels = 0;
    Index height = 0;
    Index width = 0;
    /// From pixel to pixel, in elements.
    Index stride = 0;

    Index pixels() const { return batch * height * width; }
    Index pixel(Index image, Index y, Index x) const { return (image * height + y) * width + x; }
    /// A row for each pixel, from that pixel and channel on.
    Rows<std::byte> bytes(Index pixel, Index channel = 0) const {
        return {data + (pixel * stride + channel) * elementBytes, stride * elementBytes};
    }
    template <class T>
    Rows<T> rows(Index pixel = 0, Index channel = 0) const {
        return Rows<T>{reinterpret_cast<T*>(data), stride}.from(pixel, channel);
    }
};

/// The view itself if it fits an `Image`, and otherwise a copy that does.
View channelsLast(Call& call, const View& view);

/// A window along one axis.
struct Span {
    Index size = 1;
    Index stride = 1;
    Index dilation = 1;
    Index before = 0;
    Index after = 0;

    Index reach() const { return (size - 1) * dilation + 1; }
    /// Where the first tap of an output position falls.
    Index start(Index position) const { return position * stride - before; }
    bool isPoint() const { return size == 1 && stride == 1 && before == 0 && after == 0; }
};

struct Window {
    Span y;
    Span x;

    bool isPoint() const { return y.isPoint() && x.isPoint(); }
};

/// The window of a convolution or pooling node over one or two axes.
class WindowRule {
public:
    WindowRule() = default;
    /// Nothing if the attributes do not suit a kernel of that shape.
    static std::optional<WindowRule> of(const Node& node, const Extents& kernel);

    /// Without the padding that depends on the input's size.
    const Window& window() const { return m_window; }
    bool isPoint() const { return m_window.isPoint(); }
    /// Gives the window for an input of that shape, and changes the shape's spatial sizes to the output's.
    Window apply(Dims& shape) const;

private:
    enum class Padding : std::uint8_t { Stated, SameUpper, SameLower };

    Index fit(Span& span, Index size) const;

    Window m_window;
    int m_axes = 2;
    Padding m_padding = Padding::Stated;
    bool m_roundsUp = false;
};

} // namespace netsmith::cpu
