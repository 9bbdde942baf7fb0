#include "backends/cpu/kernels/Layers.h"

#include "backends/cpu/Blocks.h"
#include "backends/cpu/compiler/Registry.h"
#include "backends/cpu/kernels/LayerParameters.h"
#include "backends/cpu/kernels/Views.h"

namespace netsmith::cpu {
namespace {

constexpr std::size_t residualSlot = 1;
constexpr std::size_t gateSlot = 2;
/// From here on come the parameters that are no constants.
constexpr std::size_t fedSlot = 3;

/// A layer with the parameters that are constants.
struct BoundLayer {
    LayerForm form;
    ParameterWeights parameters;
    /// The parameters that each run supplies, which then has to pack the weights anew.
    std::vector<std::size_t> fed;

    BoundLayer(const Model& model, LayerForm layer) : form(std::move(layer)) {
        for (std::size_t name = 0; name < ParameterValues::Count; ++name) {
            parameters[name] = model.constant(form.parameters[name]);
            if (form.parameters[name] && !parameters[name]) fed.push_back(name);
        }
    }

    LayerSpec spec() const { return specify(form, parameters); }
    bool isFixedFloatConvolution() const {
        return fed.empty() && !form.isInteger() && form.weightShape.size() == 4 && !form.transposedWeights;
    }
    bool isPointwise() const { return isFixedFloatConvolution() && form.groups == 1 && form.window->isPoint(); }
};

class LayerKernel final : public Kernel {
public:
    /// `convolver` is null if parameters are fed. `inputChannels` are those of the first of the fused layers.
    LayerKernel(BoundLayer layer, std::unique_ptr<Convolver> convolver, Index inputChannels, bool pools)
        : m_form(std::move(layer.form)), m_fed(std::move(layer.fed)), m_convolver(std::move(convolver)),
          m_inputChannels(inputChannels), m_pools(pools) {
        if (!m_fed.empty()) m_parameters = layer.parameters;
    }

    std::string implementation() const override { return m_convolver->name(); }

    void run(Call& call) override {
        if (!m_fed.empty()) {
            ParameterWeights parameters = m_parameters;
            for (std::size_t index = 0; index < m_fed.size(); ++index)
                parameters[m_fed[index]] = call.datum(fedSlot + index).tensor();
            m_convolver = makeConvolver(specify(m_form, parameters), call.engine());
        }
        call.setOutput(!m_form.window                   ? multiply(call)
                       : m_form.columnsPerChannel() > 1 ? spread(call)
                                                        : convolve(call));
    }

private:
    void requireChannels(const View& x, int axis) const {
        if (x.shape[axis] != m_inputChannels)
            throw Error(msg("Its weights expect %1 inputs on axis %2, but the input has the shape [%3].",
                            m_inputChannels, axis, toText(x.shape)));
    }

    void compute(Call& call, const View& x, const View& y, const std::optional<View>& residual, const Window& window) {
        if (y.size() == 0) return;
        const View input = channelsLast(call, x);
        const View addend = residual ? channelsLast(call, *residual) : View();
        Job job{Image(input), Image(y), residual ? Image(addend) : Image(), window};
        View gate;
        if (call.has(gateSlot)) {
            gate = channelsLast(call, call.input(gateSlot).broadcast({x.shape[0], x.shape[1], 1, 1}));
            job.gate = Image(gate);
        }
        m_convolver->run(job, call.engine());
    }

    View convolve(Call& call) {
        const View& x = call.input(0);
        Dims shape = x.shape;
        const Window window = m_form.window->apply(shape);
        requireChannels(x, 1);
        shape[1] = m_form.channels();
        if (m_pools) shape = {shape[0], shape[1], shape[2] / 2, shape[3] / 2};
        View y = call.allocateImage(m_form.outputType, shape);
        compute(call, x, y,
                call.has(residualSlot) ? std::optional(call.input(residualSlot).broadcast(shape)) : std::nullopt,
                window);
        return y;
    }

    /// Convolves to a column for each pixel of a window, and moves the columns to their pixels.
    View spread(Call& call) {
        const View& x = call.input(0);
        Dims shape = x.shape;
        m_form.window->apply(shape);
        requireChannels(x, 1);
        const auto [down, across] = m_form.upsampling;
        const Dims columns{shape[0], m_form.channels() * down * across, shape[2], shape[3]};
        View y = call.allocateImage(x.type, {shape[0], m_form.channels(), shape[2] * down, shape[3] * across});
        const auto byWindow = [&](const View& image) {
            return reshape(call, image, {shape[0], m_form.channels(), shape[2], down, shape[3], across})
                .permuted({0, 3, 5, 1, 2, 4});
        };
        std::optional<View> residual;
        if (call.has(residualSlot))
            residual = reshape(call, byWindow(call.input(residualSlot).broadcast(y.shape)), columns);
        const View sums = call.engine().allocate(x.type, columns, channelsLastOrder(4));
        compute(call, x, sums, residual, {});
        copyView(call.workers(), reshape(call, sums, byWindow(y).shape), byWindow(y));
        return y;
    }

    /// Each row of the input is an image of one pixel.
    View multiply(Call& call) {
        const View& given = call.input(0);
        const View x = m_form.transposesInput && given.rank() == 2 ? given.permuted({1, 0}) : given;
        requireChannels(x, resolveAxis(-1, x.rank()));
        Dims shape = x.shape;
        shape.back() = m_form.channels();
        const auto rowsOf = [&](const View& view) {
            return reshape(call, view, {view.size() / view.shape.back(), view.shape.back()});
        };
        View y = call.allocate(m_form.outputType, shape);
        compute(call, rowsOf(x), rowsOf(y),
                call.has(residualSlot) ? std::optional(rowsOf(call.input(residualSlot).broadcast(shape)))
                                       : std::nullopt,
                {});
        return y;
    }

    LayerForm m_form;
    ParameterWeights m_parameters;
    std::vector<std::size_t> m_fed;
    std::unique_ptr<Convolver> m_convolver;
    Index m_inputChannels;
    bool m_pools;
};

/// Takes in the element-wise nodes after `site`, which gives the fusion's output.
BoundLayer withTail(Fusion& fusion, const Site& site, LayerForm form) {
    if (form.outputType != DataType::Float32) return {site.model(), form};
    const int rank = form.window ? static_cast<int>(form.weightShape.size()) : site.outputType().rank().value_or(1);
    form.tail = absorbTail(fusion, {form.channels(), form.window ? 1 - rank : -1, rank});
    if (const auto quantization = form.isInteger() ? fusion.absorbQuantization() : std::nullopt) {
        const Node& quantize = fusion.model()[fusion.operation().nodes.back()];
        form.outputType = quantization->type;
        form.parameters[ParameterValues::OutputScale] = quantize.input(1);
        form.parameters[ParameterValues::OutputZero] = quantize.input(2);
    }
    return {site.model(), form};
}

/// Takes in a small depthwise convolution that follows.
std::optional<BoundLayer> absorbDepthwise(Fusion& fusion, Index channels) {
    const std::optional<Site> next = fusion.follower();
    const std::optional<LayerForm> form = next && (*next)->is("Conv") ? layerFormOf(*next, true) : std::nullopt;
    if (!form || form->groups != channels) return std::nullopt;
    const BoundLayer layer(fusion.model(), *form);
    const Window& window = form->window->window();
    if (!layer.isFixedFloatConvolution() || !isDepthwise(layer.spec()) ||
        std::max(window.y.reach(), window.x.reach()) > 5)
        return std::nullopt;
    fusion.absorb(*next);
    return withTail(fusion, *next, *form);
}

/// Takes in a MaxPool that halves the image.
bool absorbPooling(Fusion& fusion) {
    const std::optional<Site> next = fusion.follower();
    const Extents two{2, 2};
    if (!next || !(*next)->is("MaxPool") || (*next)->integers("kernel_shape") != two ||
        (*next)->integers("strides") != two || (*next)->integers("pads", Extents(4)) != Extents(4) ||
        (*next)->integer("ceil_mode", 0) != 0 || (*next)->text("auto_pad", "NOTSET") != "NOTSET")
        return false;
    fusion.absorb(*next);
    return true;
}

/// Reads past a Mul by one factor for each image and channel.
void takeGate(const Site& site, LayerForm& form) {
    const std::optional<Site> product = site.source(0, "Mul");
    if (!product || site.model().uses(form.input).size() > 1 || product->rank(0) != 4 || product->rank(1) != 4) return;
    for (std::size_t slot = 0; slot < 2; ++slot) {
        const Shape& gate = *product->type(slot).shape;
        const Shape& image = *product->type(1 - slot).shape;
        if (product->constant(slot) || gate[2] != Dim(1) || gate[3] != Dim(1) || image[3] == Dim(1) ||
            !gate[0].provablyEquals(image[0]) || !gate[1].provablyEquals(image[1]))
            continue;
        form.gate = (*product)->input(slot);
        form.input = (*product)->input(1 - slot);
    }
}

std::unique_ptr<Kernel> buildLayer(Fusion& fusion) {
    BoundLayer layer = withTail(fusion, fusion, *layerFormOf(fusion, fusion.optimizes()));
    const LayerForm& form = layer.form;
    const Index inputChannels = form.inputChannels();
    std::vector<ValueId>& inputs = fusion.operation().inputs;
    if (layer.isPointwise() && !form.tail.residual) {
        if (const std::optional<BoundLayer> depthwise = absorbDepthwise(fusion, form.channels())) {
            inputs = {form.input, depthwise->form.tail.residual};
            return std::make_unique<LayerKernel>(
                *depthwise, makeDepthwise(depthwise->spec(), fusion.engine(), layer.spec()), inputChannels, false);
        }
    }
    if (layer.isPointwise() && fusion.optimizes()) takeGate(fusion, layer.form);
    inputs = {form.input, form.tail.residual, form.gate};
    for (const std::size_t name : layer.fed)
        inputs.push_back(form.parameters[name]);
    if (!layer.fed.empty()) return std::make_unique<LayerKernel>(layer, nullptr, inputChannels, false);

    LayerSpec spec = layer.spec();
    spec.pools = winogradTile(spec) > 0 && !form.tail.residual && absorbPooling(fusion);
    return std::make_unique<LayerKernel>(layer, makeConvolver(spec, fusion.engine()), inputChannels, spec.pools);
}

bool supportsLayer(const Site& site) {
    return layerFormOf(site, false).has_value();
}

/// A right-hand matrix that changes is better served by the general product.
bool supportsMatMul(const Site& site) {
    return supportsLayer(site) && (site.constant(1) || isQuantizedLayer(site));
}

} // namespace

bool isQuantizedLayer(const Site& site) {
    if (!site->is("Conv") && !site->is("Gemm") && !site->is("MatMul")) return false;
    const std::optional<LayerForm> form = layerFormOf(site, true);
    return form && form->isInteger();
}

KernelRules layerKernels() {
    constexpr std::string_view window = "auto_pad dilations group kernel_shape pads strides";
    constexpr auto heavy = KernelRule::Role::Heavy;
    return {
        {"Conv", 1, window, supportsLayer, buildLayer, heavy},
        {"ConvTranspose", 1, "auto_pad dilations group kernel_shape output_padding pads strides", supportsLayer,
         buildLayer, heavy},
        {"ConvInteger", 10, window, supportsLayer, buildLayer, heavy},
        {"QLinearConv", 10, window, supportsLayer, buildLayer, heavy},
        {"Gemm", 7, "alpha beta transA transB", supportsLayer, buildLayer, heavy},
        {"QGemm", 1, "alpha transA transB", supportsLayer, buildLayer, heavy, 1, microsoftDomain},
        {"MatMul", 1, "", supportsMatMul, buildLayer, heavy},
        {"MatMulInteger", 10, "", supportsLayer, buildLayer, heavy},
        {"QLinearMatMul", 10, "", supportsLayer, buildLayer, heavy},
    };
}

} // namespace netsmith::cpu
