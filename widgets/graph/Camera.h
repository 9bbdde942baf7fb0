#pragma once

#include "widgets/graph/Viewpoint.h"

namespace netsmith {

/// Where the user looks in a scene, and how closely. The middle of the view never leaves the scene.
class Camera {
public:
    /// Past this, titles on a dense screen outgrow Qt's glyph cache, and frames get slow.
    static constexpr double closestZoom = 2.5;

    void setScene(const QRectF& bounds, bool horizontal);
    void resize(QSize size);

    Viewpoint viewpoint() const;
    QPointF centre() const { return m_centre; }
    double zoom() const { return m_zoom; }
    /// The zoom at which the whole scene shows; actual size at most.
    double fittingZoom() const;

    void centreOn(QPointF point);
    /// Brings a point of the scene to a point of the view.
    void place(QPointF point, QPointF inView);
    /// Moves the scene by so many pixels.
    void pan(QPointF pixels);
    /// What is at `inView` stays there.
    void zoomTo(double zoom, QPointF inView);

private:
    QPointF scales() const;
    QSizeF fittingScales() const;

    QRectF m_bounds;
    bool m_horizontal = false;
    QSize m_size{1, 1};
    QPointF m_centre;
    double m_zoom = 1;
};

} // namespace netsmith
