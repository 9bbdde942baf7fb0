#pragma once

#include "core/layout/Layout.h"

#include <QLineF>
#include <QRectF>

#include <algorithm>
#include <optional>
#include <utility>

namespace netsmith {

/// The four points of a cubic Bézier curve.
using Curve = std::span<const layout::Point>;

inline QPointF toQPoint(layout::Point point) {
    return {point.x, point.y};
}

/// Unlike `QRectF::intersects`, also true of lines and points.
inline bool touch(const QRectF& first, const QRectF& second) {
    return first.left() <= second.right() && second.left() <= first.right() && first.top() <= second.bottom() &&
           second.top() <= first.bottom();
}

/// Of the curve's ends, which is all that the curves of a route span, but for a loop.
inline QRectF spanOf(Curve curve) {
    return {QPointF(std::min(curve[0].x, curve[3].x), std::min(curve[0].y, curve[3].y)),
            QPointF(std::max(curve[0].x, curve[3].x), std::max(curve[0].y, curve[3].y))};
}

template <class Visit>
void forEachCurve(std::span<const layout::Point> route, Visit visit) {
    for (std::size_t start = 0; start + 3 < route.size(); start += 3)
        visit(route.subspan(start, 4));
}

/// Visits straight lines that follow the curve.
template <class Visit>
void forEachChord(Curve curve, Visit visit) {
    constexpr int chords = 16;
    QPointF start = toQPoint(curve[0]);
    for (int chord = 1; chord <= chords; ++chord) {
        const QPointF end = toQPoint(layout::pointOnCurve(curve, double(chord) / chords));
        visit(QLineF(std::exchange(start, end), end));
    }
}

/// The part of the line inside the area.
inline std::optional<QLineF> clipped(const QLineF& line, const QRectF& area) {
    double enters = 0;
    double leaves = 1;
    const auto cut = [&](double start, double step, double low, double high) {
        if (step == 0) return start >= low && start <= high;
        enters = std::max(enters, ((step > 0 ? low : high) - start) / step);
        leaves = std::min(leaves, ((step > 0 ? high : low) - start) / step);
        return enters <= leaves;
    };
    if (!cut(line.x1(), line.dx(), area.left(), area.right()) || !cut(line.y1(), line.dy(), area.top(), area.bottom()))
        return std::nullopt;
    return QLineF(line.pointAt(enters), line.pointAt(leaves));
}

} // namespace netsmith
