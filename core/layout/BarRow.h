#pragma once

#include "core/layout/Groups.h"

#include <algorithm>
#include <vector>

namespace netsmith::layout {

/// The bars of one layer from left to right, kept up to date as a sweep moves from layer to layer. The row is cut into
/// chunks, so that an operation stays cheap when many thousands of edges run side by side.
class BarRow {
public:
    explicit BarRow(int barCount) : m_chunkOf(barCount) {}

    int size() const { return m_size; }

    int at(int position) const {
        const auto [place, offset] = locate(position + 1);
        return m_chunks[m_sequence[place]][offset - 1];
    }

    int positionOf(int bar) const {
        int position = 0;
        for (auto chunk = m_sequence.begin(); *chunk != m_chunkOf[bar]; ++chunk)
            position += countOf(m_chunks[*chunk]);
        const std::vector<int>& chunk = m_chunks[m_chunkOf[bar]];
        return position + static_cast<int>(std::ranges::find(chunk, bar) - chunk.begin());
    }

    void insert(int position, int bar) {
        const auto [place, offset] = locate(position);
        std::vector<int>& chunk = m_chunks[m_sequence[place]];
        chunk.insert(chunk.begin() + offset, bar);
        m_chunkOf[bar] = m_sequence[place];
        ++m_size;
        if (chunk.size() == chunkCapacity) split(place);
    }

    void erase(int bar) {
        std::vector<int>& chunk = m_chunks[m_chunkOf[bar]];
        chunk.erase(std::ranges::find(chunk, bar));
        --m_size;
        if (chunk.empty() && m_sequence.size() > 1) std::erase(m_sequence, m_chunkOf[bar]);
    }

private:
    static constexpr std::size_t chunkCapacity = 512;

    /// The first chunk that reaches `position`, as a place in the sequence, and the offset into it.
    std::pair<int, int> locate(int position) const {
        int place = 0;
        for (; position > countOf(m_chunks[m_sequence[place]]); ++place)
            position -= countOf(m_chunks[m_sequence[place]]);
        return {place, position};
    }

    void split(int place) {
        std::vector<int>& full = m_chunks[m_sequence[place]];
        std::vector<int> half(full.begin() + chunkCapacity / 2, full.end());
        full.resize(chunkCapacity / 2);
        for (const int bar : half)
            m_chunkOf[bar] = countOf(m_chunks);
        m_sequence.insert(m_sequence.begin() + place + 1, countOf(m_chunks));
        m_chunks.push_back(std::move(half));
    }

    std::vector<std::vector<int>> m_chunks{1};
    std::vector<int> m_sequence{0}; ///< The chunks in use, from left to right.
    std::vector<int> m_chunkOf;
    int m_size = 0;
};

} // namespace netsmith::layout
