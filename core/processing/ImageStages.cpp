#include "core/processing/ImageStages.h"

#include "core/Text.h"
#include "core/processing/Color.h"
#include "core/processing/Fit.h"
#include "core/processing/Frames.h"

#include <cmath>
#include <utility>

namespace netsmith {
namespace {

using namespace stage;

constexpr std::int64_t antialiasOpset = 18;

bool filtersWidely(Filter filter, bool antialias) {
    return antialias && filter != Filter::Nearest;
}

/// Emits stages, one call each, and keeps the canvas up to date.
class Painter {
public:
    Painter(StageBuilder& builder, Canvas& canvas) : m_b(builder), m_canvas(canvas) {}

    /// Set for stages that run elsewhere: only their geometry is kept, so they must not ask for a newer opset.
    bool geometryOnly = false;

    void open(const ImageSource& source, bool sizeIsInput) {
        const ValueId image = m_b.input(source.name, typeOf(source));
        if (source.width != 0 || source.height != 0) {
            m_canvas.size = m_b.integers(checkedSize(source.height, source.width));
        } else if (sizeIsInput) {
            m_canvas.size = m_b.input(sizeInputName(source), Type::tensor(DataType::Int64, Extents{2}));
        } else {
            m_canvas.size = m_b.slice(m_b.op("Shape", {image}), 0, 2);
            if (source.format == PixelFormat::Nv12)
                m_canvas.size = m_b.divide(m_b.multiply(m_canvas.size, m_b.integers({2, 1})), m_b.integers({3, 1}));
        }
        m_canvas.sourceSize = m_canvas.size;
        m_canvas.scale = m_b.reals({1, 1}, {2});
        m_canvas.offset = m_b.reals({0, 0}, {2});
        unpack(source, image);
    }

    void operator()(const Resize& settings) {
        ValueId size;
        switch (settings.mode) {
        case ResizeMode::Stretch: size = m_b.integers(checkedSize(settings.height, settings.width)); break;
        case ResizeMode::Fit: size = fitted(checkedSize(settings.height, settings.width), settings.rounding); break;
        case ResizeMode::LongSide: size = fitted(checkedSize(settings.size, settings.size), settings.rounding); break;
        case ResizeMode::ShortSide: {
            const Extents square = checkedSize(settings.size, settings.size);
            size = m_b.maximum(proportional(square, settings.rounding), m_b.integers(square));
            break;
        }
        case ResizeMode::Height: {
            const ValueId width = m_b.slice(proportional(checkedSize(settings.size, 1), settings.rounding), 1, 2);
            size = m_b.concat({m_b.integers({settings.size}), m_b.maximum(width, m_b.integers({1}))});
            break;
        }
        }
        resizeTo(size, settings.filter, settings.antialias);
        if (settings.mode == ResizeMode::ShortSide) m_leastSide = settings.size;
    }

    void operator()(const Crop& settings) {
        const ValueId target = m_b.integers(checkedSize(settings.height, settings.width));
        if (m_leastSide < std::max(settings.height, settings.width)) {
            const ValueId enough = m_b.maximum(m_canvas.size, target);
            if (!m_b.known(enough) || m_b.known(enough) != m_b.known(m_canvas.size))
                padTo(enough, Placement::Center, {0});
        }
        const ValueId start = m_b.divide(m_b.subtract(m_canvas.size, target), m_b.integers({2}));
        const ValueId axes = m_b.integers(m_canvas.channelsFirst ? Extents{2, 3} : Extents{1, 2});
        m_canvas.pixels = m_b.op("Slice", {m_canvas.pixels, start, m_b.add(start, target), axes});
        m_canvas.offset = m_b.subtract(m_canvas.offset, m_b.toFloat(start));
        m_canvas.shifted = true;
        setSize(target);
    }

    void operator()(const Letterbox& settings) {
        const Extents target = checkedSize(settings.height, settings.width);
        resizeTo(fitted(target, settings.rounding), settings.filter, settings.antialias);
        padTo(m_b.integers(target), settings.placement, settings.fill);
    }

    void operator()(const Pad& settings) {
        const ValueId step = m_b.integers(checkedSize(settings.multiple, settings.multiple));
        const ValueId steps = m_b.divide(m_b.add(m_canvas.size, m_b.integers({settings.multiple - 1})), step);
        padTo(m_b.multiply(steps, step), settings.placement, settings.fill);
    }

    void operator()(const Color& settings) {
        const ColorSpace from = std::exchange(m_canvas.color, settings.to);
        const auto isRgb = [](ColorSpace space) { return space == ColorSpace::Rgb || space == ColorSpace::Bgr; };
        if (from == settings.to || (m_canvas.channels == 1 && settings.to == ColorSpace::Y)) return;
        if (m_canvas.channels == 1 && isRgb(settings.to)) {
            arrange(m_canvas.endsChannelsFirst);
            m_canvas.pixels = m_b.concat(std::vector(3, m_canvas.pixels), channelAxis());
            m_canvas.channels = 3;
            return;
        }
        if (!isRgb(from) || m_canvas.channels != 3)
            throw Error(msg("The image is %1 here, which cannot become %2.", nameOf(from), nameOf(settings.to)));
        if (from == ColorSpace::Bgr) m_canvas.reversed = !m_canvas.reversed;
        if (settings.to == ColorSpace::Bgr) m_canvas.reversed = !m_canvas.reversed;
        if (isRgb(settings.to)) return;

        if (m_canvas.normalized && settings.to == ColorSpace::YCbCr)
            throw Error(msg("YCbCr needs values from 0 to 255. Move this stage before 'normalize'."));
        arrange(false);
        if (settings.to == ColorSpace::Y) m_canvas.colors = m_canvas.pixels;
        m_canvas.channels = settings.to == ColorSpace::YCbCr ? 3 : 1;
        transform(ColorTransform::rgbToYuv(YuvMatrix::Bt601, YuvRange::Full), holdsBytes());
    }

    void operator()(const Normalize& settings) {
        const Affine affine = Affine::of(settings, m_canvas.channels);
        arrange(m_canvas.endsChannelsFirst);
        Extents shape(4, 1);
        shape[channelAxis()] = m_canvas.channels;
        const auto perChannel = [&](const std::vector<double>& values) {
            return isUniform(values) ? m_b.real(values.front()) : m_b.reals(values, shape);
        };
        m_canvas.pixels = m_b.toFloat(m_canvas.pixels);
        if (affine.shifts()) m_canvas.pixels = m_b.subtract(m_canvas.pixels, perChannel(affine.subtract));
        if (affine.scales()) m_canvas.pixels = m_b.multiply(m_canvas.pixels, perChannel(affine.multiply));
        m_canvas.normalized = m_canvas.normalized || affine.shifts() || affine.scales();
    }

    void operator()(const ToTensor& settings) {
        const DataType type = *parseDataType(nameOf(settings.type));
        if (m_canvas.normalized && !isFloat(type))
            throw Error(msg("The network takes %1, which cannot hold normalized values. Remove 'normalize': such "
                            "networks take raw pixels.",
                            toText(type)));
        if (type == DataType::UInt8 && m_deep)
            throw Error(msg("The network takes uint8, which cannot hold 16-bit pixels. Use the image format 'gray'."));
        arrange(isChannelsFirst(settings.layout));
        m_canvas.pixels = m_b.cast(m_canvas.pixels, type);
        if (settings.layout == Layout::Chw || settings.layout == Layout::Hwc)
            m_canvas.pixels = m_b.squeeze(m_canvas.pixels, {0});
    }

    void operator()(const Onnx& settings) {
        const Model graph = loadStageModel(settings);
        const Graph& ports = graph[mainGraph];
        if (graph.inputs().size() != 1 || ports.outputs.size() != 1)
            throw Error(msg("Before the network, a graph needs one input and one output, but has %1 and %2.",
                            graph.inputs().size(), ports.outputs.size()));
        const Type wanted = Shapes(graph)[graph.inputs().front()];
        if (wanted.rank() != 4) throw Error(msg("Its input must have rank 4, but is %1.", toText(wanted)));
        arrange(isChannelsFirst(layoutOf(wanted)));
        m_canvas.pixels = m_b.insert(graph, {m_b.cast(m_canvas.pixels, wanted.element)}).front();

        const Shape shape = m_b.shapeOf(m_canvas.pixels);
        if (shape.size() != 4 || !shape[channelAxis()].known())
            throw Error(msg("Its output must be an image in the layout of its input, but is %1.", toText(shape)));
        m_canvas.channels = shape[channelAxis()].size;
        if (m_canvas.channels == 1) m_canvas.color = ColorSpace::Gray;
        const std::int64_t first = m_canvas.channelsFirst ? 2 : 1;
        rescale(m_b.slice(m_b.op("Shape", {m_canvas.pixels}), first, first + 2));
    }

private:
    std::int64_t channelAxis() const { return m_canvas.channelsFirst ? 1 : 3; }
    bool holdsBytes() const { return m_b.typeOf(m_canvas.pixels).element == DataType::UInt8; }

    static bool isUniform(const std::vector<double>& values) {
        return std::ranges::adjacent_find(values, std::ranges::not_equal_to()) == values.end();
    }

    void unpack(const ImageSource& source, ValueId image) {
        switch (source.format) {
        case PixelFormat::Rgb:
        case PixelFormat::Bgr:
            m_canvas.pixels = m_b.unsqueeze(image, {0});
            m_canvas.reversed = source.format == PixelFormat::Bgr;
            break;
        case PixelFormat::Rgba: m_canvas.pixels = m_b.slice(m_b.unsqueeze(image, {0}), 0, 3, 3); break;
        case PixelFormat::Gray:
        case PixelFormat::Gray16:
            m_deep = source.format == PixelFormat::Gray16;
            m_canvas.pixels = m_b.unsqueeze(m_deep ? m_b.toFloat(image) : image, {0, 3});
            m_canvas.channels = 1;
            m_canvas.color = ColorSpace::Gray;
            break;
        case PixelFormat::Nv12:
        case PixelFormat::Yuyv: unpackYuv(source, image); break;
        }
    }

    void unpackYuv(const ImageSource& source, ValueId image) {
        const bool planar = source.format == PixelFormat::Nv12;
        if (source.width % 2 != 0 || (planar && source.height % 2 != 0))
            throw Error(
                msg("An image in %1 has even sizes, not %2×%3.", nameOf(source.format), source.width, source.height));
        const ValueId zero = m_b.integers({0});
        const ValueId height = m_b.slice(m_canvas.size, 0, 1);
        const ValueId luma = planar ? m_b.op("Slice", {image, zero, height, zero}) : m_b.slice(image, 0, 1, 2);
        const ValueId chroma = planar ? m_b.op("Slice", {image, height, m_b.integers({StageBuilder::end}), zero})
                                      : m_b.slice(image, 1, 2, 2);
        const ValueId chromaSize = m_b.divide(m_canvas.size, m_b.integers({planar ? 2 : 1, 2}));
        const ValueId pairs = m_b.op("Reshape", {chroma, fullShape(chromaSize, 2)});
        m_canvas.pixels = m_b.concat({m_b.op("Reshape", {luma, fullShape(m_canvas.size, 1)}),
                                      m_b.resize(pairs, fullShape(m_canvas.size, 2), Filter::Nearest, false, false)},
                                     3);
        transform(ColorTransform::yuvToRgb(source.matrix, source.range), true);
    }

    void transform(const ColorTransform& colors, bool toBytes) {
        m_canvas.pixels = colors.emit(m_b, m_canvas.pixels, m_canvas.channels);
        if (toBytes) m_canvas.pixels = m_b.toBytes(m_canvas.pixels);
    }

    void moveChannels(bool first) {
        if (std::exchange(m_canvas.channelsFirst, first) != first)
            m_canvas.pixels = m_b.transpose(m_canvas.pixels, first ? Extents{0, 3, 1, 2} : Extents{0, 2, 3, 1});
    }

    /// Puts the channels in their place and in their order.
    void arrange(bool channelsFirst) {
        moveChannels(channelsFirst);
        if (std::exchange(m_canvas.reversed, false))
            m_canvas.pixels = m_b.gather(m_canvas.pixels, m_b.integers({2, 1, 0}), channelAxis());
    }

    /// A height and a width with the entries for the batch and the channels around them.
    ValueId around(ValueId size, std::int64_t batch, std::int64_t channels) {
        return m_canvas.channelsFirst ? m_b.concat({m_b.integers({batch, channels}), size})
                                      : m_b.concat({m_b.integers({batch}), size, m_b.integers({channels})});
    }
    ValueId fullShape(ValueId size, std::int64_t channels) { return around(size, 1, channels); }

    /// The height that goes with the target's width, and the width that goes with its height.
    ValueId proportional(const Extents& target, Rounding rounding) {
        const ValueId other = m_b.gather(m_canvas.size, m_b.integers({1, 0}));
        ValueId scaled = m_b.multiply(m_canvas.size, m_b.integers({target[1], target[0]}));
        if (rounding == Rounding::Nearest) scaled = m_b.add(scaled, m_b.divide(other, m_b.integers({2})));
        return m_b.divide(scaled, other);
    }

    ValueId fitted(const Extents& target, Rounding rounding) {
        return m_b.maximum(m_b.minimum(proportional(target, rounding), m_b.integers(target)), m_b.integers({1}));
    }

    /// Where the size is fixed but came from arithmetic on free sizes, a Reshape tells runtimes so.
    void setSize(ValueId size) {
        m_canvas.size = size;
        m_canvas.colors = {};
        m_leastSide = 0;
        if (m_b.known(size) && !m_b.typeOf(m_canvas.pixels).extents())
            m_canvas.pixels = m_b.op("Reshape", {m_canvas.pixels, fullShape(size, m_canvas.channels)});
    }

    void rescale(ValueId size) {
        const ValueId factor = m_b.divide(m_b.toFloat(size), m_b.toFloat(m_canvas.size));
        m_canvas.scale = m_b.multiply(m_canvas.scale, factor);
        if (m_canvas.shifted) m_canvas.offset = m_b.multiply(m_canvas.offset, factor);
        setSize(size);
    }

    void resizeTo(ValueId size, Filter filter, bool antialias) {
        // ONNX Runtime has the plain cubic filter only for planar floats.
        const bool viaFloats = filter == Filter::Bicubic && !antialias;
        const bool bytes = holdsBytes();
        if (viaFloats) {
            moveChannels(true);
            m_canvas.pixels = m_b.toFloat(m_canvas.pixels);
        }
        m_canvas.pixels = m_b.resize(m_canvas.pixels, fullShape(size, m_canvas.channels), filter, antialias,
                                     filtersWidely(filter, antialias) && !geometryOnly);
        if (viaFloats && bytes) m_canvas.pixels = m_b.toBytes(m_canvas.pixels);
        rescale(size);
    }

    void padTo(ValueId size, Placement placement, const std::vector<double>& fill) {
        std::vector<double> values = perChannel("fill", fill, 0, m_canvas.channels);
        if (m_canvas.reversed) std::ranges::reverse(values);
        const ValueId extra = m_b.subtract(size, m_canvas.size);
        const bool centred = placement == Placement::Center;
        const ValueId first = centred ? m_b.divide(extra, m_b.integers({2})) : m_b.integers({0, 0});
        const ValueId last = centred ? m_b.subtract(extra, first) : extra;
        const ValueId pads = m_b.concat({around(first, 0, 0), around(last, 0, 0)});

        const DataType type = m_b.typeOf(m_canvas.pixels).element;
        const auto pad = [&](ValueId pixels, double value) {
            if (type == DataType::UInt8 && (value < 0 || value > 255 || value != std::floor(value)))
                throw Error(msg("The fill must be a whole number from 0 to 255 here, but is %1. To pad normalized "
                                "values, move this stage after 'normalize'.",
                                value));
            return m_b.op("Pad", {pixels, pads, m_b.constant(Tensor::scalar(value).cast(type))});
        };
        std::vector<ValueId> planes;
        if (isUniform(values))
            planes.push_back(pad(m_canvas.pixels, values.front()));
        else
            for (std::int64_t i = 0; i < m_canvas.channels; ++i)
                planes.push_back(pad(m_b.slice(m_canvas.pixels, i, i + 1, channelAxis()), values[i]));
        m_canvas.pixels = m_b.concat(planes, channelAxis());
        if (centred) m_canvas.offset = m_b.add(m_canvas.offset, m_b.toFloat(first));
        m_canvas.shifted = true;
        setSize(size);
    }

    StageBuilder& m_b;
    Canvas& m_canvas;
    /// Neither side of the image can be shorter.
    int m_leastSide = 0;
    bool m_deep = false;
};

} // namespace

Type typeOf(const ImageSource& source) {
    const bool fixed = source.width > 0 && source.height > 0;
    const Dim height = fixed ? Dim(source.height) : Dim(source.name == "image" ? "height" : source.name + "_height");
    const Dim width = fixed ? Dim(source.width) : Dim(source.name == "image" ? "width" : source.name + "_width");
    switch (source.format) {
    case PixelFormat::Rgba: return Type::tensor(DataType::UInt8, Shape{height, width, 4});
    case PixelFormat::Gray: return Type::tensor(DataType::UInt8, Shape{height, width});
    case PixelFormat::Gray16: return Type::tensor(DataType::UInt16, Shape{height, width});
    case PixelFormat::Yuyv: return Type::tensor(DataType::UInt8, Shape{height, width, 2});
    case PixelFormat::Nv12:
        return Type::tensor(DataType::UInt8,
                            Shape{fixed ? Dim(height.size * 3 / 2) : Dim(source.name + "_rows"), width});
    default: return Type::tensor(DataType::UInt8, Shape{height, width, 3});
    }
}

std::string sizeInputName(const ImageSource& source) {
    return source.name + "_size";
}

std::int64_t opsetFor(const Before& settings) {
    const auto* resize = std::get_if<Resize>(&settings);
    const auto* letterbox = std::get_if<Letterbox>(&settings);
    if ((resize != nullptr && filtersWidely(resize->filter, resize->antialias)) ||
        (letterbox != nullptr && filtersWidely(letterbox->filter, letterbox->antialias)))
        return antialiasOpset;
    return StageBuilder::baseOpset;
}

std::vector<Canvas> emitChain(StageBuilder& builder, const ImageChain& chain, const std::optional<Handover>& handover) {
    Canvas canvas{.endsChannelsFirst = isChannelsFirst(std::get<ToTensor>(chain.stages.back()).layout)};
    Painter painter(builder, canvas);
    builder.setPrefix(std::string(StageBuilder::beforePrefix) + "image/");
    painter.open(chain.image, handover.has_value());
    std::vector<Canvas> steps{canvas};
    for (std::size_t i = 0; i < chain.stages.size(); ++i) {
        painter.geometryOnly = handover && i < handover->stages;
        builder.inStage({false, i}, kindOf(chain.stages[i]), [&] { std::visit(painter, chain.stages[i]); });
        if (handover && i + 1 == handover->stages) {
            if (!handover->input.empty()) canvas.pixels = builder.input(handover->input, portType(builder, canvas));
            canvas.colors = {};
        }
        steps.push_back(canvas);
    }
    return steps;
}

Type portType(const StageBuilder& builder, const Canvas& canvas) {
    const Type& inferred = builder.typeOf(canvas.pixels);
    const Extents size = builder.known(canvas.size).value_or(Extents{-1, -1});
    Shape shape =
        canvas.channelsFirst ? Shape{canvas.channels, size[0], size[1]} : Shape{size[0], size[1], canvas.channels};
    if (inferred.rank() != 3) shape.insert(shape.begin(), 1);
    return Type::tensor(inferred.element, shape);
}

void requireFit(const StageBuilder& builder, const Canvas& canvas, const std::string& name, const Type& wanted) {
    const Type given = portType(builder, canvas);
    if (given.element != wanted.element || (wanted.shape && given.rank() != wanted.rank()))
        throw Error(msg("The stages give %1, but the input '%2' takes %3. Set the stage 'tensor' to 'auto'.",
                        toText(given), name, toText(wanted)));
    if (!wanted.shape) return;
    const ImageAxes axes(*wanted.shape, canvas.channelsFirst);
    if (axes.channels.known() && axes.channels.size != canvas.channels)
        throw Error(msg("The stages give %1 channels, but the input '%2' takes %3 (%4). Add or change a stage 'color'.",
                        canvas.channels, name, axes.channels.size, toText(wanted)));

    const ImageAxes ours(*given.shape, canvas.channelsFirst);
    const Shape inferred = builder.typeOf(canvas.pixels).shape.value_or(*given.shape);
    const ImageAxes actual = builder.known(canvas.size) ? ours : ImageAxes(inferred, canvas.channelsFirst);
    const auto fits = [](const Dim& have, const Dim& want) { return !want.known() || have.size == want.size; };
    if (fits(actual.height, axes.height) && fits(actual.width, axes.width)) return;
    const std::string size = toText(Shape{axes.width, axes.height});
    if (builder.known(canvas.size))
        throw Error(msg("The stages give %1 pixels, but the input '%2' takes %3. End with a 'crop', or leave out the "
                        "sizes and 'crop_fraction' to take the model's.",
                        toText(Shape{actual.width, actual.height}), name, size));
    throw Error(msg("The size that the stages give depends on the image, but the input '%1' takes exactly %2 pixels. "
                    "Add a 'crop', pad with a 'letterbox', or resize with the mode 'stretch'.",
                    name, size));
}

} // namespace netsmith
