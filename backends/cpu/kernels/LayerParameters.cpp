#include "backends/cpu/kernels/LayerParameters.h"

#include "backends/cpu/compiler/Registry.h"

#include <cmath>

namespace netsmith::cpu {
namespace {

using enum ParameterValues::Name;

/// Which parameter each input after the first is.
std::vector<std::size_t> parameterOrder(const Node& node) {
    if (node.op.ends_with("Integer")) return {Weights, InputZero, WeightZero};
    if (node.op == "QGemm")
        return {InputScale, InputZero, Weights, WeightScale, WeightZero, Bias, OutputScale, OutputZero};
    if (node.op.starts_with("QLinear"))
        return {InputScale, InputZero, Weights, WeightScale, WeightZero, OutputScale, OutputZero, Bias};
    return {Weights, Bias};
}

/// Whether a DequantizeLinear has one float scale, or one for each position on that axis.
bool scalesAlong(const Site& site, Index axis) {
    const Index given = site->integer("axis", 1);
    return site.element(1) == DataType::Float32 && site->integer("block_size", 0) == 0 &&
           (site.size(1) == 1 || (site.rank(1) == 1 && (given == axis || given + site.rank(0) == axis)));
}

void seeThroughDequantization(const Site& site, LayerForm& form) {
    const std::optional<Site> input = site.source(0, "DequantizeLinear");
    const std::optional<Site> weights = site.source(1, "DequantizeLinear");
    const std::optional<Site> bias = site.source(2, "DequantizeLinear");
    if (!input || !weights || !isByte(input->element(0)) || !isByte(weights->element(0)) || input->size(1) != 1 ||
        !scalesAlong(*input, 0) || !scalesAlong(*weights, form.transposedWeights ? 1 : 0))
        return;
    const auto take = [&](const Site& source, std::size_t first) {
        for (std::size_t slot = 0; slot < 3; ++slot)
            form.parameters[first + slot] = source->input(slot);
    };
    form.input = (*input)->input(0);
    form.parameters[InputScale] = (*input)->input(1);
    form.parameters[InputZero] = (*input)->input(2);
    take(*weights, Weights);
    if (bias && bias->rank(0) == 1 && scalesAlong(*bias, 0) &&
        (isByte(bias->element(0)) || bias->element(0) == DataType::Int32))
        take(*bias, Bias);
}

bool parametersFit(const Site& site, const LayerForm& form) {
    const auto type = [&](std::size_t name) -> const Type& { return site.shapes()[form.parameters[name]]; };
    const auto fits = [&](std::size_t name, bool perChannel) {
        if (!form.parameters[name]) return true;
        const std::optional<Extents> shape = type(name).extents();
        const Index size = shape ? elementCount(*shape) : 0;
        return shape && shape->size() <= 2 &&
               (size == 1 || (perChannel && size == form.channels() && shape->back() == size));
    };
    const auto isFloat = [&](std::size_t name) {
        return !form.parameters[name] || type(name).element == DataType::Float32;
    };
    const bool typesFit = form.isInteger() ? isByte(form.inputType) && isByte(type(Weights).element) &&
                                                 isFloat(InputScale) && isFloat(WeightScale) && isFloat(OutputScale)
                                           : isFloat(Weights) && isFloat(Bias);
    return typesFit &&
           std::ranges::all_of(std::array{WeightScale, WeightZero, Bias, BiasScale, BiasZero},
                               [&](std::size_t name) { return fits(name, true); }) &&
           std::ranges::all_of(std::array{InputScale, InputZero, OutputScale, OutputZero},
                               [&](std::size_t name) { return fits(name, false); });
}

/// Sizes that the model leaves open are taken to be large.
void guessSize(const Type& output, LayerForm& form) {
    constexpr Index usual = 56;
    const Shape shape = output.shape.value_or(Shape());
    const auto size = [&](std::size_t axis, Index otherwise) {
        return axis < shape.size() && shape[axis].known() ? std::max<Index>(shape[axis].size, 1) : otherwise;
    };
    form.likelyBatch = size(0, 1);
    if (form.window)
        form.likelySize = form.weightShape.size() == 4 ? Area{size(2, usual), size(3, usual)} : Area{1, size(2, usual)};
    else
        form.likelySize = {1, shape.size() == 2 ? 1 : size(1, usual)};
}

/// Whether each pixel of a ConvTranspose's output comes from exactly one of its input.
bool tilesOutput(const Node& node, const Extents& kernel) {
    const auto all = [&](std::string_view name, Index value) {
        return node.integers(name) == Extents(node.integers(name).size(), value);
    };
    return kernel.size() == 2 && node.integers("strides", {1, 1}) == kernel &&
           node.integers("kernel_shape", kernel) == kernel && node.integer("group", 1) == 1 && all("pads", 0) &&
           all("output_padding", 0) && all("dilations", 1);
}

/// Gives a ConvTranspose a column for each pixel of a window and then each channel.
void spreadColumns(LayerSpec& spec, Index pixels) {
    const Index channels = std::exchange(spec.filter.channels, spec.filter.channels * pixels);
    const Tensor stored = spec.filter.weight.load();
    Tensor ordered = Tensor::uninitialized(stored.type(), stored.shape());
    for (Index first = 0; first < stored.size(); first += channels * pixels)
        simd::transpose({channels, pixels}, {&stored.values<float>()[first], pixels},
                        {&ordered.mutableValues<float>()[first], channels});
    spec.filter.weight = ordered;
    for (std::vector<float>* values : {&spec.epilogue.scales, &spec.epilogue.shifts}) {
        values->resize(channels * pixels);
        for (Index column = channels; column < channels * pixels; ++column)
            (*values)[column] = (*values)[column - channels];
    }
}

template <class T>
std::vector<T> perChannel(const std::optional<Weight>& parameter, Index channels, T otherwise) {
    std::vector<T> values = parameter ? parameter->load().toVector<T>() : std::vector{otherwise};
    if (values.size() == 1) return std::vector(channels, values[0]);
    if (std::ssize(values) != channels)
        throw Error(msg("Expected a parameter for each of %1 channels, but found %2.", channels, values.size()));
    return values;
}

template <class T>
T single(const std::optional<Weight>& parameter, T otherwise) {
    return perChannel(parameter, 1, otherwise)[0];
}

/// A bias in the scale of the sums joins them as an integer, and any other is added as a float.
void addIntegerBias(const LayerForm& form, const ParameterWeights& parameters, Epilogue& epilogue) {
    const Index channels = form.channels();
    const auto steps = perChannel<Index>(parameters[Bias], channels, 0);
    const auto zeros = perChannel<Index>(parameters[BiasZero], channels, 0);
    const auto scales = perChannel<float>(parameters[BiasScale], channels, 0);
    for (Index channel = 0; channel < channels; ++channel) {
        const Index bias = steps[channel] - zeros[channel];
        const float scale = parameters[BiasScale] ? scales[channel] * form.beta : epilogue.scales[channel];
        if (std::abs(scale - epilogue.scales[channel]) <= 1e-6F * std::abs(scale) && std::abs(bias) < Index{1} << 30)
            epilogue.offsets[channel] = static_cast<std::int32_t>(bias);
        else
            epilogue.shifts[channel] = static_cast<float>(bias) * scale;
    }
}

void quantizeOutput(const LayerForm& form, const ParameterWeights& parameters, Epilogue& epilogue) {
    const simd::Quantization output{form.outputType, single(parameters[OutputScale], 1.F),
                                    single(parameters[OutputZero], 0)};
    epilogue.quantization = output;
    if (form.tail.residual || form.tail.activation.curve != simd::Activation::Curve::None) return;
    for (Index channel = 0; channel < form.channels(); ++channel) {
        epilogue.scales[channel] /= output.scale;
        epilogue.shifts[channel] /= output.scale;
    }
    epilogue.steps = output.steps(epilogue.bounds);
}

} // namespace

std::optional<LayerForm> layerFormOf(const Site& site, bool seesThrough) {
    const bool spreads = site->is("ConvTranspose");
    const bool convolves = site->op.contains("Conv") && !spreads;
    LayerForm form{.input = site->input(0),
                   .outputType = site.outputType().element,
                   .groups = site->integer("group", 1),
                   .transposesInput = site->integer("transA", 0) != 0,
                   .transposedWeights = !convolves && site->integer("transB", 0) == 0,
                   .alpha = site->real("alpha", 1),
                   .beta = site->real("beta", 1)};
    const std::vector<std::size_t> order = parameterOrder(site.node());
    for (std::size_t index = 0; index < order.size(); ++index)
        form.parameters[order[index]] = site->input(index + 1);
    const bool isFloatForm = order.size() == 2;
    if (isFloatForm && !allFloat(site)) return std::nullopt;
    if (isFloatForm && seesThrough && !spreads) seeThroughDequantization(site, form);
    form.inputType = site.shapes()[form.input].element;

    form.weightShape = site.shapes()[form.parameters[Weights]].extents().value_or(Extents());
    const Extents& shape = form.weightShape;
    if (shape.size() < 2 || elementCount(shape) == 0 || form.groups < 1 || form.channels() % form.groups != 0)
        return std::nullopt;
    const Extents kernel(shape.begin() + 2, shape.end());
    if (convolves) form.window = WindowRule::of(site.node(), kernel);
    if (spreads && tilesOutput(site.node(), kernel)) {
        form.window = WindowRule();
        form.upsampling = {kernel[0], kernel[1]};
    }
    if ((convolves || spreads ? !form.window : !kernel.empty()) || !parametersFit(site, form)) return std::nullopt;
    guessSize(site.outputType(), form);
    return form;
}

LayerSpec specify(const LayerForm& form, const ParameterWeights& parameters) {
    const Index channels = form.channels();
    if (parameters[Weights]->shape() != form.weightShape)
        throw Error(msg("Expected weights of the shape [%1], but found [%2].", netsmith::toText(form.weightShape),
                        netsmith::toText(parameters[Weights]->shape())));
    const Window window = form.window ? form.window->window() : Window();
    LayerSpec spec{.filter{*parameters[Weights], form.transposedWeights, channels, form.inputChannels() / form.groups,
                           window.y.size * window.x.size},
                   .epilogue{.output = form.outputType, .activation = form.tail.activation, .bounds = form.tail.bounds},
                   .groups = form.groups,
                   .window = window,
                   .likelySize = form.likelySize,
                   .likelyBatch = form.likelyBatch};
    Epilogue& epilogue = spec.epilogue;

    const bool hasFloatBias = parameters[Bias] && parameters[Bias]->type() == DataType::Float32;
    epilogue.shifts = perChannel(hasFloatBias ? parameters[Bias] : std::nullopt, channels, 0.F);
    epilogue.scales = perChannel(parameters[WeightScale], channels, 1.F);
    const float inputScale = single(parameters[InputScale], 1.F) * form.alpha;
    for (Index channel = 0; channel < channels; ++channel) {
        epilogue.shifts[channel] *= form.beta;
        epilogue.scales[channel] *= inputScale;
    }
    if (form.isInteger()) {
        spec.input = simd::Quantization{form.inputType, 1, single(parameters[InputZero], 0)};
        spec.filter.zeros = perChannel(parameters[WeightZero], channels, 0.F);
        epilogue.offsets.resize(channels);
        if (parameters[Bias] && !hasFloatBias) addIntegerBias(form, parameters, epilogue);
    }
    for (std::size_t channel = 0; channel < form.tail.factors.size(); ++channel) {
        epilogue.scales[channel] *= form.tail.factors[channel];
        epilogue.shifts[channel] = epilogue.shifts[channel] * form.tail.factors[channel] + form.tail.shifts[channel];
    }
    if (form.columnsPerChannel() > 1) spreadColumns(spec, form.columnsPerChannel());
    if (isByte(form.outputType)) quantizeOutput(form, parameters, epilogue);
    if (!form.isInteger() && std::ranges::any_of(epilogue.scales, [](float scale) { return scale != 1; }))
        spec.filter.factors = epilogue.scales;
    return spec;
}

} // namespace netsmith::cpu
