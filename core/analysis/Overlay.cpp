#include "core/analysis/Diff.h"
#include "core/graph/Editor.h"

#include <ranges>
#include <utility>

namespace netsmith {
namespace {

/// Adds nodes of the first model to the second.
class Grafter {
public:
    Grafter(Editor& editor, const Model& first, const ModelDiff& diff)
        : m_editor(editor), m_first(first), m_partners(diff.matches.begin(), diff.matches.end()) {
        const Model& second = editor.model();
        for (const auto& [a, b] : diff.matches) {
            m_graphs[first[a].graph] = second[b].graph;
            for (const auto [from, to] : std::views::zip(first[a].outputs, second[b].outputs))
                if (from && to) m_values[from] = to;
        }
        m_graphs[mainGraph] = mainGraph;
        for (const auto& [a, b] : m_graphs)
            if (first.inputs(a).size() == second.inputs(b).size())
                for (const auto [from, to] : std::views::zip(first.inputs(a), second.inputs(b))) {
                    const ValueId namesake = second.findValue(first[from].name, b);
                    m_values[from] = namesake && second.isInput(namesake) ? namesake : to;
                }
    }

    NodeId graft(NodeId id) {
        const auto graph = m_graphs.find(m_first[id].graph);
        if (graph == m_graphs.end()) return {};
        Node node = m_first[id];
        node.graph = graph->second;
        node.origins.clear();
        std::erase_if(node.attributes,
                      [](const Attribute& attribute) { return !Node{.attributes = {attribute}}.subgraphs().empty(); });
        for (ValueId& value : node.inputs)
            value = counterpart(value, node.graph);
        for (ValueId& value : node.outputs) {
            const ValueId original = std::exchange(value, counterpart(value, node.graph));
            if (original) feedOldReaders(original, value);
        }
        return m_editor.add(std::move(node));
    }

private:
    ValueId counterpart(ValueId value, GraphId graph) {
        if (!value) return {};
        const auto [entry, isNew] = m_values.try_emplace(value);
        if (!isNew) return entry->second;
        const Model& second = m_editor.model();
        if (m_first.isInput(value)) {
            if (const ValueId namesake = second.findValue(m_first[value].name, graph)) return entry->second = namesake;
        }
        entry->second = m_editor.add(Value{
            .name = m_editor.uniqueValueName(m_first[value].name), .graph = graph, .weight = m_first.constant(value)});
        if (m_first.isInput(value))
            m_editor.change(graph, [&](Graph& part) { part.inputs.push_back({entry->second}); });
        return entry->second;
    }

    /// As one more input, so that the old edge is drawn beside the new one.
    void feedOldReaders(ValueId original, ValueId copy) {
        for (const Use& use : m_first.uses(original))
            if (const auto partner = m_partners.find(use.node); partner != m_partners.end())
                m_editor.change(partner->second, [&](Node& reader) { reader.inputs.push_back(copy); });
    }

    Editor& m_editor;
    const Model& m_first;
    std::unordered_map<NodeId, NodeId> m_partners;
    std::unordered_map<GraphId, GraphId> m_graphs;
    std::unordered_map<ValueId, ValueId> m_values;
};

} // namespace

Overlay overlayModels(const Model& first, const Model& second, const ModelDiff& diff) {
    Model merged = second;
    Editor editor(merged);
    Grafter grafter(editor, first, diff);
    std::vector<NodeId> nodes;
    nodes.reserve(diff.nodes.size());
    for (const NodeDifference& difference : diff.nodes)
        nodes.push_back(difference.second ? difference.second : grafter.graft(difference.first));
    editor.commit();
    return {merged, std::move(nodes)};
}

} // namespace netsmith
