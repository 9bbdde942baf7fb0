#pragma once

#include "core/runtime/Datum.h"

#include <array>

namespace netsmith {

struct ClassScore {
    std::int64_t index = 0;
    float score = 0;
};

/// x1, y1, x2, y2.
using Box = std::array<float, 4>;

struct Detection {
    Box box{};
    float score = 0;
    std::int64_t classIndex = 0;
    std::vector<std::array<float, 2>> keypoints;
};

/// What a model says of one sample, read from the results that have a role.
struct Answer {
    /// `None` where no result has a role. The kind says which member is filled.
    enum class Kind : std::uint8_t { None, Classes, Boxes, Mask, Text, Picture };

    Kind kind = Kind::None;
    /// Best first.
    std::vector<ClassScore> classes;
    /// Best first.
    std::vector<Detection> detections;
    /// int32 [height, width]: the class of each pixel.
    Tensor mask;
    /// Indices into the labels.
    std::vector<std::int64_t> text;
    /// uint8 [height, width, 3].
    Tensor picture;
};

/// "classes", "boxes", "mask", "text", "picture" or "none".
std::string_view toText(Answer::Kind kind);

/// Reads the results named `scores`, `classes`, `boxes`, `keypoints`, `count`, `mask`, `text` and `picture`.
Answer decodeAnswer(const Feeds& results);

/// Removes the boxes whose score is not above the threshold, as `nms` does.
void dropBelow(Answer& answer, double threshold);

/// The classes in a mask, each with its share of the pixels, largest first.
std::vector<ClassScore> maskShares(const Tensor& mask);

/// Intersection over union.
float overlap(const Box& first, const Box& second);

/// How far answers agree. Add these up over samples.
struct Agreement {
    double matched = 0;
    double total = 0;

    /// From 0 to 1. Nothing if there was nothing to compare, as with no box on either side.
    std::optional<double> share() const { return total > 0 ? std::optional(matched / total) : std::nullopt; }
    Agreement& operator+=(const Agreement& other) {
        matched += other.matched;
        total += other.total;
        return *this;
    }
};

/// Classes: the same best class. Boxes: those of either side that have a partner of their class with an overlap of
/// 0.5 or more, each weighted by its score. Masks: intersection over union, summed over the classes.
/// Text: the whole string. Pictures: the values within 4 of 255.
Agreement agreement(const Answer& reference, const Answer& other);

} // namespace netsmith
