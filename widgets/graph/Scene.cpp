#include "widgets/graph/Scene.h"

#include "widgets/graph/SceneBuilder.h"
#include "widgets/graph/SceneFonts.h"

#include <QLineF>

#include <algorithm>
#include <limits>

namespace netsmith {
namespace {

double distanceTo(const QLineF& line, QPointF point) {
    const QPointF along = line.p2() - line.p1();
    const double squared = QPointF::dotProduct(along, along);
    const double share =
        squared > 0 ? std::clamp(QPointF::dotProduct(point - line.p1(), along) / squared, 0.0, 1.0) : 0;
    return QLineF(point, line.pointAt(share)).length();
}

/// From the middle of `area`; infinite if no curve comes into it.
double distanceTo(std::span<const layout::Point> route, const QRectF& area) {
    double nearest = std::numeric_limits<double>::infinity();
    forEachCurve(route, [&](Curve curve) {
        if (!touch(spanOf(curve), area)) return;
        forEachChord(curve, [&](const QLineF& chord) {
            if (clipped(chord, area)) nearest = std::min(nearest, distanceTo(chord, area.center()));
        });
    });
    return nearest;
}

template <class Part>
int lookUp(const std::vector<int>& boxes, Id<Part> id) {
    return id && id.index < std::ssize(boxes) ? boxes[id.index] : -1;
}

} // namespace

Scene::Scene(SceneRequest request, Progress& progress) : m_request(std::move(request)) {
    if (!m_request.calls.empty()) {
        auto shapes = std::make_shared<Shapes>(*m_request.shapes);
        for (const NodeId call : m_request.calls)
            shapes->infer(model(), call);
        m_request.shapes = std::move(shapes);
    }
    SceneBuilder(*this).build(progress);
}

int Scene::linkOfRoute(int route) const {
    return route < std::ssize(m_links) ? route : m_drawing.trunkEdges[route - m_links.size()];
}

QRectF Scene::rowRect(int box, int row) const {
    const Box& owner = m_boxes[box];
    const double top = metrics::headerHeight + metrics::rowsPadding + (row - owner.firstRow) * metrics::rowHeight;
    return {owner.rect.left(), owner.rect.top() + top, owner.rect.width(), metrics::rowHeight};
}

QRectF Scene::badgeRect(int link) const {
    return {toQPoint(m_drawing.labels[link]), QSizeF(m_links[link].badgeWidth, metrics::labelHeight)};
}

QPointF Scene::labelCorner(int link) const {
    return toQPoint(m_drawing.labels[link]) + QPointF(0, m_links[link].badge.isEmpty() ? 0 : metrics::labelHeight);
}

std::vector<std::pair<ValueId, QPointF>> Scene::handles(int box) const {
    const Box& owner = m_boxes[box];
    if (owner.kind == Box::Kind::Output || owner.kind == Box::Kind::Stage) return {};
    std::vector<ValueId> values = owner.node ? model()[owner.node].outputs : std::vector{owner.value};
    std::erase(values, ValueId());
    const QLineF side(horizontal() ? owner.rect.topRight() : owner.rect.bottomLeft(), owner.rect.bottomRight());
    std::vector<std::pair<ValueId, QPointF>> handles;
    handles.reserve(values.size());
    for (const ValueId value : values)
        handles.emplace_back(value, side.pointAt((double(handles.size()) + 0.5) / double(values.size())));
    return handles;
}

int Scene::boxOf(NodeId node) const {
    const int box = lookUp(m_nodeBoxes, node);
    return box >= 0 && m_boxes[box].node == node ? box : -1;
}

int Scene::boxHolding(NodeId node) const {
    const int box = lookUp(m_nodeBoxes, node);
    return box >= 0 && !m_folding.hides(node) ? box : -1;
}

int Scene::boxFor(NodeId node) const {
    return model().contains(node) ? lookUp(m_nodeBoxes, model().ancestorIn(m_request.graph, node)) : -1;
}

int Scene::boxFor(ValueId value) const {
    if (!model().contains(value)) return -1;
    if (const int box = lookUp(m_valueBoxes, shownAs(value)); box >= 0) return box;
    for (const Use use : model().uses(value))
        if (const int box = boxFor(use.node); box >= 0) return box;
    return boxFor(model().producer(value));
}

ValueId Scene::shownAs(NodeId node) const {
    return model().contains(node) && m_folding.hides(node) ? shownAs(model()[node].output()) : ValueId();
}

std::optional<QPointF> Scene::pointOf(NodeId node) const {
    const int box = boxOf(node);
    if (box < 0) return std::nullopt;
    return QPointF(m_boxes[box].rect.center().x(), m_boxes[box].rect.top() + metrics::headerHeight / 2);
}

std::optional<QPointF> Scene::pointOf(ValueId value) const {
    for (int index = 0; index < std::ssize(m_boxes); ++index) {
        const Box& box = m_boxes[index];
        if (box.value == value) return box.rect.center();
        for (int row = box.firstRow; row < box.firstRow + box.rowCount; ++row)
            if (m_rows[row].value == value) return rowRect(index, row).center();
    }
    const auto link = std::ranges::find(m_links, value, &Link::read);
    if (link == m_links.end()) return std::nullopt;
    const std::span<const layout::Point> route = m_drawing.route(link - m_links.begin());
    return toQPoint(layout::pointOnCurve(route.subspan(route.size() / 3 / 2 * 3), 0.5));
}

Scene::Hit Scene::hitAt(QPointF point, double tolerance) const {
    Hit hit;
    m_boxIndex.forEach(QRectF(point, point), [&](const SpatialIndex::Entry& entry) { hit.box = entry.item; });
    if (hit.box >= 0) {
        const Box& box = m_boxes[hit.box];
        for (int row = box.firstRow; row < box.firstRow + box.rowCount; ++row)
            if (rowRect(hit.box, row).contains(point)) hit.row = row;
        return hit;
    }
    double nearest = tolerance;
    const QPointF reach(tolerance, tolerance);
    const QRectF area(point - reach, point + reach);
    for (const int route : m_routeIndex.find(area)) {
        if (route < std::ssize(m_links) && badgeRect(route).contains(point)) return {.link = route, .onBadge = true};
        const double distance = distanceTo(m_drawing.route(route), area);
        if (distance > nearest) continue;
        nearest = distance;
        hit.link = linkOfRoute(route);
        hit.onTrunk = route != hit.link;
    }
    return hit;
}

GraphTarget Scene::targetOf(const Hit& hit) const {
    GraphTarget target{.graph = m_request.graph};
    if (hit.row >= 0 && m_rows[hit.row].value) {
        target.value = m_rows[hit.row].value;
        target.use = Use{m_boxes[hit.box].node, m_rows[hit.row].slot};
    } else if (hit.box >= 0) {
        target.node = m_boxes[hit.box].node;
        target.value = m_boxes[hit.box].value;
    } else if (hit.onBadge) {
        const NodeId dequantizer = model().producer(m_links[hit.link].read);
        target.node = model().producer(model()[dequantizer].input(0));
    } else if (hit.link >= 0) {
        const Link& link = m_links[hit.link];
        target.value = hit.onTrunk ? link.made : link.read;
        if (link.slot >= 0 && !hit.onTrunk) target.use = Use{m_boxes[link.target].node, link.slot};
    }
    return target;
}

} // namespace netsmith
