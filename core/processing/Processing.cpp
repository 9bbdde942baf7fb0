#include "core/processing/Processing.h"

#include "core/Text.h"
#include "core/io/Archive.h"
#include "core/io/Files.h"
#include "core/processing/Presets.h"

namespace netsmith {

void ImageChain::fields(Archive& archive) {
    archive.field("image", image, {});
    archive.field("open_size", openSize);
    archive.field("before", stages);
    archive.field("before_on_host", onHost, 0);
}

void Binding::fields(Archive& archive) {
    chain.fields(archive);
    archive.field("file", file);
    archive.field("constant", constant);
    archive.field("state", state);
    const std::array given{!chain.stages.empty(), !file.empty(), !constant.empty(), !state.empty()};
    if (archive.reading() && std::ranges::count(given, true) != 1)
        archive.fail(msg("An input needs exactly one of 'before', 'file', 'constant' and 'state'."));
}

void Processing::fields(Archive& archive) {
    archive.field("description", description);
    archive.field("input", input);
    before.fields(archive);
    archive.field("inputs", inputs);
    archive.field("after", after);
    archive.field("after_on_host", afterOnHost, 0);
    archive.field("classes", classCount, 0);
    archive.field("labels", labels);
}

std::vector<std::pair<std::string, const ImageChain*>> Processing::chains() const {
    std::vector<std::pair<std::string, const ImageChain*>> found;
    if (!before.stages.empty()) found.emplace_back(input, &before);
    for (const auto& [name, binding] : inputs)
        if (!binding.chain.stages.empty()) found.emplace_back(name, &binding.chain);
    return found;
}

std::vector<ImageSource> Processing::sources() const {
    std::vector<ImageSource> found;
    for (const auto& [name, chain] : chains())
        if (!std::ranges::contains(found, chain->image.name, &ImageSource::name)) found.push_back(chain->image);
    return found;
}

bool Processing::isState(std::string_view output) const {
    return std::ranges::any_of(inputs, [&](const auto& named) { return named.second.state == output; });
}

std::vector<std::string> presetNames() {
    std::vector<std::string> names;
    for (const Preset& preset : presets())
        names.emplace_back(preset.name);
    return names;
}

Processing loadProcessing(const std::string& presetOrFile) {
    for (const Preset& preset : presets())
        if (preset.name == toLower(presetOrFile)) return parseProcessing(std::string(preset.yaml));
    if (!std::filesystem::is_regular_file(presetOrFile))
        throw Error(
            msg("'%1' is neither a preset nor a file. The presets are: %2.", presetOrFile, join(presetNames())));
    return readSettings<Processing>(presetOrFile);
}

void saveProcessing(const Processing& processing, const std::filesystem::path& path) {
    writeFile(path, toYaml(processing, std::filesystem::absolute(path).parent_path()));
}

Processing parseProcessing(const std::string& yaml, const std::filesystem::path& folder) {
    Processing processing;
    Archive::read(parseYaml(yaml), processing, folder);
    return processing;
}

std::string toYaml(const Processing& processing, const std::filesystem::path& folder) {
    return toYaml(Archive::write(processing, folder));
}

} // namespace netsmith
