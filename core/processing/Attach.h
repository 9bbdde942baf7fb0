#pragma once

#include "core/processing/Processing.h"
#include "core/project/Step.h"

namespace netsmith {

/// The step that makes an end-to-end model. Processing that is attached already is replaced.
struct Attach {
    static constexpr std::string_view kind = "attach";

    /// Exactly one of these three gives the processing.
    std::string preset;
    std::filesystem::path file;
    std::optional<Processing> stages;
    /// A file with the name of each class. Optional.
    std::filesystem::path labels;
    /// The most that the deployed runtime takes; 0 for no limit.
    int opset = 0;

    /// From what `--processing` takes.
    static Attach of(const std::string& presetOrFile);

    /// With the labels of the file.
    Processing processing() const;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

} // namespace netsmith
