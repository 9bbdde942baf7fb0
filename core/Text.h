#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace netsmith {

/// At most `digits` significant digits, in any locale.
std::string toText(double number, int digits = 4);
/// Exactly `decimals` digits after the point.
std::string toFixedText(double number, int decimals);
/// The shortest text that reads back as the same number.
std::string toExactText(double number);
std::string toExactText(float number);
/// "1.5 MB", in powers of 1000.
std::string toByteText(double bytes);
/// "1.8 G", for counts of parameters and operations.
std::string toCountText(double count);

/// Nothing unless the whole text is a number.
std::optional<std::int64_t> parseInteger(std::string_view text);
std::optional<double> parseReal(std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
/// Quotes the first few names and counts the rest.
std::string quotedList(const std::vector<std::string>& names);
std::vector<std::string> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
/// Changes ASCII letters only.
std::string toLower(std::string_view text);

} // namespace netsmith
