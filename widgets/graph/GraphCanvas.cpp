#include "widgets/graph/GraphCanvas.h"

#include "widgets/common/Text.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <algorithm>
#include <ranges>
#include <utility>

namespace netsmith {
namespace {

constexpr double edgeTolerance = 5;
constexpr double handleRadius = 4;
constexpr double handleTolerance = 6;
constexpr double handleZoom = 0.5;
constexpr int mostProblemsInToolTip = 5;

GraphSelection selectionOf(const GraphTarget& target) {
    if (target.node) return {.nodes = {target.node}};
    return target.value ? GraphSelection{.values = {target.value}} : GraphSelection();
}

template <class Part>
void toggleId(std::vector<Id<Part>>& ids, Id<Part> id) {
    if (id && std::erase(ids, id) == 0) ids.push_back(id);
}

} // namespace

GraphCanvas::GraphCanvas(QWidget* parent) : SceneView(parent) {
    setAccessibleName(tr("Graph"));
    setFocusPolicy(Qt::StrongFocus);
    viewport()->setMouseTracking(true);
}

void GraphCanvas::setScene(std::shared_ptr<const Scene> scene) {
    m_drag.reset();
    m_lastStep.reset();
    m_hoveredBox = m_pickedBox = -1;
    viewport()->unsetCursor();
    SceneView::setScene(std::move(scene));
}

Scene::Hit GraphCanvas::hitAt(QPointF inView) const {
    const Viewpoint view = viewpoint();
    return scene()->hitAt(view.toScene(inView), edgeTolerance / std::max(view.scaleX, view.scaleY));
}

bool GraphCanvas::showsHandles() const {
    return m_editable && viewpoint().zoom() >= handleZoom;
}

std::optional<GraphCanvas::Handle> GraphCanvas::handleAt(QPointF inView) const {
    if (!showsHandles()) return std::nullopt;
    const Viewpoint view = viewpoint();
    const QPointF reach(handleTolerance, handleTolerance);
    std::optional<Handle> nearest;
    double distance = handleTolerance;
    for (const int box : scene()->boxIndex().find({view.toScene(inView - reach), view.toScene(inView + reach)})) {
        for (const auto& [value, point] : scene()->handles(box)) {
            const double length = QLineF(view.toSurface(point), inView).length();
            if (length > distance) continue;
            distance = length;
            nearest = {box, value, point};
        }
    }
    return nearest;
}

QString GraphCanvas::toolTipOf(const Scene::Hit& hit) const {
    const Model& model = scene()->model();
    const GraphTarget target = scene()->targetOf(hit);
    QStringList lines;
    if (target.node) lines << toQString(model.displayName(target.node)) << colouring().describe(target.node);
    if (target.value) {
        const Type& type = (*scene()->request().shapes)[target.value];
        lines << toQString(model[target.value].name) << (type.known() ? toQString(toText(type)) : QString());
    }
    if (hit.box >= 0 && scene()->boxes()[hit.box].kind == Scene::Box::Kind::Stage)
        lines << tr("A stage of the attached processing. Double-click to see its nodes.");
    if (const auto mark = look().marks.find(hit.box); mark != look().marks.end())
        for (const Message& message : mark->second.messages | std::views::take(mostProblemsInToolTip))
            lines << toQString(message);
    lines.removeAll(QString());
    return lines.isEmpty() ? QString() : plainToolTip(lines.join(u'\n'));
}

void GraphCanvas::hover(QPointF inView) {
    const std::optional<Handle> handle = m_drag ? std::nullopt : handleAt(inView);
    const Scene::Hit hit = hitAt(inView);
    const int box = handle ? handle->box : hit.box;
    if (std::exchange(m_hoveredBox, box) != box) viewport()->update();
    setHovered(scene()->shownAs(handle ? handle->value : scene()->targetOf(hit).value));
    if (handle || m_drag)
        viewport()->setCursor(Qt::CrossCursor);
    else if (hit.box >= 0 || hit.link >= 0)
        viewport()->setCursor(Qt::PointingHandCursor);
    else
        viewport()->unsetCursor();
}

void GraphCanvas::paintOverlay(QPainter& painter) {
    const Viewpoint view = viewpoint();
    const bool dragging = m_drag && m_drag->moved;
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(look().link, 1.5));
    painter.setBrush(Qt::NoBrush);
    if (m_hoveredBox >= 0 && !selected().boxes.contains(m_hoveredBox)) {
        const double radius = metrics::cornerRadius * view.zoom();
        painter.drawRoundedRect(view.toSurface(scene()->boxes()[m_hoveredBox].rect).adjusted(0, 0, 1, 1), radius,
                                radius);
    }
    if (dragging && m_drag->kind == Drag::Kind::Connect)
        painter.drawLine(view.toSurface(m_drag->start), m_drag->pointer);
    if (dragging && m_drag->kind == Drag::Kind::Enclose)
        painter.drawRect(QRectF(view.toSurface(m_drag->start), m_drag->pointer));
    if (dragging || m_hoveredBox < 0 || !showsHandles()) return;
    painter.setBrush(look().colour(shade::background));
    for (const auto& [value, point] : scene()->handles(m_hoveredBox))
        painter.drawEllipse(view.toSurface(point) + QPointF(0.5, 0.5), handleRadius, handleRadius);
}

void GraphCanvas::mousePressEvent(QMouseEvent* event) {
    if (!scene() || (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton)) return;
    m_drag = {Drag::Kind::Pan, viewpoint().toScene(event->position()), event->position()};
    if (event->button() != Qt::LeftButton) return;
    if (event->modifiers().testFlag(Qt::ShiftModifier))
        m_drag->kind = Drag::Kind::Enclose;
    else if (const std::optional<Handle> handle = handleAt(event->position()))
        m_drag = {Drag::Kind::Connect, handle->point, event->position(), handle->value};
}

void GraphCanvas::mouseMoveEvent(QMouseEvent* event) {
    if (!scene()) return;
    if (event->buttons() == Qt::NoButton) m_drag.reset();
    if (!m_drag) return hover(event->position());
    const QPointF travel = event->position() - m_drag->pointer;
    if (!m_drag->moved && travel.manhattanLength() < QApplication::startDragDistance()) return;
    m_drag->moved = true;
    m_drag->pointer = event->position();
    if (m_drag->kind == Drag::Kind::Pan) {
        viewport()->setCursor(Qt::ClosedHandCursor);
        pan(travel);
    }
    if (m_drag->kind == Drag::Kind::Connect) hover(event->position());
    viewport()->update();
}

void GraphCanvas::mouseReleaseEvent(QMouseEvent* event) {
    const std::optional<Drag> drag = std::exchange(m_drag, std::nullopt);
    if (!drag) return;
    hover(event->position());
    viewport()->update();
    const Scene::Hit hit = hitAt(event->position());
    if (!drag->moved) {
        if (event->button() == Qt::LeftButton)
            click(hit, event->modifiers().testAnyFlags(Qt::ControlModifier | Qt::ShiftModifier));
    } else if (drag->kind == Drag::Kind::Enclose) {
        enclose(QRectF(drag->start, viewpoint().toScene(event->position())).normalized());
    } else if (drag->kind == Drag::Kind::Connect) {
        const GraphTarget target = scene()->targetOf(hit);
        const bool toOutput = hit.box >= 0 && scene()->boxes()[hit.box].kind == Scene::Box::Kind::Output;
        const bool toOtherNode = target.node && target.node != scene()->model().producer(drag->source);
        if (toOtherNode || ((target.use || toOutput) && target.value != drag->source))
            emit connectRequested(drag->source, target, event->globalPosition().toPoint());
    }
}

void GraphCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (!scene() || event->button() != Qt::LeftButton) return;
    const Scene::Hit hit = hitAt(event->position());
    if (viewpoint().zoom() >= ScenePainter::overviewZoom) return activate(hit);
    if (const int box = nearestBox(viewpoint().toScene(event->position())); box >= 0) showBox(box);
}

void GraphCanvas::contextMenuEvent(QContextMenuEvent* event) {
    if (!scene()) return;
    const bool byKey = event->reason() == QContextMenuEvent::Keyboard;
    const GraphTarget target = scene()->targetOf(byKey ? Scene::Hit{.box = currentBox()} : hitAt(event->pos()));
    const bool isSelected = std::ranges::contains(selection().nodes, target.node) ||
                            std::ranges::contains(selection().values, target.value);
    if (!isSelected) pick(selectionOf(target));
    emit menuRequested(target, event->globalPos());
}

void GraphCanvas::keyPressEvent(QKeyEvent* event) {
    const bool plain = (event->modifiers() & ~Qt::KeypadModifier) == Qt::NoModifier;
    if (!scene() || !plain) return SceneView::keyPressEvent(event);
    const int key = event->key();
    if (key == Qt::Key_Escape && m_drag) {
        m_drag.reset();
        viewport()->update();
    } else if (key == Qt::Key_Escape && !selection().empty()) {
        pick({});
    } else if (key == Qt::Key_Delete && m_editable && !selection().empty()) {
        emit deleteRequested();
    } else if (key == Qt::Key_Return || key == Qt::Key_Enter) {
        activate({.box = currentBox()});
    } else if (!walk(key)) {
        SceneView::keyPressEvent(event);
    }
}

bool GraphCanvas::viewportEvent(QEvent* event) {
    if (event->type() == QEvent::ToolTip && scene()) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), toolTipOf(hitAt(help->pos())), viewport());
        return true;
    }
    if (event->type() == QEvent::Leave) {
        m_hoveredBox = -1;
        setHovered({});
        viewport()->update();
    }
    return SceneView::viewportEvent(event);
}

void GraphCanvas::click(const Scene::Hit& hit, bool toggles) {
    const GraphTarget target = scene()->targetOf(hit);
    if (toggles) {
        GraphSelection changed = selection();
        toggleId(changed.nodes, target.node);
        toggleId(changed.values, target.value);
        pick(std::move(changed));
    } else if (hit.row >= 0 && scene()->row(hit.row).graph) {
        emit enterRequested(scene()->row(hit.row).graph, target.node);
    } else if (hit.box >= 0 && !target.use) {
        pickBox(hit.box);
    } else {
        pick(selectionOf(target));
    }
}

void GraphCanvas::activate(const Scene::Hit& hit) {
    if (hit.box < 0 && hit.link < 0) return;
    if (hit.box >= 0) {
        const Scene::Box& box = scene()->boxes()[hit.box];
        if (box.kind == Scene::Box::Kind::Stage) return emit unfoldRequested();
        for (int row = box.firstRow; row < box.firstRow + box.rowCount; ++row)
            if (scene()->row(row).graph && (hit.row < 0 || hit.row == row))
                return emit enterRequested(scene()->row(row).graph, box.node);
    }
    emit activated(scene()->targetOf(hit));
}

void GraphCanvas::enclose(const QRectF& area) {
    GraphSelection enclosed;
    for (const int box : scene()->boxIndex().find(area))
        enclosed.nodes.append_range(selectionOfBox(box).nodes);
    std::ranges::sort(enclosed.nodes);
    pick(std::move(enclosed));
}

void GraphCanvas::pick(GraphSelection picked) {
    if (picked == selection()) return;
    setSelection(std::move(picked));
    emit this->picked();
}

GraphSelection GraphCanvas::selectionOfBox(int box) const {
    const std::vector<NodeId>& members = scene()->boxes()[box].members;
    return members.empty() ? selectionOf(scene()->targetOf({.box = box})) : GraphSelection{.nodes = members};
}

void GraphCanvas::pickBox(int box) {
    const bool onRim = scene()->boxes()[box].hasMoreBefore || scene()->boxes()[box].hasMoreAfter;
    m_pickedBox = box;
    pick(selectionOfBox(box));
    if (onRim) emit rimReached();
}

int GraphCanvas::nearestBox(QPointF point) const {
    const auto& boxes = scene()->boxes();
    const QPointF inView = viewpoint().toSurface(point);
    const auto distance = [&, view = viewpoint()](const Scene::Box& box) {
        return (view.toSurface(box.rect.center()) - inView).manhattanLength();
    };
    return boxes.empty() ? -1 : static_cast<int>(std::ranges::min_element(boxes, {}, distance) - boxes.begin());
}

int GraphCanvas::currentBox() const {
    if (m_pickedBox >= 0 && selection() == selectionOfBox(m_pickedBox)) return m_pickedBox;
    if (!selection().nodes.empty()) return scene()->boxFor(selection().nodes.back());
    return selection().values.empty() ? -1 : scene()->boxFor(selection().values.back());
}

/// In their order across the flow.
std::vector<int> GraphCanvas::neighbours(int box, bool forward) const {
    std::vector<int> boxes;
    for (const int link : forward ? scene()->linksOutOf(box) : scene()->linksInto(box))
        boxes.push_back(forward ? scene()->links()[link].target : scene()->links()[link].source);
    std::ranges::sort(boxes, {}, [&](int other) { return std::pair(flowPoint(other).x(), other); });
    boxes.erase(std::ranges::unique(boxes).begin(), boxes.end());
    return boxes;
}

QPointF GraphCanvas::flowPoint(int box) const {
    const QPointF centre = scene()->boxes()[box].rect.center();
    return scene()->horizontal() ? centre.transposed() : centre;
}

bool GraphCanvas::walk(int key) {
    if ((key == Qt::Key_Home || key == Qt::Key_End) && !scene()->boxes().empty()) {
        const auto boxes = std::views::iota(0, layout::countOf(scene()->boxes()));
        const double sign = key == Qt::Key_Home ? 1 : -1;
        goTo(std::ranges::min(boxes, {}, [&](int box) { return sign * flowPoint(box).y(); }));
        return true;
    }
    const bool vertical = key == Qt::Key_Up || key == Qt::Key_Down;
    const int box = currentBox();
    if (box < 0 || (!vertical && key != Qt::Key_Left && key != Qt::Key_Right)) return false;
    const bool onward = key == Qt::Key_Down || key == Qt::Key_Right;
    if (vertical != scene()->horizontal())
        stepAlong(box, onward);
    else
        stepAside(box, onward ? 1 : -1);
    return true;
}

void GraphCanvas::stepAlong(int box, bool forward) {
    const std::vector<int> choices = neighbours(box, forward);
    if (choices.empty()) return;
    const bool retraces = m_lastStep && m_lastStep->to == box && m_lastStep->forward != forward;
    const int next = retraces ? m_lastStep->from : std::ranges::min(choices, {}, [&](int other) {
        return (flowPoint(other) - flowPoint(box)).manhattanLength();
    });
    m_lastStep = {box, next, forward};
    goTo(next);
}

void GraphCanvas::stepAside(int box, int direction) {
    if (!m_lastStep || m_lastStep->to != box) {
        const bool fed = !scene()->linksInto(box).empty();
        const std::vector<int> forks = neighbours(box, !fed);
        if (forks.empty()) return;
        m_lastStep = {forks.front(), box, fed};
    }
    const std::vector<int> choices = neighbours(m_lastStep->from, m_lastStep->forward);
    const auto place = std::ranges::find(choices, box) - choices.begin();
    m_lastStep->to = choices[(place + direction + std::ssize(choices)) % std::ssize(choices)];
    goTo(m_lastStep->to);
}

void GraphCanvas::goTo(int box) {
    showBox(box);
    pickBox(box);
}

} // namespace netsmith
