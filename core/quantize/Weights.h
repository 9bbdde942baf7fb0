#pragma once

#include "core/quantize/Calibration.h"

namespace netsmith::quant {

/// The constants of a Conv, Gemm or MatMul, with one row for each output channel.
class LayerWeights {
public:
    /// The node must satisfy `hasPlainWeights`.
    LayerWeights(const Model& model, const Node& layer);

    std::int64_t rows() const { return m_rows; }
    std::int64_t columns() const { return m_columns; }
    std::span<const float> row(std::int64_t index) const {
        return m_matrix.values<float>().subspan(index * m_columns, m_columns);
    }
    /// Empty if the layer has none.
    const std::vector<float>& bias() const { return m_bias; }

    /// How many neighbouring columns belong to one input channel.
    std::int64_t taps() const { return m_taps; }
    std::int64_t groups() const { return m_groups; }
    std::int64_t inputChannels() const { return m_groups * m_columns / m_taps; }
    std::int64_t groupOf(std::int64_t row) const { return row / (m_rows / m_groups); }
    /// The input channel of the row's first column.
    std::int64_t firstChannel(std::int64_t row) const { return groupOf(row) * (m_columns / m_taps); }

    /// The axis of the node's own weight that the rows run along.
    int rowAxis() const { return m_transposed ? 1 : 0; }
    /// A rows × columns matrix of any type, in the shape and the order of the node's own weight.
    Tensor inNodeOrder(const Tensor& matrix) const;

private:
    Extents m_shape;
    bool m_transposed = false;
    Tensor m_matrix;
    std::vector<float> m_bias;
    std::int64_t m_rows = 0;
    std::int64_t m_columns = 0;
    std::int64_t m_taps = 1;
    std::int64_t m_groups = 1;
};

/// For a matrix with elements of one, two or four bytes.
Tensor transposed(const Tensor& matrix);

/// A layer's constants as integers.
struct IntegerWeights {
    Encoding encoding;
    /// In the order of the node's own weight.
    Tensor values;
    int rowAxis = 0;
    /// One, or one for each output channel.
    std::vector<float> scales;
    /// Corrected, and still in float. Empty if there is none.
    std::vector<float> bias;

    /// The bias in steps of `inputScale` times `scales`.
    Tensor integerBias(float inputScale) const;
    /// Whether that fits into int32 with room to spare for the products that are added to it.
    bool biasFits(float inputScale) const;
};

class InputCorrelation;

struct WeightOptions {
    Encoding encoding;
    bool perChannel = true;
    bool powerOfTwo = false;
    /// Scales grow as far as the int32 bias needs with this scale of the input. 0 where the bias stays float.
    float inputScale = 0;
    /// With the statistics of the input, the bias takes up the mean error that rounding causes. Optional.
    const Statistics* input = nullptr;
    /// With this, weights are rounded adaptively. Optional.
    const InputCorrelation* correlation = nullptr;
    int threads = 0;
};

IntegerWeights quantizeWeights(const Model& model, const Node& layer, const WeightOptions& options);

} // namespace netsmith::quant
