#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace netsmith {

/// The name of each class: from text with one a line, numbered or not; from a CSV or TSV table; or from a JSON or YAML
/// list, a map from numbers, or either under the key `names` or `id2label`.
std::vector<std::string> readLabels(const std::filesystem::path& path);

/// The label without a leading WordNet id, or the number if there is no label.
std::string labelOf(std::span<const std::string> labels, std::int64_t index);

/// The characters that the indices stand for; without labels, the numbers.
std::string spell(std::span<const std::string> labels, std::span<const std::int64_t> indices);

} // namespace netsmith
