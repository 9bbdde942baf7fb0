#include "core/project/Project.h"

#include "core/io/Files.h"

namespace netsmith {

void Project::fields(Archive& archive) {
    int version = formatVersion;
    archive.required("netsmith", version);
    if (version != formatVersion)
        throw Error(msg("It is a project of format %1, and this Netsmith reads format %2. Update Netsmith.", version,
                        formatVersion));
    archive.required("model", model);
    archive.field("samples", samples);
    archive.field("target", target);
    archive.field("output", output);
    archive.field("steps", steps);
}

bool isProjectFile(const std::filesystem::path& path) {
    const std::string found = extensionOf(path);
    return found == Project::extension || found == ".yaml" || found == ".yml";
}

Project loadProject(const std::filesystem::path& path) {
    return readSettings<Project>(path);
}

void saveProject(const Project& project, const std::filesystem::path& path) {
    if (sameFile(path, project.model)) throw Error(msg("Cannot write the project to '%1': that is its model.", path));
    writeFile(path, toYaml(Archive::write(project, std::filesystem::absolute(path).parent_path())));
}

} // namespace netsmith
