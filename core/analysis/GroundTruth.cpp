#include "core/analysis/GroundTruth.h"

#include "core/Text.h"
#include "core/io/Files.h"
#include "core/io/ImageFile.h"
#include "core/io/Labels.h"
#include "core/io/Table.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <ranges>
#include <set>
#include <sstream>

namespace netsmith {
namespace {

namespace fs = std::filesystem;

/// Finds files by the end of their path, in any letter case, with or without the extension.
class FileIndex {
public:
    explicit FileIndex(std::span<const fs::path> files) : m_files(files) {
        for (std::size_t i = 0; i < files.size(); ++i) {
            m_byName.emplace(toLower(files[i].filename().string()), i);
            m_byName.emplace(toLower(files[i].stem().string()), i);
        }
    }

    /// Of several files with that name, the one whose folders agree furthest. Throws if that is a tie.
    std::optional<std::size_t> find(std::string name) const {
        std::ranges::replace(name, '\\', '/');
        const fs::path wanted(toLower(name));
        std::optional<std::size_t> best;
        std::size_t bestDepth = 0;
        bool tie = false;
        for (auto [at, end] = m_byName.equal_range(wanted.filename().string()); at != end; ++at) {
            std::size_t depth = 1;
            fs::path theirs = wanted.parent_path();
            fs::path ours = fs::path(toLower(m_files[at->second].string())).parent_path();
            for (; theirs.has_filename() && theirs.filename() == ours.filename(); ++depth)
                std::tie(theirs, ours) = std::pair(theirs.parent_path(), ours.parent_path());
            if (depth >= bestDepth) tie = depth == bestDepth;
            if (depth > bestDepth) std::tie(best, bestDepth) = std::pair(at->second, depth);
        }
        if (tie) throw Error(msg("'%1' could be any of several files. Give its folder and extension too.", name));
        return best;
    }

private:
    std::span<const fs::path> m_files;
    std::unordered_multimap<std::string, std::size_t> m_byName;
};

/// Finds classes by label, by one of a label's synonyms or its WordNet id, or by number.
class ClassIndex {
public:
    explicit ClassIndex(const Processing& processing) : m_count(processing.classCount) {
        for (const auto& [index, label] : std::views::enumerate(processing.labels)) {
            const std::string name = labelOf(processing.labels, index);
            for (const std::string& whole : {label, name, label.substr(0, label.size() - name.size())})
                add(m_labels, whole, index);
            for (const std::string& synonym : split(name, ','))
                add(m_synonyms, synonym, index);
        }
    }

    std::int64_t count() const { return m_count; }

    std::optional<std::int64_t> byName(std::string_view name) const {
        for (const Names* names : {&m_labels, &m_synonyms})
            if (const auto found = names->find(key(name)); found != names->end()) return found->second;
        return std::nullopt;
    }

    std::optional<std::int64_t> find(std::string_view name) const {
        if (const std::optional<std::int64_t> named = byName(name)) return named;
        const std::optional<double> number = parseReal(name);
        const bool valid =
            number && *number >= 0 && *number == std::floor(*number) && *number < (m_count != 0 ? m_count : 1 << 30);
        return valid ? std::optional(static_cast<std::int64_t>(*number)) : std::nullopt;
    }

    Message unknown(std::string_view name) const {
        return msg("'%1' is neither exactly one of the model's labels nor a class number from 0 to %2.", name,
                   std::max<std::int64_t>(m_count, 1) - 1);
    }

private:
    /// A name that several classes share has no index.
    using Names = std::unordered_map<std::string, std::optional<std::int64_t>>;

    static std::string key(std::string_view name) {
        std::string text = toLower(trimmed(name));
        std::ranges::replace(text, '_', ' ');
        return text;
    }

    static void add(Names& names, std::string_view name, std::int64_t index) {
        if (name.empty()) return;
        if (const auto [entry, isNew] = names.try_emplace(key(name), index); entry->second != index)
            entry->second.reset();
    }

    std::int64_t m_count;
    Names m_labels;
    Names m_synonyms;
};

class TruthReader {
public:
    TruthReader(const fs::path& source, std::span<const fs::path> images, const Processing& processing)
        : m_source(source), m_images(images), m_classes(processing),
          m_result{std::vector<std::optional<Truth>>(images.size())} {}

    GroundTruth finish() && {
        const auto unnamed = std::ranges::count_if(m_result.images, [](const auto& truth) { return !truth; });
        if (unnamed == std::ssize(m_images)) throw Error(msg("'%1' names none of the %2 images.", m_source, unnamed));
        if (unnamed > 0) warn(msg("Images that '%1' does not name are left out: %2.", m_source, unnamed));
        if (!m_missing.empty())
            warn(msg("'%1' names images that are not in the folder: %2.", m_source, quotedList(m_missing)));
        return std::move(m_result);
    }

    void readClassFolders() {
        const auto folderOf = [](const fs::path& image) { return image.parent_path().filename().string(); };
        const auto names = m_images | std::views::transform(folderOf) | std::ranges::to<std::set>();
        const auto unknown =
            std::ranges::find_if(names, [&](const std::string& name) { return !m_classes.find(name); });
        const bool anyNamed =
            std::ranges::any_of(names, [&](const std::string& name) { return m_classes.byName(name).has_value(); });
        const bool byOrder = unknown != names.end();
        if (byOrder && (anyNamed || std::ssize(names) != m_classes.count()))
            throw Error(msg("The folder %1", m_classes.unknown(*unknown)));
        if (byOrder)
            warn(msg("The folders are not named after labels, so they are taken as the classes in sorted order."));
        const std::vector<std::string> sorted(names.begin(), names.end());
        for (std::size_t i = 0; i < m_images.size(); ++i) {
            const std::string name = folderOf(m_images[i]);
            m_result.images[i] = Truth{.classIndex = byOrder ? std::ranges::lower_bound(sorted, name) - sorted.begin()
                                                             : *m_classes.find(name)};
        }
    }

    void readList(bool ofText) {
        std::vector<TableRow> rows = readTable(m_source);
        for (TableRow& row : rows)
            splitAtSpace(row);
        const FileIndex files(m_images);
        const auto isFile = [&](const std::string& cell) { return isImageFile(cell) || files.find(cell); };
        const auto first = std::ranges::find_if(
            rows, [&](const TableRow& row) { return row.cells.size() > 1 && std::ranges::any_of(row.cells, isFile); });
        if (first == rows.end())
            throw Error(msg("'%1' has no row with both an image's file name and its answer.", m_source));
        auto fileCell = std::ranges::find_if(first->cells, [](const std::string& cell) { return isImageFile(cell); });
        if (fileCell == first->cells.end()) fileCell = std::ranges::find_if(first->cells, isFile);
        const std::size_t fileColumn = fileCell - first->cells.begin();
        const std::size_t column = answerColumn(*first, first == rows.begin() ? nullptr : &*(first - 1), fileColumn);
        for (const TableRow& row : std::ranges::subrange(first, rows.end())) {
            const auto cell = [&](std::size_t at) { return at < row.cells.size() ? row.cells[at] : std::string(); };
            const std::optional<std::size_t> image = files.find(cell(fileColumn));
            if (!image) {
                m_missing.push_back(cell(fileColumn));
                continue;
            }
            const std::optional<std::int64_t> index = ofText ? -1 : m_classes.find(cell(column));
            if (!index) throw Error(msg("'%1', line %2: %3", m_source, row.line, m_classes.unknown(cell(column))));
            std::optional<Truth>& truth = m_result.images[*image];
            if (truth && (ofText ? truth->text != cell(column) : truth->classIndex != *index))
                throw Error(
                    msg("'%1', line %2: '%3' has another answer further up.", m_source, row.line, cell(fileColumn)));
            truth = {.classIndex = *index, .text = cell(column)};
        }
    }

    void readCoco() {
        try {
            const nlohmann::json root = nlohmann::json::parse(readTextFile(m_source));
            const std::map<std::int64_t, std::int64_t> classes = cocoClasses(root.at("categories"));
            const FileIndex files(m_images);
            std::map<std::string, std::size_t> images;
            for (const nlohmann::json& entry : root.at("images")) {
                const auto name = entry.at("file_name").get<std::string>();
                if (const std::optional<std::size_t> image = files.find(name))
                    m_result.images[images[entry.at("id").dump()] = *image].emplace();
                else
                    m_missing.push_back(name);
            }
            for (const nlohmann::json& entry : root.at("annotations")) {
                const auto image = images.find(entry.at("image_id").dump());
                if (image == images.end()) continue;
                const auto category = classes.find(entry.at("category_id").get<std::int64_t>());
                if (category == classes.end())
                    throw Error(msg("'%1': the category %2 is none of the model's classes.", m_source,
                                    entry.at("category_id").dump()));
                const auto [x, y, width, height] = entry.at("bbox").get<std::array<double, 4>>();
                const bool crowd = entry.contains("iscrowd") && (entry["iscrowd"] == 1 || entry["iscrowd"] == true);
                m_result.images[image->second]->boxes.push_back(
                    {{x, y, x + width, y + height}, category->second, crowd});
            }
        } catch (const nlohmann::json::exception& error) {
            throw Error(msg("'%1' is not in COCO's format: %2", m_source, error.what()));
        }
    }

    void readYolo() {
        const std::vector<fs::path> texts =
            listFiles(m_source, [](const fs::path& file) { return extensionOf(file) == ".txt"; });
        const FileIndex files(texts);
        bool any = false;
        for (std::size_t i = 0; i < m_images.size(); ++i) {
            // In this format an image without objects has no file.
            Truth& truth = m_result.images[i].emplace(Truth{.relative = true});
            const std::optional<std::size_t> text =
                files.find(fs::path(m_images[i]).replace_extension(".txt").string());
            if (text) truth.boxes = yoloBoxes(texts[*text]);
            any = any || text;
        }
        if (!any) std::ranges::fill(m_result.images, std::nullopt);
    }

    void readMasks() {
        const std::vector<fs::path> masks = listFiles(m_source);
        const FileIndex files(masks);
        for (std::size_t i = 0; i < m_images.size(); ++i)
            if (const std::optional<std::size_t> mask = files.find(fs::path(m_images[i]).replace_extension().string()))
                m_result.images[i] = Truth{.mask = masks[*mask]};
    }

private:
    void warn(Message message) { m_result.notes.push_back({Note::Kind::Warning, std::move(message)}); }

    /// For lists such as "cat.jpg 281".
    static void splitAtSpace(TableRow& row) {
        const std::string text = row.cells.front();
        for (std::size_t at = text.find(' '); row.cells.size() == 1 && at != std::string::npos;
             at = text.find(' ', at + 1))
            if (isImageFile(text.substr(0, at)))
                row.cells = {text.substr(0, at), std::string(trimmed(text.substr(at)))};
    }

    std::size_t answerColumn(const TableRow& first, const TableRow* header, std::size_t fileColumn) const {
        std::vector<std::size_t> others;
        for (std::size_t i = 0; i < first.cells.size(); ++i)
            if (i != fileColumn && !first.cells[i].empty()) others.push_back(i);
        if (others.size() == 1) return others.front();
        for (const std::string_view name : {"label", "class", "text", "category", "target", "class_id", "class_name"})
            for (const std::size_t i : others)
                if (header != nullptr && i < header->cells.size() && toLower(header->cells[i]) == name) return i;
        throw Error(msg("'%1', line %2: expected a file and its answer. With more columns, head the answers 'label'.",
                        m_source, first.line));
    }

    /// By name where all names are labels; else in the order of the ids, as detectors are trained.
    std::map<std::int64_t, std::int64_t> cocoClasses(const nlohmann::json& categories) {
        std::map<std::int64_t, std::int64_t> classes;
        for (const nlohmann::json& entry : categories)
            classes[entry.at("id").get<std::int64_t>()] = m_classes.byName(entry.value("name", "")).value_or(-1);
        if (!std::ranges::contains(classes | std::views::values, -1)) return classes;
        const bool inOrder = std::ssize(classes) == m_classes.count();
        const bool anyNamed =
            std::ranges::any_of(classes | std::views::values, [](std::int64_t index) { return index >= 0; });
        if (!inOrder && anyNamed) {
            std::erase_if(classes, [](const auto& entry) { return entry.second < 0; });
            return classes;
        }
        if (!inOrder && m_classes.count() != 0 && classes.rbegin()->first >= m_classes.count())
            throw Error(msg("'%1' has %2 categories, and the model %3 classes. Give labels that name the categories.",
                            m_source, classes.size(), m_classes.count()));
        for (auto [place, entry] : std::views::enumerate(classes))
            entry.second = inOrder ? place : entry.first;
        m_result.notes.push_back({inOrder ? Note::Kind::Info : Note::Kind::Warning,
                                  inOrder ? msg("The categories are taken as the classes in the order of their ids.")
                                          : msg("The ids of the categories are taken as class numbers. Give labels to "
                                                "match them by name.")});
        return classes;
    }

    std::vector<TrueBox> yoloBoxes(const fs::path& file) const {
        std::vector<TrueBox> boxes;
        for (const auto& [index, line] : std::views::enumerate(readLines(file))) {
            std::istringstream stream(line);
            const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
            if (words.empty()) continue;
            std::array<double, 4> v{-1, -1, -1, -1};
            for (std::size_t i = 0; words.size() == 5 && i < 4; ++i)
                v[i] = parseReal(words[i + 1]).value_or(-1);
            if (!std::ranges::all_of(v, [](double value) { return value >= 0 && value <= 1.5; }))
                throw Error(msg("'%1', line %2: expected 'class cx cy w h' in fractions of the image, but found '%3'.",
                                file, index + 1, line));
            const std::optional<std::int64_t> number = parseInteger(words[0]);
            const std::optional<std::int64_t> classIndex = m_classes.find(words[0]);
            if (!classIndex) throw Error(msg("'%1', line %2: %3", file, index + 1, m_classes.unknown(words[0])));
            boxes.push_back(
                {{v[0] - v[2] / 2, v[1] - v[3] / 2, v[0] + v[2] / 2, v[1] + v[3] / 2}, number.value_or(*classIndex)});
        }
        return boxes;
    }

    const fs::path& m_source;
    std::span<const fs::path> m_images;
    ClassIndex m_classes;
    GroundTruth m_result;
    std::vector<std::string> m_missing;
};

} // namespace

std::vector<TrueBox> Truth::boxesIn(const Extents& size) const {
    std::vector<TrueBox> result = boxes;
    for (TrueBox& truth : result)
        for (std::size_t i = 0; relative && i < 4; ++i)
            truth.box[i] *= static_cast<double>(size[1 - i % 2]);
    return result;
}

GroundTruth GroundTruth::read(const fs::path& source, std::span<const fs::path> images, Answer::Kind kind,
                              const Processing& processing) {
    using enum Answer::Kind;
    if (!source.empty() && !fs::exists(source)) throw Error(msg("'%1' does not exist.", source));
    TruthReader reader(source, images, processing);
    const bool folder = fs::is_directory(source);
    const bool json = extensionOf(source) == ".json";
    if (kind == Classes && (source.empty() || folder))
        reader.readClassFolders();
    else if ((kind == Classes || kind == Text) && !source.empty() && !folder && !json)
        reader.readList(kind == Text);
    else if (kind == Boxes && json)
        reader.readCoco();
    else if (kind == Boxes && folder)
        reader.readYolo();
    else if (kind == Mask && folder)
        reader.readMasks();
    else
        throw Error(
            msg("The model's answer is of the kind '%1', which '%2' cannot judge. Classes need class folders or "
                "a CSV or TSV list; boxes, COCO's JSON or a folder of YOLO's text files; masks, a folder of "
                "images; text, a list.",
                toText(kind), source));
    return std::move(reader).finish();
}

} // namespace netsmith
