#pragma once

#include <QRectF>

namespace netsmith {

/// Maps a scene onto a surface. Far out, the two scales differ: a long graph keeps some width.
struct Viewpoint {
    /// The point of the scene at the surface's top left corner.
    QPointF origin;
    double scaleX = 1;
    double scaleY = 1;
    QSize size;

    double zoom() const { return std::min(scaleX, scaleY); }
    QPointF toSurface(QPointF point) const {
        return {(point.x() - origin.x()) * scaleX, (point.y() - origin.y()) * scaleY};
    }
    QRectF toSurface(const QRectF& rect) const { return {toSurface(rect.topLeft()), toSurface(rect.bottomRight())}; }
    QPointF toScene(QPointF point) const { return origin + QPointF(point.x() / scaleX, point.y() / scaleY); }
    /// What the surface shows of the scene.
    QRectF area() const { return {origin, toScene(QPointF(size.width(), size.height()))}; }
};

} // namespace netsmith
