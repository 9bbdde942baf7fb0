#pragma once

#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace netsmith::layout {

/// In place of an index.
inline constexpr int none = -1;

/// Lists of integers, one for each key, in a single array: the adjacency lists of the layout.
class Groups {
public:
    Groups() = default;

    /// `enumerate(add)` calls `add(key, item)` for every entry. It runs twice. Each list keeps the order of the calls.
    template <typename Enumerate>
    Groups(int keyCount, Enumerate enumerate) : m_starts(static_cast<std::size_t>(keyCount) + 2) {
        enumerate([&](int key, int) { ++m_starts[key + 2]; });
        std::partial_sum(m_starts.begin(), m_starts.end(), m_starts.begin());
        m_items.resize(m_starts.back());
        enumerate([&](int key, int item) { m_items[m_starts[key + 1]++] = item; });
    }

    std::span<const int> operator[](int key) const {
        return {m_items.data() + m_starts[key], m_items.data() + m_starts[key + 1]};
    }

private:
    std::vector<int> m_starts;
    std::vector<int> m_items;
};

/// The size of a container as the index type of the layout.
template <typename Container>
int countOf(const Container& container) {
    return static_cast<int>(container.size());
}

} // namespace netsmith::layout
