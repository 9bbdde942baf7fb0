#include "core/quantize/AdaRound.h"

#include <opencv2/core.hpp>

#include <cmath>

namespace netsmith::quant {
namespace {

constexpr int widestBlock = RoundingEffort::full().blockWidth;
/// Added to H's diagonal, as a share of its mean, for inputs that the samples never woke.
constexpr float sharedDamping = 0.003F;

float nearest(float value) {
    constexpr float noFraction = 12582912.F; // 1.5 × 2^23, where floats are one apart
    return (value + noFraction) - noFraction;
}

void addScaled(float* into, const float* values, float factor, int size) {
#pragma omp simd
    for (int i = 0; i < size; ++i)
        into[i] += factor * values[i];
}

/// The lower triangle L with L L' = `matrix`.
std::vector<float> choleskyFactor(const std::vector<float>& matrix, int size) {
    std::vector<float> factor(matrix.size());
    for (int row = 0; row < size; ++row)
        for (int column = 0; column <= row; ++column) {
            float known = 0;
#pragma omp simd reduction(+ : known)
            for (int i = 0; i < column; ++i)
                known += factor[row * size + i] * factor[column * size + i];
            const float rest = matrix[row * size + column] - known;
            factor[row * size + column] =
                row == column ? std::sqrt(std::max(rest, sharedDamping / 2)) : rest / factor[column * size + column];
        }
    return factor;
}

} // namespace

void roundToNearest(std::span<float> values) {
#pragma omp simd
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = nearest(values[i]);
}

InputCorrelation::InputCorrelation(const Model& model, const Node& layer, RoundingEffort effort)
    : m_effort(effort), m_groups(layer.integer("group", 1)) {
    const Extents shape = model.constant(layer.input(1)).value().shape();
    if (layer.is("Conv")) {
        m_kernel.assign(shape.begin() + 2, shape.end());
        m_dilations = layer.integers("dilations", Extents(m_kernel.size(), 1));
    }
    const std::int64_t channels = shape[layer.is("Conv") || layer.integer("transB", 0) != 0 ? 1 : 0];
    const std::int64_t taps = elementCount(m_kernel);
    m_columns = channels * taps;
    const std::int64_t width = taps <= effort.blockWidth ? effort.blockWidth / taps * taps : effort.blockWidth;
    for (std::int64_t group = 0; group < m_groups; ++group)
        for (std::int64_t first = 0; first < m_columns; first += width) {
            const int size = static_cast<int>(std::min(width, m_columns - first));
            m_blocks.push_back({group * m_columns + first, size, std::vector<float>(size * size)});
        }
}

/// Centres the kernel on the next of a sequence of places that spreads evenly over the input.
void InputCorrelation::readPatch(const Tensor& input, std::span<float> patch) {
    constexpr double goldenRatio = 0.6180339887498949;
    const ChannelLayout layout(input.shape(), m_kernel.empty() ? -1 : 1);
    const double share = std::fmod(static_cast<double>(++m_drawn) * goldenRatio, 1);
    const auto place = static_cast<std::int64_t>(share * static_cast<double>(layout.outer * layout.inner));
    const float* item = input.values<float>().data() + place / layout.inner * layout.channels * layout.inner;
    const std::int64_t taps = elementCount(m_kernel);
    for (std::int64_t tap = 0; tap < taps; ++tap) {
        std::int64_t offset = 0;
        std::int64_t stride = 1;
        bool inside = true;
        for (std::int64_t axis = std::ssize(m_kernel) - 1, rest = tap; axis >= 0; rest /= m_kernel[axis--]) {
            const std::int64_t size = input.shape()[axis + 2];
            const std::int64_t at =
                place / stride % size + (rest % m_kernel[axis] - m_kernel[axis] / 2) * m_dilations[axis];
            inside = inside && at >= 0 && at < size;
            offset += at * stride;
            stride *= size;
        }
        for (std::int64_t channel = 0; channel < layout.channels; ++channel)
            patch[channel * taps + tap] = inside ? item[channel * layout.inner + offset] : 0;
    }
}

void InputCorrelation::add(const Tensor& input, std::size_t samples) {
    const auto patches = static_cast<std::int64_t>(m_effort.patches / samples + 1);
    const std::int64_t channels = m_groups * m_columns / elementCount(m_kernel);
    const int count = static_cast<int>(std::min<std::int64_t>(patches, input.size() / channels));
    if (count == 0) return;
    cv::Mat read(count, static_cast<int>(m_groups * m_columns), CV_32F);
    for (int row = 0; row < count; ++row)
        readPatch(input, {read.ptr<float>(row), static_cast<std::size_t>(read.cols)});
    for (Block& block : m_blocks) {
        const cv::Mat part = read.colRange(static_cast<int>(block.first), static_cast<int>(block.first) + block.size);
        cv::Mat product;
        cv::gemm(part, part, 1, cv::noArray(), 0, product, cv::GEMM_1_T);
        addScaled(block.products.data(), product.ptr<float>(), 1, block.size * block.size);
    }
}

void InputCorrelation::finish() {
    for (Block& block : m_blocks) {
        cv::Mat products(block.size, block.size, CV_32F, block.products.data());
        const double mean = cv::trace(products)[0] / block.size;
        if (std::isnormal(static_cast<float>(mean)))
            products /= mean;
        else
            products = 0;
        // The fewer patches there are for each weight, the less their correlations are trusted.
        const float ownDamping = 0.01F + 0.25F * static_cast<float>(block.size) / static_cast<float>(m_drawn + 1);
        for (int i = 0; i < block.size; ++i)
            products.at<float>(i, i) += ownDamping * products.at<float>(i, i) + sharedDamping;
        block.factor = choleskyFactor(block.products, block.size);
    }
}

void InputCorrelation::round(std::span<float> row, std::int64_t group) const {
    const std::size_t count = m_blocks.size() / m_groups;
    for (const Block& block : std::span(m_blocks).subspan(group * count, count))
        round(row.subspan(block.first - group * m_columns, block.size), block);
}

void InputCorrelation::round(std::span<float> weights, const Block& block) const {
    const int size = block.size;
    std::array<float, widestBlock> errors{};
    // First e L, and then H e', which is half the slope of the output's error.
    std::array<float, widestBlock> pull{};
    for (int i = size - 1; i >= 0; --i) {
        const float* factor = &block.factor[i * size];
        const float closest = nearest(weights[i]);
        const float below = closest > weights[i] ? closest - 1 : closest;
        const float above = closest < weights[i] ? closest + 1 : closest;
        const float chosen = weights[i] - pull[i] / factor[i] > below + 0.5F ? above : below;
        errors[i] = chosen - weights[i];
        weights[i] = chosen;
        addScaled(pull.data(), factor, errors[i], i);
    }

    if (m_effort.flipSweeps == 0) return;

    pull.fill(0);
    for (int i = 0; i < size; ++i)
        addScaled(pull.data(), &block.products[i * size], errors[i], size);
    for (int sweep = 0; sweep < m_effort.flipSweeps; ++sweep)
        for (int i = 0; i < size; ++i) {
            const float step = errors[i] > 0 ? -1 : 1;
            if (errors[i] == 0 || 2 * step * pull[i] + block.products[i * size + i] >= 0) continue;
            weights[i] += step;
            errors[i] += step;
            addScaled(pull.data(), &block.products[i * size], step, size);
        }
}

} // namespace netsmith::quant
