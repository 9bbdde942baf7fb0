#include "widgets/graph/SpatialIndex.h"

#include <bit>

namespace netsmith {

SpatialIndex::SpatialIndex(const std::vector<QRectF>& rects, bool horizontal) : m_horizontal(horizontal) {
    std::vector<std::pair<double, int>> starts;
    starts.reserve(rects.size());
    for (const QRectF& rect : rects)
        starts.emplace_back(startOf(rect), static_cast<int>(starts.size()));
    // A merge sort, since the rectangles come nearly in order.
    std::stable_sort(starts.begin(), starts.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& [start, item] : starts) {
        const double length = horizontal ? rects[item].width() : rects[item].height();
        const std::size_t group = std::bit_width(static_cast<std::uint64_t>(length));
        if (group >= m_groups.size()) m_groups.resize(group + 1);
        m_groups[group].longest = std::max(m_groups[group].longest, length);
        m_groups[group].entries.push_back({rects[item], item});
    }
}

std::vector<int> SpatialIndex::find(const QRectF& area) const {
    std::vector<int> items;
    forEach(area, [&](const Entry& entry) { items.push_back(entry.item); });
    return items;
}

} // namespace netsmith
