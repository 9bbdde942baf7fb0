#include "backends/cpu/kernels/Elementwise.h"

#include "backends/cpu/Blocks.h"
#include "backends/cpu/compiler/Registry.h"
#include "backends/cpu/compiler/Tails.h"
#include "backends/cpu/kernels/Quantize.h"
#include "backends/cpu/kernels/Views.h"

#include <cmath>

namespace netsmith::cpu {
namespace {

using simd::Arithmetic;

/// Sets each element of the first operand from those of the other two.
template <class T, class Function>
void combineElements(const Block& given, Function function) {
    const Block block = given.lengthwise();
    const auto [out, left, right] = block.operands;
    for (Index row = 0; row < block.area.rows; ++row)
        for (Index column = 0; column < block.area.columns; ++column)
            out.at<T>(row, column) = function(left.at<T>(row, column), right.at<T>(row, column));
}

/// Rows of fewer floats are too short for vector code.
constexpr Index shortestVectorRow = 8;

/// Where short rows without gaps each meet the same row, as pixels meet a constant for each channel, joins them into
/// long ones. False if the block is not of that kind.
bool combineJoinedRows(const Block& block, Arithmetic operation, simd::Bounds bounds) {
    constexpr Index joined = 64;
    const auto& [out, left, right] = block.operands;
    const auto [rows, columns] = block.area;
    const auto isDense = [&](const Block::Operand& operand) {
        return operand.columnStride == 1 && operand.rowStride == columns;
    };
    const bool leftRepeats = left.rowStride == 0;
    const Block::Operand& same = leftRepeats ? left : right;
    const Block::Operand& varying = leftRepeats ? right : left;
    if (columns >= shortestVectorRow || rows < joined || same.rowStride != 0 || !isDense(varying) || !isDense(out))
        return false;

    std::array<float, joined * shortestVectorRow> pattern{};
    for (Index row = 0; row < joined; ++row)
        for (Index column = 0; column < columns; ++column)
            pattern[(row * columns) + column] = same.at<float>(0, column);
    const Index length = joined * columns;
    const auto combineFrom = [&](Index row, Area area) {
        const simd::Operand repeated{.rows = {.data = pattern.data(), .stride = 0}};
        const simd::Operand values{.rows = {.data = varying.rows<const float>()[row], .stride = length}};
        simd::combine(operation, area, leftRepeats ? repeated : values, leftRepeats ? values : repeated,
                      {.data = out.rows<float>()[row], .stride = length}, bounds);
    };
    const Index rest = rows % joined;
    combineFrom(0, {.rows = rows / joined, .columns = length});
    if (rest > 0) combineFrom(rows - rest, {.rows = 1, .columns = rest * columns});
    return true;
}

void combineFloats(const Block& block, Arithmetic operation, simd::Bounds bounds) {
    const auto& [out, left, right] = block.operands;
    const auto suits = [](const Block::Operand& operand) {
        return operand.columnStride == 0 || operand.columnStride == 1;
    };
    if (block.area.columns >= shortestVectorRow && suits(left) && suits(right))
        return simd::combine(operation, block.area, {left.rows<const float>(), left.columnStride == 0},
                             {right.rows<const float>(), right.columnStride == 0}, out.rows<float>(), bounds);
    if (combineJoinedRows(block, operation, bounds)) return;
    const auto apply = [&](auto function) {
        combineElements<float>(block,
                               [=](float a, float b) { return std::clamp(function(a, b), bounds.low, bounds.high); });
    };
    switch (operation) {
    case Arithmetic::Add: return apply(std::plus());
    case Arithmetic::Subtract: return apply(std::minus());
    case Arithmetic::Multiply: return apply(std::multiplies());
    case Arithmetic::Divide: return apply(std::divides());
    case Arithmetic::PRelu: return apply([](float a, float b) { return a < 0 ? a * b : a; });
    }
}

View combineBlocks(Call& call, const View& left, const View& right, Callback<const Block&> task) {
    const Dims shape = broadcastShape(left.shape, right.shape);
    const View first = left.broadcast(shape);
    const View second = right.broadcast(shape);
    View result = call.allocateLike(left.size() >= right.size() ? first : second, left.type, shape);
    forEachBlock(call.workers(), {&result, &first, &second}, task);
    return result;
}

template <Arithmetic Operation>
std::unique_ptr<Kernel> buildArithmetic(Fusion& fusion) {
    return makeKernel([bounds = absorbBounds(fusion)](Call& call) {
        call.setOutput(combine(call, Operation, call.input(0), call.input(1), bounds));
    });
}

bool supportsArithmetic(const Site& site) {
    return site->inputs.size() == 2 && allFloat(site);
}

/// For the sizes that a model computes. Overflow wraps around.
Index calculate(std::string_view op, Index left, Index right) {
    const auto a = static_cast<std::uint64_t>(left);
    const auto b = static_cast<std::uint64_t>(right);
    if (op == "Min") return std::min(left, right);
    if (op == "Max") return std::max(left, right);
    if (op != "Div") return static_cast<Index>(op == "Add" ? a + b : op == "Sub" ? a - b : a * b);
    if (right == 0) throw Error(msg("An integer is divided by zero."));
    return right == -1 ? static_cast<Index>(-a) : left / right;
}

bool supportsIntegers(const Site& site) {
    return site->inputs.size() == 2 && site.element(0) == DataType::Int64 && site.element(1) == DataType::Int64;
}

std::unique_ptr<Kernel> buildIntegers(Fusion& fusion) {
    return makeKernel([op = fusion->op](Call& call) {
        call.setOutput(combineBlocks(call, call.input(0), call.input(1), [&](const Block& block) {
            combineElements<Index>(block, [&](Index left, Index right) { return calculate(op, left, right); });
        }));
    });
}

bool supportsActivation(const Site& site) {
    return allFloat(site) && activationOf(site);
}

std::unique_ptr<Kernel> buildActivation(Fusion& fusion) {
    const simd::Activation activation = *activationOf(fusion);
    if (std::unique_ptr<Kernel> table = fuseQuantizedActivation(fusion, activation)) return table;
    return makeKernel([steps = simd::Finish{.activation = activation}](Call& call) {
        const View x = withUnitStride(call, call.input(0));
        const View y = call.allocateLike(x, x.type, x.shape);
        forEachBlock(call.workers(), {&y, &x}, [&](const Block& block) {
            simd::finish(block.area, block.operands[1].rows<float>(), block.operands[0].rows<float>(), steps);
        });
        call.setOutput(y);
    });
}

bool supportsBatchNormalization(const Site& site) {
    return allFloat(site) && site->outputs.size() == 1 && site->integer("training_mode", 0) == 0 &&
           site->integer("spatial", 1) == 1 && site.rank(0) >= 2;
}

std::unique_ptr<Kernel> buildBatchNormalization(Fusion& fusion) {
    return makeKernel([epsilon = fusion->real("epsilon", 1e-5F), bounds = absorbBounds(fusion)](Call& call) {
        const View& x = call.input(0);
        const Index channels = x.shape[resolveAxis(1, x.rank())];
        const auto parameter = [&](std::size_t slot, Index channel) {
            const View& list = call.input(slot);
            if (list.shape != Dims{channels})
                throw Error(msg("Expected parameters for %1 channels, but found [%2].", channels, toText(list.shape)));
            return list.as<float>()[channel * list.strides[0]];
        };
        Dims shape = Dims::filled(x.rank() - 1, 1);
        shape[0] = channels;
        const View factors = call.allocate(x.type, shape);
        const View shifts = call.allocate(x.type, shape);
        for (Index channel = 0; channel < channels; ++channel) {
            const float factor = parameter(1, channel) / std::sqrt(parameter(4, channel) + epsilon);
            factors.as<float>()[channel] = factor;
            shifts.as<float>()[channel] = parameter(2, channel) - parameter(3, channel) * factor;
        }
        call.setOutput(combine(call, Arithmetic::Add, combine(call, Arithmetic::Multiply, x, factors), shifts, bounds));
    });
}

template <class To, class From>
View converted(Call& call, const View& x) {
    View y = call.allocateLike(x, dataTypeOf<To>(), x.shape);
    forEachBlock(call.workers(), {&y, &x}, [](const Block& given) {
        const Block block = given.lengthwise();
        const auto [out, in, unused] = block.operands;
        for (Index row = 0; row < block.area.rows; ++row)
            for (Index column = 0; column < block.area.columns; ++column)
                out.at<To>(row, column) = static_cast<To>(in.at<From>(row, column));
    });
    return y;
}

bool supportsCast(const Site& site) {
    const DataType from = site.element(0);
    const auto to = static_cast<DataType>(site->integer("to", 0));
    const auto isIndex = [](DataType type) { return type == DataType::Int32 || type == DataType::Int64; };
    return from == to || (isIndex(from) && isIndex(to)) || (to == DataType::Float32 && (isIndex(from) || isByte(from)));
}

std::unique_ptr<Kernel> buildCast(Fusion& fusion) {
    return makeKernel([to = static_cast<DataType>(fusion->integer("to", 0))](Call& call) {
        const View& x = call.input(0);
        if (x.type == to) return call.setOutput(x);
        if (to == DataType::Float32) return call.setOutput(toFloats(call, x));
        call.setOutput(to == DataType::Int64 ? converted<std::int64_t, std::int32_t>(call, x)
                                             : converted<std::int32_t, std::int64_t>(call, x));
    });
}

} // namespace

View combine(Call& call, Arithmetic operation, const View& left, const View& right, simd::Bounds bounds) {
    return combineBlocks(call, left, right, [&](const Block& block) { combineFloats(block, operation, bounds); });
}

View toFloats(Call& call, const View& view) {
    if (view.type == DataType::Int32) return converted<float, std::int32_t>(call, view);
    if (view.type == DataType::Int64) return converted<float, std::int64_t>(call, view);
    const View x = withUnitStride(call, view);
    View y = call.allocateLike(x, DataType::Float32, x.shape);
    forEachBlock(call.workers(), {&y, &x}, [&](const Block& block) {
        simd::dequantize(block.area, block.operands[1].rows<std::byte>(), block.operands[0].rows<float>(), {x.type});
    });
    return y;
}

View withUnitStride(Call& call, const View& view) {
    const Dims order = view.order();
    for (int position = view.rank() - 1; position >= 0; --position)
        if (view.shape[order[position]] > 1)
            return view.strides[order[position]] == 1 ? view : call.inOrder(view, order);
    return view;
}

KernelRules elementwiseKernels() {
    KernelRules rules{
        {"Add", 7, "", supportsArithmetic, buildArithmetic<Arithmetic::Add>},
        {"Sum", 8, "", supportsArithmetic, buildArithmetic<Arithmetic::Add>},
        {"Sub", 7, "", supportsArithmetic, buildArithmetic<Arithmetic::Subtract>},
        {"Mul", 7, "", supportsArithmetic, buildArithmetic<Arithmetic::Multiply>},
        {"Div", 7, "", supportsArithmetic, buildArithmetic<Arithmetic::Divide>},
        {"PRelu", 7, "", supportsArithmetic, buildArithmetic<Arithmetic::PRelu>},
        {"Clip", 6, "min max", supportsActivation, buildActivation},
        {"LeakyRelu", 6, "alpha", supportsActivation, buildActivation},
        {"HardSigmoid", 6, "alpha beta", supportsActivation, buildActivation},
        {"HardSwish", 14, "", supportsActivation, buildActivation},
        {"Gelu", 20, "approximate", supportsActivation, buildActivation},
        {"Erf", 9, "", supportsActivation, buildActivation},
        {"BatchNormalization", 7, "epsilon momentum spatial training_mode", supportsBatchNormalization,
         buildBatchNormalization},
        {"Cast", 6, "to saturate round_mode", supportsCast, buildCast},
    };
    for (const std::string_view op : {"Relu", "Sigmoid", "Tanh", "Exp", "Sqrt"})
        rules.push_back({op, 6, "", supportsActivation, buildActivation});
    for (const std::string_view op : {"Add", "Sub", "Mul", "Div", "Min", "Max"})
        rules.push_back({op, 8, "", supportsIntegers, buildIntegers});
    return rules;
}

} // namespace netsmith::cpu
