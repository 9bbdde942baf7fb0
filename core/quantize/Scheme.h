#pragma once

#include "core/graph/DataType.h"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace netsmith {

class Archive;

/// What a layer computes in.
enum class LayerPrecision : std::uint8_t { Int8, Int16, Float };

std::span<const std::string_view> namesOf(LayerPrecision);

/// How the values of a tensor become integers.
struct Encoding {
    /// 8 or 16: the width of the stored type.
    int bits = 8;
    bool isSigned = false;
    /// Zero lies in the middle of the type. Weights are always symmetric.
    bool symmetric = false;
    /// For a symmetric encoding, the most steps from zero. 0 takes all that the type has.
    int steps = 0;

    DataType type() const;
    int lowest() const { return isSigned ? -(1 << (bits - 1)) : 0; }
    int highest() const { return lowest() + (1 << bits) - 1; }
    int middle() const { return lowest() + (1 << (bits - 1)); }
    int stepsFromZero() const { return steps > 0 ? steps : highest() - middle(); }
    /// The same with 16 bits.
    Encoding widened() const { return {.bits = 16, .isSigned = isSigned, .symmetric = symmetric}; }

    void fields(Archive& archive);
    bool operator==(const Encoding&) const = default;
};

/// What a runtime or an accelerator accepts. The defaults suit ONNX Runtime on any CPU.
struct Scheme {
    static constexpr std::string_view defaultName = "int8";

    /// Activations are quantized at run time, so nothing is calibrated.
    bool dynamic = false;
    Encoding activations;
    /// Without VNNI, u8 × s8 kernels add pairs of products in 16 bits. Weights within ±64 cannot overflow that.
    Encoding weights{.isSigned = true, .symmetric = true, .steps = 64};
    /// A more exact and slower encoding, for the layers that need it.
    std::optional<Encoding> fineWeights;
    bool perChannel = true;
    bool powerOfTwo = false;
    /// What recovery raises a sensitive layer to.
    LayerPrecision raiseTo = LayerPrecision::Float;
    /// Of Conv, Gemm and MatMul, those that are quantized.
    std::vector<std::string> layers{"Conv", "Gemm", "MatMul"};
    /// Operators that run on integers between layers, and give their output a scale of its own.
    std::vector<std::string> rescaling{"Add",       "AveragePool", "Clip", "Concat", "GlobalAveragePool",
                                       "LeakyRelu", "Mul",         "Relu", "Sigmoid"};
    /// Operators that run on integers between layers, with one scale for inputs and outputs.
    std::vector<std::string> sharing{"Flatten", "MaxPool", "Reshape",   "Resize",   "Slice",
                                     "Split",   "Squeeze", "Transpose", "Unsqueeze"};
    /// The newest opset that the runtime takes; 0 for no limit.
    int maxOpset = 0;

    /// Whether its products can overflow in kernels without VNNI.
    bool maySaturate() const;

    void fields(Archive& archive);
};

/// The default comes first.
std::vector<std::string> schemeNames();
/// A built-in scheme by its name, or else a YAML file. Throws, listing the names, if it is neither.
Scheme loadScheme(const std::string& nameOrFile);

} // namespace netsmith
