#pragma once

#include "core/project/History.h"

namespace netsmith {

/// The text of every node, tensor and weight of a model, in all its graphs, prepared for searching.
class SearchIndex {
public:
    enum class Kind : std::uint8_t { Node, Tensor, Weight };
    /// Which kinds to search, by `Kind`.
    using Kinds = std::array<bool, 3>;

    struct Item {
        Kind kind = Kind::Node;
        NodeId node;
        ValueId value;
    };

    SearchIndex(const Snapshot& snapshot, Progress& progress);

    /// Each word must occur, in any letter case; words in quotes must be a whole name, operator, type, shape, size or
    /// attribute. Items that match in whole come first, and otherwise the order is that of the graph.
    std::vector<Item> find(std::string_view query, const Kinds& kinds) const;

private:
    void addNode(const Model& model, NodeId id);
    void addValue(const Snapshot& snapshot, ValueId id);
    void addField(std::string_view field);
    void finishItem(const Item& item);

    std::vector<Item> m_items;
    /// In lower case, each field between two line feeds.
    std::string m_text;
    /// Where the text of each item starts, and where the last one ends.
    std::vector<std::size_t> m_starts{0};
};

} // namespace netsmith
