#include "core/quantize/Weights.h"

#include "core/quantize/AdaRound.h"

#include <opencv2/core.hpp>

#include <cmath>

namespace netsmith::quant {
namespace {

constexpr double largestBias = 1 << 30;

float magnitudeOf(std::span<const float> values) {
    const cv::Mat row(1, static_cast<int>(values.size()), CV_32F, const_cast<float*>(values.data()));
    return cv::checkRange(row) ? static_cast<float>(cv::norm(row, cv::NORM_INF)) : NAN;
}

std::vector<float> scalesFor(const LayerWeights& weights, const Node& layer, const WeightOptions& options) {
    std::vector<float> magnitudes(weights.rows());
    for (std::int64_t row = 0; row < weights.rows(); ++row) {
        magnitudes[row] = magnitudeOf(weights.row(row));
        const float bias = weights.bias().empty() ? 0 : std::abs(weights.bias()[row]);
        if (!std::isfinite(magnitudes[row] + bias))
            throw Error(
                msg("%1 '%2' has NaN or infinity among its weights, so it cannot be quantized.", layer.op, layer.name));
        // Half of the room is left for the correction of the bias.
        if (options.inputScale > 0) {
            const double leastScale = 2 * bias / (options.inputScale * largestBias);
            magnitudes[row] =
                std::max(magnitudes[row], static_cast<float>(leastScale * options.encoding.stepsFromZero()));
        }
    }
    const float largest = std::ranges::max(magnitudes);
    if (!options.perChannel) magnitudes = {largest};
    std::vector<float> scales;
    scales.reserve(magnitudes.size());
    for (const float magnitude : magnitudes)
        scales.push_back(
            Grid::covering({0, magnitude > 0 ? magnitude : largest}, options.encoding, options.powerOfTwo).scale);
    return scales;
}

/// The mean of what rounding adds to the row's output.
double meanError(const LayerWeights& weights, std::int64_t row, std::span<const float> steps, float scale,
                 const std::vector<Moments>& input) {
    const std::span<const float> exact = weights.row(row);
    double error = 0;
    std::int64_t channel = weights.firstChannel(row);
    for (std::int64_t first = 0; first < weights.columns(); first += weights.taps(), ++channel) {
        float sum = 0;
        for (std::int64_t column = first; column < first + weights.taps(); ++column)
            sum += steps[column] * scale - exact[column];
        error += sum * input[channel].mean();
    }
    return error;
}

int depthOf(DataType type) {
    if (bitsOf(type) == 8) return type == DataType::Int8 ? CV_8S : CV_8U;
    if (bitsOf(type) == 16) return type == DataType::Int16 ? CV_16S : CV_16U;
    return CV_32F;
}

cv::Mat viewOf(const Tensor& matrix) {
    return {static_cast<int>(matrix.shape()[0]), static_cast<int>(matrix.shape()[1]), depthOf(matrix.type()),
            const_cast<std::byte*>(matrix.bytes().data())};
}

} // namespace

LayerWeights::LayerWeights(const Model& model, const Node& layer)
    : m_transposed(layer.is("MatMul") || (layer.is("Gemm") && layer.integer("transB", 0) == 0)),
      m_groups(layer.integer("group", 1)) {
    const Tensor weight = model.constant(layer.input(1)).value().load();
    m_shape = weight.shape();
    m_rows = m_shape[rowAxis()];
    m_columns = weight.size() / m_rows;
    if (layer.is("Conv")) m_taps = m_columns / m_shape[1];
    m_matrix = m_transposed ? transposed(weight) : weight.reshaped({m_rows, m_columns});
    if (const std::optional<Weight> bias = model.constant(layer.input(2))) m_bias = bias->load().toVector<float>();
}

Tensor LayerWeights::inNodeOrder(const Tensor& matrix) const {
    return m_transposed ? transposed(matrix) : matrix.reshaped(m_shape);
}

Tensor transposed(const Tensor& matrix) {
    const Tensor result = Tensor::uninitialized(matrix.type(), {matrix.shape()[1], matrix.shape()[0]});
    cv::transpose(viewOf(matrix), viewOf(result));
    return result;
}

Tensor IntegerWeights::integerBias(float inputScale) const {
    std::vector<std::int32_t> steps;
    for (std::size_t row = 0; row < bias.size(); ++row) {
        const double exact = static_cast<double>(bias[row]) / (inputScale * scales[row % scales.size()]);
        steps.push_back(static_cast<std::int32_t>(std::lround(exact)));
    }
    return Tensor::list(steps);
}

bool IntegerWeights::biasFits(float inputScale) const {
    for (std::size_t row = 0; row < bias.size(); ++row)
        if (std::abs(bias[row]) > largestBias * inputScale * scales[row % scales.size()]) return false;
    return true;
}

IntegerWeights quantizeWeights(const Model& model, const Node& layer, const WeightOptions& options) {
    const LayerWeights weights(model, layer);
    IntegerWeights result{.encoding = options.encoding,
                          .rowAxis = weights.rowAxis(),
                          .scales = scalesFor(weights, layer, options),
                          .bias = weights.bias()};
    const bool correctsBias = options.input != nullptr && !layer.is("MatMul") &&
                              std::ssize(options.input->channels) == weights.inputChannels();
    if (correctsBias) result.bias.resize(weights.rows());

    const Tensor integers = Tensor::uninitialized(options.encoding.type(), {weights.rows(), weights.columns()});
    const cv::Mat stored = viewOf(integers);
    const auto limit = static_cast<float>(options.encoding.stepsFromZero());
    forEachInParallel(weights.rows(), options.threads, [&](std::size_t row) {
        const float scale = result.scales[row % result.scales.size()];
        std::vector<float> steps(weights.columns());
        const float* exact = weights.row(row).data();
#pragma omp simd
        for (std::size_t column = 0; column < steps.size(); ++column)
            steps[column] = std::min(std::max(exact[column] / scale, -limit), limit);
        if (options.correlation != nullptr)
            options.correlation->round(steps, weights.groupOf(row));
        else
            roundToNearest(steps);
        if (correctsBias)
            result.bias[row] -= static_cast<float>(meanError(weights, row, steps, scale, options.input->channels));
        cv::Mat(steps).reshape(1, 1).convertTo(stored.row(static_cast<int>(row)), stored.type(), 1,
                                               options.encoding.middle());
    });
    result.values = weights.inNodeOrder(integers);
    return result;
}

} // namespace netsmith::quant
