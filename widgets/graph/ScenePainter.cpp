#include "widgets/graph/ScenePainter.h"

#include "widgets/graph/Overview.h"

#include <QPainter>
#include <QPainterPath>

#include <utility>

namespace netsmith {
namespace {

constexpr double titleZoom = 0.36;
constexpr double smallTextZoom = 0.5;
/// With more boxes and routes in view than this, a frame would take too long in full detail.
constexpr std::size_t mostDetailedItems = 2500;
/// Likewise with more pixels of edges than this, as around a node with thousands of them.
constexpr double mostDetailedInk = 200'000;
constexpr double widestText = 500;
constexpr qsizetype mostKeptTexts = 4000;
/// How far borders, marks and arrowheads reach past what the index knows.
constexpr double overhang = 16;

QColor textColourOn(const QColor& fill) {
    constexpr int light = 140;
    return qGray(fill.rgb()) > light ? Qt::black : Qt::white;
}

/// Roughly how many pixels the routes cover, counted no further than the limit.
bool takeTooMuchInk(const Scene& scene, const std::vector<int>& routes, const Viewpoint& viewpoint) {
    const QRectF area = viewpoint.area();
    const double pixelsPerUnit = viewpoint.zoom() * std::max(1.0, viewpoint.zoom());
    double ink = 0;
    return std::ranges::any_of(routes, [&](int route) {
        forEachCurve(scene.drawing().route(route), [&](Curve curve) {
            const QRectF span = spanOf(curve);
            if (touch(span, area)) ink += std::min(span.width(), area.width()) + std::min(span.height(), area.height());
        });
        return ink * pixelsPerUnit > mostDetailedInk;
    });
}

} // namespace

/// Works in scene units from the corner of the view, since QPainter cannot take coordinates in the millions.
class ScenePainter::Frame {
public:
    Frame(ScenePainter& owner, QPainter& painter, const Scene& scene, const Look& look, const Highlight& highlight,
          const Viewpoint& viewpoint)
        : m_owner(owner), m_painter(painter), m_scene(scene), m_look(look), m_highlight(highlight),
          m_origin(viewpoint.origin), m_zoom(viewpoint.zoom()),
          m_area(viewpoint.area().translated(-m_origin).adjusted(-overhang, -overhang, overhang, overhang)) {}

    void paint(const std::vector<int>& boxes, const std::vector<int>& routes, bool withLines) {
        m_painter.save();
        m_painter.setRenderHint(QPainter::Antialiasing);
        m_painter.translate(0.5, 0.5);
        m_painter.scale(m_zoom, m_zoom);
        for (const bool selected : {false, true})
            for (const int route : routes)
                if (withLines && isSelected(route) == selected) paintRoute(route, selected);
        for (const int route : routes)
            if (route < std::ssize(m_scene.links()) && m_zoom >= smallTextZoom) paintLabel(route);
        for (const int box : boxes)
            paintBox(box);
        m_painter.restore();
    }

private:
    bool isSelected(int route) const { return m_highlight.has(m_scene.links()[m_scene.linkOfRoute(route)].made); }
    QPointF local(layout::Point point) const { return toQPoint(point) - m_origin; }
    QRectF local(const QRectF& rect) const { return rect.translated(-m_origin); }

    void paintRoute(int index, bool selected) {
        const QColor colour = selected ? m_look.colour(shade::selected) : m_look.line;
        const std::span<const layout::Point> route = m_scene.drawing().route(index);
        m_path.clear();
        forEachCurve(route, [this](Curve curve) { addCurve(curve); });
        if (m_path.isEmpty()) return;
        const bool isTrunk = index >= std::ssize(m_scene.links());
        const Scene::Link& link = m_scene.links()[m_scene.linkOfRoute(index)];
        const bool captured = !isTrunk && link.slot < 0 && m_scene.boxes()[link.target].node;
        m_painter.strokePath(
            m_path, QPen(colour, selected ? std::max(1.5, 1 / m_zoom) : 1, captured ? Qt::DashLine : Qt::SolidLine));
        if (!isTrunk && m_zoom >= titleZoom)
            paintArrowhead(local(route[route.size() - 2]), local(route.back()), colour);
    }

    /// QPainter takes time for all of a line, however little of it shows, so long ones are cut to the view.
    void addCurve(Curve curve) {
        const QRectF span = local(spanOf(curve));
        if (!touch(span, m_area)) return;
        const bool straight =
            (span.width() == 0 && curve[0].x == curve[1].x) || (span.height() == 0 && curve[0].y == curve[1].y);
        if (straight) {
            addLine({toQPoint(curve[0]), toQPoint(curve[3])});
        } else if (std::max(span.width() / m_area.width(), span.height() / m_area.height()) > 2) {
            forEachChord(curve, [this](const QLineF& chord) { addLine(chord); });
        } else {
            continueAt(local(curve[0]));
            m_path.cubicTo(local(curve[1]), local(curve[2]), local(curve[3]));
        }
    }

    void addLine(const QLineF& inScene) {
        const std::optional<QLineF> line = clipped(inScene.translated(-m_origin), m_area);
        if (!line) return;
        continueAt(line->p1());
        m_path.lineTo(line->p2());
    }

    void continueAt(QPointF point) {
        if (m_path.elementCount() == 0 || m_path.currentPosition() != point) m_path.moveTo(point);
    }

    void paintArrowhead(QPointF from, QPointF tip, const QColor& colour) {
        if (!m_area.contains(tip) || from == tip) return;
        const QPointF back = (from - tip) / QLineF(from, tip).length();
        const QPointF side(-back.y(), back.x());
        const QPointF corners[] = {tip, tip + 7 * back + 3 * side, tip + 5 * back, tip + 7 * back - 3 * side};
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(colour);
        m_painter.drawPolygon(corners, std::size(corners));
    }

    void paintLabel(int index) {
        const Scene::Link& link = m_scene.links()[index];
        if (!link.badge.isEmpty()) {
            const QRectF badge = local(m_scene.badgeRect(index));
            if (badge.intersects(m_area)) {
                const Shade fill = shade::firstCategory + static_cast<Shade>(Category::Quantization);
                m_painter.setPen(Qt::NoPen);
                m_painter.setBrush(m_look.colour(isSelected(index) ? shade::selected : fill));
                m_painter.drawRoundedRect(badge, metrics::badgePadding, metrics::badgePadding);
                write(link.badge, TextRole::Row, Qt::white, badge.translated(metrics::badgePadding, 0));
            }
        }
        write(link.label, TextRole::Label, isSelected(index) ? m_look.colour(shade::selected) : m_look.text,
              QRectF(m_scene.labelCorner(index) - m_origin, QSizeF(0, metrics::labelHeight)));
    }

    void paintBox(int index) {
        const Scene::Box& box = m_scene.boxes()[index];
        const QRectF rect = local(box.rect);
        const QColor fill = m_look.colour(m_look.boxShades[index]);
        if (box.hasMoreBefore || box.hasMoreAfter) paintStubs(box, rect);
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(fill);
        m_painter.drawRoundedRect(rect, metrics::cornerRadius, metrics::cornerRadius);
        if (box.rowCount > 0) paintList(rect.adjusted(0, metrics::headerHeight, 0, 0));

        const bool selected = m_highlight.boxes.contains(index) || m_highlight.has(m_scene.shownAs(box.value));
        QPen border = selected ? QPen(m_look.colour(shade::selected), std::max(2.0, 2 / m_zoom)) : QPen(m_look.border);
        if (box.kind == Scene::Box::Kind::Outer) border.setStyle(Qt::DashLine);
        m_painter.setPen(border);
        m_painter.setBrush(Qt::NoBrush);
        m_painter.drawRoundedRect(rect, metrics::cornerRadius, metrics::cornerRadius);

        if (m_zoom >= titleZoom)
            write(box.title, TextRole::Title, textColourOn(fill),
                  QRectF(rect.left() + metrics::textPadding, rect.top(), 0, metrics::headerHeight));
        for (int row = box.firstRow; row < box.firstRow + box.rowCount && m_zoom >= smallTextZoom; ++row)
            paintRow(m_scene.row(row), local(m_scene.rowRect(index, row)).translated(metrics::textPadding, 0));
        if (const auto mark = m_look.marks.find(index); mark != m_look.marks.end())
            paintMark(rect.topRight(), m_look.colour(mark->second.shade));
    }

    void paintList(const QRectF& rect) {
        constexpr double corner = 2 * metrics::cornerRadius;
        m_path.clear();
        m_path.moveTo(rect.topRight());
        m_path.lineTo(rect.topLeft());
        m_path.arcTo(rect.left(), rect.bottom() - corner, corner, corner, 180, 90);
        m_path.arcTo(rect.right() - corner, rect.bottom() - corner, corner, corner, 270, 90);
        m_painter.fillPath(m_path, m_look.list);
    }

    void paintRow(const Scene::Row& row, const QRectF& rect) {
        const QColor colour = row.graph                    ? m_look.link
                              : m_highlight.has(row.value) ? m_look.colour(shade::selected)
                                                           : m_look.text;
        write(row.name, TextRole::RowName, colour, rect);
        write(row.text, TextRole::Row, colour, rect.translated(row.textOffset, 0));
    }

    /// Dotted lines that stand for the edges to what is not shown.
    void paintStubs(const Scene::Box& box, const QRectF& rect) {
        constexpr double length = 10;
        const bool horizontal = m_scene.horizontal();
        const QPointF reach =
            horizontal ? QPointF(rect.width() / 2 + length, 0) : QPointF(0, rect.height() / 2 + length);
        const QPointF middle = rect.center() + (horizontal ? QPointF(0, -5) : QPointF(-8, 0));
        m_painter.setPen(QPen(m_look.line, 1.5, Qt::DotLine));
        if (box.hasMoreBefore) m_painter.drawLine(middle - reach, middle);
        if (box.hasMoreAfter) m_painter.drawLine(middle + reach, middle);
    }

    void paintMark(QPointF centre, const QColor& colour) {
        const double radius = std::max(7.0, 4 / m_zoom);
        m_painter.setPen(m_look.colour(shade::background));
        m_painter.setBrush(colour);
        m_painter.drawEllipse(centre, radius, radius);
        m_painter.setPen(QPen(Qt::white, radius / 4, Qt::SolidLine, Qt::RoundCap));
        m_painter.drawLine(centre - QPointF(0, radius / 2), centre + QPointF(0, radius / 10));
        m_painter.drawPoint(centre + QPointF(0, radius / 2));
    }

    /// From the left of `line`, in the middle of its height.
    void write(const QString& text, TextRole role, const QColor& colour, const QRectF& line) {
        if (text.isEmpty() || !touch(line.adjusted(0, 0, widestText, 0), m_area)) return;
        Typeface& typeface = m_owner.m_typefaces[static_cast<std::size_t>(role)];
        QStaticText& shaped = typeface.texts[text];
        if (shaped.text().isEmpty()) {
            shaped.setTextFormat(Qt::PlainText);
            shaped.setText(text);
        }
        if (std::exchange(m_role, role) != role) m_painter.setFont(typeface.font);
        m_painter.setPen(colour);
        m_painter.drawStaticText(QPointF(line.left() - 0.5, line.center().y() - typeface.height / 2 - 0.5), shaped);
    }

    ScenePainter& m_owner;
    QPainter& m_painter;
    const Scene& m_scene;
    const Look& m_look;
    const Highlight& m_highlight;
    QPointF m_origin;
    double m_zoom;
    QRectF m_area;
    QPainterPath m_path;
    std::optional<TextRole> m_role;
};

void ScenePainter::paint(QPainter& painter, const Scene& scene, const Look& look, const Highlight& highlight,
                         const Viewpoint& viewpoint, Detail detail) {
    painter.fillRect(QRect(QPoint(), viewpoint.size), look.colour(shade::background));
    if (viewpoint.zoom() < overviewZoom) return paintOverview(painter, scene, look, highlight, viewpoint);
    const QRectF area = viewpoint.area().adjusted(-overhang, -overhang, overhang, overhang);
    const std::vector<int> boxes = scene.boxIndex().find(area);
    const std::vector<int> routes = scene.routeIndex().find(area);
    if (detail == Detail::Fitting && viewpoint.zoom() < smallTextZoom &&
        boxes.size() + routes.size() > mostDetailedItems)
        return paintOverview(painter, scene, look, highlight, viewpoint);

    const bool newFont = std::exchange(m_baseFont, scene.request().font) != scene.request().font;
    for (std::size_t role = 0; role < textRoleCount; ++role) {
        if (!newFont && m_typefaces[role].texts.size() < mostKeptTexts) continue;
        const QFont font = sceneFont(scene.request().font, static_cast<TextRole>(role));
        m_typefaces[role] = {font, QFontMetricsF(font).height(), {}};
    }
    const bool plainRoutes = detail == Detail::Fitting && takeTooMuchInk(scene, routes, viewpoint);
    if (plainRoutes) paintPlainRoutes(painter, scene, look, highlight, viewpoint);
    Frame(*this, painter, scene, look, highlight, viewpoint).paint(boxes, routes, !plainRoutes);
}

} // namespace netsmith
