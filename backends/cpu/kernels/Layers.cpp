#include "backends/cpu/kernels/Layers.h"

#include "backends/cpu/compiler/Registry.h"
#include "backends/cpu/kernels/LayerParameters.h"
#include "backends/cpu/kernels/Views.h"

namespace netsmith::cpu {
namespace {

/// Reads its input, then the residual, then the parameters that are no constants.
class LayerKernel final : public Kernel {
public:
    LayerKernel(LayerForm form, Fusion& fusion) : m_form(std::move(form)) {
        std::vector<ValueId>& inputs = fusion.operation().inputs;
        inputs = {m_form.input, m_form.tail.residual};
        for (std::size_t name = 0; name < ParameterValues::Count; ++name) {
            const ValueId value = m_form.parameters[name];
            m_parameters[name] = fusion.model().constant(value);
            if (!value || m_parameters[name]) continue;
            m_fed.push_back(name);
            inputs.push_back(value);
        }
        if (!m_fed.empty()) return;
        m_convolver = makeConvolver(specify(m_form, std::exchange(m_parameters, {})), fusion.engine());
    }

    std::string implementation() const override { return m_convolver->name(); }

    void run(Call& call) override {
        if (!m_fed.empty()) {
            ParameterWeights parameters = m_parameters;
            for (std::size_t index = 0; index < m_fed.size(); ++index)
                parameters[m_fed[index]] = call.datum(index + 2).tensor();
            m_convolver = makeConvolver(specify(m_form, parameters), call.engine());
        }
        call.setOutput(m_form.window ? convolve(call) : multiply(call));
    }

private:
    void requireChannels(const View& x, int axis) const {
        if (x.shape[axis] != m_form.inputChannels())
            throw Error(msg("Its weights expect %1 inputs on axis %2, but the input has the shape [%3].",
                            m_form.inputChannels(), axis, toText(x.shape)));
    }

    void compute(Call& call, const View& x, const View& y, const std::optional<View>& residual, const Window& window) {
        if (y.size() == 0) return;
        const View input = channelsLast(call, x);
        const View addend = residual ? channelsLast(call, *residual) : View();
        m_convolver->run({Image(input), Image(y), residual ? Image(addend) : Image(), window}, call.engine());
    }

    View convolve(Call& call) {
        const View& x = call.input(0);
        Dims shape = x.shape;
        const Window window = m_form.window->apply(shape);
        requireChannels(x, 1);
        shape[1] = m_form.channels();
        View y = call.allocateImage(m_form.outputType, shape);
        compute(call, x, y, call.has(1) ? std::optional(call.input(1).broadcast(shape)) : std::nullopt, window);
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
                call.has(1) ? std::optional(rowsOf(call.input(1).broadcast(shape))) : std::nullopt, {});
        return y;
    }

    LayerForm m_form;
    ParameterWeights m_parameters;
    /// The parameters that each run supplies, which has to pack the weights anew.
    std::vector<std::size_t> m_fed;
    std::unique_ptr<Convolver> m_convolver;
};

void fuseTail(Fusion& fusion, LayerForm& form) {
    const int rank = form.window ? static_cast<int>(form.weightShape.size()) : fusion.outputType().rank().value_or(1);
    form.tail = absorbTail(fusion, {form.channels(), form.window ? 1 - rank : -1, rank});
    if (!form.isInteger() || form.tail.residual || form.tail.activation.curve != simd::Activation::Curve::None) return;
    if (const std::optional<simd::Quantization> quantization = fusion.absorbQuantization()) {
        const Node& quantize = fusion.model()[fusion.operation().nodes.back()];
        form.outputType = quantization->type;
        form.parameters[ParameterValues::OutputScale] = quantize.input(1);
        form.parameters[ParameterValues::OutputZero] = quantize.input(2);
    }
}

std::unique_ptr<Kernel> buildLayer(Fusion& fusion) {
    LayerForm form = *layerFormOf(fusion, fusion.optimizes());
    if (form.outputType == DataType::Float32) fuseTail(fusion, form);
    return std::make_unique<LayerKernel>(std::move(form), fusion);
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
