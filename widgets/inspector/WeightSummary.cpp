#include "widgets/inspector/WeightSummary.h"

#include "core/Text.h"

#include <cmath>

namespace netsmith {
namespace {

constexpr std::int64_t pieceSize = 1 << 18;
constexpr int binCount = 64;

void forEachPiece(const Weight& weight, const Message& stage, Progress& progress,
                  const std::function<void(std::span<const double>)>& visit) {
    const std::int64_t size = weight.size();
    for (std::int64_t first = 0; first < size; first += pieceSize) {
        progress.report(stage, first, size);
        visit(weight.loadRange(first, std::min(pieceSize, size - first)).cast(DataType::Float64).values<double>());
    }
}

void measureRange(const Weight& weight, WeightSummary& summary, Progress& progress) {
    summary.min = HUGE_VAL;
    summary.max = -HUGE_VAL;
    long double sum = 0;
    forEachPiece(weight, msg("Finding the range"), progress, [&](std::span<const double> values) {
        for (const double value : values) {
            if (!std::isfinite(value)) continue;
            ++summary.finite;
            summary.zeros += value == 0 ? 1 : 0;
            summary.min = std::min(summary.min, value);
            summary.max = std::max(summary.max, value);
            sum += value;
        }
    });
    if (summary.finite > 0) summary.mean = static_cast<double>(sum / summary.finite);
}

void chooseBins(WeightSummary& summary, bool whole) {
    // Divided first, since the range of float64 values may itself overflow.
    const double width = summary.max / binCount - summary.min / binCount;
    summary.binWidth = whole || width == 0 ? std::floor(width) + 1 : width;
    const bool fewer = whole || width == 0;
    summary.histogram.resize(fewer ? static_cast<std::size_t>((summary.max - summary.min) / summary.binWidth) + 1
                                   : binCount);
}

void measureSpread(const Weight& weight, WeightSummary& summary, Progress& progress) {
    const auto lastBin = static_cast<double>(summary.histogram.size() - 1);
    long double squares = 0;
    forEachPiece(weight, msg("Counting values"), progress, [&](std::span<const double> values) {
        for (const double value : values) {
            if (!std::isfinite(value)) continue;
            const long double offset = static_cast<long double>(value) - summary.mean;
            squares += offset * offset;
            ++summary.histogram[static_cast<std::size_t>(std::min((value - summary.min) / summary.binWidth, lastBin))];
        }
    });
    summary.deviation = static_cast<double>(std::sqrt(squares / summary.finite));
}

template <class T, class Write>
std::vector<std::string> textsOf(const Tensor& values, Write write) {
    std::vector<std::string> texts;
    for (const T value : values.toVector<T>())
        texts.push_back(write(value));
    return texts;
}

std::vector<std::string> complexTexts(const Tensor& values) {
    const DataType partType = values.type() == DataType::Complex64 ? DataType::Float32 : DataType::Float64;
    Tensor parts = Tensor::uninitialized(partType, {2 * values.size()});
    std::ranges::copy(values.bytes(), parts.mutableBytes().begin());
    const std::vector<std::string> numbers = elementTexts(parts, 0, parts.size());
    std::vector<std::string> texts;
    for (std::size_t i = 0; i < numbers.size(); i += 2)
        texts.push_back(numbers[i] + (numbers[i + 1].starts_with('-') ? "" : "+") + numbers[i + 1] + 'i');
    return texts;
}

} // namespace

bool canSummarize(const Weight& weight) {
    const DataType type = weight.type();
    return weight.size() > 0 && (isFloat(type) || isInteger(type) || type == DataType::Bool);
}

WeightSummary summarize(const Weight& weight, Progress& progress) {
    WeightSummary summary;
    measureRange(weight, summary, progress);
    if (summary.finite == 0) return {};
    chooseBins(summary, !isFloat(weight.type()));
    measureSpread(weight, summary, progress);
    return summary;
}

std::vector<std::string> elementTexts(const Weight& weight, std::int64_t first, std::int64_t count) {
    if (count == 0) return {};
    const Tensor values = weight.loadRange(first, count);
    const auto exact = [](auto number) { return toExactText(number); };
    const auto whole = [](auto number) { return std::to_string(number); };
    switch (weight.type()) {
    case DataType::String: return values.strings();
    case DataType::Complex64:
    case DataType::Complex128: return complexTexts(values);
    case DataType::Float64: return textsOf<double>(values, exact);
    case DataType::UInt64: return textsOf<std::uint64_t>(values, whole);
    case DataType::Bool: return textsOf<std::uint8_t>(values, [](int bit) { return bit != 0 ? "true" : "false"; });
    default: return isFloat(weight.type()) ? textsOf<float>(values, exact) : textsOf<std::int64_t>(values, whole);
    }
}

} // namespace netsmith
