// Barycentre sweeps in the manner of Eiglsperger, Siebenhaller and Kaufmann: a step from one layer to the next touches
// only the bars that end or start there, and the bars that pass by keep their order. A layer that holds a single bar
// cuts the graph into sections whose orders are independent, so each section keeps the best that any sweep gave it.

#include "core/layout/Ordering.h"

#include "core/Progress.h"
#include "core/layout/BarRow.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>
#include <tuple>

namespace netsmith::layout {
namespace {

constexpr int sweepsPerAttempt = 4;
constexpr int maxAttempts = 24;
/// Further attempts are made while all the sweeps together visit fewer bars than this.
constexpr int visitBudget = 160'000;

/// The layers as a sweep meets them, downwards or upwards.
struct Course {
    int firstLayer;
    int step;
    const Groups& entering;
    const Groups& leaving;
    const Groups& behind;
    const Groups& ahead;
    std::vector<int>& entryPosition;
    std::vector<int>& exitPosition;
};

class Sweeper {
public:
    explicit Sweeper(const Layers& layers)
        : m_layers(layers), m_row(countOf(layers.bars)), m_index(layers.bars.size()), m_crossingsAbove(layers.count) {
        m_order.top.resize(layers.bars.size());
        m_order.bottom.resize(layers.bars.size());
    }

    const Ordering& order() const { return m_order; }
    const std::vector<std::int64_t>& crossingsAbove() const { return m_crossingsAbove; }

    /// Forgets the order. Ties in the next sweep go by the graph's own order, or in later attempts by chance.
    void restart(int attempt) {
        std::minstd_rand random(attempt + 1);
        for (int bar = 0; bar < countOf(m_layers.bars); ++bar)
            m_order.top[bar] = m_order.bottom[bar] = attempt < 2 ? bar : static_cast<int>(random() % 16);
    }

    void sweep(bool down) {
        const Layers& l = m_layers;
        const Course course =
            down ? Course{0, 1, l.starting, l.ending, l.above, l.below, m_order.top, m_order.bottom}
                 : Course{l.count - 1, -1, l.ending, l.starting, l.below, l.above, m_order.bottom, m_order.top};
        m_left.clear();
        for (int layer = course.firstLayer; layer >= 0 && layer < l.count; layer += course.step) {
            enter(course, layer);
            if (layer != course.firstLayer) m_crossingsAbove[down ? layer : layer + 1] = countCrossings(course);
            leave(course, layer);
        }
    }

private:
    struct Entry {
        double barycentre;
        int previous;
        int bar;
        bool operator<(const Entry& other) const {
            return std::tie(barycentre, previous, bar) < std::tie(other.barycentre, other.previous, other.bar);
        }
    };

    void enter(const Course& course, int layer) {
        constexpr double unlinked = std::numeric_limits<double>::infinity();
        m_entries.clear();
        for (const int bar : course.entering[layer]) {
            double sum = 0;
            for (const int neighbour : course.behind[bar])
                sum += course.exitPosition[neighbour];
            const int links = countOf(course.behind[bar]);
            m_entries.push_back({links > 0 ? sum / links : unlinked, course.entryPosition[bar], bar});
        }
        if (m_entries.size() > 1) std::sort(m_entries.begin(), m_entries.end());

        int placed = 0;
        int leftBefore = 0;
        for (const Entry& entry : m_entries) {
            if (entry.barycentre == unlinked) {
                m_row.insert(std::min(entry.previous, m_row.size()), entry.bar);
                continue;
            }
            // The bar goes after the passing bars that stood before its barycentre, which are all that stood there
            // but for those that have left. Where one stood exactly there, the previous order decides.
            const int whole = static_cast<int>(entry.barycentre);
            const bool after = entry.barycentre > whole || entry.previous > whole;
            const int before = whole + (after ? 1 : 0);
            while (leftBefore < countOf(m_left) && course.exitPosition[m_left[leftBefore]] < before)
                ++leftBefore;
            m_row.insert(before - leftBefore + placed++, entry.bar);
        }
        record(course.entering[layer], course.entryPosition, m_entered);
    }

    void leave(const Course& course, int layer) {
        record(course.leaving[layer], course.exitPosition, m_left);
        for (const int bar : m_left)
            m_row.erase(bar);
    }

    void record(std::span<const int> bars, std::vector<int>& positions, std::vector<int>& sorted) const {
        sorted.clear();
        for (const int bar : bars) {
            positions[bar] = m_row.positionOf(bar);
            sorted.push_back(bar);
        }
        if (sorted.size() > 1) std::ranges::sort(sorted, {}, [&](int bar) { return positions[bar]; });
    }

    /// Between the bars that have just left and those that have just entered. Links cross each other where their ends
    /// are in opposite orders, which a Fenwick tree counts, and cross each passing bar that lies between their ends.
    std::int64_t countCrossings(const Course& course) {
        const int count = countOf(m_entered);
        for (int i = 0; i < count; ++i)
            m_index[m_entered[i]] = i;
        m_tree.assign(count + 1, 0);
        std::int64_t crossings = 0;
        for (int i = 0; i < countOf(m_left); ++i) {
            const int passingBefore = course.exitPosition[m_left[i]] - i;
            for (const int bar : course.ahead[m_left[i]]) {
                crossings += std::abs(course.entryPosition[bar] - m_index[bar] - passingBefore);
                for (int k = count - m_index[bar] - 1; k > 0; k -= k & -k)
                    crossings += m_tree[k];
            }
            for (const int bar : course.ahead[m_left[i]])
                for (int k = count - m_index[bar]; k <= count; k += k & -k)
                    ++m_tree[k];
        }
        return crossings;
    }

    const Layers& m_layers;
    Ordering m_order;
    BarRow m_row;
    std::vector<Entry> m_entries;
    std::vector<int> m_entered;
    std::vector<int> m_left;
    std::vector<int> m_index;
    std::vector<int> m_tree;
    std::vector<std::int64_t> m_crossingsAbove;
};

struct Section {
    int first;
    int end;
    std::int64_t crossings = std::numeric_limits<std::int64_t>::max();
};

std::vector<Section> sectionsOf(const Layers& layers) {
    std::vector<Section> sections;
    int width = 0;
    int first = 0;
    for (int layer = 0; layer < layers.count; ++layer) {
        width += countOf(layers.starting[layer]);
        if (width == 1 || layer + 1 == layers.count) {
            sections.push_back({first, layer + 1});
            first = layer + 1;
        }
        width -= countOf(layers.ending[layer]);
    }
    return sections;
}

void keepBetterSections(const Layers& layers, const Sweeper& sweeper, std::vector<Section>& sections, Ordering& best) {
    best.crossings = 0;
    for (Section& section : sections) {
        const auto counts = sweeper.crossingsAbove().begin();
        const std::int64_t crossings = std::reduce(counts + section.first, counts + section.end);
        if (crossings < section.crossings) {
            section.crossings = crossings;
            for (int layer = section.first; layer < section.end; ++layer) {
                for (const int bar : layers.starting[layer])
                    best.top[bar] = sweeper.order().top[bar];
                for (const int bar : layers.ending[layer])
                    best.bottom[bar] = sweeper.order().bottom[bar];
            }
        }
        best.crossings += section.crossings;
    }
}

} // namespace

Ordering ordered(const Layers& layers, Progress& progress) {
    Sweeper sweeper(layers);
    Ordering best = sweeper.order();
    std::vector<Section> sections = sectionsOf(layers);
    const int attempts = std::clamp(visitBudget / sweepsPerAttempt / (countOf(layers.bars) + 1), 1, maxAttempts);
    for (int attempt = 0; attempt < attempts; ++attempt) {
        sweeper.restart(attempt);
        for (int sweep = 0; sweep < sweepsPerAttempt; ++sweep) {
            progress.check();
            sweeper.sweep((attempt + sweep) % 2 == 0);
            keepBetterSections(layers, sweeper, sections, best);
            if (best.crossings == 0) return best;
        }
    }
    return best;
}

} // namespace netsmith::layout
