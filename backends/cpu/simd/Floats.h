#pragma once

#include "backends/cpu/Basics.h"

#include <limits>

// Vector code for float32 matrices. Input and output may be the same memory, except for `transpose`.

namespace netsmith::cpu::simd {

struct Bounds {
    float low = -std::numeric_limits<float>::infinity();
    float high = std::numeric_limits<float>::infinity();

    bool operator==(const Bounds&) const = default;
};

/// scale × x + shift.
struct Affine {
    float scale = 1;
    float shift = 0;

    bool operator==(const Affine&) const = default;
};

/// outer(curve(inner(x))), times x if it is gated. That covers SiLU, hard-swish and Gelu, however a file spells them.
struct Activation {
    enum class Curve : std::uint8_t { None, Clip, Leaky, Sigmoid, Erf, Tanh, Exp, Sqrt };

    Curve curve = Curve::None;
    /// Adding -0 changes nothing, not even the sign of a zero.
    Affine inner{1, -0.0F};
    Affine outer{1, -0.0F};
    bool gated = false;
    /// For `Clip`.
    Bounds bounds;
    /// For `Leaky`.
    float slope = 0;
};

/// bounds(activation(x + bias) + residual), with a bias for each column. Bias and residual may be null.
struct Finish {
    const float* bias = nullptr;
    Activation activation;
    Rows<const float> residual;
    Bounds bounds;
};

void finish(Area area, Rows<const float> in, Rows<float> out, const Finish& steps);

enum class Arithmetic : std::uint8_t { Add, Subtract, Multiply, Divide, PRelu };

/// A matrix, or one whose rows each repeat a single value.
struct Operand {
    Rows<const float> rows;
    bool repeats = false;
};

void combine(Arithmetic operation, Area area, Operand left, Operand right, Rows<float> out, Bounds bounds = {});

/// `area` is that of the input. It moves bits, so it serves every type of four bytes.
void transpose(Area area, Rows<const float> in, Rows<float> out);

/// Over each row of a matrix without gaps.
void softmax(Area area, const float* in, float* out);
/// Over each row of a matrix without gaps. `shift` may be null.
void normalize(Area area, const float* in, float* out, const float* scale, const float* shift, float epsilon);
/// One mean for each column.
void columnMeans(Area area, Rows<const float> in, float* out);
/// One mean for each row of a matrix without gaps.
void rowMeans(Area area, const float* in, float* out);

} // namespace netsmith::cpu::simd
