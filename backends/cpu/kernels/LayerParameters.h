#pragma once

#include "backends/cpu/compiler/Tails.h"
#include "backends/cpu/layers/Convolver.h"

// Conv, Gemm and MatMul in all their float and integer spellings, brought to one form.

namespace netsmith::cpu {

/// What a layer is made of besides its input. `Part` is a value of the model, or what that holds.
template <class Part>
struct LayerParameters {
    enum Name : std::uint8_t {
        Weights,
        WeightScale,
        WeightZero,
        Bias,
        BiasScale,
        BiasZero,
        InputScale,
        InputZero,
        OutputScale,
        OutputZero,
        Count,
    };

    std::array<Part, Count> parts;

    Part& operator[](std::size_t name) { return parts[name]; }
    const Part& operator[](std::size_t name) const { return parts[name]; }
};

using ParameterValues = LayerParameters<ValueId>;
using ParameterWeights = LayerParameters<std::optional<Weight>>;

/// What is known of a layer without its weights.
struct LayerForm {
    ValueId input;
    ParameterValues parameters;
    DataType inputType = DataType::Float32;
    DataType outputType = DataType::Float32;
    Extents weightShape;
    /// Set for a convolution.
    std::optional<WindowRule> window;
    /// For a ConvTranspose whose windows tile the output: their size. It is a pointwise convolution with a column for
    /// each channel and pixel of a window.
    Area upsampling{1, 1};
    Index groups = 1;
    bool transposesInput = false;
    /// Whether the weights are stored as [inputs, channels].
    bool transposedWeights = false;
    float alpha = 1;
    float beta = 1;
    Area likelySize;
    Index likelyBatch = 1;
    Tail tail;
    /// A factor for each image and input channel, as squeeze-and-excite gives.
    ValueId gate;

    Index channels() const { return weightShape[transposedWeights ? 1 : 0]; }
    Index columnsPerChannel() const { return upsampling.rows * upsampling.columns; }
    /// Of all groups.
    Index inputChannels() const { return weightShape[transposedWeights ? 0 : 1] * groups; }
    bool isInteger() const { return inputType != DataType::Float32; }
};

/// Nothing unless the node is a layer that we run. With `seesThrough`, one whose input and weights are both
/// dequantized from bytes reads those bytes.
std::optional<LayerForm> layerFormOf(const Site& site, bool seesThrough);

/// Works the scales, zero points, bias and tail into the weights and the epilogue.
LayerSpec specify(const LayerForm& form, const ParameterWeights& parameters);

} // namespace netsmith::cpu
