#pragma once

#include "core/analysis/GroundTruth.h"

namespace netsmith {

struct Metric {
    /// For JSON: "top1", "top5", "map", "ap50", "ap75", "precision", "recall", "miou", "pixel_accuracy", "cer",
    /// "exact" or "agreement".
    std::string key;
    Message title;
    /// A fraction.
    double value = 0;
};

/// Adds up how right the answers of one kind are.
class Accuracy {
public:
    /// The score threshold at which boxes should be found for mAP.
    static constexpr double lowThreshold = 0.001;

    /// `processing` gives the labels, and the threshold at which precision and recall are taken.
    static std::unique_ptr<Accuracy> of(Answer::Kind kind, const Processing& processing);
    virtual ~Accuracy() = default;

    /// `imageSize` is its height and width. Returns how good this one answer is, from 0 to 1.
    virtual double add(const Answer& answer, const Truth& truth, const Extents& imageSize) = 0;
    /// The main one first. One that the samples cannot define is left out.
    virtual std::vector<Metric> metrics() const = 0;
};

} // namespace netsmith
