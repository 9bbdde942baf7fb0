#include "backends/cpu/kernels/Quantize.h"

#include "backends/cpu/Blocks.h"
#include "backends/cpu/compiler/Registry.h"
#include "backends/cpu/compiler/Tails.h"
#include "backends/cpu/kernels/Elementwise.h"
#include "backends/cpu/kernels/Views.h"

namespace netsmith::cpu {
namespace {

using simd::Arithmetic;
using simd::Quantization;

bool isNarrow(DataType type) {
    return isByte(type) || type == DataType::UInt16 || type == DataType::Int16;
}

/// From the scale at `slot` and the zero point after it, each of one element.
Quantization readQuantization(const Call& call, DataType type, std::size_t slot) {
    if (call.input(slot).size() != 1 || (call.has(slot + 1) && call.input(slot + 1).size() != 1))
        throw Error(msg("Expected one scale and one zero point."));
    Quantization quantization{type, *call.input(slot).as<float>()};
    if (!call.has(slot + 1)) return quantization;
    const View& zero = call.input(slot + 1);
    if (zero.type == DataType::UInt8) quantization.zero = *zero.as<std::uint8_t>();
    if (zero.type == DataType::Int8) quantization.zero = *zero.as<std::int8_t>();
    if (zero.type == DataType::UInt16) quantization.zero = *zero.as<std::uint16_t>();
    if (zero.type == DataType::Int16) quantization.zero = *zero.as<std::int16_t>();
    return quantization;
}

Rows<std::byte> bytesOf(const Block::Operand& operand, DataType type) {
    return {operand.data, operand.rowStride * (bitsOf(type) / 8)};
}

bool supportsQuantize(const Site& site) {
    return site.element(0) == DataType::Float32 && site.element(1) == DataType::Float32 && site.size(1) == 1 &&
           isNarrow(site.outputType().element) && site->integer("block_size", 0) == 0;
}

std::unique_ptr<Kernel> buildQuantize(Fusion& fusion) {
    return makeKernel([type = fusion.outputType().element](Call& call) {
        const Quantization quantization = readQuantization(call, type, 1);
        const View x = withUnitStride(call, call.input(0));
        const View y = call.allocateLike(x, type, x.shape);
        forEachBlock(call.workers(), {&y, &x}, [&](const Block& block) {
            simd::quantize(block.area, block.operands[1].rows<float>(), bytesOf(block.operands[0], type), quantization);
        });
        call.setOutput(y);
    });
}

bool givesFloats(const Site& site) {
    return site.element(1) == DataType::Float32 && site.outputType().element == DataType::Float32 &&
           site->integer("block_size", 0) == 0 && (!site.has(2) || site.element(2) == site.element(0));
}

bool supportsDequantize(const Site& site) {
    return givesFloats(site) && isNarrow(site.element(0)) && site.size(1) == 1;
}

void dequantize(Call& call) {
    const View x = withUnitStride(call, call.input(0));
    const Quantization quantization = readQuantization(call, x.type, 1);
    const View y = call.allocateLike(x, DataType::Float32, x.shape);
    forEachBlock(call.workers(), {&y, &x}, [&](const Block& block) {
        simd::dequantize(block.area, bytesOf(block.operands[1], x.type), block.operands[0].rows<float>(), quantization);
    });
    call.setOutput(y);
}

bool supportsDequantizeAxis(const Site& site) {
    return givesFloats(site) && (isByte(site.element(0)) || site.element(0) == DataType::Int32);
}

std::unique_ptr<Kernel> buildDequantizeAxis(Fusion& fusion) {
    return makeKernel([given = fusion->integer("axis", 1)](Call& call) {
        const View& x = call.input(0);
        const auto alongAxis = [&](const View& parameter) {
            if (parameter.size() == 1) return reshape(call, parameter, {});
            const int axis = resolveAxis(given, x.rank());
            if (parameter.shape != Dims{x.shape[axis]})
                throw Error(
                    msg("Expected %1 scales and zero points, but found [%2].", x.shape[axis], toText(parameter.shape)));
            Dims shape = Dims::filled(x.rank() - axis, 1);
            shape[0] = x.shape[axis];
            return reshape(call, parameter, shape);
        };
        View steps = toFloats(call, x);
        if (call.has(2)) steps = combine(call, Arithmetic::Subtract, steps, toFloats(call, alongAxis(call.input(2))));
        call.setOutput(combine(call, Arithmetic::Multiply, steps, alongAxis(call.input(1))));
    });
}

/// The operands, and then the result.
using Quantizations = std::array<Quantization, 3>;

void combineBytes(Call& call, Arithmetic operation, const View& left, const View& right, const Quantizations& as,
                  simd::Bounds bounds) {
    const Dims shape = broadcastShape(left.shape, right.shape);
    const View y = call.allocateLike((left.size() >= right.size() ? left : right).broadcast(shape), as[2].type, shape);
    const View first = call.inOrder(left.broadcast(shape), y.order());
    const View second = call.inOrder(right.broadcast(shape), y.order());
    forEachBlock(call.workers(), {&y, &first, &second}, [&](const Block& block) {
        const auto& [out, a, b] = block.operands;
        simd::combineQuantized(operation, block.area, {a.rows<std::byte>(), as[0]}, {b.rows<std::byte>(), as[1]},
                               {out.rows<std::byte>(), as[2]}, bounds);
    });
    call.setOutput(y);
}

Arithmetic operationOf(const Node& node) {
    return node.op.ends_with("Add") ? Arithmetic::Add : Arithmetic::Multiply;
}

std::optional<Quantization> operandOf(const Site& site, std::size_t slot) {
    const std::optional<Site> source = site.source(slot, "DequantizeLinear");
    return source ? source->quantization() : std::nullopt;
}

bool supportsDequantizedPair(const Site& site) {
    return site->inputs.size() == 2 && operandOf(site, 0) && operandOf(site, 1);
}

std::unique_ptr<Kernel> buildDequantizedPair(Fusion& fusion) {
    const Arithmetic operation = operationOf(fusion.node());
    const simd::Bounds bounds = absorbBounds(fusion);
    const std::optional<Quantization> result = fusion.absorbQuantization();
    if (!result)
        return makeKernel(
            [=](Call& call) { call.setOutput(combine(call, operation, call.input(0), call.input(1), bounds)); });
    for (std::size_t slot = 0; slot < 2; ++slot)
        fusion.operation().inputs[slot] = (*fusion.source(slot, "DequantizeLinear"))->input(0);
    const Quantizations as{*operandOf(fusion, 0), *operandOf(fusion, 1), *result};
    return makeKernel([=](Call& call) { combineBytes(call, operation, call.input(0), call.input(1), as, bounds); },
                      "8-bit");
}

bool supportsLinearPair(const Site& site) {
    const auto isFloat = [&](std::size_t slot) { return site.element(slot) == DataType::Float32; };
    return isByte(site.element(0)) && site.element(3) == site.element(0) && isFloat(1) && isFloat(4) && isFloat(6);
}

std::unique_ptr<Kernel> buildLinearPair(Fusion& fusion) {
    const auto run = [operation = operationOf(fusion.node())](Call& call) {
        const auto at = [&](std::size_t slot) { return readQuantization(call, call.input(0).type, slot); };
        combineBytes(call, operation, call.input(0), call.input(3), {at(1), at(4), at(6)}, {});
    };
    return makeKernel(run, "8-bit");
}

using ByteTable = std::array<std::byte, 256>;

ByteTable tabulate(const Quantization& input, const simd::Activation& activation, const Quantization& output) {
    ByteTable table;
    std::array<float, 256> reals;
    for (std::size_t value = 0; value < table.size(); ++value)
        table[value] = static_cast<std::byte>(value);
    simd::dequantize({1, 256}, {table.data()}, {reals.data()}, input);
    simd::finish({1, 256}, {reals.data()}, {reals.data()}, {.activation = activation});
    simd::quantize({1, 256}, {reals.data()}, {table.data()}, output);
    return table;
}

} // namespace

std::unique_ptr<Kernel> fuseQuantizedActivation(Fusion& fusion, const simd::Activation& activation) {
    const std::optional<Quantization> input = operandOf(fusion, 0);
    const std::optional<Quantization> output = input ? fusion.absorbQuantization() : std::nullopt;
    if (!output) return nullptr;
    fusion.operation().inputs = {(*fusion.source(0, "DequantizeLinear"))->input(0)};
    const auto run = [type = output->type, table = tabulate(*input, activation, *output)](Call& call) {
        const View x = withUnitStride(call, call.input(0));
        const View y = call.allocateLike(x, type, x.shape);
        forEachBlock(call.workers(), {&y, &x}, [&](const Block& block) {
            for (Index row = 0; row < block.area.rows; ++row)
                std::ranges::transform(std::span(block.operands[1].rows<std::uint8_t>()[row], block.area.columns),
                                       block.operands[0].rows<std::byte>()[row],
                                       [lookup = table.data()](std::uint8_t value) { return lookup[value]; });
        });
        call.setOutput(y);
    };
    return makeKernel(run, "8-bit table");
}

KernelRules quantizeKernels() {
    constexpr std::string_view attributes = "axis block_size saturate output_dtype";
    return {
        {"QuantizeLinear", 10, attributes, supportsQuantize, buildQuantize},
        {"DequantizeLinear", 10, attributes, supportsDequantize, [](Fusion&) { return makeKernel(dequantize); }},
        {"DequantizeLinear", 10, attributes, supportsDequantizeAxis, buildDequantizeAxis},
        {"Add", 10, "", supportsDequantizedPair, buildDequantizedPair},
        {"Mul", 10, "", supportsDequantizedPair, buildDequantizedPair},
        {.op = "QLinearAdd", .supports = supportsLinearPair, .build = buildLinearPair, .domain = microsoftDomain},
        {.op = "QLinearMul", .supports = supportsLinearPair, .build = buildLinearPair, .domain = microsoftDomain},
    };
}

} // namespace netsmith::cpu
