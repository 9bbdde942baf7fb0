#include "core/processing/Fit.h"

#include "core/Text.h"
#include "core/io/TensorFile.h"
#include "core/processing/StageBuilder.h"
#include "core/runtime/Inputs.h"

#include <cmath>
#include <ranges>
#include <utility>

namespace netsmith {
namespace {

using namespace stage;

/// Replaces each size of 0 by the network's.
class SizeFiller {
public:
    SizeFiller(const ImageAxes& axes, const ImageChain& chain)
        : m_width(axes.width.known() ? axes.width.size : chain.openSize.value_or(std::array{0, 0})[0]),
          m_height(axes.height.known() ? axes.height.size : chain.openSize.value_or(std::array{0, 0})[1]) {}

    void operator()(Resize& settings) const {
        const bool bySide = settings.mode != ResizeMode::Stretch && settings.mode != ResizeMode::Fit;
        if (bySide && (settings.width != 0 || settings.height != 0))
            throw Error(msg("The mode '%1' takes 'size', not 'width' and 'height'.", nameOf(settings.mode)));
        if (!(settings.cropFraction >= 0.01 && settings.cropFraction <= 1))
            throw Error(msg("'crop_fraction' must be from 0.01 to 1, but is %1.", settings.cropFraction));
        const double fraction = std::exchange(settings.cropFraction, 1);
        if (bySide) {
            fill(settings.size, settings.mode == ResizeMode::Height ? m_height : std::max(m_width, m_height), fraction);
        } else {
            const int both = std::exchange(settings.size, 0);
            fill(settings.width, both != 0 ? both : m_width, both != 0 ? 1 : fraction);
            fill(settings.height, both != 0 ? both : m_height, both != 0 ? 1 : fraction);
        }
    }
    void operator()(auto& settings) const {
        if constexpr (requires { settings.width; }) {
            fill(settings.width, m_width);
            fill(settings.height, m_height);
        }
    }

private:
    static void fill(int& size, std::int64_t fromModel, double fraction = 1) {
        if (size != 0) return;
        if (fromModel == 0) throw Error(msg("The model leaves its size open, so this stage needs one."));
        size = static_cast<int>(std::lround(static_cast<double>(fromModel) / fraction));
    }

    std::int64_t m_width;
    std::int64_t m_height;
};

Element elementOf(const InputList::Input& input) {
    const auto names = namesOf(Element());
    const auto found = std::ranges::find(names, toText(input.type.element));
    if (found == names.end())
        throw Error(msg("The input '%1' takes %2, which no image stage gives.", input.name, toText(input.type)));
    return static_cast<Element>(found - names.begin());
}

template <class Stage>
bool holds(const Before& candidate) {
    return std::holds_alternative<Stage>(candidate);
}

void fitChain(ImageChain& chain, const InputList::Input& input) {
    std::vector<Before>& stages = chain.stages;
    const bool allOnHost = chain.onHost >= std::ssize(stages);
    if (!holds<ToTensor>(stages.back())) stages.emplace_back(ToTensor());
    if (const auto early = std::ranges::find_if(stages, holds<ToTensor>); early != stages.end() - 1)
        throw StageError({false, static_cast<std::size_t>(early - stages.begin())}, ToTensor::kind,
                         msg("It must be the last stage before the network."));

    auto& last = std::get<ToTensor>(stages.back());
    if (last.layout == Layout::Auto) last.layout = layoutOf(input.type);
    if (last.type == Element::Auto) last.type = elementOf(input);
    const Shape shape = input.type.rank() >= 3 ? *input.type.shape : Shape(4);
    if (shape.size() == 4 && shape[0].size > 1)
        throw Error(msg("The input '%1' takes batches of %2 images, but an end-to-end model takes one. Set its first "
                        "size to 1 first (convert --shape).",
                        input.name, shape[0].size));

    const ImageAxes axes(shape, isChannelsFirst(last.layout));
    const SizeFiller filler(axes, chain);
    for (std::size_t i = 0; i < stages.size(); ++i) {
        try {
            std::visit(filler, stages[i]);
        } catch (const Error& error) {
            throw StageError({false, i}, kindOf(stages[i]), error.message());
        }
    }
    const bool gray = chain.image.format == PixelFormat::Gray || chain.image.format == PixelFormat::Gray16;
    if (gray && axes.channels.size == 3 && std::ranges::none_of(stages, holds<Color>) &&
        std::ranges::none_of(stages, holds<Onnx>)) {
        const auto place = std::ranges::find_if(
            stages, [](const Before& candidate) { return holds<Normalize>(candidate) || holds<ToTensor>(candidate); });
        if (place - stages.begin() < chain.onHost) ++chain.onHost;
        stages.insert(place, Color{ColorSpace::Rgb});
    }
    chain.onHost = allOnHost ? static_cast<int>(stages.size()) : std::max(chain.onHost, 0);
    chain.openSize.reset();
}

std::string soleUnboundInput(const Processing& processing, const InputList& inputs) {
    std::vector<std::string> names;
    for (const InputList::Input& input : inputs.inputs())
        if (!processing.inputs.contains(input.name)) names.push_back(input.name);
    if (names.size() == 1) return names.front();
    if (names.empty()) throw Error(msg("The model has no input left for the stages under 'before'."));
    throw Error(msg("The model has several inputs: %1. In a processing file, name the image's with 'input', and bind "
                    "the others under 'inputs'.",
                    quotedList(names)));
}

bool comesFromSoftmax(const Model& model, ValueId value) {
    constexpr std::array<std::string_view, 8> keepValues{"Identity",  "Reshape", "Flatten",        "Squeeze",
                                                         "Unsqueeze", "Cast",    "QuantizeLinear", "DequantizeLinear"};
    for (std::int32_t steps = 0; value && model.producer(value) && steps < model.nodeCapacity(); ++steps) {
        const Node& node = model[model.producer(value)];
        if (node.op == "Softmax" || node.op == "QLinearSoftmax") return true;
        if (!std::ranges::contains(keepValues, node.op)) break;
        value = node.input(0);
    }
    return false;
}

void skipRepeatedSoftmax(Processing& processing, const Model& network, const Shapes& shapes) {
    const auto* softmax = processing.after.empty() ? nullptr : std::get_if<Softmax>(&processing.after.front());
    if (softmax == nullptr || network.outputs().empty()) return;
    const ValueId output = softmax->input.empty() ? network.outputs().front() : network.findValue(softmax->input);
    if (output && isClassList(shapes[output]) && comesFromSoftmax(network, output))
        processing.after.front() = Assign{softmax->input, Role::Scores};
}

} // namespace

Processing fitProcessing(Processing processing, const Model& network, const Shapes& shapes) {
    const InputList inputs(network);
    if (processing.chains().empty() && processing.inputs.empty() && processing.after.empty())
        throw Error(msg("The processing has no stages. List them under 'before' and 'after'."));
    for (auto& [name, binding] : processing.inputs) {
        const InputList::Input& input = inputs[name];
        if (!binding.chain.stages.empty()) fitChain(binding.chain, input);
        const ValueId state = binding.state.empty() ? ValueId() : network.findValue(binding.state);
        if (!binding.state.empty() && (!state || !network.isOutput(state)))
            throw Error(msg("The input '%1' takes its state from '%2', which is no output.", name, binding.state));
    }
    if (!processing.before.stages.empty()) {
        if (processing.input.empty()) processing.input = soleUnboundInput(processing, inputs);
        if (processing.inputs.contains(processing.input))
            throw Error(msg("The input '%1' is bound twice.", processing.input));
        fitChain(processing.before, inputs[processing.input]);
    }
    processing.classCount = 0;
    skipRepeatedSoftmax(processing, network, shapes);
    processing.afterOnHost = std::clamp(processing.afterOnHost, 0, static_cast<int>(processing.after.size()));
    return processing;
}

Layout layoutOf(const Type& type) {
    if (type.rank() == 3 || type.rank() == 4) {
        const Shape& shape = *type.shape;
        const auto isChannels = [](const Dim& dim) { return dim.size == 1 || dim.size == 3 || dim.size == 4; };
        if (isChannels(shape[shape.size() - 3])) return shape.size() == 4 ? Layout::Nchw : Layout::Chw;
        if (isChannels(shape.back())) return shape.size() == 4 ? Layout::Nhwc : Layout::Hwc;
    }
    throw Error(msg("%1 does not look like an image: expected 1, 3 or 4 channels before or after the height and "
                    "width. If it is one, give its layout in a stage 'tensor'.",
                    toText(type)));
}

bool isChannelsFirst(Layout layout) {
    return layout == Layout::Nchw || layout == Layout::Chw;
}

ImageAxes::ImageAxes(const Shape& shape, bool channelsFirst) {
    const auto last = std::span(shape).last(3);
    channels = last[channelsFirst ? 0 : 2];
    height = last[channelsFirst ? 1 : 0];
    width = last[channelsFirst ? 2 : 1];
}

bool isClassList(const Type& type) {
    if (!type.shape) return type.isTensor();
    const bool openBatch = type.shape->size() > 1 && !type.shape->front().known();
    return std::ranges::count_if(*type.shape | std::views::drop(openBatch ? 1 : 0),
                                 [](const Dim& dim) { return dim.size != 1; }) <= 1;
}

std::vector<double> perChannel(std::string_view field, const std::vector<double>& values, double fallback,
                               std::int64_t channels) {
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
        throw Error(msg("'%1' must hold finite numbers.", field));
    if (std::ssize(values) == channels) return values;
    if (values.size() > 1)
        throw Error(msg("'%1' has %2 values, but the image has %3 channels here.", field, values.size(), channels));
    std::vector<double> repeated(channels, values.empty() ? fallback : values.front());
    return repeated;
}

Affine Affine::of(const Normalize& settings, std::int64_t channels) {
    Affine affine{perChannel("mean", settings.mean, 0, channels), perChannel("std", settings.deviation, 1, channels)};
    for (auto [subtract, multiply] : std::views::zip(affine.subtract, affine.multiply)) {
        subtract *= settings.divide;
        multiply = 1 / (multiply * settings.divide);
        if (!std::isnormal(multiply)) throw Error(msg("'divide' and 'std' must be finite, and not 0."));
    }
    return affine;
}

bool Affine::shifts() const {
    return std::ranges::any_of(subtract, [](double value) { return value != 0; });
}

bool Affine::scales() const {
    return std::ranges::any_of(multiply, [](double value) { return value != 1; });
}

Tensor boundTensor(const std::string& input, const Binding& binding, const Type& type) {
    if (!type.isTensor()) throw Error(msg("The input '%1' is %2; only tensors can be bound.", input, toText(type)));
    Extents shape;
    for (const Dim& dim : type.shape.value_or(Shape()))
        shape.push_back(dim.known() ? dim.size : 1);
    if (!binding.state.empty()) return {type.element, shape};
    if (!binding.file.empty()) {
        Tensor tensor = loadTensor(binding.file);
        const auto fits = [](std::int64_t size, const Dim& dim) { return !dim.known() || dim.size == size; };
        if (tensor.type() != type.element || (type.shape && !std::ranges::equal(tensor.shape(), *type.shape, fits)))
            throw Error(msg("The input '%1' takes %2, but '%3' holds %4.", input, toText(type), binding.file,
                            toText(Datum(tensor).type())));
        return tensor;
    }
    std::vector<double> values = binding.constant;
    if (values.size() == 1) values.resize(elementCount(shape), values.front());
    if (std::ssize(values) != elementCount(shape))
        throw Error(
            msg("The input '%1' takes %2, but its constant has %3 values.", input, toText(type), values.size()));
    return Tensor::of(shape, values).cast(type.element);
}

} // namespace netsmith
