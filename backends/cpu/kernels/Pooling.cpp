#include "backends/cpu/compiler/Registry.h"
#include "backends/cpu/layers/Geometry.h"
#include "backends/cpu/simd/Windows.h"

namespace netsmith::cpu {
namespace {

enum class Pool : std::uint8_t { Largest, Average, AverageWithPadding };

/// The taps of a window that fall inside the input.
struct Taps {
    Index first;
    Index count;
    /// What an average divides by.
    Index divisor;

    Taps(const Span& span, Index position, Index size, Pool pool) {
        const Index start = span.start(position);
        first = std::max<Index>(start, 0);
        count = std::min(start + span.size, size) - first;
        divisor = pool == Pool::AverageWithPadding ? std::min(span.size, size + span.after - start) : count;
    }
};

void poolRow(const View& x, const Image& input, const Image& output, const Window& window, Pool pool, Index row) {
    const Taps down(window.y, row % output.height, input.height, pool);
    for (Index column = 0; column < output.width;) {
        const Taps across(window.x, column, input.width, pool);
        // Windows that lie wholly inside form one run.
        const Index pixels =
            across.count < window.x.size
                ? 1
                : std::min(output.width - column, (input.width - across.first - across.count) / window.x.stride + 1);
        const simd::PoolRun run{.input = input.bytes(input.pixel(row / output.height, down.first, across.first)).data,
                                .taps = {down.count, across.count},
                                .rowStep = input.width * input.stride,
                                .columnStep = input.stride,
                                .pixelStep = window.x.stride * input.stride,
                                .output = output.bytes(row * output.width + column).data,
                                .outputStep = output.stride,
                                .pixels = pixels,
                                .channels = input.channels};
        if (pool == Pool::Largest)
            simd::maxPool(run, x.type);
        else
            simd::averagePool(run, static_cast<float>(down.divisor * across.divisor));
        column += pixels;
    }
}

std::optional<WindowRule> windowOf(const Site& site) {
    const std::optional<WindowRule> rule = WindowRule::of(site.node(), site->integers("kernel_shape"));
    const auto suits = [](const Span& span) {
        return span.dilation == 1 && std::max(span.before, span.after) < span.size;
    };
    return rule && suits(rule->window().y) && suits(rule->window().x) ? rule : std::nullopt;
}

void poolImage(Workers& workers, const View& x, const View& y, const Window& window, Pool pool) {
    const Image input(x);
    const Image output(y);
    const Index cost = output.width * output.channels * window.x.size * window.y.size / 4;
    workers.forRanges(output.batch * output.height, cost, [&](Index first, Index count) {
        for (Index row = first; row < first + count; ++row)
            poolRow(x, input, output, window, pool, row);
    });
}

std::unique_ptr<Kernel> buildPool(Fusion& fusion) {
    const bool countsPadding = fusion->integer("count_include_pad", 0) != 0;
    const Pool pool = fusion->is("MaxPool") ? Pool::Largest : countsPadding ? Pool::AverageWithPadding : Pool::Average;
    return makeKernel([pool, rule = *windowOf(fusion)](Call& call) {
        Dims shape = call.input(0).shape;
        Window window = rule.apply(shape);
        View x = channelsLast(call, call.input(0));
        if (window.y.size > 2 * window.y.stride + 1) {
            // Windows that overlap much share the work along their rows.
            const View across =
                call.engine().allocate(x.type, {shape[0], shape[1], x.shape[2], shape[3]}, channelsLastOrder(4));
            poolImage(call.workers(), x, across, {{}, std::exchange(window.x, {})}, pool);
            x = across;
        }
        const View y = call.allocateImage(x.type, shape);
        poolImage(call.workers(), x, y, window, pool);
        call.setOutput(y);
    });
}

} // namespace

KernelRules poolingKernels() {
    return {
        {"MaxPool", 1, "auto_pad ceil_mode dilations kernel_shape pads storage_order strides",
         [](const Site& site) { return (allFloat(site) || isByte(site.element(0))) && windowOf(site); }, buildPool,
         KernelRule::Role::Picks},
        {"AveragePool", 1, "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides",
         [](const Site& site) { return allFloat(site) && windowOf(site); }, buildPool},
    };
}

} // namespace netsmith::cpu
