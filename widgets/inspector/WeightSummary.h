#pragma once

#include "core/Progress.h"
#include "core/graph/Weight.h"

namespace netsmith {

/// The range, mean, deviation and histogram are those of the finite values.
struct WeightSummary {
    std::int64_t finite = 0;
    std::int64_t zeros = 0;
    double min = 0;
    double max = 0;
    double mean = 0;
    double deviation = 0;
    /// Bins of equal width from `min` on. Integers get bins of a whole width.
    std::vector<std::int64_t> histogram;
    double binWidth = 1;
};

/// Whether its elements are real numbers, and there are any.
bool canSummarize(const Weight& weight);
/// Reads the weight piece by piece, so that its size does not matter.
WeightSummary summarize(const Weight& weight, Progress& progress);

/// The elements from `first` on, each as the shortest text that tells it from its neighbours.
std::vector<std::string> elementTexts(const Weight& weight, std::int64_t first, std::int64_t count);

} // namespace netsmith
