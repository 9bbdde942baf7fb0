#include "widgets/graph/Overview.h"

#include <QImage>
#include <QPainter>

#include <cmath>

namespace netsmith {
namespace {

constexpr double shortestEdge = 2;
constexpr double markerReach = 2;

/// An image of shades in which a higher shade covers a lower one, in whatever order they are drawn.
class ShadeRaster {
public:
    ShadeRaster(QSize size, const QList<QRgb>& shades)
        : m_image(size, QImage::Format_Indexed8), m_bits(m_image.bits()), m_stride(m_image.bytesPerLine()),
          m_width(size.width()), m_height(size.height()) {
        m_image.setColorTable(shades);
        m_image.fill(shade::background);
    }

    const QImage& image() const { return m_image; }

    /// Covers a pixel at least, if the rectangle is on the image.
    void fill(const QRectF& rect, Shade shade) {
        if (rect.right() < 0 || rect.bottom() < 0 || rect.left() >= m_width || rect.top() >= m_height) return;
        const int left = static_cast<int>(std::max(rect.left(), 0.0));
        const int top = static_cast<int>(std::max(rect.top(), 0.0));
        const int right = std::max(left + 1, static_cast<int>(std::min<double>(rect.right(), m_width)));
        const int bottom = std::max(top + 1, static_cast<int>(std::min<double>(rect.bottom(), m_height)));
        for (int y = top; y < bottom; ++y)
            for (uchar *pixel = m_bits + y * m_stride + left, *end = pixel + (right - left); pixel != end; ++pixel)
                *pixel = std::max(*pixel, shade);
    }

    /// As one run of pixels for each row or column that it meets, whichever are fewer.
    void line(QPointF from, QPointF to, Shade shade) {
        const bool flat = std::abs(to.x() - from.x()) > std::abs(to.y() - from.y());
        if (!flat) {
            from = from.transposed();
            to = to.transposed();
        }
        if (from.y() > to.y()) std::swap(from, to);
        const double slope = to.y() > from.y() ? (to.x() - from.x()) / (to.y() - from.y()) : 0;
        const double last = std::min<double>(to.y(), flat ? m_height : m_width);
        for (double row = std::floor(std::max(from.y(), 0.0)); row <= last; row += 1) {
            const double enters = from.x() + slope * std::max(row - from.y(), 0.0);
            const double leaves = row + 1 > to.y() ? to.x() : from.x() + slope * (row + 1 - from.y());
            const double start = std::min(enters, leaves);
            const double length = std::abs(leaves - enters);
            fill(flat ? QRectF(start, row, length, 0) : QRectF(row, start, 0, length), shade);
        }
    }

private:
    QImage m_image;
    uchar* m_bits;
    qsizetype m_stride;
    int m_width;
    int m_height;
};

void drawRoutes(ShadeRaster& raster, const Scene& scene, const Highlight& highlight, const Viewpoint& viewpoint) {
    const auto draw = [&](const SpatialIndex::Entry& entry) {
        const bool selected =
            !highlight.values.empty() && highlight.has(scene.links()[scene.linkOfRoute(entry.item)].made);
        const std::span<const layout::Point> route = scene.drawing().route(entry.item);
        for (std::size_t end = 3; end < route.size(); end += 3)
            raster.line(viewpoint.toSurface(toQPoint(route[end - 3])), viewpoint.toSurface(toQPoint(route[end])),
                        selected ? shade::selected : shade::edge);
    };
    scene.routeIndex().forEach(viewpoint.area(), draw, shortestEdge / viewpoint.zoom());
}

void drawBoxes(ShadeRaster& raster, const Scene& scene, const Look& look, const Highlight& highlight,
               const Viewpoint& viewpoint) {
    scene.boxIndex().forEach(viewpoint.area(), [&](const SpatialIndex::Entry& entry) {
        raster.fill(viewpoint.toSurface(entry.rect), look.boxShades[entry.item]);
    });
    const auto mark = [&](int box, Shade shade) {
        const QRectF rect = viewpoint.toSurface(scene.boxes()[box].rect);
        raster.fill(rect.adjusted(-markerReach, -markerReach, markerReach, markerReach), shade);
    };
    for (const auto& [box, problem] : look.marks)
        mark(box, problem.shade);
    for (const int box : highlight.boxes)
        mark(box, shade::selected);
}

} // namespace

void paintOverview(QPainter& painter, const Scene& scene, const Look& look, const Highlight& highlight,
                   const Viewpoint& viewpoint) {
    constexpr double margin = markerReach + 1;
    const QRectF covered = viewpoint.toSurface(scene.bounds()).adjusted(-margin, -margin, margin, margin);
    const QRect region = (covered & QRectF(QPointF(), viewpoint.size)).toAlignedRect();
    if (region.isEmpty()) return;
    const Viewpoint part{viewpoint.toScene(region.topLeft()), viewpoint.scaleX, viewpoint.scaleY, region.size()};
    ShadeRaster raster(region.size(), look.shades);
    drawRoutes(raster, scene, highlight, part);
    drawBoxes(raster, scene, look, highlight, part);
    painter.drawImage(region.topLeft(), raster.image());
}

} // namespace netsmith
