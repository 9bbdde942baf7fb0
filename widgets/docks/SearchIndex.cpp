#include "widgets/docks/SearchIndex.h"

#include "core/Text.h"

#include <QString>

namespace netsmith {
namespace {

std::string folded(std::string_view text) {
    if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return toLower(text);
    return QString::fromUtf8(text).toLower().replace(u'×', u'x').toStdString();
}

struct SearchTerm {
    /// What must occur.
    std::string needed;
    /// What occurs if the term is a whole field.
    std::string whole;
};

std::vector<SearchTerm> parseQuery(std::string_view query) {
    std::vector<SearchTerm> terms;
    bool quoted = false;
    for (const std::string& part : split(folded(query), '"')) {
        for (const std::string& word : quoted ? std::vector{part} : split(part, ' ')) {
            const std::string whole = '\n' + word + '\n';
            if (!word.empty()) terms.push_back({quoted ? whole : word, whole});
        }
        quoted = !quoted;
    }
    return terms;
}

} // namespace

SearchIndex::SearchIndex(const Snapshot& snapshot, Progress& progress) {
    const Model& model = *snapshot.model;
    for (const GraphId graph : model.graphs()) {
        for (const NodeId node : model.nodes(graph)) {
            progress.check();
            addNode(model, node);
        }
        for (const ValueId value : model.values(graph)) {
            progress.check();
            addValue(snapshot, value);
        }
    }
}

void SearchIndex::addNode(const Model& model, NodeId id) {
    const Node& node = model[id];
    addField(model.displayName(id));
    addField(node.op);
    addField(node.domain);
    for (const Origin& origin : node.origins)
        addField(origin.name);
    for (const Attribute& attribute : node.attributes) {
        std::string value = toText(attribute);
        std::erase_if(value, [](char letter) { return std::string_view(" []\"").contains(letter); });
        addField(attribute.name + '=' + value);
    }
    finishItem({.kind = Kind::Node, .node = id});
}

void SearchIndex::addValue(const Snapshot& snapshot, ValueId id) {
    const Value& value = (*snapshot.model)[id];
    const Type& type = (*snapshot.shapes)[id];
    addField(value.name);
    if (type.known()) addField(type.isTensor() ? std::string(toText(type.element)) : toText(type));
    if (type.shape) {
        addField(toText(*type.shape, "x"));
        addField(toText(*type.shape, ","));
        for (const Dim& dim : *type.shape)
            addField(toText(dim));
    }
    finishItem({.kind = value.weight ? Kind::Weight : Kind::Tensor, .value = id});
}

void SearchIndex::addField(std::string_view field) {
    m_text += '\n';
    m_text += folded(field);
}

void SearchIndex::finishItem(const Item& item) {
    m_text += '\n';
    m_items.push_back(item);
    m_starts.push_back(m_text.size());
}

std::vector<SearchIndex::Item> SearchIndex::find(std::string_view query, const Kinds& kinds) const {
    const std::vector<SearchTerm> terms = parseQuery(query);
    std::vector<Item> whole;
    std::vector<Item> partial;
    for (std::size_t i = 0; i < m_items.size(); ++i) {
        if (!kinds[static_cast<std::size_t>(m_items[i].kind)]) continue;
        const std::string_view text = std::string_view(m_text).substr(m_starts[i], m_starts[i + 1] - m_starts[i]);
        const auto occurs = [&](const std::string& word) { return text.contains(word); };
        if (std::ranges::all_of(terms, occurs, &SearchTerm::needed))
            (std::ranges::all_of(terms, occurs, &SearchTerm::whole) ? whole : partial).push_back(m_items[i]);
    }
    whole.insert(whole.end(), partial.begin(), partial.end());
    return whole;
}

} // namespace netsmith
