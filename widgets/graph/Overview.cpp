#include "widgets/graph/Overview.h"

#include <QImage>
#include <QPainter>

#include <cmath>
#include <utility>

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

    /// Thousands of edges can fall on the same pixels, so a line that was drawn a moment ago is not drawn again.
    void line(const QLineF& whole, Shade shade) {
        const std::optional<QLineF> part = clipped(whole, QRectF(0, 0, m_width - 0.5, m_height - 0.5));
        if (!part) return;
        const QLine line(static_cast<int>(part->x1()), static_cast<int>(part->y1()), static_cast<int>(part->x2()),
                         static_cast<int>(part->y2()));
        const int steps = std::max({std::abs(line.dx()), std::abs(line.dy()), 1});
        if (steps > shortLine && shade == shade::edge) {
            QLine& recent = m_recent[qHashMulti(0, line.x1(), line.y1(), line.x2(), line.y2()) % m_recent.size()];
            if (std::exchange(recent, line) == line) return;
        }
        const double stepX = double(line.dx()) / steps;
        const double stepY = double(line.dy()) / steps;
        double x = line.x1() + 0.5;
        double y = line.y1() + 0.5;
        for (int step = 0; step <= steps; ++step, x += stepX, y += stepY) {
            uchar& pixel = m_bits[static_cast<int>(y) * m_stride + static_cast<int>(x)];
            pixel = std::max(pixel, shade);
        }
    }

private:
    static constexpr int shortLine = 8;
    static constexpr std::size_t recentLines = 4096;

    std::vector<QLine> m_recent{recentLines};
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
        forEachCurve(scene.drawing().route(entry.item), [&](Curve curve) {
            raster.line({viewpoint.toSurface(toQPoint(curve[0])), viewpoint.toSurface(toQPoint(curve[3]))},
                        selected ? shade::selected : shade::edge);
        });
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

void paintPlainRoutes(QPainter& painter, const Scene& scene, const Look& look, const Highlight& highlight,
                      const Viewpoint& viewpoint) {
    ShadeRaster raster(viewpoint.size, look.shades);
    drawRoutes(raster, scene, highlight, viewpoint);
    painter.drawImage(QPoint(), raster.image());
}

} // namespace netsmith
