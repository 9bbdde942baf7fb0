#include "backends/cpu/compiler/Registry.h"
#include "backends/cpu/kernels/Views.h"
#include "backends/cpu/layers/Resampler.h"

namespace netsmith::cpu {
namespace {

constexpr std::size_t scalesSlot = 2;
constexpr std::size_t sizesSlot = 3;
/// Where the starts, ends and axes of a fused Slice begin.
constexpr std::size_t cropSlot = 4;

template <class Choice>
std::optional<Choice> choose(std::string_view word, std::initializer_list<std::string_view> words) {
    const auto* found = std::ranges::find(words, word);
    return found != words.end() ? std::optional(static_cast<Choice>(found - words.begin())) : std::nullopt;
}

std::optional<Sampling> samplingOf(const Site& site) {
    const bool isOld = site->is("Upsample");
    auto filter = choose<Sampling::Filter>(site->text("mode", "nearest"), {"nearest", "linear"});
    const auto mapping =
        choose<Sampling::Mapping>(site->text("coordinate_transformation_mode", isOld ? "asymmetric" : "half_pixel"),
                                  {"half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"});
    const auto rounding = choose<Sampling::Rounding>(site->text("nearest_mode", isOld ? "floor" : "round_prefer_floor"),
                                                     {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
    if (site->integer("antialias", 0) != 0)
        filter = filter == Sampling::Filter::Linear ? std::optional(Sampling::Filter::Antialiased) : std::nullopt;
    if (!filter || !mapping || !rounding || site->text("keep_aspect_ratio_policy", "stretch") != "stretch")
        return std::nullopt;
    return Sampling{*filter, *mapping, *rounding, site->integer("exclude_outside", 0) != 0};
}

/// The axis that keeps its size along with the first: 1 or 3.
std::optional<int> channelAxisOf(const Site& site) {
    const std::optional<Shape>& input = site.type(0).shape;
    const std::optional<Shape>& output = site.outputType().shape;
    if (site.rank(0) != 4) return std::nullopt;
    const std::optional<Weight> scales = site.constant(site->is("Upsample") ? 1 : scalesSlot);
    const auto keeps = [&](int axis) {
        if (scales && scales->size() == 4) return scales->load().toVector<float>()[axis] == 1;
        return output && output->size() == 4 && (*input)[axis].provablyEquals((*output)[axis]);
    };
    for (const int axis : isByte(site.element(0)) ? std::array{3, 1} : std::array{1, 3})
        if (keeps(0) && keeps(axis)) return axis;
    return std::nullopt;
}

bool supportsResize(const Site& site) {
    const std::optional<Sampling> sampling = samplingOf(site);
    const std::optional<int> channelAxis = channelAxisOf(site);
    if (!sampling || !channelAxis) return false;
    const bool isPicture = site.element(0) == DataType::UInt8 && channelAxis == 3;
    const Index channels = (*site.type(0).shape)[*channelAxis].size;
    switch (sampling->filter) {
    case Sampling::Filter::Nearest: return true;
    case Sampling::Filter::Linear: return isPicture || site.element(0) == DataType::Float32;
    case Sampling::Filter::Antialiased: return isPicture && channels >= 1 && channels <= 4;
    }
    return false;
}

class ResizeKernel final : public Kernel {
public:
    ResizeKernel(Sampling sampling, int channelAxis)
        : m_resampler(sampling), m_channelsLast(channelAxis == 3),
          m_axes(m_channelsLast ? Dims{0, 3, 1, 2} : Dims::sequence(4)) {}

    void run(Call& call) override {
        const View given = call.input(0);
        if (given.rank() != 4) throw Error(msg("Expected an input of 4 axes, but found [%1].", toText(given.shape)));
        const View x = given.permuted(m_axes);
        Stretch down = stretchOf(call, m_axes[2]);
        Stretch across = stretchOf(call, m_axes[3]);
        if (stretchOf(call, 0).output != x.shape[0] || stretchOf(call, m_axes[1]).output != x.shape[1])
            throw Error(msg("The model declares that the batch and the channels keep their sizes, but they do not."));
        const Dims shape{x.shape[0], x.shape[1], down.output, across.output};
        if (shape == x.shape) return call.setOutput(cropped(call, given));

        const Dims order = channelsLastOrder(4);
        const View y =
            m_channelsLast ? call.engine().allocate(x.type, shape, order) : call.allocateImage(x.type, shape);
        const View wanted = cropped(call, m_channelsLast ? y.permuted(order) : y);
        call.setOutput(wanted);
        if (wanted.size() == 0) return;
        const Index corner = (wanted.data - y.data) / y.elementBytes() / Image(y).stride;
        down.first = corner / across.output % down.output;
        down.count = wanted.shape[m_axes[2]];
        across.first = corner % across.output;
        across.count = wanted.shape[m_axes[3]];
        m_resampler.run(m_channelsLast ? call.inOrder(x, order) : channelsLast(call, x), y, down, across,
                        call.engine());
    }

private:
    static View cropped(Call& call, const View& whole) {
        return call.has(cropSlot) ? slice(call, whole, cropSlot) : whole;
    }

    static Stretch stretchOf(const Call& call, Index axis) {
        constexpr float largest = 1 << 30;
        Stretch stretch{.input = call.input(0).shape[axis]};
        const bool scaled = call.has(scalesSlot) && call.input(scalesSlot).size() > 0;
        const View& list = call.input(scaled ? scalesSlot : sizesSlot);
        if (list.shape != Dims{4} || (scaled && list.type != DataType::Float32))
            throw Error(msg("Expected 4 scales or 4 sizes, but found [%1].", toText(list.shape)));
        const auto input = static_cast<float>(stretch.input);
        const float wanted =
            scaled ? list.as<float>()[axis * list.strides[0]] * input : static_cast<float>(list.integerAt(axis));
        if (!(wanted >= 0 && wanted <= largest) || (input == 0 && wanted > 0))
            throw Error(msg("An axis of size %1 cannot be resized to %2.", stretch.input, wanted));
        stretch.output = scaled ? static_cast<Index>(wanted) : list.integerAt(axis);
        stretch.scale = scaled ? list.as<float>()[axis * list.strides[0]] : wanted / input;
        return stretch;
    }

    Resampler m_resampler;
    bool m_channelsLast;
    /// Those of the batch, the channels, the height and the width.
    Dims m_axes;
};

std::unique_ptr<Kernel> buildResize(Fusion& fusion) {
    const Sampling sampling = *samplingOf(fusion);
    if (sampling.filter == Sampling::Filter::Nearest) keepQuantized(fusion, 1);
    std::vector<ValueId>& inputs = fusion.operation().inputs;
    inputs.resize(cropSlot);
    if (fusion->is("Upsample")) inputs[scalesSlot] = inputs[1];
    inputs[1] = {};
    const std::optional<Site> crop = fusion.follower();
    if (crop && (*crop)->is("Slice") && (*crop)->input(0) == fusion.output() && crop->has(1) && !crop->has(4)) {
        inputs.insert(inputs.end(), (*crop)->inputs.begin() + 1, (*crop)->inputs.end());
        fusion.absorb(*crop);
    }
    return std::make_unique<ResizeKernel>(sampling, *channelAxisOf(fusion));
}

} // namespace

KernelRules resizeKernels() {
    constexpr auto heavy = KernelRule::Role::Heavy;
    return {
        {"Resize", 11,
         "antialias coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value "
         "keep_aspect_ratio_policy mode nearest_mode",
         supportsResize, buildResize, heavy},
        {"Upsample", 9, "mode", supportsResize, buildResize, heavy},
    };
}

} // namespace netsmith::cpu
