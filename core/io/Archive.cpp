#include "core/io/Archive.h"

#include "core/Text.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace netsmith {
namespace {

/// Names match in any letter case, and with '_' for '-'.
bool sameWord(std::string_view first, std::string_view second) {
    const auto plain = [](std::string_view word) {
        std::string result = toLower(word);
        std::ranges::replace(result, '_', '-');
        return result;
    };
    return plain(first) == plain(second);
}

} // namespace

void Archive::fail(const Message& message) const {
    if (m_tree.line == 0) throw Error(message);
    if (m_tree.key.empty()) throw Error(msg("Line %1: %2", m_tree.line, message));
    throw Error(msg("Line %1, '%2': %3", m_tree.line, m_tree.key, message));
}

void Archive::expect(Tree::Kind kind) {
    if (!m_reading || (m_tree.kind == Tree::Kind::Null && kind != Tree::Kind::Scalar)) m_tree.kind = kind;
    if (m_tree.kind == kind) return;
    if (kind == Tree::Kind::Scalar) fail(msg("Expected a single value."));
    fail(kind == Tree::Kind::List ? msg("Expected a list.") : msg("Expected keys with values."));
}

Tree* Archive::enter(std::string_view key, bool isRequired) {
    if (!m_reading) return &m_tree.children.emplace_back(Tree{.key = std::string(key)});
    m_knownKeys.emplace_back(key);
    for (Tree& child : m_tree.children)
        if (sameWord(child.key, key) && (isRequired || child.kind != Tree::Kind::Null)) return &child;
    if (isRequired) fail(msg("The key '%1' is missing.", key));
    return nullptr;
}

void Archive::refuseUnknownKeys() const {
    if (!m_reading) return;
    for (Tree& child : m_tree.children) {
        const auto isIt = [&](std::string_view key) { return sameWord(child.key, key); };
        if (std::ranges::none_of(m_knownKeys, isIt))
            at(child).fail(msg("This key is unknown. Known here: %1.", join(m_knownKeys)));
        if (&*std::ranges::find_if(m_tree.children, isIt, &Tree::key) != &child)
            at(child).fail(msg("This key is given twice."));
    }
}

std::size_t Archive::beginList(std::size_t size, bool exactly) {
    if (m_reading && m_tree.kind == Tree::Kind::Scalar && !exactly) {
        m_tree.children = {m_tree};
        m_tree.kind = Tree::Kind::List;
    }
    expect(Tree::Kind::List);
    if (!m_reading) m_tree.children.resize(size);
    if (exactly && m_tree.children.size() != size)
        fail(msg("Expected %1 values, but found %2.", size, m_tree.children.size()));
    return m_tree.children.size();
}

std::size_t Archive::indexOf(std::span<const std::string_view> names, std::string_view name) const {
    const auto found = std::ranges::find_if(names, [&](std::string_view known) { return sameWord(known, name); });
    if (found == names.end()) fail(msg("'%1' is none of: %2.", name, join({names.begin(), names.end()})));
    return found - names.begin();
}

std::size_t Archive::transferName(std::span<const std::string_view> names, std::size_t index) {
    std::string name(m_reading ? "" : names[index]);
    transfer(name);
    return indexOf(names, name);
}

Archive Archive::choice(std::span<const std::string_view> kinds, std::size_t& index) {
    if (m_reading && m_tree.kind == Tree::Kind::Scalar) {
        m_tree.children = {Tree{.key = m_tree.scalar, .line = m_tree.line}};
        m_tree.kind = Tree::Kind::Map;
    }
    expect(Tree::Kind::Map);
    if (!m_reading) return at(*enter(kinds[index], true));
    if (m_tree.children.size() != 1)
        fail(msg("Expected one of %1, with its settings indented below it.", join({kinds.begin(), kinds.end()})));
    index = indexOf(kinds, m_tree.children.front().key);
    return at(m_tree.children.front());
}

void Archive::transfer(std::string& value) {
    expect(Tree::Kind::Scalar);
    if (m_reading)
        value = m_tree.scalar;
    else
        m_tree.scalar = value;
}

void Archive::transfer(std::filesystem::path& value) {
    namespace fs = std::filesystem;
    std::string text;
    if (!m_reading && !value.empty())
        text =
            (m_folder.empty() ? value : fs::proximate(fs::absolute(value).parent_path(), m_folder) / value.filename())
                .lexically_normal()
                .generic_string();
    transfer(text);
    if (!m_reading) return;
    // Projects written on Windows open here too.
    std::ranges::replace(text, '\\', '/');
    value = text.empty() ? fs::path() : (m_folder / text).lexically_normal();
}

void Archive::transfer(bool& value) {
    constexpr std::array<std::string_view, 6> words{"false", "true", "no", "yes", "off", "on"};
    value = transferName(words, value ? 1 : 0) % 2 == 1;
}

void Archive::transfer(std::int64_t& value) {
    std::string text = std::to_string(value);
    transfer(text);
    const std::optional<std::int64_t> number = parseInteger(text);
    if (!number) fail(msg("Expected a whole number, but found '%1'.", text));
    value = *number;
}

void Archive::transfer(int& value) {
    std::int64_t wide = value;
    transfer(wide);
    if (!std::in_range<int>(wide)) fail(msg("%1 is too large.", wide));
    value = static_cast<int>(wide);
}

void Archive::transfer(double& value) {
    std::string text = toExactText(value);
    transfer(text);
    const std::optional<double> number = parseReal(text);
    if (!number) fail(msg("Expected a number, but found '%1'.", text));
    value = *number;
}

void Archive::transfer(float& value) {
    double wide = *parseReal(toExactText(value));
    transfer(wide);
    value = static_cast<float>(wide);
}

} // namespace netsmith
