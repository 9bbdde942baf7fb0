#include "core/analysis/Accuracy.h"

#include "core/io/ImageFile.h"
#include "core/io/Labels.h"

#include <bitset>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

namespace netsmith {
namespace {

void addShare(std::vector<Metric>& metrics, std::string key, Message title, const Agreement& counts) {
    if (const std::optional<double> share = counts.share())
        metrics.push_back({std::move(key), std::move(title), *share});
}

Agreement once(bool right) {
    return {right ? 1.0 : 0.0, 1};
}

class ClassAccuracy final : public Accuracy {
public:
    explicit ClassAccuracy(std::int64_t classCount) : m_classCount(classCount) {}

    double add(const Answer& answer, const Truth& truth, const Extents& /*imageSize*/) override {
        const auto found = std::ranges::find(answer.classes, truth.classIndex, &ClassScore::index);
        const bool listed = found != answer.classes.end();
        const std::int64_t rank = found - answer.classes.begin();
        m_top1 += once(listed && rank == 0);
        if (answer.classes.size() >= 5 || std::ssize(answer.classes) == m_classCount)
            m_top5 += once(listed && rank < 5);
        if (answer.classes.empty()) return 0;
        // Below a half if it is wrong, and the lower the surer it was.
        const auto probability = [](const ClassScore& entry) {
            return std::isnan(entry.score) ? 0.0 : std::clamp<double>(entry.score, 0, 1);
        };
        return (1 + (listed ? probability(*found) : 0) - (rank == 0 ? 0 : probability(answer.classes.front()))) / 2;
    }

    std::vector<Metric> metrics() const override {
        std::vector<Metric> result;
        addShare(result, "top1", msg("Top-1"), m_top1);
        addShare(result, "top5", msg("Top-5"), m_top5);
        return result;
    }

private:
    std::int64_t m_classCount;
    Agreement m_top1;
    Agreement m_top5;
};

/// COCO's protocol for boxes of all sizes: ten overlaps, 101 recalls, 100 boxes of a class in an image.
class BoxAccuracy final : public Accuracy {
public:
    explicit BoxAccuracy(double shippedThreshold) : m_shipped(static_cast<float>(shippedThreshold)) {}

    double add(const Answer& answer, const Truth& truth, const Extents& imageSize) override {
        std::map<std::int64_t, std::pair<std::vector<TrueBox>, std::vector<const Detection*>>> byClass;
        for (const TrueBox& box : truth.boxesIn(imageSize))
            byClass[box.classIndex].first.push_back(box);
        for (const Detection& found : answer.detections)
            if (auto& list = byClass[found.classIndex].second; list.size() < mostBoxes) list.push_back(&found);

        Agreement precision;
        Agreement recall;
        for (auto& [classIndex, boxes] : byClass) {
            Tally& tally = m_classes[classIndex];
            const auto objects = static_cast<double>(std::ranges::count(boxes.first, false, &TrueBox::crowd));
            tally.objects += objects;
            recall.total += objects;
            for (const Outcome& outcome : match(boxes.first, boxes.second)) {
                tally.outcomes.push_back(outcome);
                if (outcome.score > m_shipped && !outcome.ignored[0]) precision += once(outcome.right[0]);
            }
        }
        recall.matched = precision.matched;
        m_precision += precision;
        m_recall += recall;
        return (precision += recall).share().value_or(1);
    }

    std::vector<Metric> metrics() const override {
        std::array<Agreement, overlaps> byOverlap{};
        Agreement all;
        for (auto [classIndex, tally] : m_classes) {
            if (tally.objects == 0) continue;
            std::ranges::stable_sort(tally.outcomes, std::greater(), &Outcome::score);
            for (std::size_t level = 0; level < overlaps; ++level) {
                const Agreement one{averagePrecision(tally, level), 1};
                byOverlap[level] += one;
                all += one;
            }
        }
        std::vector<Metric> result;
        addShare(result, "map", msg("mAP"), all);
        addShare(result, "ap50", msg("AP50"), byOverlap[0]);
        addShare(result, "ap75", msg("AP75"), byOverlap[5]);
        addShare(result, "precision", msg("Precision above %1", m_shipped), m_precision);
        addShare(result, "recall", msg("Recall above %1", m_shipped), m_recall);
        return result;
    }

private:
    static constexpr std::size_t overlaps = 10;
    static constexpr std::size_t mostBoxes = 100;

    /// One found box, at each overlap.
    struct Outcome {
        float score = 0;
        std::bitset<overlaps> right;
        std::bitset<overlaps> ignored;
    };
    struct Tally {
        double objects = 0;
        std::vector<Outcome> outcomes;
    };

    static double overlapWith(const Box& found, const TrueBox& truth) {
        const std::array<double, 4>& box = truth.box;
        const double width = std::min<double>(found[2], box[2]) - std::max<double>(found[0], box[0]);
        const double height = std::min<double>(found[3], box[3]) - std::max<double>(found[1], box[1]);
        if (!(width > 0 && height > 0)) return 0;
        const double area = (static_cast<double>(found[2]) - found[0]) * (static_cast<double>(found[3]) - found[1]);
        return width * height / (truth.crowd ? area : area + (box[2] - box[0]) * (box[3] - box[1]) - width * height);
    }

    /// Each found box, best first, takes the free object that it overlaps most, or else a crowd.
    static std::vector<Outcome> match(std::vector<TrueBox>& truths, const std::vector<const Detection*>& found) {
        std::ranges::stable_sort(truths, {}, &TrueBox::crowd);
        std::vector<std::bitset<overlaps>> taken(truths.size());
        std::vector<Outcome> outcomes;
        for (const Detection* detection : found) {
            Outcome& outcome = outcomes.emplace_back(std::isnan(detection->score) ? 0 : detection->score);
            for (std::size_t level = 0; level < overlaps; ++level) {
                double best = 0.5 + 0.05 * static_cast<double>(level);
                std::optional<std::size_t> partner;
                for (std::size_t i = 0; i < truths.size(); ++i) {
                    if (truths[i].crowd ? partner && !truths[*partner].crowd : taken[i][level]) continue;
                    if (const double shared = overlapWith(detection->box, truths[i]); shared >= best)
                        std::tie(best, partner) = std::pair(shared, i);
                }
                if (!partner) continue;
                taken[*partner][level] = true;
                (truths[*partner].crowd ? outcome.ignored : outcome.right)[level] = true;
            }
        }
        return outcomes;
    }

    static double averagePrecision(const Tally& tally, std::size_t level) {
        std::vector<double> recalls;
        std::vector<double> precisions;
        Agreement soFar;
        for (const Outcome& outcome : tally.outcomes) {
            if (outcome.ignored[level]) continue;
            soFar += once(outcome.right[level]);
            recalls.push_back(soFar.matched / tally.objects);
            precisions.push_back(soFar.matched / soFar.total);
        }
        for (std::size_t i = precisions.size(); i > 1; --i)
            precisions[i - 2] = std::max(precisions[i - 2], precisions[i - 1]);
        constexpr int steps = 100;
        double sum = 0;
        for (int step = 0; step <= steps; ++step)
            if (const auto at = std::ranges::lower_bound(recalls, step * (1.0 / steps)); at != recalls.end())
                sum += precisions[at - recalls.begin()];
        return sum / (steps + 1);
    }

    float m_shipped;
    std::map<std::int64_t, Tally> m_classes;
    Agreement m_precision;
    Agreement m_recall;
};

class MaskAccuracy final : public Accuracy {
public:
    explicit MaskAccuracy(std::int64_t classCount) : m_classCount(classCount) {}

    double add(const Answer& answer, const Truth& truth, const Extents& /*imageSize*/) override {
        Tensor mask = readImage(truth.mask, Pixels::Indices);
        if (mask.shape() != answer.mask.shape())
            throw Error(msg("The mask '%1' is %2, but its image is %3.", truth.mask, toText(mask.shape()),
                            toText(answer.mask.shape())));
        const std::span<std::int32_t> expected = mask.mutableValues<std::int32_t>();
        if (m_classCount == 2 && isBlackAndWhite(expected))
            std::ranges::transform(expected, expected.begin(), [](std::int32_t value) { return value / 128; });

        Classes here;
        for (const auto& [right, found] : std::views::zip(expected, answer.mask.values<std::int32_t>())) {
            if (right == unlabelled && m_classCount <= unlabelled) continue;
            if (m_classCount != 0 && right >= m_classCount)
                throw Error(msg("The mask '%1' has the value %2, but the model has %3 classes.", truth.mask, right,
                                m_classCount));
            here[right] += once(right == found);
            if (right != found) here[found].total += 1;
        }
        for (const auto& [index, counts] : here)
            m_classes[index] += counts;
        return meanOverlap(here).share().value_or(1);
    }

    std::vector<Metric> metrics() const override {
        // A wrong pixel is in the totals of two classes.
        Agreement pixels;
        for (const auto& [index, counts] : m_classes)
            pixels += {counts.matched, (counts.matched + counts.total) / 2};
        std::vector<Metric> result;
        addShare(result, "miou", msg("mIoU"), meanOverlap(m_classes));
        addShare(result, "pixel_accuracy", msg("Pixel accuracy"), pixels);
        return result;
    }

private:
    /// Intersection and union.
    using Classes = std::map<std::int32_t, Agreement>;
    static constexpr std::int32_t unlabelled = 255;

    /// As against 0, 1, and 255 for unlabelled pixels.
    static bool isBlackAndWhite(std::span<const std::int32_t> values) {
        return !std::ranges::contains(values, 1) ||
               std::ranges::any_of(values, [](std::int32_t value) { return value > 1 && value < unlabelled; });
    }

    static Agreement meanOverlap(const Classes& classes) {
        Agreement mean;
        for (const auto& [index, counts] : classes)
            mean += {counts.matched / counts.total, 1};
        return mean;
    }

    std::int64_t m_classCount;
    Classes m_classes;
};

class TextAccuracy final : public Accuracy {
public:
    explicit TextAccuracy(std::vector<std::string> alphabet) : m_alphabet(std::move(alphabet)) {
        if (m_alphabet.empty())
            throw Error(msg("Text cannot be judged without the model's alphabet. Give it as the labels."));
    }

    double add(const Answer& answer, const Truth& truth, const Extents& /*imageSize*/) override {
        const std::vector<std::string> expected = characters(truth.text);
        const auto errors = static_cast<double>(editDistance(expected, characters(spell(m_alphabet, answer.text))));
        m_errors += {errors, static_cast<double>(expected.size())};
        m_exact += once(errors == 0);
        return std::max(0.0, 1 - errors / std::max(1.0, static_cast<double>(expected.size())));
    }

    std::vector<Metric> metrics() const override {
        std::vector<Metric> result;
        addShare(result, "cer", msg("Character error rate"), m_errors);
        addShare(result, "exact", msg("Whole lines right"), m_exact);
        return result;
    }

private:
    static std::vector<std::string> characters(std::string_view utf8) {
        std::vector<std::string> result;
        for (const char byte : utf8)
            ((byte & 0xc0) == 0x80 && !result.empty() ? result.back() : result.emplace_back()) += byte;
        return result;
    }

    static std::size_t editDistance(const std::vector<std::string>& from, const std::vector<std::string>& to) {
        std::vector<std::size_t> row(to.size() + 1);
        std::ranges::iota(row, 0);
        for (const std::string& character : from) {
            std::size_t diagonal = row[0]++;
            for (std::size_t j = 1; j < row.size(); ++j)
                diagonal = std::exchange(
                    row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (character == to[j - 1] ? 0 : 1)}));
        }
        return row.back();
    }

    std::vector<std::string> m_alphabet;
    Agreement m_errors;
    Agreement m_exact;
};

} // namespace

std::unique_ptr<Accuracy> Accuracy::of(Answer::Kind kind, const Processing& processing) {
    const auto* nms = processing.find<stage::Nms>();
    switch (kind) {
    case Answer::Kind::Classes: return std::make_unique<ClassAccuracy>(processing.classCount);
    case Answer::Kind::Boxes: return std::make_unique<BoxAccuracy>(nms != nullptr ? nms->score : 0);
    case Answer::Kind::Mask: return std::make_unique<MaskAccuracy>(processing.classCount);
    case Answer::Kind::Text: return std::make_unique<TextAccuracy>(processing.labels);
    default: throw Error(msg("An answer of the kind '%1' has no measure of accuracy.", toText(kind)));
    }
}

} // namespace netsmith
