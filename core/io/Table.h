#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace netsmith {

struct TableRow {
    /// Where it starts in the file, from 1.
    int line = 0;
    /// Trimmed, and without empty ones at the end.
    std::vector<std::string> cells;
};

/// Reads CSV or TSV, divided by whichever of tab, semicolon and comma divides the most rows. Leaves out empty rows.
std::vector<TableRow> readTable(const std::filesystem::path& path);

/// The lines of a text file, whatever ends them.
std::vector<std::string> readLines(const std::filesystem::path& path);

/// One line of CSV. A cell that a spreadsheet would take for a formula gets a leading apostrophe.
std::string toCsvLine(const std::vector<std::string>& cells);

} // namespace netsmith
