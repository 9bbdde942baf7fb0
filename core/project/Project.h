#pragma once

#include "core/project/Step.h"

namespace netsmith {

/// What a project file holds. In memory its paths are absolute; in the file they are relative to it.
struct Project {
    static constexpr std::string_view extension = ".netsmith";
    static constexpr int formatVersion = 1;

    /// The source model.
    std::filesystem::path model;
    /// Images or tensors to try the model on, and to check steps with. Optional.
    std::filesystem::path samples;
    std::string target{Backends::defaultTarget};
    /// Where the result goes. Optional.
    std::filesystem::path output;
    std::vector<Step> steps;

    void fields(Archive& archive);
};

bool isProjectFile(const std::filesystem::path& path);
Project loadProject(const std::filesystem::path& path);
/// Atomically.
void saveProject(const Project& project, const std::filesystem::path& path);

} // namespace netsmith
