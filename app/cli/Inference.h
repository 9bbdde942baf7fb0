#pragma once

#include "app/cli/Common.h"
#include "core/io/Labels.h"
#include "core/processing/Predictor.h"

// What the commands that take images share.

namespace netsmith::cli {

inline Option processingOption(std::string& processing) {
    return {
        .names = "--processing", .variable = &processing, .help = "A preset (see 'netsmith presets') or a YAML file"};
}

inline Option labelsOption(std::filesystem::path& labels) {
    return {.names = "--labels", .variable = &labels, .help = "A file with the name of each class"};
}

inline Option truthOption(std::filesystem::path& truth) {
    return {.names = "--truth",
            .variable = &truth,
            .help = "A CSV or TSV list, COCO's JSON, or a folder of YOLO's text files or of masks"};
}

/// What `--target`, `--processing` and `--labels` say.
struct PredictorArguments {
    std::string target;
    std::string processing;
    std::filesystem::path labels;

    PredictorOptions read() const {
        PredictorOptions options{target};
        if (!processing.empty()) options.processing = loadProcessing(processing);
        if (!labels.empty()) options.labels = readLabels(labels);
        return options;
    }
};

} // namespace netsmith::cli
