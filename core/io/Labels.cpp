#include "core/io/Labels.h"

#include "core/Text.h"
#include "core/io/Archive.h"
#include "core/io/Files.h"
#include "core/io/Table.h"

#include <cctype>
#include <ranges>

namespace netsmith {
namespace {

namespace fs = std::filesystem;
using Numbered = std::vector<std::pair<std::int64_t, std::string>>;

constexpr std::string_view digits = "0123456789";

/// The numbers must count up from 0 or from 1, in any order.
std::vector<std::string> inOrder(Numbered labels, const fs::path& path) {
    std::ranges::stable_sort(labels, {}, &Numbered::value_type::first);
    std::vector<std::string> names;
    const std::int64_t first = !labels.empty() && labels.front().first == 1 ? 1 : 0;
    for (auto& [number, name] : labels) {
        if (number != first + std::ssize(names))
            throw Error(msg("'%1' numbers its classes, but has %2 where %3 is due. Every class needs one label.", path,
                            number, first + std::ssize(names)));
        names.push_back(std::move(name));
    }
    return names;
}

std::vector<std::string> fromTree(const Tree& tree, const fs::path& path) {
    for (const Tree& child : tree.children)
        if (child.key == "names" || child.key == "id2label" || child.key == "labels") return fromTree(child, path);
    Numbered labels;
    for (const Tree& child : tree.children) {
        const std::string& name =
            child.kind == Tree::Kind::List && !child.children.empty() ? child.children.back().scalar : child.scalar;
        if (tree.kind == Tree::Kind::List && child.kind != Tree::Kind::Map)
            labels.emplace_back(labels.size(), name);
        else if (const auto key = parseInteger(child.key); key && child.kind != Tree::Kind::Map)
            labels.emplace_back(*key, name);
        else if (const auto value = parseInteger(name))
            labels.emplace_back(*value, child.key);
        else
            throw Error(msg("Line %1: expected a list of names, or a map from numbers to names.", child.line));
    }
    return inOrder(std::move(labels), path);
}

/// Spreadsheets write 3 as 3.0 too.
std::optional<std::int64_t> wholeNumber(std::string_view cell) {
    return parseInteger(cell.ends_with(".0") ? cell.substr(0, cell.size() - 2) : cell);
}

bool isNumber(const std::string& cell) {
    return wholeNumber(cell).has_value();
}

bool headsNames(const std::string& cell) {
    constexpr auto heads = std::to_array<std::string_view>(
        {"label", "labels", "name", "names", "class", "classes", "class_name", "display_name"});
    return std::ranges::contains(heads, toLower(cell));
}

std::vector<std::string> fromTable(const fs::path& path) {
    const std::vector<TableRow> rows = readTable(path);
    if (rows.empty()) return {};
    const auto hasNumber = [](const TableRow& row) { return std::ranges::any_of(row.cells, isNumber); };
    const bool numbered = rows.back().cells.size() > 1 && hasNumber(rows.back());
    const auto first = numbered ? std::ranges::find_if(rows, hasNumber)
                                : rows.begin() + (headsNames(rows.front().cells.back()) ? 1 : 0);
    std::optional<std::size_t> nameColumn;
    for (std::size_t i = 0;
         numbered && first != rows.begin() && i < std::min((first - 1)->cells.size(), first->cells.size()); ++i)
        if (!nameColumn && headsNames((first - 1)->cells[i]) && !isNumber(first->cells[i])) nameColumn = i;

    Numbered labels;
    for (TableRow row : std::ranges::subrange(first, rows.end())) {
        const auto number = std::ranges::find_if(row.cells, isNumber);
        if (numbered &&
            (number == row.cells.end() || row.cells.size() <= std::max<std::size_t>(nameColumn.value_or(0), 1)))
            throw Error(msg("'%1', line %2: expected a number and a name.", path, row.line));
        const std::int64_t index = numbered ? wholeNumber(*number).value_or(0) : std::ssize(labels);
        if (numbered) number->clear();
        if (nameColumn) row.cells = {row.cells[*nameColumn]};
        std::erase(row.cells, "");
        labels.emplace_back(index, join(row.cells));
    }
    return inOrder(std::move(labels), path);
}

/// Reads "3 cat", "3: 'cat'," and "3,cat".
std::optional<Numbered::value_type> numberedLine(std::string_view line) {
    if (line.starts_with('{')) line.remove_prefix(1);
    const std::size_t end = line.find_first_not_of(digits);
    const std::size_t start = line.find_first_not_of(" \t:,;", end);
    const std::optional<std::int64_t> number = parseInteger(line.substr(0, end));
    if (!number || start == end || start == std::string_view::npos) return std::nullopt;
    std::string_view name = line.substr(start);
    if (const std::size_t close = name.rfind(name.front()); close > 0 && (name.front() == '\'' || name.front() == '"'))
        name = name.substr(1, close - 1);
    return std::pair(*number, std::string(name));
}

std::vector<std::string> fromLines(const fs::path& path) {
    const std::vector<std::string> lines = readLines(path);
    const auto isCharacter = [](const std::string& line) {
        return std::ranges::count_if(line, [](char c) { return (c & 0xc0) != 0x80; }) <= 1;
    };
    const bool alphabet = std::ranges::all_of(lines, isCharacter);
    std::vector<std::string> names;
    Numbered numbered;
    for (const std::string& line : lines) {
        const std::string_view name = alphabet ? line : trimmed(line);
        if (name.empty()) continue;
        names.emplace_back(name);
        if (auto entry = numberedLine(name)) numbered.push_back(std::move(*entry));
    }
    const bool counts = !names.empty() && numbered.size() == names.size() && std::ranges::min(numbered).first <= 1;
    return counts ? inOrder(std::move(numbered), path) : names;
}

} // namespace

std::vector<std::string> readLabels(const fs::path& path) {
    const std::string extension = extensionOf(path);
    std::vector<std::string> labels;
    if (extension == ".json" || extension == ".yaml" || extension == ".yml")
        readYamlFile(path, [&](const Tree& tree, const fs::path&) { labels = fromTree(tree, path); });
    else
        labels = extension == ".csv" || extension == ".tsv" ? fromTable(path) : fromLines(path);
    if (labels.empty()) throw Error(msg("'%1' holds no labels. Write the name of each class on a line.", path));
    return labels;
}

std::string labelOf(std::span<const std::string> labels, std::int64_t index) {
    if (index < 0 || index >= std::ssize(labels)) return std::to_string(index);
    const std::string& label = labels[index];
    constexpr std::size_t idLength = 9;
    const bool hasId =
        label.starts_with('n') && label.find_first_not_of(digits, 1) == idLength && label[idLength] == ' ';
    return hasId ? label.substr(idLength + 1) : label;
}

std::string spell(std::span<const std::string> labels, std::span<const std::int64_t> indices) {
    std::vector<std::string> parts;
    for (const std::int64_t index : indices)
        parts.push_back(labelOf(labels, index));
    return join(parts, labels.empty() ? " " : "");
}

} // namespace netsmith
