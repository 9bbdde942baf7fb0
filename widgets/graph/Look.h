#pragma once

#include "core/graph/Problems.h"
#include "widgets/graph/Colouring.h"
#include "widgets/graph/Scene.h"

#include <unordered_set>

namespace netsmith {

/// A place in `Look::shades`. Where several fall on one pixel, the highest shows.
using Shade = std::uint8_t;

namespace shade {
constexpr Shade background = 0;
constexpr Shade edge = 1;
constexpr Shade uncoloured = 2;
constexpr Shade firstCategory = 3;
constexpr Shade firstColouring = 32;
constexpr Shade warning = 253;
constexpr Shade error = 254;
constexpr Shade selected = 255;
} // namespace shade

/// The colours and marks of a scene's boxes.
struct Look {
    struct Mark {
        Shade shade = shade::warning;
        std::vector<Message> messages;
    };

    Look() = default;
    Look(const Scene& scene, const QPalette& palette, const Colouring& colouring, const std::vector<Problem>& problems);

    QColor colour(Shade shade) const { return shades[shade]; }

    QColor line;
    QColor border;
    QColor text;
    QColor list;
    QColor link;
    QList<QRgb> shades;
    std::vector<Shade> boxShades;
    std::unordered_map<int, Mark> marks;
};

/// What is drawn in red.
struct Highlight {
    std::unordered_set<int> boxes;
    std::unordered_set<ValueId> values;

    Highlight() = default;
    Highlight(const Scene& scene, const GraphSelection& selection);

    bool has(ValueId value) const { return !values.empty() && values.contains(value); }
};

} // namespace netsmith
