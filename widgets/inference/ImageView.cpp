#include "widgets/inference/ImageView.h"

#include "widgets/theme/Theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <cmath>
#include <utility>

namespace netsmith {
namespace {

constexpr double largestZoom = 200;
constexpr int margin = 8;

} // namespace

ImageView::ImageView(QWidget* parent) : QWidget(parent) {
    setMinimumSize(120, 90);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName(tr("Image"));
}

void ImageView::setImage(QImage image) {
    if (image.size() != m_image.size()) m_viewpoint = {};
    m_image = std::move(image);
    m_reduced = {};
    update();
}

void ImageView::setOverlay(Overlay overlay) {
    m_overlay = std::move(overlay);
    emphasize(-1);
}

void ImageView::emphasize(int index) {
    m_emphasized = index;
    update();
}

void ImageView::link(ImageView& other) {
    m_linked = &other;
    other.m_linked = this;
}

QTransform ImageView::toDevice() const {
    const double fit =
        std::min(1.0 * (width() - 2 * margin) / m_image.width(), 1.0 * (height() - 2 * margin) / m_image.height());
    return QTransform::fromTranslate(width() / 2.0, height() / 2.0)
        .scale(fit * m_viewpoint.zoom, fit * m_viewpoint.zoom)
        .translate(-m_viewpoint.centre.x() * m_image.width(), -m_viewpoint.centre.y() * m_image.height());
}

void ImageView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), Theme::colours().base);
    if (m_image.isNull()) return;
    const QTransform transform = toDevice();
    const QRectF target = transform.mapRect(QRectF(m_image.rect()));
    const bool reduce = transform.m11() * devicePixelRatio() < 0.5;
    if (const QSize size = (target.size() * devicePixelRatio()).toSize().expandedTo({1, 1});
        reduce && m_reduced.size() != size)
        m_reduced = m_image.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    // Close up, pixels are shown as squares.
    painter.setRenderHint(QPainter::SmoothPixmapTransform,
                          transform.m11() < 6 && m_image.format() != QImage::Format_Indexed8);
    painter.drawImage(target, reduce ? m_reduced : m_image);
    m_overlay.paint(painter, transform, m_emphasized);
}

void ImageView::panBy(QPointF distance) {
    if (m_image.isNull()) return;
    const QSizeF size = toDevice().mapRect(QRectF(m_image.rect())).size();
    m_viewpoint.centre = {std::clamp(m_viewpoint.centre.x() - distance.x() / size.width(), 0.0, 1.0),
                          std::clamp(m_viewpoint.centre.y() - distance.y() / size.height(), 0.0, 1.0)};
    if (m_viewpoint.zoom == 1) m_viewpoint = {};
    update();
    if (m_linked == nullptr) return;
    m_linked->m_viewpoint = m_viewpoint;
    m_linked->update();
}

void ImageView::zoomAt(QPointF place, double factor) {
    if (m_image.isNull()) return;
    const QPointF pixel = toDevice().inverted().map(place);
    m_viewpoint.zoom = std::clamp(m_viewpoint.zoom * factor, 1.0, largestZoom);
    panBy(place - toDevice().map(pixel));
}

void ImageView::wheelEvent(QWheelEvent* event) {
    zoomAt(event->position(), std::pow(1.25, event->angleDelta().y() / 120.0));
}

void ImageView::keyPressEvent(QKeyEvent* event) {
    constexpr double step = 40;
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoomAt(rect().center(), 1.25); break;
    case Qt::Key_Minus: zoomAt(rect().center(), 0.8); break;
    case Qt::Key_0: zoomAt({}, 0); break;
    case Qt::Key_Left: panBy({step, 0}); break;
    case Qt::Key_Right: panBy({-step, 0}); break;
    case Qt::Key_Up: panBy({0, step}); break;
    case Qt::Key_Down: panBy({0, -step}); break;
    default: QWidget::keyPressEvent(event);
    }
}

void ImageView::mousePressEvent(QMouseEvent* event) {
    m_dragged = event->position();
    if (m_image.isNull()) return;
    const QPointF pixel = toDevice().inverted().map(m_dragged);
    if (QRectF(m_image.rect()).contains(pixel))
        emit pixelClicked({static_cast<int>(pixel.x()), static_cast<int>(pixel.y())});
}

void ImageView::mouseMoveEvent(QMouseEvent* event) {
    panBy(event->position() - std::exchange(m_dragged, event->position()));
}

void ImageView::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    zoomAt({}, 0);
}

} // namespace netsmith
