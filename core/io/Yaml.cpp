#include "core/Limits.h"
#include "core/io/Archive.h"
#include "core/io/Files.h"

#include <yaml-cpp/yaml.h>

namespace netsmith {
namespace {

/// `budget` counts down the entries, since aliases let a small text stand for a huge tree.
Tree toTree(const YAML::Node& node, int depth, std::int64_t& budget) {
    if (depth > limits::yamlNesting) throw Error(msg("It is nested more than %1 deep.", limits::yamlNesting));
    if (--budget < 0) throw Error(msg("Its aliases expand to too many entries."));
    Tree tree{.line = node.Mark().line + 1};
    if (node.IsScalar()) {
        tree.kind = Tree::Kind::Scalar;
        tree.scalar = node.Scalar();
    } else if (node.IsSequence()) {
        tree.kind = Tree::Kind::List;
        for (const auto& item : node)
            tree.children.push_back(toTree(item, depth + 1, budget));
    } else if (node.IsMap()) {
        tree.kind = Tree::Kind::Map;
        for (const auto& entry : node) {
            Tree& child = tree.children.emplace_back(toTree(entry.second, depth + 1, budget));
            child.key = entry.first.Scalar();
            child.line = entry.first.Mark().line + 1;
        }
    }
    return tree;
}

/// The width that the tree takes on one line.
std::size_t widthOf(const Tree& tree) {
    std::size_t width = tree.key.size() + tree.scalar.size() + 4;
    for (const Tree& child : tree.children)
        width += widthOf(child);
    return width;
}

bool isPlainList(const Tree& tree) {
    return tree.kind == Tree::Kind::List &&
           std::ranges::all_of(tree.children, [](const Tree& child) { return child.kind == Tree::Kind::Scalar; });
}

void emit(const Tree& tree, YAML::Emitter& out, bool inList, int depth) {
    constexpr std::size_t lineWidth = 110;
    const auto isFlat = [](const Tree& child) { return child.kind == Tree::Kind::Scalar || isPlainList(child); };
    switch (tree.kind) {
    case Tree::Kind::Null: out << YAML::Null; break;
    case Tree::Kind::Scalar: out << tree.scalar; break;
    case Tree::Kind::List:
        out << (isPlainList(tree) ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
        for (const Tree& child : tree.children)
            emit(child, out, true, depth + 1);
        out << YAML::EndSeq;
        break;
    case Tree::Kind::Map:
        if (inList && tree.children.size() == 1 && tree.children[0].kind == Tree::Kind::Map &&
            tree.children[0].children.empty()) {
            out << tree.children[0].key;
            break;
        }
        if (depth > 0 && widthOf(tree) <= lineWidth && std::ranges::all_of(tree.children, isFlat)) out << YAML::Flow;
        out << YAML::BeginMap;
        for (const Tree& child : tree.children) {
            out << YAML::Key << child.key << YAML::Value;
            emit(child, out, false, depth + 1);
        }
        out << YAML::EndMap;
        break;
    }
}

} // namespace

Tree parseYaml(const std::string& text) {
    std::int64_t budget = std::ssize(text) + 100'000;
    try {
        return toTree(YAML::Load(text), 0, budget);
    } catch (const YAML::Exception& error) {
        throw Error(msg("Line %1 is not valid YAML: %2.", error.mark.line + 1, error.msg));
    }
}

std::string toYaml(const Tree& tree) {
    YAML::Emitter out;
    emit(tree, out, false, 0);
    return std::string(out.c_str()) + "\n";
}

void readYamlFile(const std::filesystem::path& path,
                  const std::function<void(Tree, const std::filesystem::path&)>& read) {
    const std::string text = readTextFile(path);
    try {
        read(parseYaml(text), std::filesystem::canonical(std::filesystem::absolute(path).parent_path()));
    } catch (const Error& error) {
        throw Error(msg("Cannot read '%1'. %2", path, error.message()));
    }
}

} // namespace netsmith
