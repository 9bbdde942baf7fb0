#pragma once

#include <numeric>
#include <vector>

namespace netsmith::quant {

/// Union-find over the numbers from 0 on.
class DisjointSets {
public:
    /// Adds `count` sets of one number each, and returns the first of those numbers.
    int add(int count) {
        const int first = size();
        m_parents.resize(first + count);
        std::iota(m_parents.begin() + first, m_parents.end(), first);
        return first;
    }
    int size() const { return static_cast<int>(m_parents.size()); }

    /// The number that stands for the whole set.
    int find(int member) {
        while (m_parents[member] != member)
            member = m_parents[member] = m_parents[m_parents[member]];
        return member;
    }
    void unite(int first, int second) { m_parents[find(first)] = find(second); }

private:
    std::vector<int> m_parents;
};

} // namespace netsmith::quant
