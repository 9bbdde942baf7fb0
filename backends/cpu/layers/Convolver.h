#pragma once

#include "backends/cpu/layers/Geometry.h"
#include "backends/cpu/simd/Integers.h"

// The ways to compute a convolution. A product with constant weights is one too, with a window of one pixel.

namespace netsmith::cpu {

/// A layer's weights, as a matrix with a column for each output channel.
struct Filter {
    /// Stored as [channels, inputs, taps], or as [inputs, channels] if it is transposed.
    Weight weight;
    bool transposed = false;
    Index channels = 0;
    /// The input channels of one group.
    Index inputs = 0;
    Index taps = 1;
    /// A weight counts as (stored - zero) × factor. One for each channel, or none.
    std::vector<float> zeros;
    std::vector<float> factors;

    Index depth() const { return taps * inputs; }
    /// Writes `count` columns from `first` on as a panel, with its rows ordered by tap and then by input.
    /// Uses the scratch buffer `Term`.
    void readPanel(Index first, Index count, float* panel, Worker& worker) const;
    /// Every panel, a row for each. No panel spans two groups.
    View pack(Index groups, Engine& engine) const;
};

/// One run of a convolution.
struct Job {
    Image input;
    Image output;
    /// Has the output's shape, or no data.
    Image residual;
    Window window;
    /// For a pointwise float layer: a factor for each image and input channel, or no data.
    Image gate;
};

/// What turns a layer's sums into its output.
struct Epilogue {
    DataType output = DataType::Float32;
    /// One for each channel. Integer sums become (sum + offset) × scale + shift, and float ones sum + shift.
    std::vector<std::int32_t> offsets;
    std::vector<float> scales;
    std::vector<float> shifts;
    simd::Activation activation;
    simd::Bounds bounds;
    /// Set if the output is bytes.
    std::optional<simd::Quantization> quantization;
    /// Set if only the bounds come between sums and bytes. Scales and shifts then give steps of the output.
    std::optional<simd::Bounds> steps;

    /// Writes the rows of `sums` to consecutive pixels of the output.
    void store(Area area, Rows<const float> sums, const Job& job, Index pixel, Index channel) const;
    /// Overwrites the sums.
    void store(Area area, Rows<std::int32_t> sums, const Job& job, Index pixel, Index channel) const;
};

struct LayerSpec {
    Filter filter;
    Epilogue epilogue;
    Index groups = 1;
    Window window;
    /// Set for an integer layer. Its scale is in the epilogue.
    std::optional<simd::Quantization> input;
    /// The output's likely height and width, and batch. They guide choices, and other sizes work too.
    Area likelySize;
    Index likelyBatch = 1;
    /// Whether the output is the largest of each 2 × 2 pixels. Only for Winograd.
    bool pools = false;
};

class Convolver {
public:
    virtual ~Convolver() = default;

    virtual void run(const Job& job, Engine& engine) = 0;
    virtual std::string name() const = 0;
};

/// Chooses the fastest way from the layer's shape, and packs the weights.
std::unique_ptr<Convolver> makeConvolver(LayerSpec spec, Engine& engine);

bool isDepthwise(const LayerSpec& spec);
/// 0 where the transforms, or reading the larger weights, would cost more than they save.
int winogradTile(const LayerSpec& spec);

/// Multiplies patches of the input by the weights. It takes every layer.
std::unique_ptr<Convolver> makeDirect(LayerSpec spec, Engine& engine);
/// With `expansion`, the job's input is that of a pointwise float layer before it, whose output is never stored.
std::unique_ptr<Convolver> makeDepthwise(LayerSpec spec, Engine& engine, std::optional<LayerSpec> expansion = {});
std::unique_ptr<Convolver> makeWinograd(LayerSpec spec, int tile, Engine& engine);

/// Every integer up to this is a float.
constexpr Index exactFloatLimit = Index{1} << 24;

} // namespace netsmith::cpu
