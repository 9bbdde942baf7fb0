#pragma once

#include "core/Error.h"

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <variant>

namespace netsmith {

/// A YAML document, or a part of one.
struct Tree {
    enum class Kind : std::uint8_t { Null, Scalar, List, Map };

    Kind kind = Kind::Null;
    /// Its key, inside a map.
    std::string key;
    std::string scalar;
    std::vector<Tree> children;
    int line = 0;
};

Tree parseYaml(const std::string& text);
std::string toYaml(const Tree& tree);

/// Reads settings from a tree, or writes them to one, from a single description of their fields:
///
///     struct Crop {
///         static constexpr std::string_view kind = "crop"; // only for alternatives of a variant
///         int width = 0;
///         void fields(Archive& archive) { archive.required("width", width); }
///     };
///
/// A field may be a string, a number, a bool, a path, such a struct, an enum with a function
/// `std::span<const std::string_view> namesOf(Enum)` beside it, or a vector, array, optional, string-keyed map or
/// variant of those. A type with a form of its own has `void transfer(Archive&)`.
/// Paths are stored relative to the folder. Reading refuses unknown keys, and its errors name the line.
class Archive {
public:
    template <class T>
    static void read(Tree tree, T& value, const std::filesystem::path& folder = {}) {
        Archive(tree, true, folder).transfer(value);
    }
    template <class T>
    static Tree write(T value, const std::filesystem::path& folder = {}) {
        Tree tree;
        Archive(tree, false, folder).transfer(value);
        return tree;
    }

    bool reading() const { return m_reading; }
    const std::filesystem::path& folder() const { return m_folder; }
    Tree& tree() { return m_tree; }
    [[noreturn]] void fail(const Message& message) const;

    /// Keeps its value if the key is missing. Not written if it is an empty text, path, list or optional.
    template <class T>
    void field(std::string_view key, T& value) {
        if (!m_reading && isBlank(value)) return;
        if (Tree* child = enter(key, false)) at(*child).transfer(value);
    }
    /// As `field`, and not written if it equals `usual`.
    template <class T>
    void field(std::string_view key, T& value, const std::type_identity_t<T>& usual) {
        if (!m_reading && value == usual) return;
        if (Tree* child = enter(key, false)) at(*child).transfer(value);
    }
    template <class T>
    void required(std::string_view key, T& value) {
        at(*enter(key, true)).transfer(value);
    }

    /// For one of several kinds, stored as `kind: {fields}`, or as the bare kind if it has no fields.
    /// Reading sets `index`. Returns the archive for the fields.
    Archive choice(std::span<const std::string_view> kinds, std::size_t& index);

    void transfer(std::string& value);
    void transfer(std::filesystem::path& value);
    void transfer(bool& value);
    void transfer(int& value);
    void transfer(std::int64_t& value);
    void transfer(float& value);
    void transfer(double& value);

    template <class T>
    void transfer(T& value) {
        if constexpr (std::is_enum_v<T>) {
            value = static_cast<T>(transferName(namesOf(value), static_cast<std::size_t>(value)));
        } else if constexpr (requires { value.transfer(*this); }) {
            value.transfer(*this);
        } else {
            expect(Tree::Kind::Map);
            value.fields(*this);
            refuseUnknownKeys();
        }
    }
    template <class T>
    void transfer(std::optional<T>& value) {
        if (m_reading) value.emplace();
        if (value) transfer(*value);
    }
    template <class T>
    void transfer(std::vector<T>& values) {
        values.resize(beginList(values.size(), false));
        for (std::size_t i = 0; i < values.size(); ++i)
            at(m_tree.children[i]).transfer(values[i]);
    }
    template <class T, std::size_t Size>
    void transfer(std::array<T, Size>& values) {
        beginList(Size, true);
        for (std::size_t i = 0; i < Size; ++i)
            at(m_tree.children[i]).transfer(values[i]);
    }
    template <class T, class Less>
    void transfer(std::map<std::string, T, Less>& values) {
        expect(Tree::Kind::Map);
        if (m_reading) {
            values.clear();
            for (Tree& child : m_tree.children)
                at(child).transfer(values[child.key]);
        } else {
            for (auto& [key, value] : values)
                required(key, value);
        }
    }
    template <class... Kinds>
    void transfer(std::variant<Kinds...>& value) {
        std::size_t index = value.index();
        Archive inner = choice(std::array<std::string_view, sizeof...(Kinds)>{Kinds::kind...}, index);
        if (m_reading) value = std::array<std::variant<Kinds...>, sizeof...(Kinds)>{Kinds{}...}[index];
        std::visit([&](auto& chosen) { inner.transfer(chosen); }, value);
    }

private:
    Archive(Tree& tree, bool reading, const std::filesystem::path& folder)
        : m_tree(tree), m_reading(reading), m_folder(folder) {}

    template <class T>
    static bool isBlank(const T& value) {
        if constexpr (requires { value.has_value(); })
            return !value.has_value();
        else if constexpr (requires { value.empty(); })
            return value.empty();
        else
            return false;
    }

    Archive at(Tree& child) const { return {child, m_reading, m_folder}; }
    Tree* enter(std::string_view key, bool isRequired);
    void expect(Tree::Kind kind);
    std::size_t beginList(std::size_t size, bool exactly);
    std::size_t transferName(std::span<const std::string_view> names, std::size_t index);
    std::size_t indexOf(std::span<const std::string_view> names, std::string_view name) const;
    void refuseUnknownKeys() const;

    Tree& m_tree;
    bool m_reading;
    const std::filesystem::path& m_folder;
    std::vector<std::string> m_knownKeys;
};

/// Reads a YAML file into `value`, with paths relative to the file. Errors name the file.
void readYamlFile(const std::filesystem::path& path,
                  const std::function<void(Tree, const std::filesystem::path&)>& read);

template <class T>
T readSettings(const std::filesystem::path& path) {
    T value;
    readYamlFile(
        path, [&](Tree tree, const std::filesystem::path& folder) { Archive::read(std::move(tree), value, folder); });
    return value;
}

} // namespace netsmith
