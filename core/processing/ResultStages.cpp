#include "core/processing/ResultStages.h"

#include "core/Text.h"
#include "core/processing/Color.h"
#include "core/processing/Fit.h"

#include <cmath>
#include <numeric>
#include <ranges>

namespace netsmith {
namespace {

using namespace stage;

constexpr int mostBoxes = 100'000;

/// Emits stages, one call each.
class ResultEmitter {
public:
    ResultEmitter(StageBuilder& builder, Results& results, const Canvas* canvas)
        : m_b(builder), m_results(results), m_canvas(canvas) {}

    void operator()(const Softmax& settings) { activate(settings.input, "Softmax", {{"axis", std::int64_t{-1}}}); }

    void operator()(const Sigmoid& settings) { activate(settings.input, "Sigmoid", {}); }

    void operator()(const TopK& settings) {
        if (settings.k < 1) throw Error(msg("'k' must be 1 or more, but is %1.", settings.k));
        const bool named = !settings.input.empty() || !m_results.contains("scores");
        const ValueId scores = classList(m_results.take(named ? settings.input : "scores"));
        const auto [best, classes] =
            m_b.topK(scores, m_b.minimum(m_b.op("Shape", {scores}), m_b.integers({settings.k})));
        m_results.put("scores", best);
        m_results.put("classes", classes);
    }

    void operator()(const Decode& settings) { emitDecode(m_b, m_results, settings, canvas()); }

    void operator()(const Nms& settings) {
        if (!(settings.iou >= 0 && settings.iou <= 1) || !std::isfinite(settings.score))
            throw Error(msg("'iou' must be from 0 to 1, and 'score' a number; they are %1 and %2.", settings.iou,
                            settings.score));
        if (settings.limit < 1 || settings.limit > mostBoxes)
            throw Error(msg("'limit' must be from 1 to %1, but is %2.", mostBoxes, settings.limit));
        if (m_results.contains("classes"))
            throw Error(msg("It needs a score for each box and class, but the classes are chosen already."));
        const ValueId boxes = m_results.take("boxes").value;
        ValueId scores = m_results.take("scores").value;
        if (m_b.shapeOf(scores).size() == 1) scores = m_b.unsqueeze(scores, {1});
        const Shape shape = m_b.shapeOf(scores);
        if (shape.size() != 2 || !shape[1].known())
            throw Error(msg("'scores' must be [boxes, classes], but is %1.", toText(shape)));
        m_results.classCount = shape[1].size;

        const Selection kept = suppress(settings, boxes, scores);
        const ValueId count = m_b.minimum(m_b.op("Shape", {kept.rows}), m_b.integers({settings.limit}));
        const auto [best, order] = m_b.topK(kept.scores, count);
        const ValueId rows = m_b.gather(kept.rows, order);
        const auto put = [&](const char* name, ValueId value, double filler) {
            m_results.put(name, settings.padded ? padded(value, settings.limit, filler) : value);
        };
        put("scores", best, 0);
        put("classes", m_b.gather(kept.classes, order), -1);
        put("boxes", m_b.gather(boxes, rows), 0);
        if (m_results.contains("keypoints")) put("keypoints", m_b.gather(m_results.take("keypoints").value, rows), 0);
        if (settings.padded) m_results.put("count", m_b.op("Identity", {count}));
    }

    void operator()(const MapBack& settings) {
        const auto map = [&](const char* name, const Extents& axes) {
            const auto spread = [&](ValueId yx) { return m_b.gather(yx, m_b.integers(axes)); };
            ValueId points = m_results.take(name).value;
            if (canvas().shifted) points = m_b.subtract(points, spread(canvas().offset));
            points = m_b.divide(points, spread(canvas().scale));
            if (settings.clip)
                points = m_b.minimum(m_b.maximum(points, m_b.real(0)), spread(m_b.toFloat(canvas().sourceSize)));
            m_results.put(name, points);
        };
        const bool hasKeypoints = m_results.contains("keypoints");
        if (hasKeypoints) map("keypoints", {1, 0});
        if (!hasKeypoints || m_results.contains("boxes")) map("boxes", {1, 0, 1, 0});
    }

    void operator()(const Mask& settings) {
        const ValueId planes = planesOf(m_results.take(settings.input), settings.layout);
        const std::int64_t channels = m_b.shapeOf(planes)[1].size;
        ValueId mask;
        if (!isFloat(m_b.typeOf(planes).element)) {
            mask = m_b.cast(toSource(m_b.toFloat(planes), Filter::Nearest, 0), DataType::Int32);
        } else if (channels == 1) {
            const ValueId soft = toSource(m_b.toFloat(planes), Filter::Bilinear, std::min(0.0, settings.threshold - 1));
            mask = m_b.cast(m_b.op("Greater", {soft, m_b.real(settings.threshold)}), DataType::UInt8);
            m_results.classCount = 2;
        } else {
            const ValueId scores = resized(m_b.toFloat(planes), channels, canvas().size, Filter::Bilinear);
            const ValueId classes = m_b.unsqueeze(m_b.argMax(scores, 1), {1});
            mask = toSource(m_b.cast(classes, channels <= 256 ? DataType::UInt8 : DataType::Int32), Filter::Nearest, 0);
            m_results.classCount = channels;
        }
        m_results.put("mask", m_b.squeeze(mask, {0, 1}));
    }

    void operator()(const Ctc& settings) {
        const Results::Result input = m_results.take(settings.input);
        const Shape shape = m_b.shapeOf(input.value);
        const std::int64_t classes = shape.size() < 2 ? -1 : shape.back().size;
        if (classes < 2) throw Error(msg("'%1' must be [steps, classes], but is %2.", input.name, toText(shape)));
        if (settings.blank < -classes || settings.blank >= classes)
            throw Error(msg("'blank' is %1, but there are only %2 classes.", settings.blank, classes));
        const ValueId blank = m_b.integers({(settings.blank + classes) % classes});
        const ValueId best = m_b.argMax(m_b.reshape(m_b.toFloat(input.value), {-1, classes}), 1);
        const ValueId previous = m_b.slice(m_b.concat({blank, best}), 0, -1);
        const ValueId dropped = m_b.op("Or", {m_b.op("Equal", {best, blank}), m_b.op("Equal", {best, previous})});
        m_results.put("text", m_b.gather(best, whereNot(dropped)));
        m_results.classCount = classes;
    }

    void operator()(const Picture& settings) {
        const Results::Result input = m_results.take(settings.input);
        const bool first = isChannelsFirst(layoutOf(m_b.typeOf(input.value)));
        ValueId planes = m_b.toFloat(planesOf(input, first ? FieldLayout::ChannelsFirst : FieldLayout::ChannelsLast));
        const std::int64_t channels = m_b.shapeOf(planes)[1].size;
        const bool single = settings.color == ColorSpace::Gray || settings.color == ColorSpace::Y;
        if (channels != (single ? 1 : 3))
            throw Error(msg("'%1' has %2 channels, which does not suit the colour '%3'.", input.name, channels,
                            nameOf(settings.color)));
        planes = m_b.add(m_b.multiply(planes, m_b.real(settings.multiply)), m_b.real(settings.add));
        if (settings.color == ColorSpace::Bgr) planes = m_b.gather(planes, m_b.integers({2, 1, 0}), 1);
        if (settings.color == ColorSpace::Gray) planes = m_b.concat(std::vector(3, planes), 1);
        if (settings.color == ColorSpace::Y) planes = withChroma(planes);
        ValueId pixels = m_b.transpose(planes, {0, 2, 3, 1});
        if (settings.color == ColorSpace::Y || settings.color == ColorSpace::YCbCr)
            pixels = ColorTransform::yuvToRgb(YuvMatrix::Bt601, YuvRange::Full).emit(m_b, pixels);
        m_results.put("picture", m_b.squeeze(m_b.toBytes(pixels), {0}));
    }

    void operator()(const Assign& settings) {
        const Results::Result input = m_results.take(settings.input);
        const Shape shape = m_b.shapeOf(input.value);
        const auto requireShape = [&](bool holds, const char* wanted) {
            if (!holds) throw Error(msg("'%1' must be %2, but is %3.", input.name, wanted, toText(shape)));
        };
        ValueId value;
        switch (settings.as) {
        case Role::Scores:
            requireShape(!shape.empty(), "[classes], [boxes] or [boxes, classes]");
            value =
                isClassList(m_b.typeOf(input.value)) ? classList(input) : withRank(m_b.toFloat(input.value), shape, 2);
            break;
        case Role::Classes:
        case Role::Text: value = m_b.reshape(m_b.cast(input.value, DataType::Int64), {-1}); break;
        case Role::Boxes:
            requireShape(!shape.empty() && shape.back().size == 4, "[boxes, 4]");
            value = m_b.reshape(m_b.toFloat(input.value), {-1, 4});
            m_results.classCount = 0;
            break;
        case Role::Keypoints:
            requireShape(shape.size() >= 3 && shape.back().size == 2, "[boxes, points, 2]");
            value = withRank(m_b.toFloat(input.value), shape, 3);
            break;
        case Role::Mask:
            requireShape(shape.size() >= 2 && !isFloat(m_b.typeOf(input.value).element), "integers [height, width]");
            value = withRank(input.value, shape, 2);
            break;
        case Role::Picture:
            requireShape(shape.size() >= 3 && shape.back().size == 3, "[height, width, 3]");
            value = m_b.toBytes(withRank(m_b.toFloat(input.value), shape, 3));
            break;
        }
        m_results.put(nameOf(settings.as), value);
    }

    void operator()(const Onnx& settings) {
        const Model graph = loadStageModel(settings);
        const std::vector<ValueId> formals = graph.inputs();
        if (!settings.inputs.empty() && settings.inputs.size() != formals.size())
            throw Error(msg("The graph has %1 inputs, but 'inputs' names %2.", formals.size(), settings.inputs.size()));
        const Shapes shapes(graph);
        std::vector<ValueId> actuals;
        for (std::size_t i = 0; i < formals.size(); ++i) {
            std::string name = settings.inputs.empty() ? graph[formals[i]].name : settings.inputs[i];
            if (settings.inputs.empty() && formals.size() == 1 && !m_results.contains(name)) name.clear();
            const ValueId actual = name == "image_size" ? canvas().sourceSize : m_results.take(name).value;
            actuals.push_back(shapes[formals[i]].isTensor() ? m_b.cast(actual, shapes[formals[i]].element) : actual);
        }
        for (const auto& [formal, value] : std::views::zip(graph.outputs(), m_b.insert(graph, actuals)))
            m_results.put(graph[formal].name, value);
        m_results.classCount = 0;
    }

private:
    /// The boxes that survive, in no order.
    struct Selection {
        ValueId rows;
        ValueId classes;
        ValueId scores;
    };

    const Canvas& canvas() const {
        if (m_canvas == nullptr) throw Error(msg("It needs the image, but there are no stages before the network."));
        return *m_canvas;
    }

    ValueId classList(const Results::Result& input) {
        const Type type = m_b.typeOf(input.value);
        if (!isClassList(type))
            throw Error(msg("'%1' must hold one score for each class, but is %2.", input.name, toText(type)));
        const ValueId flat = type.rank() == 1 ? input.value : m_b.reshape(input.value, {-1});
        m_results.classCount = std::max<std::int64_t>(m_b.shapeOf(flat).front().size, 0);
        return m_b.toFloat(flat);
    }

    void activate(const std::string& name, const std::string& op, std::vector<Attribute> attributes) {
        const Results::Result input = m_results.take(name);
        if (isClassList(m_b.typeOf(input.value))) {
            m_results.put("scores", m_b.op(op, {classList(input)}, std::move(attributes)));
            return;
        }
        if (op == "Softmax" && m_b.shapeOf(input.value).size() > 3)
            throw Error(msg("'%1' is a map (%2), not a list of classes. For segmentation, use 'mask'.", input.name,
                            toText(m_b.typeOf(input.value))));
        m_results.put(input.name, m_b.op(op, {m_b.toFloat(input.value)}, std::move(attributes)));
    }

    /// Drops leading axes of one.
    ValueId withRank(ValueId value, const Shape& shape, std::size_t rank) {
        Extents axes(shape.size() - std::min(rank, shape.size()));
        std::ranges::iota(axes, 0);
        if (std::ranges::any_of(axes, [&](std::int64_t axis) { return shape[axis].size > 1; }))
            throw Error(msg("Expected %1 axes after those of size 1, but found %2.", rank, toText(shape)));
        return axes.empty() ? value : m_b.squeeze(value, axes);
    }

    ValueId whereNot(ValueId flags) { return m_b.squeeze(m_b.op("NonZero", {m_b.op("Not", {flags})}), {0}); }

    ValueId threshold(std::string_view name, double value, bool asInput) {
        return asInput ? m_b.input(std::string(name), Type::tensor(DataType::Float32, Extents{1}))
                       : m_b.reals({value}, {1});
    }

    Selection suppress(const Nms& settings, ValueId boxes, ValueId allScores) {
        const ValueId least = threshold(scoreThresholdName, settings.score, settings.thresholdInputs);
        const ValueId iou = threshold(iouThresholdName, settings.iou, settings.thresholdInputs);
        // Most boxes fall out here, which makes the rest cheap. The best one always stays, so that no tensor is empty.
        const ValueId allBest = m_b.largest(allScores, 1);
        const ValueId rows = whereNot(m_b.op("Less", {allBest, m_b.minimum(least, m_b.largest(allBest, 0))}));
        const ValueId scores = m_b.gather(allScores, rows);
        const ValueId best = m_b.unsqueeze(m_b.gather(allBest, rows), {0});
        const ValueId bestClass = m_b.argMax(scores, 1);

        ValueId table = best;
        if (settings.perClass && settings.multiLabel) {
            table = m_b.transpose(scores, {1, 0});
        } else if (settings.perClass && m_results.classCount > 1) {
            const ValueId everyClass = m_b.unsqueeze(m_b.range(m_b.integers({m_results.classCount})), {1});
            table = m_b.op("Where", {m_b.op("Equal", {everyClass, bestClass}), best,
                                     m_b.real(std::numeric_limits<float>::lowest())});
        }
        const ValueId kept =
            m_b.op("NonMaxSuppression", {m_b.unsqueeze(m_b.gather(boxes, rows), {0}), m_b.unsqueeze(table, {0}),
                                         m_b.integers({settings.limit}), iou, least});
        const auto column = [&](std::int64_t index) {
            return m_b.gather(kept, m_b.constant(Tensor::scalar(index)), 1);
        };
        const ValueId candidates = column(2);
        const ValueId classes = settings.perClass ? column(1) : m_b.gather(bestClass, candidates);
        const ValueId cells = m_b.add(m_b.multiply(candidates, m_b.integers({m_results.classCount})), classes);
        return {m_b.gather(rows, candidates), classes, m_b.gather(m_b.reshape(scores, {-1}), cells)};
    }

    ValueId padded(ValueId rows, std::int64_t count, double filler) {
        Extents shape;
        for (const Dim& dim : m_b.shapeOf(rows))
            shape.push_back(shape.empty() ? count : dim.size);
        const Tensor fill = Tensor::list<double>({filler}).cast(m_b.typeOf(rows).element);
        const ValueId fillers = m_b.op("ConstantOfShape", {m_b.integers(shape)}, {{"value", Weight(fill)}});
        return m_b.reshape(m_b.slice(m_b.concat({rows, fillers}), 0, count), shape);
    }

    /// An output as [1, channels, height, width].
    ValueId planesOf(const Results::Result& input, FieldLayout layout) {
        Shape shape = m_b.shapeOf(input.value);
        if (shape.size() < 2 || shape.size() > 4)
            throw Error(msg("'%1' must be a map with a height and a width, but is %2.", input.name, toText(shape)));
        ValueId value = input.value;
        for (; shape.size() < 4; shape.insert(shape.begin(), 1))
            value = m_b.unsqueeze(value, {0});
        bool first = layout == FieldLayout::ChannelsFirst;
        if (layout == FieldLayout::Auto) {
            const bool eitherIsOne = shape[1].size == 1 || shape[3].size == 1;
            first = eitherIsOne ? shape[1].size == 1 : canvas().endsChannelsFirst;
        }
        const std::int64_t channels = shape[first ? 1 : 3].size;
        if (channels < 1 || (channels > 1 && !isFloat(m_b.typeOf(value).element) && layout == FieldLayout::Auto))
            throw Error(msg("Cannot tell the channels of '%1' (%2). Give its 'layout'.", input.name, toText(shape)));
        return first ? value : m_b.transpose(value, {0, 3, 1, 2});
    }

    ValueId resized(ValueId planes, std::int64_t channels, ValueId size, Filter filter) {
        const Shape shape = m_b.shapeOf(planes);
        if (m_b.known(size) == Extents{shape[2].size, shape[3].size}) return planes;
        return m_b.resize(planes, m_b.concat({m_b.integers({1, channels}), size}), filter, true, false);
    }

    /// Undoes the pads, crops and resizes for one plane. What a crop cut away gets `fill`.
    ValueId toSource(ValueId plane, Filter filter, double fill) {
        if (canvas().shifted) {
            const auto whole = [&](ValueId x) { return m_b.cast(m_b.op("Round", {x}), DataType::Int64); };
            const ValueId first = whole(m_b.op("Neg", {canvas().offset}));
            const ValueId covered = whole(m_b.multiply(m_b.toFloat(canvas().sourceSize), canvas().scale));
            const ValueId last = m_b.subtract(m_b.subtract(covered, canvas().size), first);
            const ValueId none = m_b.integers({0, 0});
            const ValueId value = m_b.constant(Tensor::scalar(fill).cast(m_b.typeOf(plane).element));
            plane =
                m_b.op("Pad", {resized(plane, 1, canvas().size, filter), m_b.concat({none, first, none, last}), value});
        }
        return resized(plane, 1, canvas().sourceSize, filter);
    }

    /// Adds the colours of the network's image to a plane of luma.
    ValueId withChroma(ValueId luma) {
        if (!canvas().colors)
            throw Error(msg("It needs a stage 'color' to 'y' after the last change of size, and on the same side of "
                            "the host's boundary."));
        const ValueId yuv = ColorTransform::rgbToYuv(YuvMatrix::Bt601, YuvRange::Full).emit(m_b, canvas().colors);
        const ValueId chroma = m_b.slice(m_b.transpose(yuv, {0, 3, 1, 2}), 1, 3, 1);
        const ValueId size = m_b.slice(m_b.op("Shape", {luma}), 2, 4);
        return m_b.concat(
            {m_b.op("Clip", {luma, m_b.real(0), m_b.real(255)}), resized(chroma, 2, size, Filter::Bicubic)}, 1);
    }

    StageBuilder& m_b;
    Results& m_results;
    const Canvas* m_canvas;
};

} // namespace

bool Results::contains(std::string_view name) const {
    return std::ranges::contains(m_results, name, &Result::name);
}

Results::Result Results::take(std::string_view name) {
    const auto found =
        name.empty() && m_results.size() == 1 ? m_results.begin() : std::ranges::find(m_results, name, &Result::name);
    if (found == m_results.end()) {
        const std::string names =
            quotedList(m_results | std::views::transform(&Result::name) | std::ranges::to<std::vector>());
        throw Error(name.empty()
                        ? msg("There are %1 results here: %2. Choose one with 'input'.", m_results.size(), names)
                        : msg("It needs '%1', but the results here are %2.", name, names));
    }
    Result result = std::move(*found);
    m_results.erase(found);
    return result;
}

void Results::put(std::string name, ValueId value) {
    if (contains(name)) take(name);
    m_results.push_back({std::move(name), value});
}

void emitResultStage(StageBuilder& builder, Results& results, const Processing& processing, std::size_t index,
                     const Canvas* canvas) {
    const After& settings = processing.after[index];
    ResultEmitter emitter(builder, results, canvas);
    builder.inStage({true, index}, kindOf(settings), [&] { std::visit(emitter, settings); });
}

std::vector<Port> toPorts(StageBuilder& builder, const Results& results) {
    std::vector<Results::Result> sorted = results.all();
    const auto roles = namesOf(Role());
    std::ranges::stable_sort(sorted, {}, [&](const Results::Result& result) {
        return std::ranges::find(roles, result.name) - roles.begin();
    });
    std::vector<Port> ports;
    for (const auto& [name, value] : sorted) {
        // A value of the network keeps its name, so that the stages can be taken off again.
        const NodeId producer = builder.model().producer(value);
        const bool ours = producer && builder.model()[producer].name.starts_with(StageBuilder::afterPrefix);
        const ValueId output = ours || builder.model()[value].name == name ? value : builder.op("Identity", {value});
        builder.rename(output, name);
        ports.push_back({output, builder.typeOf(output).published()});
    }
    return ports;
}

} // namespace netsmith
