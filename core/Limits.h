#pragma once

#include <cstdint>

/// Input past these is refused at once. docs/files.md lists them.
namespace netsmith::limits {

constexpr std::int64_t nodes = 5'000'000;
constexpr int graphNesting = 30;
constexpr std::int64_t tensorBytes = std::int64_t{16} << 30;
constexpr std::int64_t imagePixels = 250'000'000;
constexpr std::int64_t textFileBytes = std::int64_t{256} << 20;
constexpr int yamlNesting = 64;

} // namespace netsmith::limits
