// Moving one variable at a time gets stuck as soon as two of them hold each other in place, and the network simplex
// method has no useful time bound. So variables move in rigid clusters: the smallest cluster goes to the median of
// what pulls on it, or as far as the separations allow, and joins the cluster that stopped it. No move raises the
// cost, and a variable moves O(log n) times, since its cluster grows by half at least each time.

#include "core/layout/Spacing.h"

#include "core/Progress.h"
#include "core/layout/Groups.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <optional>

namespace netsmith::layout {
namespace {

constexpr int maxRounds = 6;

/// A shift of a cluster that brings it up against the variable `other`.
struct Stop {
    std::int64_t shift;
    int other;
    auto operator<=>(const Stop&) const = default;
};

class Clusters {
public:
    Clusters(const Spacing& spacing, std::vector<std::int64_t>& positions)
        : m_spacing(spacing), m_positions(positions),
          m_separations(spacing.count,
                        [&](auto add) {
                            for (int i = 0; i < countOf(spacing.separations); ++i) {
                                add(spacing.separations[i].before, i);
                                add(spacing.separations[i].after, i);
                            }
                        }),
          m_pulls(spacing.count,
                  [&](auto add) {
                      for (const auto& [first, second] : spacing.pulls) {
                          add(first, second);
                          add(second, first);
                      }
                  }),
          m_cluster(spacing.count), m_next(spacing.count), m_weight(spacing.count) {}

    /// Starts from single variables and merges until each connected part is one cluster.
    void mergeAll() {
        for (int variable = 0; variable < m_spacing.count; ++variable) {
            m_cluster[variable] = variable;
            m_next[variable] = none;
            m_weight[variable] = 1 + m_separations[variable].size() + m_pulls[variable].size();
            m_bySize[sizeClass(variable)].push_back(variable);
        }
        for (std::size_t size = 0; size < m_bySize.size(); ++size) {
            // Merging adds only to the lists of larger clusters.
            for (const int cluster : m_bySize[size])
                if (m_cluster[cluster] == cluster && sizeClass(cluster) == size) settle(cluster);
            m_bySize[size].clear();
        }
    }

private:
    std::size_t sizeClass(int cluster) const { return std::bit_width(m_weight[cluster]); }

    void settle(int cluster) {
        if (const auto stop = bestStop(cluster)) {
            shift(cluster, stop->shift);
            merge(cluster, m_cluster[stop->other]);
            return;
        }
        std::int64_t lowest = m_positions[cluster];
        for (int member = cluster; member != none; member = m_next[member])
            lowest = std::min(lowest, m_positions[member]);
        shift(cluster, -lowest);
    }

    std::optional<Stop> bestStop(int cluster) {
        Stop low{std::numeric_limits<std::int64_t>::min(), none};
        Stop high{std::numeric_limits<std::int64_t>::max(), none};
        m_wishes.clear();
        for (int member = cluster; member != none; member = m_next[member]) {
            for (const int index : m_separations[member]) {
                const auto& [before, after, distance] = m_spacing.separations[index];
                if (m_cluster[before] == m_cluster[after]) continue;
                const std::int64_t slack = m_positions[after] - m_positions[before] - distance;
                if (member == before && slack < high.shift) high = {slack, after};
                if (member == after && -slack > low.shift) low = {-slack, before};
            }
            for (const int other : m_pulls[member])
                if (m_cluster[other] != cluster) m_wishes.push_back({m_positions[other] - m_positions[member], other});
        }
        if (m_wishes.empty()) {
            if (low.other != none) return low;
            return high.other != none ? std::optional(high) : std::nullopt;
        }
        const auto median = m_wishes.begin() + (std::ssize(m_wishes) - 1) / 2;
        std::ranges::nth_element(m_wishes, median);
        if (median->shift < low.shift) return low;
        return median->shift > high.shift ? high : *median;
    }

    void shift(int cluster, std::int64_t distance) {
        if (distance == 0) return;
        for (int member = cluster; member != none; member = m_next[member])
            m_positions[member] += distance;
    }

    void merge(int cluster, int into) {
        int last = cluster;
        for (int member = cluster; member != none; member = m_next[member]) {
            m_cluster[member] = into;
            last = member;
        }
        m_next[last] = m_next[into];
        m_next[into] = cluster;
        const std::size_t before = sizeClass(into);
        m_weight[into] += m_weight[cluster];
        if (sizeClass(into) != before) m_bySize[sizeClass(into)].push_back(into);
    }

    const Spacing& m_spacing;
    std::vector<std::int64_t>& m_positions;
    Groups m_separations;
    Groups m_pulls;
    std::vector<int> m_cluster; ///< Named after its first member.
    std::vector<int> m_next;    ///< The next member of the same cluster.
    std::vector<std::size_t> m_weight;
    std::array<std::vector<int>, std::numeric_limits<std::size_t>::digits + 1> m_bySize;
    std::vector<Stop> m_wishes;
};

std::int64_t costOf(const Spacing& spacing, const std::vector<std::int64_t>& positions) {
    std::int64_t cost = 0;
    for (const auto& [first, second] : spacing.pulls)
        cost += std::abs(positions[first] - positions[second]);
    return cost;
}

} // namespace

std::vector<std::int64_t> packed(const Spacing& spacing) {
    const Groups leaving(spacing.count, [&](auto add) {
        for (int i = 0; i < countOf(spacing.separations); ++i)
            add(spacing.separations[i].before, i);
    });
    std::vector<int> waitingFor(spacing.count);
    for (const auto& separation : spacing.separations)
        ++waitingFor[separation.after];
    std::vector<int> ready;
    for (int variable = 0; variable < spacing.count; ++variable)
        if (waitingFor[variable] == 0) ready.push_back(variable);

    std::vector<std::int64_t> positions(spacing.count);
    while (!ready.empty()) {
        const int variable = ready.back();
        ready.pop_back();
        for (const int index : leaving[variable]) {
            const auto& [before, after, distance] = spacing.separations[index];
            positions[after] = std::max(positions[after], positions[before] + distance);
            if (--waitingFor[after] == 0) ready.push_back(after);
        }
    }
    return positions;
}

void tighten(const Spacing& spacing, std::vector<std::int64_t>& positions, Progress& progress) {
    Clusters clusters(spacing, positions);
    std::int64_t cost = costOf(spacing, positions);
    for (int round = 0; round < maxRounds; ++round) {
        progress.check();
        clusters.mergeAll();
        const std::int64_t lowered = costOf(spacing, positions);
        if (lowered == cost) break;
        cost = lowered;
    }
}

} // namespace netsmith::layout
