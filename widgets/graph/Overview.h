#pragma once

#include "widgets/graph/Look.h"
#include "widgets/graph/Viewpoint.h"

class QPainter;

namespace netsmith {

/// Paints boxes as blocks and edges as plain lines, pixel by pixel, which is fast enough for a whole large model.
/// Marked and highlighted boxes stay large enough to see.
void paintOverview(QPainter& painter, const Scene& scene, const Look& look, const Highlight& highlight,
                   const Viewpoint& viewpoint);

/// The same without the boxes.
void paintPlainRoutes(QPainter& painter, const Scene& scene, const Look& look, const Highlight& highlight,
                      const Viewpoint& viewpoint);

} // namespace netsmith
