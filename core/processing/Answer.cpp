#include "core/processing/Answer.h"

#include "core/Error.h"

#include <cmath>
#include <map>
#include <ranges>

namespace netsmith {
namespace {

constexpr float matchingOverlap = 0.5F;
constexpr int pictureTolerance = 4;

/// Null unless there is such a tensor of that rank.
const Tensor* find(const Feeds& results, std::string_view name, int rank) {
    const auto found = results.find(name);
    const bool suits = found != results.end() && found->second.isTensor() && found->second.tensor().rank() == rank;
    return suits ? &found->second.tensor() : nullptr;
}

/// NaN comes last.
template <class T>
void sortByScore(std::vector<T>& items) {
    std::ranges::stable_sort(items, std::greater(), [](const T& item) {
        return std::isnan(item.score) ? -std::numeric_limits<float>::infinity() : item.score;
    });
}

void requireRows(const Tensor* tensor, std::string_view name, std::int64_t rows) {
    if (tensor != nullptr && tensor->shape().front() != rows)
        throw Error(msg("The result '%1' has %2 rows, where the others have %3.", name, tensor->shape().front(), rows));
}

std::vector<Detection> detectionsOf(const Feeds& results, const Tensor& boxes, const Tensor& scores) {
    const Tensor* classes = find(results, "classes", 1);
    const Tensor* keypoints = find(results, "keypoints", 3);
    std::int64_t count = boxes.shape().front();
    requireRows(&scores, "scores", count);
    requireRows(classes, "classes", count);
    requireRows(keypoints, "keypoints", count);
    if (const Tensor* valid = find(results, "count", 1); valid != nullptr && valid->size() == 1)
        count = std::clamp<std::int64_t>(valid->toVector<std::int64_t>().front(), 0, count);

    const std::vector<float> corners = boxes.toVector<float>();
    const std::vector<float> values = scores.toVector<float>();
    const auto indices = classes != nullptr ? classes->toVector<std::int64_t>() : std::vector<std::int64_t>(count);
    const auto points = keypoints != nullptr ? keypoints->toVector<float>() : std::vector<float>();
    const std::int64_t pointCount = keypoints != nullptr && keypoints->shape()[2] == 2 ? keypoints->shape()[1] : 0;
    std::vector<Detection> detections(count);
    for (std::int64_t i = 0; i < count; ++i) {
        detections[i] = {
            {corners[4 * i], corners[4 * i + 1], corners[4 * i + 2], corners[4 * i + 3]}, values[i], indices[i]};
        for (std::int64_t at = 2 * i * pointCount; at < 2 * (i + 1) * pointCount; at += 2)
            detections[i].keypoints.push_back({points[at], points[at + 1]});
    }
    sortByScore(detections);
    return detections;
}

std::vector<ClassScore> classesOf(const Tensor& scores, const Tensor* classes) {
    requireRows(classes, "classes", scores.size());
    const auto indices = classes != nullptr ? classes->toVector<std::int64_t>() : std::vector<std::int64_t>();
    std::vector<ClassScore> ranked;
    for (const float score : scores.toVector<float>())
        ranked.push_back({classes != nullptr ? indices[ranked.size()] : std::ssize(ranked), score});
    sortByScore(ranked);
    return ranked;
}

Agreement boxAgreement(const std::vector<Detection>& reference, const std::vector<Detection>& other) {
    Agreement result;
    std::vector<bool> taken(other.size());
    for (const Detection& expected : reference) {
        std::optional<std::size_t> partner;
        float best = matchingOverlap;
        for (std::size_t i = 0; i < other.size(); ++i) {
            if (taken[i] || other[i].classIndex != expected.classIndex) continue;
            const float shared = other[i].box == expected.box ? 1 : overlap(expected.box, other[i].box);
            if (shared >= best) std::tie(partner, best) = std::pair(i, shared);
        }
        result.total += expected.score;
        if (!partner) continue;
        taken[*partner] = true;
        result.matched += static_cast<double>(expected.score) + other[*partner].score;
    }
    for (const Detection& found : other)
        result.total += found.score;
    return result;
}

Agreement maskAgreement(const Tensor& reference, const Tensor& other) {
    if (reference.shape() != other.shape()) return {0, 1};
    std::map<std::int32_t, Agreement> classes;
    for (const auto& [a, b] : std::views::zip(reference.values<std::int32_t>(), other.values<std::int32_t>())) {
        classes[a] += {a == b ? 1.0 : 0.0, 1};
        if (a != b) classes[b].total += 1;
    }
    if (classes.size() == 1 && classes.contains(0)) return {};
    // Each class counts by its area, so that a few stray pixels do not weigh as much as the subject.
    Agreement sum;
    for (const auto& [index, counts] : classes)
        sum += counts;
    return sum.total > 0 ? Agreement{sum.matched / sum.total, 1} : Agreement();
}

Agreement pictureAgreement(const Tensor& reference, const Tensor& other) {
    if (reference.shape() != other.shape()) return {0, 1};
    std::int64_t close = 0;
    for (const auto& [a, b] : std::views::zip(reference.values<std::uint8_t>(), other.values<std::uint8_t>()))
        close += std::abs(a - b) <= pictureTolerance ? 1 : 0;
    return {static_cast<double>(close) / static_cast<double>(std::max<std::int64_t>(reference.size(), 1)), 1};
}

} // namespace

std::string_view toText(Answer::Kind kind) {
    constexpr auto names = std::to_array<std::string_view>({"none", "classes", "boxes", "mask", "text", "picture"});
    return names[static_cast<std::size_t>(kind)];
}

Answer decodeAnswer(const Feeds& results) {
    using enum Answer::Kind;
    const Tensor* scores = find(results, "scores", 1);
    const Tensor* boxes = find(results, "boxes", 2);
    if (boxes != nullptr && scores != nullptr && boxes->shape()[1] == 4)
        return {.kind = Boxes, .detections = detectionsOf(results, *boxes, *scores)};
    if (const Tensor* mask = find(results, "mask", 2)) return {.kind = Mask, .mask = mask->cast(DataType::Int32)};
    if (const Tensor* text = find(results, "text", 1)) return {.kind = Text, .text = text->toVector<std::int64_t>()};
    if (const Tensor* picture = find(results, "picture", 3); picture != nullptr && picture->shape()[2] == 3)
        return {.kind = Picture, .picture = picture->cast(DataType::UInt8)};
    const Tensor* classes = find(results, "classes", 1);
    if (scores != nullptr) return {.kind = Classes, .classes = classesOf(*scores, classes)};
    if (classes == nullptr || boxes != nullptr) return {};
    return {.kind = Classes, .classes = classesOf(Tensor::list(std::vector<float>(classes->size(), 1)), classes)};
}

void dropBelow(Answer& answer, double threshold) {
    std::erase_if(answer.detections,
                  [&](const Detection& found) { return !(found.score > static_cast<float>(threshold)); });
}

std::vector<ClassScore> maskShares(const Tensor& mask) {
    std::map<std::int32_t, std::int64_t> counts;
    for (const auto run : mask.values<std::int32_t>() | std::views::chunk_by(std::equal_to()))
        counts[run.front()] += std::ssize(run);
    std::vector<ClassScore> shares;
    shares.reserve(counts.size());
    for (const auto& [index, count] : counts)
        shares.push_back({index, static_cast<float>(count) / static_cast<float>(mask.size())});
    sortByScore(shares);
    return shares;
}

float overlap(const Box& first, const Box& second) {
    const auto area = [](const Box& box) { return std::max(box[2] - box[0], 0.0F) * std::max(box[3] - box[1], 0.0F); };
    const float shared = area({std::max(first[0], second[0]), std::max(first[1], second[1]),
                               std::min(first[2], second[2]), std::min(first[3], second[3])});
    return shared > 0 ? shared / (area(first) + area(second) - shared) : 0;
}

Agreement agreement(const Answer& reference, const Answer& other) {
    if (reference.kind != other.kind) return {0, 1};
    switch (reference.kind) {
    case Answer::Kind::Classes:
        if (reference.classes.empty() || other.classes.empty()) return {};
        return {reference.classes.front().index == other.classes.front().index ? 1.0 : 0.0, 1};
    case Answer::Kind::Boxes: return boxAgreement(reference.detections, other.detections);
    case Answer::Kind::Mask: return maskAgreement(reference.mask, other.mask);
    case Answer::Kind::Text:
        if (reference.text.empty() && other.text.empty()) return {};
        return {reference.text == other.text ? 1.0 : 0.0, 1};
    case Answer::Kind::Picture: return pictureAgreement(reference.picture, other.picture);
    case Answer::Kind::None: break;
    }
    return {};
}

} // namespace netsmith
