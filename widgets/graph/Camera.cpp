#include "widgets/graph/Camera.h"

#include <algorithm>
#include <cmath>

namespace netsmith {
namespace {

constexpr double fittingShare = 0.92;
/// Zooming out past this shortens the graph without narrowing it, for as long as its width fits.
constexpr double narrowestZoom = 0.2;

} // namespace

void Camera::setScene(const QRectF& bounds, bool horizontal) {
    m_bounds = bounds;
    m_horizontal = horizontal;
    m_zoom = std::max(m_zoom, fittingZoom() / 2);
    centreOn(m_centre);
}

void Camera::resize(QSize size) {
    m_size = size.expandedTo({1, 1});
}

Viewpoint Camera::viewpoint() const {
    // Whole pixels keep lines crisp, and equal from frame to frame.
    const QPointF scale = scales();
    const QPointF origin(std::round(m_centre.x() * scale.x() - m_size.width() / 2.0) / scale.x(),
                         std::round(m_centre.y() * scale.y() - m_size.height() / 2.0) / scale.y());
    return {origin, scale.x(), scale.y(), m_size};
}

double Camera::fittingZoom() const {
    return std::min({1.0, fittingScales().width(), fittingScales().height()});
}

void Camera::centreOn(QPointF point) {
    m_centre = {std::clamp(point.x(), m_bounds.left(), m_bounds.right()),
                std::clamp(point.y(), m_bounds.top(), m_bounds.bottom())};
}

void Camera::place(QPointF point, QPointF inView) {
    m_centre = point;
    pan(inView - QPointF(m_size.width(), m_size.height()) / 2);
}

void Camera::pan(QPointF pixels) {
    centreOn(m_centre - QPointF(pixels.x() / scales().x(), pixels.y() / scales().y()));
}

void Camera::zoomTo(double zoom, QPointF inView) {
    const QPointF offset = inView - QPointF(m_size.width(), m_size.height()) / 2;
    const QPointF fixed = m_centre + QPointF(offset.x() / scales().x(), offset.y() / scales().y());
    m_zoom = std::clamp(zoom, fittingZoom() / 2, closestZoom);
    place(fixed, inView);
}

QPointF Camera::scales() const {
    const double fitting = m_horizontal ? fittingScales().height() : fittingScales().width();
    const double across = std::max(m_zoom, std::min(narrowestZoom, fitting));
    return m_horizontal ? QPointF(m_zoom, across) : QPointF(across, m_zoom);
}

QSizeF Camera::fittingScales() const {
    return fittingShare *
           QSizeF(m_size.width() / std::max(m_bounds.width(), 1.0), m_size.height() / std::max(m_bounds.height(), 1.0));
}

} // namespace netsmith
