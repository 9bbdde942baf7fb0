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
};

/// One run of a convolution.
struct Job {
    Image input;
    Image output;
    /// Has the output's shape, or no data.
    Image residual;
    Window window;
};

/// What turns a layer's sums into its output.
struct Epilogue {
    DataType output = DataType::Float32;
    /// One for each channel. Integer sums become (sum + offset) × scale + shift, and float ones sum + shift.
    std::vector<std::int32_t> offsets;
    std::vector<float> scales;
    std::vector<float> shifts;
    simd::Activation activation;
    /// For bytes, in steps from their zero.
    simd::Bounds bounds;
    std::int32_t zero = 0;

    /// Writes the rows of `sums` to consecutive pixels of the output.
    void store(Area area, Rows<const float> sums, const Job& job, Index pixel, Index channel) const;
    void store(Area area, Rows<const std::int32_t> sums, const Job& job, Index pixel, Index channel) const;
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
};

class Convolver {
public:
    virtual ~Convolver() = default;

    virtual void run(const Job& job, Engine& engine) = 0;
    virtual std::string name() const = 0;
};

/// Chooses the fastest way from the layer's shape, and packs the weights.
std::unique_ptr<Convolver> makeConvolver(LayerSpec spec, Engine& engine);

/// Multiplies patches of the input by the weights. It takes every layer.
std::unique_ptr<Convolver> makeDirect(LayerSpec spec, Engine& engine);
std::unique_ptr<Convolver> makeDepthwise(LayerSpec spec, Engine& engine);
std::unique_ptr<Convolver> makeWinograd(LayerSpec spec, int tile, Engine& engine);

/// Every integer up to this is a float.
constexpr Index exactFloatLimit = Index{1} << 24;

} // namespace netsmith::cpu
