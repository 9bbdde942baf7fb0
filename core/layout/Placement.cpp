// Bars are first joined into columns that share one coordinate: from the top down, each gap between layers straightens
// the heaviest set of links that cross nothing. A link weighs more the more nodes its column already holds, so the main
// path, once found, wins every later fork and join and does not drift sideways. The columns are then spaced.

#include "core/layout/Placement.h"

#include "core/layout/BarRow.h"
#include "core/layout/Spacing.h"

#include <algorithm>
#include <cmath>

namespace netsmith::layout {
namespace {

constexpr double nodeGap = 20;
constexpr double lineGap = 12;
constexpr double auxiliaryShare = 1e-3;
constexpr double sideBranchShare = 0.25;

/// For each bar, the most nodes that a path down from it meets.
std::vector<double> depthsBelow(const Layers& layers) {
    std::vector<double> depths(layers.bars.size());
    for (int layer = layers.count - 1; layer >= 0; --layer) {
        for (const int bar : layers.starting[layer]) {
            for (const int lower : layers.below[bar])
                depths[bar] = std::max(depths[bar], depths[lower]);
            if (layers.bars[bar].kind == Bar::Kind::Node) depths[bar] += 1;
            if (layers.bars[bar].auxiliary) depths[bar] *= auxiliaryShare;
        }
    }
    return depths;
}

void sortByPosition(std::span<const int> bars, const std::vector<int>& positions, std::vector<int>& sorted) {
    sorted.assign(bars.begin(), bars.end());
    if (sorted.size() > 1) std::ranges::sort(sorted, {}, [&](int bar) { return positions[bar]; });
}

class Columns {
public:
    Columns(const Layers& layers, const Ordering& order)
        : m_layers(layers), m_order(order), m_depths(depthsBelow(layers)), m_column(layers.bars.size(), none),
          m_index(layers.bars.size()) {
        for (int layer = 0; layer < layers.count; ++layer) {
            if (layer > 0) straightenLinksInto(layer);
            for (const int bar : layers.starting[layer]) {
                if (m_column[bar] == none) {
                    m_column[bar] = count();
                    m_nodeCounts.push_back(0);
                }
                if (!layers.bars[bar].isLine()) ++m_nodeCounts[m_column[bar]];
            }
        }
    }

    int count() const { return countOf(m_nodeCounts); }
    int operator[](int bar) const { return m_column[bar]; }

private:
    /// A link, as the last of a set of links that run side by side.
    struct Choice {
        int upper;
        int lower;
        int previous;
        double total;
    };

    /// Finds the heaviest increasing sequence of links, with a Fenwick tree of the best choice left of each bar.
    void straightenLinksInto(int layer) {
        sortByPosition(m_layers.ending[layer - 1], m_order.bottom, m_uppers);
        sortByPosition(m_layers.starting[layer], m_order.top, m_lowers);
        for (int i = 0; i < countOf(m_lowers); ++i)
            m_index[m_lowers[i]] = i;
        m_choices.assign(1, {none, none, 0, 0});
        m_tree.assign(m_lowers.size() + 1, 0);
        for (int i = 0; i < countOf(m_uppers); ++i) {
            const int firstNew = countOf(m_choices);
            addChoices(m_uppers[i], m_order.bottom[m_uppers[i]] - i);
            for (int choice = firstNew; choice < countOf(m_choices); ++choice)
                for (int k = m_index[m_choices[choice].lower] + 1; k < countOf(m_tree); k += k & -k)
                    m_tree[k] = better(m_tree[k], choice);
        }
        for (int choice = bestBefore(countOf(m_lowers)); choice != 0; choice = m_choices[choice].previous)
            m_column[m_choices[choice].lower] = m_column[m_choices[choice].upper];
    }

    void addChoices(int upper, int passingBefore) {
        double deepest = 0;
        for (const int lower : m_layers.below[upper])
            deepest = std::max(deepest, m_depths[lower]);
        for (const int lower : m_layers.below[upper]) {
            if (m_order.top[lower] - m_index[lower] != passingBefore) continue;
            const bool main = m_layers.bars[upper].kind == Bar::Kind::Junction
                                  ? m_layers.bars[lower].kind == Bar::Kind::Trunk
                                  : m_depths[lower] == deepest;
            const int previous = bestBefore(m_index[lower]);
            const double weight = weightOf(upper, lower) * (main ? 1 : sideBranchShare);
            m_choices.push_back({upper, lower, previous, m_choices[previous].total + weight});
        }
    }

    /// Among equals, the link in the middle of a fan is the one to straighten.
    double weightOf(int upper, int lower) const {
        const bool joins = m_layers.bars[upper].isLine();
        const std::span<const int> fan = joins ? m_layers.above[lower] : m_layers.below[upper];
        const std::vector<int>& positions = joins ? m_order.bottom : m_order.top;
        const double middle = (positions[fan.front()] + positions[fan.back()]) / 2.0;
        const double centrality = 1 / (1 + std::abs(positions[joins ? upper : lower] - middle));
        const bool sideChannel = m_layers.bars[upper].auxiliary && fan.size() > 1;
        return (1 + m_nodeCounts[m_column[upper]]) * (sideChannel ? sideBranchShare : 1) + centrality / 8;
    }

    int better(int first, int second) const {
        return m_choices[second].total > m_choices[first].total ? second : first;
    }

    int bestBefore(int index) const {
        int best = 0;
        for (int k = index; k > 0; k -= k & -k)
            best = better(best, m_tree[k]);
        return best;
    }

    const Layers& m_layers;
    const Ordering& m_order;
    std::vector<double> m_depths;
    std::vector<int> m_column;
    std::vector<int> m_nodeCounts;
    std::vector<int> m_index;
    std::vector<int> m_uppers;
    std::vector<int> m_lowers;
    std::vector<int> m_tree;
    std::vector<Choice> m_choices;
};

/// The least distance between the axes of two bars that stand side by side in `layer`.
int distanceBetween(const Bar& left, const Bar& right, int layer) {
    const int nodes = (left.kind == Bar::Kind::Node ? 1 : 0) + (right.kind == Bar::Kind::Node ? 1 : 0);
    double distance = nodes == 2 ? nodeGap : nodes == 1 ? nodeClearance : lineGap;
    if (!right.isLine()) distance += right.size.width / 2;
    if (!left.isLine())
        distance += left.size.width / 2;
    else if (left.first == layer && left.size.width > 0)
        distance += labelOffset + left.size.width;
    return static_cast<int>(std::ceil(distance));
}

/// Bars that become neighbours because one between them ends are already held apart through it.
std::vector<Spacing::Separation> separationsOf(const Layers& layers, const Ordering& order, const Columns& columns) {
    std::vector<Spacing::Separation> separations;
    BarRow row(countOf(layers.bars));
    std::vector<int> starting;
    for (int layer = 0; layer < layers.count; ++layer) {
        const auto separate = [&](int left, int right) {
            separations.push_back(
                {columns[left], columns[right], distanceBetween(layers.bars[left], layers.bars[right], layer)});
        };
        sortByPosition(layers.starting[layer], order.top, starting);
        for (const int bar : starting)
            row.insert(order.top[bar], bar);
        for (const int bar : starting) {
            const int position = order.top[bar];
            if (position > 0) separate(row.at(position - 1), bar);
            if (position + 1 < row.size() && layers.bars[row.at(position + 1)].first != layer)
                separate(bar, row.at(position + 1));
        }
        for (const int bar : layers.ending[layer])
            row.erase(bar);
    }
    return separations;
}

} // namespace

std::vector<double> placed(const Layers& layers, const Ordering& order, Progress& progress) {
    const Columns columns(layers, order);
    Spacing spacing{.count = columns.count(), .separations = separationsOf(layers, order, columns), .pulls = {}};
    for (int bar = 0; bar < countOf(layers.bars); ++bar)
        for (const int lower : layers.below[bar])
            if (columns[bar] != columns[lower]) spacing.pulls.push_back({columns[bar], columns[lower]});
    std::vector<std::int64_t> positions = packed(spacing);
    tighten(spacing, positions, progress);

    std::vector<double> axes(layers.bars.size());
    for (int bar = 0; bar < countOf(layers.bars); ++bar)
        axes[bar] = static_cast<double>(positions[columns[bar]]);
    return axes;
}

} // namespace netsmith::layout
