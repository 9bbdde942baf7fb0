#pragma once

#include "widgets/graph/Geometry.h"

#include <algorithm>
#include <vector>

namespace netsmith {

/// Finds the rectangles that touch an area. They are grouped by their length along the flow of the graph and sorted by
/// where they start, so a few very long edges do not slow down the search among the short ones.
class SpatialIndex {
public:
    struct Entry {
        QRectF rect;
        int item;
    };

    SpatialIndex() = default;
    /// An item is the place of its rectangle in `rects`.
    SpatialIndex(const std::vector<QRectF>& rects, bool horizontal);

    /// Calls `visit(const Entry&)`. May leave out rectangles that are shorter than `shortest` along the flow.
    template <class Visit>
    void forEach(const QRectF& area, Visit visit, double shortest = 0) const {
        const double end = m_horizontal ? area.right() : area.bottom();
        for (const Group& group : m_groups) {
            if (group.longest < shortest) continue;
            auto entry = std::ranges::lower_bound(group.entries, startOf(area) - group.longest, {},
                                                  [this](const Entry& other) { return startOf(other.rect); });
            for (; entry != group.entries.end() && startOf(entry->rect) <= end; ++entry)
                if (touch(entry->rect, area)) visit(*entry);
        }
    }

    std::vector<int> find(const QRectF& area) const;

private:
    struct Group {
        double longest = 0;
        std::vector<Entry> entries;
    };

    double startOf(const QRectF& rect) const { return m_horizontal ? rect.left() : rect.top(); }

    bool m_horizontal = false;
    std::vector<Group> m_groups;
};

} // namespace netsmith
