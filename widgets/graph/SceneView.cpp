#include "widgets/graph/SceneView.h"

#include "widgets/graph/Minimap.h"

#include <QNativeGestureEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>

#include <cmath>
#include <limits>
#include <utility>

namespace netsmith {
namespace {

constexpr double viewMargin = 40;
constexpr double readableZoom = 0.5;
constexpr int legendMargin = 10;
constexpr int scrollStep = 40;
constexpr double zoomPerNotch = 1.25;

/// The box of `after` that stands for a box of `before`, or -1.
int successorOf(const Scene::Box& box, const Scene& before, const Scene& after) {
    if (box.kind == Scene::Box::Kind::Output) return -1;
    if (box.kind == Scene::Box::Kind::Stage) return after.boxFor(box.members.back());
    if (const int same = after.boxOf(box.node); same >= 0) return same;
    const ValueId value = box.node ? before.model()[box.node].output() : box.value;
    return box.node && after.shownAs(box.node) ? -1 : after.boxFor(value);
}

/// The input that comes first along the flow, or with no input the first box.
int firstInputOf(const Scene& scene) {
    const auto place = [&](const Scene::Box& box) {
        return std::pair(box.kind != Scene::Box::Kind::Input,
                         scene.horizontal() ? box.rect.center().x() : box.rect.center().y());
    };
    return static_cast<int>(std::ranges::min_element(scene.boxes(), {}, place) - scene.boxes().begin());
}

} // namespace

SceneView::SceneView(QWidget* parent) : QAbstractScrollArea(parent), m_minimap(new Minimap(viewport())) {
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    viewport()->setAutoFillBackground(false);
    connect(m_minimap, &Minimap::pointChosen, this, [this](QPointF point) {
        m_camera.centreOn(point);
        cameraMoved();
    });
}

void SceneView::setScene(std::shared_ptr<const Scene> scene) {
    const Viewpoint seenFrom = viewpoint();
    const std::shared_ptr<const Scene> before = std::exchange(m_scene, std::move(scene));
    const Highlight selectedBefore =
        std::exchange(m_selected, m_scene ? Highlight(*m_scene, m_selection) : Highlight());
    m_hovered = {};
    restyle();
    if (!m_scene) {
        m_camera = {};
        m_camera.resize(viewport()->size());
        cameraMoved();
        return;
    }
    m_camera.setScene(m_scene->bounds(), m_scene->horizontal());
    const bool sameGraph = before && before->request().graph == m_scene->request().graph;
    if (sameGraph && (!m_atStart || !selectedBefore.boxes.empty()))
        keepPlace(*before, seenFrom, selectedBefore);
    else
        goToStart();
}

void SceneView::goToStart() {
    if (!m_scene || m_scene->boxes().empty()) return;
    if (m_camera.zoom() < readableZoom) m_camera.zoomTo(1, {});
    const QSizeF inView = viewpoint().area().size();
    const QRectF bounds = m_scene->bounds();
    const QPointF start = m_scene->boxes()[firstInputOf(*m_scene)].rect.center();
    const auto middle = [](double wanted, double extent, double shown) {
        const double reach = std::max(0.0, shown / 2 - viewMargin);
        return extent <= 2 * reach ? extent / 2 : std::clamp(wanted, reach, extent - reach);
    };
    m_camera.centreOn(
        {middle(start.x(), bounds.width(), inView.width()), middle(start.y(), bounds.height(), inView.height())});
    cameraMoved();
    m_atStart = true;
}

void SceneView::keepPlace(const Scene& before, const Viewpoint& seenFrom, const Highlight& selectedBefore) {
    const QRectF area = seenFrom.area();
    double nearest = std::numeric_limits<double>::infinity();
    QPointF from;
    int anchor = -1;
    for (int index = 0; index < std::ssize(before.boxes()); ++index) {
        const Scene::Box& box = before.boxes()[index];
        const bool watched =
            area.intersects(box.rect) && selectedBefore.boxes.contains(index) && m_scene->boxOf(box.node) >= 0;
        const double distance = watched ? 0 : 1 + (box.rect.center() - area.center()).manhattanLength();
        const int successor = distance < nearest ? successorOf(box, before, *m_scene) : -1;
        if (successor < 0) continue;
        nearest = distance;
        from = box.rect.center();
        anchor = successor;
    }
    if (anchor < 0) return goToStart();
    const QPointF to = m_scene->boxes()[anchor].rect.center();
    if (before.horizontal() == m_scene->horizontal() && area.contains(from))
        m_camera.place(to, seenFrom.toSurface(from));
    else
        m_camera.centreOn(to);
    cameraMoved();
}

void SceneView::setColouring(Colouring colouring) {
    m_colouring = std::move(colouring);
    restyle();
}

void SceneView::setProblems(std::vector<Problem> problems) {
    m_problems = std::move(problems);
    restyle();
}

void SceneView::setSelection(GraphSelection selection) {
    m_selection = std::move(selection);
    if (m_scene) m_selected = Highlight(*m_scene, m_selection);
    viewport()->update();
}

void SceneView::setHovered(ValueId value) {
    if (std::exchange(m_hovered, value) != value) viewport()->update();
}

void SceneView::setMinimapWanted(bool wanted) {
    m_minimap->setWanted(wanted);
}

void SceneView::restyle() {
    m_look = m_scene ? Look(*m_scene, palette(), m_colouring, m_problems) : Look();
    m_minimap->setScene(m_scene.get(), &m_look);
    viewport()->update();
}

void SceneView::zoomAt(double factor, QPointF inView) {
    m_camera.zoomTo(m_camera.zoom() * factor, inView);
    cameraMoved();
}

void SceneView::zoomBy(double factor) {
    zoomAt(factor, QRectF(viewport()->rect()).center());
}

void SceneView::zoomToActualSize() {
    m_camera.zoomTo(1, QRectF(viewport()->rect()).center());
    cameraMoved();
}

void SceneView::zoomToFit() {
    if (!m_scene) return;
    m_camera.zoomTo(m_camera.fittingZoom(), {});
    m_camera.centreOn(m_scene->bounds().center());
    cameraMoved();
}

void SceneView::showBox(int box) {
    const QRectF rect = m_scene->boxes()[box].rect;
    const QRectF inner = QRectF(viewport()->rect()).adjusted(viewMargin, viewMargin, -viewMargin, -viewMargin);
    if (m_camera.zoom() < readableZoom)
        m_camera.zoomTo(1, {});
    else if (inner.contains(viewpoint().toSurface(rect)))
        return;
    m_camera.centreOn(rect.center());
    cameraMoved();
}

void SceneView::pan(QPointF pixels) {
    m_camera.pan(pixels);
    cameraMoved();
}

void SceneView::cameraMoved() {
    const Viewpoint view = viewpoint();
    const QSizeF extent = m_scene ? m_scene->bounds().size() : QSizeF(0, 0);
    const QScopedValueRollback setting(m_settingScrollBars, true);
    const auto set = [](QScrollBar* bar, double position, double length, int page) {
        bar->setRange(0, qRound(length));
        bar->setPageStep(page);
        bar->setSingleStep(scrollStep);
        bar->setValue(qRound(position));
    };
    set(horizontalScrollBar(), m_camera.centre().x() * view.scaleX, extent.width() * view.scaleX, view.size.width());
    set(verticalScrollBar(), m_camera.centre().y() * view.scaleY, extent.height() * view.scaleY, view.size.height());
    m_atStart = false;
    m_minimap->setView(view);
    viewport()->update();
}

void SceneView::scrollContentsBy(int dx, int dy) {
    if (!m_settingScrollBars) pan(QPointF(dx, dy));
}

void SceneView::paintEvent(QPaintEvent*) {
    QPainter painter(viewport());
    if (!m_scene) return painter.fillRect(viewport()->rect(), palette().base());
    const bool added = m_hovered && m_selected.values.insert(m_hovered).second;
    m_painter.paint(painter, *m_scene, m_look, m_selected, viewpoint());
    if (added) m_selected.values.erase(m_hovered);
    paintOverlay(painter);
    if (!m_colouring.empty()) {
        painter.translate(legendMargin, viewport()->height() - m_colouring.legendSize(font()).height() - legendMargin);
        m_colouring.paintLegend(painter, font(), palette());
    }
    emit painted();
}

void SceneView::resizeEvent(QResizeEvent*) {
    // The top stays where it is, so that a bar that opens below does not move the graph.
    const Viewpoint before = viewpoint();
    m_camera.resize(viewport()->size());
    if (m_atStart) return goToStart();
    m_camera.place({m_camera.centre().x(), before.origin.y()}, {viewport()->width() / 2.0, 0});
    cameraMoved();
}

void SceneView::wheelEvent(QWheelEvent* event) {
    const QPointF notches = QPointF(event->angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
    const bool sideways = event->modifiers().testFlag(Qt::ShiftModifier);
    if (!sideways && m_wheelZooms != event->modifiers().testFlag(Qt::ControlModifier))
        return zoomAt(std::pow(zoomPerNotch, notches.y()), event->position());
    const QPointF pixels = event->pixelDelta().isNull() ? notches * 3 * scrollStep : QPointF(event->pixelDelta());
    pan(sideways && pixels.x() == 0 ? pixels.transposed() : pixels);
}

void SceneView::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) restyle();
    QAbstractScrollArea::changeEvent(event);
}

bool SceneView::viewportEvent(QEvent* event) {
    if (event->type() == QEvent::NativeGesture) {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture) zoomAt(1 + gesture->value(), gesture->position());
        return true;
    }
    return QAbstractScrollArea::viewportEvent(event);
}

} // namespace netsmith
