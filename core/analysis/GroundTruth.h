#pragma once

#include "core/processing/Answer.h"
#include "core/processing/Processing.h"
#include "core/project/Step.h"

namespace netsmith {

struct TrueBox {
    /// x1, y1, x2, y2.
    std::array<double, 4> box{};
    std::int64_t classIndex = 0;
    /// COCO's crowds: boxes that fall inside count neither way.
    bool crowd = false;
};

/// The right answer for one image. Which member holds it depends on the kind of answer.
struct Truth {
    std::int64_t classIndex = -1;
    std::vector<TrueBox> boxes;
    /// The boxes are in fractions of the image.
    bool relative = false;
    std::filesystem::path mask;
    std::string text;

    /// `size` is the image's height and width.
    std::vector<TrueBox> boxesIn(const Extents& size) const;
};

struct GroundTruth {
    /// One for each image; nothing where the source does not name it.
    std::vector<std::optional<Truth>> images;
    /// How classes were matched, and what was left out.
    Report notes;

    /// `source` is a CSV or TSV list for classes and text, COCO's JSON or a folder of YOLO's text files for boxes, or a
    /// folder of masks. If it is empty, each image's folder names its class. Throws if it names none of the images.
    static GroundTruth read(const std::filesystem::path& source, std::span<const std::filesystem::path> images,
                            Answer::Kind kind, const Processing& processing);
};

} // namespace netsmith
