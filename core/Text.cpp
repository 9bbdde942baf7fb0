#include "core/Text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

namespace netsmith {
namespace {

template <class Number, class... Format>
std::string print(Number number, Format... format) {
    std::array<char, 400> buffer{};
    return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number, format...).ptr};
}

template <class Number>
std::optional<Number> parse(std::string_view text) {
    if (text.starts_with('+')) text.remove_prefix(1);
    Number number{};
    const char* const last = std::to_address(text.end());
    const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number);
    if (error != std::errc() || end != last) return std::nullopt;
    return number;
}

std::string scaled(double number, const std::array<const char*, 5>& units) {
    std::size_t unit = 0;
    for (; number >= 999.5 && unit + 1 < units.size(); ++unit)
        number /= 1000;
    return toText(number, 3) + units[unit];
}

} // namespace

std::string toText(double number, int digits) {
    return print(number, std::chars_format::general, digits);
}

std::string toFixedText(double number, int decimals) {
    return print(number, std::chars_format::fixed, decimals);
}

std::string toExactText(double number) {
    return print(number);
}

std::string toExactText(float number) {
    return print(number);
}

std::string toByteText(double bytes) {
    return scaled(bytes, {" B", " kB", " MB", " GB", " TB"});
}

std::string toCountText(double count) {
    return scaled(count, {"", " k", " M", " G", " T"});
}

std::optional<std::int64_t> parseInteger(std::string_view text) {
    return parse<std::int64_t>(text);
}

std::optional<double> parseReal(std::string_view text) {
    return parse<double>(text);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string result;
    for (std::size_t i = 0; i < parts.size(); ++i)
        result.append(i > 0 ? separator : "").append(parts[i]);
    return result;
}

std::string quotedList(const std::vector<std::string>& names) {
    constexpr std::size_t shown = 8;
    std::vector<std::string> parts;
    for (const std::string& name : names | std::views::take(shown))
        parts.push_back("'" + name + "'");
    if (names.size() > shown) parts.push_back("… (+" + std::to_string(names.size() - shown) + ")");
    return join(parts);
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts;
    for (const auto part : std::views::split(text, separator))
        parts.emplace_back(part.begin(), part.end());
    return parts;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string toLower(std::string_view text) {
    std::string result(text);
    for (char& letter : result)
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    return result;
}

} // namespace netsmith
