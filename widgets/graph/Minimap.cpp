#include "widgets/graph/Minimap.h"

#include "widgets/graph/Overview.h"

#include <QMouseEvent>
#include <QPainter>

namespace netsmith {
namespace {

constexpr int minimapMargin = 10;
constexpr int minimapPadding = 6;
constexpr int minimapBreadth = 84;
constexpr int minimapLength = 320;
constexpr double largestMinimapScale = 0.15;
constexpr double smallestFrame = 4;

} // namespace

Minimap::Minimap(QWidget* parent) : QWidget(parent) {
    setObjectName("minimap");
    setAccessibleName(tr("Minimap"));
    setAttribute(Qt::WA_OpaquePaintEvent);
    setAttribute(Qt::WA_NoMousePropagation);
    setCursor(Qt::PointingHandCursor);
    hide();
}

void Minimap::setScene(const Scene* scene, const Look* look) {
    m_scene = scene;
    m_look = look;
    m_picture = {};
    refresh();
}

void Minimap::setView(const Viewpoint& view) {
    m_view = view;
    refresh();
}

void Minimap::setWanted(bool wanted) {
    m_wanted = wanted;
    refresh();
}

void Minimap::refresh() {
    const bool needed = m_wanted && m_scene != nullptr && !m_scene->boxes().empty() &&
                        !m_view.area().contains(m_scene->bounds()) &&
                        std::min(m_view.size.width(), m_view.size.height()) > 3 * minimapBreadth;
    if (needed) {
        const bool horizontal = m_scene->horizontal();
        const int length = std::min(minimapLength, (horizontal ? m_view.size.width() : m_view.size.height()) / 2);
        const QSize wanted = horizontal ? QSize(length, minimapBreadth) : QSize(minimapBreadth, length);
        if (wanted != size()) m_picture = {};
        setGeometry({QPoint(m_view.size.width() - wanted.width() - minimapMargin, minimapMargin), wanted});
        update();
    }
    setVisible(needed);
}

Viewpoint Minimap::viewpoint() const {
    const QRectF bounds = m_scene->bounds();
    const double scaleX = std::min(largestMinimapScale, (width() - 2 * minimapPadding) / bounds.width());
    const double scaleY = std::min(largestMinimapScale, (height() - 2 * minimapPadding) / bounds.height());
    return {bounds.center() - QPointF(width() / scaleX, height() / scaleY) / 2, scaleX, scaleY, size()};
}

void Minimap::paintEvent(QPaintEvent*) {
    if (m_picture.isNull()) {
        m_picture = QPixmap(size());
        m_picture.fill(m_look->colour(shade::background));
        QPainter painter(&m_picture);
        paintOverview(painter, *m_scene, *m_look, {}, viewpoint());
        painter.setPen(palette().color(QPalette::Mid));
        painter.drawRect(rect().adjusted(0, 0, -1, -1));
    }
    QPainter painter(this);
    painter.drawPixmap(0, 0, m_picture);
    QRectF frame = viewpoint().toSurface(m_view.area());
    const QPointF middle = frame.center();
    frame.setSize(frame.size().expandedTo({smallestFrame, smallestFrame}));
    frame.moveCenter(middle);
    QColor wash = m_look->link;
    wash.setAlpha(50);
    painter.setPen(m_look->link);
    painter.setBrush(wash);
    painter.drawRect(frame & QRectF(rect().adjusted(0, 0, -1, -1)));
}

void Minimap::mousePressEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    if (m_scene != nullptr && event->buttons().testFlag(Qt::LeftButton))
        emit pointChosen(viewpoint().toScene(event->position()));
}

void Minimap::contextMenuEvent(QContextMenuEvent* event) {
    event->accept();
}

} // namespace netsmith
