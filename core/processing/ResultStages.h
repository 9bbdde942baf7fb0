#pragma once

#include "core/processing/ImageStages.h"

// The stages after the network, as ONNX operators.

namespace netsmith {

/// The inputs that `nms` adds on request.
constexpr std::string_view scoreThresholdName = "score_threshold";
constexpr std::string_view iouThresholdName = "iou_threshold";

/// The named values that pass from stage to stage. They start as the network's outputs, and end as the model's.
class Results {
public:
    struct Result {
        std::string name;
        ValueId value;
    };

    const std::vector<Result>& all() const { return m_results; }
    bool contains(std::string_view name) const;
    /// Removes the result of that name, or the only one if the name is empty. Throws, listing what there is.
    Result take(std::string_view name);
    /// Replaces a result of the same name.
    void put(std::string name, ValueId value);

    /// How many classes the network tells apart, or 0 if no stage knows.
    std::int64_t classCount = 0;

private:
    std::vector<Result> m_results;
};

/// Adds stage `index` of the processing. `canvas` is the image that the network saw; null if it took none.
void emitResultStage(StageBuilder& builder, Results& results, const Processing& processing, std::size_t index,
                     const Canvas* canvas);

/// Gives `boxes` [n, 4] in the network's pixels, `scores` [n, classes] and perhaps `keypoints` [n, points, 2].
void emitDecode(StageBuilder& builder, Results& results, const stage::Decode& settings, const Canvas& canvas);

/// Gives the values their results' names. Those with a role come first.
std::vector<Port> toPorts(StageBuilder& builder, const Results& results);

} // namespace netsmith
