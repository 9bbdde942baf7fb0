#include "core/io/Table.h"

#include "core/Error.h"
#include "core/Text.h"
#include "core/io/Files.h"

#include <utility>

namespace netsmith {
namespace {

std::string readWithNewlines(const std::filesystem::path& path) {
    const std::string raw = readTextFile(path);
    if (raw.contains('\0')) throw Error(msg("'%1' is not UTF-8 text. Save it as UTF-8.", path));
    std::string text;
    text.reserve(raw.size() + 1);
    for (std::size_t i = 0; i < raw.size(); ++i)
        if (raw[i] != '\r' || i + 1 == raw.size() || raw[i + 1] != '\n') text += raw[i] == '\r' ? '\n' : raw[i];
    if (!text.ends_with('\n')) text += '\n';
    return text;
}

std::vector<TableRow> parseTable(std::string_view text, char separator) {
    std::vector<TableRow> rows;
    TableRow row{.line = 1};
    std::string cell;
    bool quoted = false;
    int line = 1;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        line += c == '\n' ? 1 : 0;
        if (c == '"' && quoted && text[i + 1] == '"') {
            cell += text[i++];
        } else if (c == '"' && (quoted || trimmed(cell).empty())) {
            quoted = !quoted;
        } else if ((quoted && i + 1 < text.size()) || (c != separator && c != '\n')) {
            cell += c;
        } else {
            row.cells.emplace_back(trimmed(std::exchange(cell, {})));
            if (c != '\n') continue;
            while (!row.cells.empty() && row.cells.back().empty())
                row.cells.pop_back();
            if (!row.cells.empty()) rows.push_back(std::move(row));
            row = {.line = line};
        }
    }
    return rows;
}

} // namespace

std::vector<TableRow> readTable(const std::filesystem::path& path) {
    const std::string text = readWithNewlines(path);
    const auto divided = [](const std::vector<TableRow>& rows) {
        return std::ranges::count_if(rows, [](const TableRow& row) { return row.cells.size() > 1; });
    };
    std::vector<TableRow> best = parseTable(text, text.contains('\t') ? '\t' : (text.contains(';') ? ';' : ','));
    for (const char separator : {';', ','})
        if (std::vector<TableRow> rows = parseTable(text, separator); divided(rows) > divided(best))
            best = std::move(rows);
    return best;
}

std::vector<std::string> readLines(const std::filesystem::path& path) {
    std::string text = readWithNewlines(path);
    text.pop_back();
    return split(text, '\n');
}

std::string toCsvLine(const std::vector<std::string>& cells) {
    std::vector<std::string> written;
    for (std::string cell : cells) {
        if (cell.find_first_of("=+-@\t\r") == 0 && !parseReal(cell)) cell.insert(0, "'");
        if (cell.find_first_of(",\"\n\r") != std::string::npos) cell = '"' + join(split(cell, '"'), "\"\"") + '"';
        written.push_back(std::move(cell));
    }
    return join(written, ",") + "\n";
}

} // namespace netsmith
