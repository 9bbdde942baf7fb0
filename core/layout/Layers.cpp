#include "core/layout/Layers.h"

#include "core/layout/Spacing.h"

#include <algorithm>
#include <tuple>

namespace netsmith::layout {
namespace {

/// A port with fewer targets keeps one line for each.
constexpr std::size_t fewestTrunkEdges = 5;

/// The edges that a depth-first search finds to close a cycle, loops included.
std::vector<bool> backEdges(const Graph& graph, const Groups& leaving) {
    enum class State : std::uint8_t { Unseen, Open, Closed };
    std::vector<bool> back(graph.edges.size());
    std::vector<State> states(graph.nodes.size(), State::Unseen);
    std::vector<std::pair<int, std::size_t>> path;
    for (int root = 0; root < countOf(graph.nodes); ++root) {
        if (states[root] == State::Unseen) path.emplace_back(root, 0);
        while (!path.empty()) {
            const auto [node, next] = path.back();
            if (next == leaving[node].size()) {
                states[node] = State::Closed;
                path.pop_back();
                continue;
            }
            states[node] = State::Open;
            ++path.back().second;
            const int edge = leaving[node][next];
            const int target = graph.edges[edge].target;
            back[edge] = states[target] == State::Open;
            if (states[target] == State::Unseen) path.emplace_back(target, 0);
        }
    }
    return back;
}

class LayerBuilder {
public:
    explicit LayerBuilder(const Graph& graph) : m_graph(graph) {
        const Groups leaving(countOf(graph.nodes), [&](auto add) {
            for (int edge = 0; edge < countOf(graph.edges); ++edge)
                add(graph.edges[edge].source, edge);
        });
        const std::vector<bool> back = backEdges(graph, leaving);
        for (int node = 0; node < countOf(graph.nodes); ++node) {
            const auto start = std::ssize(m_forward);
            for (const int edge : leaving[node]) {
                if (!back[edge])
                    m_forward.push_back(edge);
                else if (graph.edges[edge].target != node)
                    m_backward.push_back(edge);
            }
            std::ranges::sort(m_forward.begin() + start, m_forward.end(), {},
                              [&](int edge) { return std::pair(graph.edges[edge].port, edge); });
        }
    }

    Layers build(Progress& progress) {
        const std::vector<std::int64_t> ranks = rank(progress);
        m_bars.reserve(m_graph.nodes.size() + m_graph.edges.size());
        m_links.reserve(2 * m_graph.edges.size());
        for (int node = 0; node < countOf(m_graph.nodes); ++node) {
            const int layer = 2 * static_cast<int>(ranks[node]);
            m_bars.push_back({.first = layer, .last = layer, .origin = node, .size = turned(m_graph.nodes[node])});
        }
        forEachPort([&](std::span<int> edges) { addPort(edges); });
        for (const int edge : m_backward)
            addLine(Bar::Kind::Edge, edge, m_graph.edges[edge].target, m_graph.edges[edge].source).reversed = true;
        return indexed();
    }

private:
    template <typename Visit>
    void forEachPort(Visit visit) {
        const auto portOf = [&](int edge) { return std::pair(m_graph.edges[edge].source, m_graph.edges[edge].port); };
        for (auto start = m_forward.begin(); start != m_forward.end();) {
            const auto end = std::find_if(start, m_forward.end(), [&](int e) { return portOf(e) != portOf(*start); });
            visit(std::span(start, end));
            start = end;
        }
    }

    std::vector<std::int64_t> rank(Progress& progress) {
        Spacing spacing;
        spacing.count = countOf(m_graph.nodes);
        for (const int edge : m_forward)
            spacing.separations.push_back({m_graph.edges[edge].source, m_graph.edges[edge].target, 1});
        for (const int edge : m_backward)
            spacing.separations.push_back({m_graph.edges[edge].target, m_graph.edges[edge].source, 1});
        std::vector<std::int64_t> ranks = packed(spacing);

        // A trunk passes its targets wherever they are, so only the last of them makes it longer.
        forEachPort([&](std::span<int> edges) {
            if (edges.size() >= fewestTrunkEdges) {
                const auto rankOfTarget = [&](int edge) { return ranks[m_graph.edges[edge].target]; };
                edges = std::span(std::ranges::max_element(edges, {}, rankOfTarget), 1);
            }
            for (const int edge : edges)
                spacing.pulls.push_back({m_graph.edges[edge].source, m_graph.edges[edge].target});
        });
        tighten(spacing, ranks, progress);
        return ranks;
    }

    void addPort(std::span<int> edges) {
        const bool shared = edges.size() >= fewestTrunkEdges;
        const auto layerOfTarget = [&](int edge) { return m_bars[m_graph.edges[edge].target].first; };
        if (shared) std::ranges::sort(edges, {}, [&](int edge) { return std::pair(layerOfTarget(edge), edge); });
        int from = m_graph.edges[edges.front()].source;
        for (const int edge : edges) {
            const int branchLayer = layerOfTarget(edge) - 2;
            if (shared && branchLayer > m_bars[from].last) {
                const int junction = countOf(m_bars);
                m_bars.push_back({.kind = Bar::Kind::Junction, .first = branchLayer, .last = branchLayer, .size = {}});
                addLine(Bar::Kind::Trunk, edges.back(), from, junction).size = {};
                from = junction;
            }
            addLine(Bar::Kind::Edge, edge, from, m_graph.edges[edge].target);
        }
    }

    Bar& addLine(Bar::Kind kind, int edge, int upper, int lower) {
        m_links.emplace_back(upper, countOf(m_bars));
        m_links.emplace_back(countOf(m_bars), lower);
        return m_bars.emplace_back(Bar{.kind = kind,
                                       .auxiliary = m_graph.edges[edge].auxiliary,
                                       .first = m_bars[upper].last + 1,
                                       .last = m_bars[lower].first - 1,
                                       .origin = edge,
                                       .size = turned(m_graph.edges[edge].label)});
    }

    Size turned(Size size) const {
        return m_graph.direction == Direction::TopDown ? size : Size{size.height, size.width};
    }

    Layers indexed() {
        Layers layers;
        for (const Bar& bar : m_bars)
            layers.count = std::max(layers.count, bar.last + 1);
        layers.above = Groups(countOf(m_bars), [&](auto add) {
            for (const auto& [upper, lower] : m_links)
                add(lower, upper);
        });
        layers.below = Groups(countOf(m_bars), [&](auto add) {
            for (const auto& [upper, lower] : m_links)
                add(upper, lower);
        });
        const auto byLayer = [&](int Bar::* end) {
            return Groups(layers.count, [&](auto add) {
                for (int bar = 0; bar < countOf(m_bars); ++bar)
                    add(m_bars[bar].*end, bar);
            });
        };
        layers.starting = byLayer(&Bar::first);
        layers.ending = byLayer(&Bar::last);
        layers.bars = std::move(m_bars);
        return layers;
    }

    const Graph& m_graph;
    std::vector<int> m_forward; ///< Edges, by source and port.
    std::vector<int> m_backward;
    std::vector<Bar> m_bars;
    std::vector<std::pair<int, int>> m_links;
};

} // namespace

Layers layered(const Graph& graph, Progress& progress) {
    return LayerBuilder(graph).build(progress);
}

} // namespace netsmith::layout
