// Geometry is worked out top-down and turned at the end. A route runs straight down through every layer and bends only
// in the gaps between layers, where there is no node and no label to hit.

#include "core/layout/Layout.h"

#include "core/layout/Placement.h"

#include <algorithm>
#include <cmath>

namespace netsmith::layout {
namespace {

constexpr double smallestGap = 8;
constexpr double largestGap = 120;
/// A gap grows with the square root of the widest bend in it, by this factor.
constexpr double gapGrowth = 2.4;
/// A straight stretch before each node, for the arrowhead.
constexpr double approach = 6;

class Router {
public:
    Router(const Graph& graph, const Layers& layers, std::vector<double> axes)
        : m_graph(graph), m_layers(layers), m_axes(std::move(axes)), m_tops(layers.count), m_bottoms(layers.count) {
        alignLeft();
        stackLayers();
    }

    Drawing draw() {
        m_drawing.nodes.reserve(m_graph.nodes.size());
        for (int node = 0; node < countOf(m_graph.nodes); ++node)
            m_drawing.nodes.push_back(cornerOf(node));
        m_drawing.labels.resize(m_graph.edges.size());
        m_drawing.points.reserve(8 * m_graph.edges.size());

        std::vector<int> lines(m_graph.edges.size(), none);
        for (int bar = 0; bar < countOf(m_layers.bars); ++bar) {
            if (m_layers.bars[bar].kind == Bar::Kind::Edge) lines[m_layers.bars[bar].origin] = bar;
            if (m_layers.bars[bar].kind != Bar::Kind::Trunk) continue;
            lines.push_back(bar);
            m_drawing.trunkEdges.push_back(m_layers.bars[bar].origin);
        }
        for (int route = 0; route < countOf(lines); ++route) {
            if (lines[route] == none)
                addLoop(route);
            else
                addLine(lines[route]);
            m_drawing.routeStarts.push_back(m_drawing.points.size());
        }
        return std::move(m_drawing);
    }

private:
    void alignLeft() {
        double left = 0;
        double right = 0;
        for (int index = 0; index < countOf(m_layers.bars); ++index) {
            const Bar& bar = m_layers.bars[index];
            const double reach = bar.isLine() ? labelOffset + bar.size.width : bar.size.width / 2 + nodeClearance;
            left = std::min(left, m_axes[index] - (bar.isLine() ? 0 : std::ceil(bar.size.width / 2)));
            right = std::max(right, m_axes[index] + reach);
        }
        for (double& axis : m_axes)
            axis -= left;
        m_drawing.size.width = right - left;
    }

    void stackLayers() {
        double y = 0;
        for (int layer = 0; layer < m_layers.count; ++layer) {
            double height = 0;
            double widestBend = 0;
            for (const int bar : m_layers.starting[layer]) {
                height = std::max(height, m_layers.bars[bar].size.height);
                for (const int upper : m_layers.above[bar])
                    widestBend = std::max(widestBend, std::abs(m_axes[bar] - m_axes[upper]));
            }
            if (layer > 0) y += std::round(std::clamp(gapGrowth * std::sqrt(widestBend), smallestGap, largestGap));
            if (layer > 0 && layer % 2 == 0) y += approach;
            m_tops[layer] = y;
            y += std::ceil(height);
            m_bottoms[layer] = y;
        }
        m_drawing.size.height = y;
    }

    Point cornerOf(int index) const {
        const Bar& bar = m_layers.bars[index];
        if (bar.kind == Bar::Kind::Junction) return {m_axes[index], m_bottoms[bar.first]};
        const double slack = m_bottoms[bar.first] - m_tops[bar.first] - bar.size.height;
        return {m_axes[index] + (bar.isLine() ? labelOffset : -bar.size.width / 2),
                m_tops[bar.first] + std::floor(slack / 2)};
    }

    /// Lines meet a node nearer to the side that they come from, and in their order.
    double portOf(int node, int line) const {
        const double reach = 0.4 * m_layers.bars[node].size.width;
        const double offset = m_axes[line] - m_axes[node];
        return offset == 0 ? m_axes[node] : m_axes[node] + reach * offset / (std::abs(offset) + reach);
    }

    void addLine(int line) {
        const Bar& bar = m_layers.bars[line];
        const int upper = m_layers.above[line].front();
        const int lower = m_layers.below[line].front();
        const double start = portOf(upper, line);
        const double end = portOf(lower, line);
        const auto first = std::ssize(m_drawing.points);
        m_drawing.points.push_back({start, cornerOf(upper).y + m_layers.bars[upper].size.height});
        bend(m_bottoms[bar.first - 1], {m_axes[line], m_tops[bar.first]});
        bend(m_bottoms[bar.last], {end, m_tops[bar.last + 1] - approach});
        curveTo({end, cornerOf(lower).y});
        if (bar.reversed) std::reverse(m_drawing.points.begin() + first, m_drawing.points.end());
        if (bar.kind == Bar::Kind::Edge) m_drawing.labels[bar.origin] = cornerOf(line);
    }

    /// Goes straight down to `from`, then over to `end`; does nothing where the route is straight anyway.
    void bend(double from, Point end) {
        const double x = m_drawing.points.back().x;
        if (x == end.x) return;
        curveTo({x, from});
        curveTo(end);
    }

    void curveTo(Point end) {
        const Point start = m_drawing.points.back();
        if (start == end) return;
        const double middle = (start.y + end.y) / 2;
        m_drawing.points.insert(m_drawing.points.end(), {{start.x, middle}, {end.x, middle}, end});
    }

    /// An edge from a node to itself fits in the clearance beside the node, and has no room for a label.
    void addLoop(int edge) {
        const int node = m_graph.edges[edge].source;
        const Size size = m_layers.bars[node].size;
        const double side = cornerOf(node).x + size.width;
        const double upper = cornerOf(node).y + size.height / 4;
        const double lower = upper + size.height / 2;
        m_drawing.points.insert(
            m_drawing.points.end(),
            {{side, lower}, {side + nodeClearance, lower}, {side + nodeClearance, upper}, {side, upper}});
        m_drawing.labels[edge] = {side, upper};
    }

    const Graph& m_graph;
    const Layers& m_layers;
    std::vector<double> m_axes;
    std::vector<double> m_tops;
    std::vector<double> m_bottoms;
    Drawing m_drawing;
};

void transpose(Drawing& drawing) {
    std::swap(drawing.size.width, drawing.size.height);
    for (std::vector<Point>* points : {&drawing.nodes, &drawing.labels, &drawing.points})
        for (Point& point : *points)
            std::swap(point.x, point.y);
}

} // namespace

Point pointOnCurve(std::span<const Point> points, double t) {
    const double s = 1 - t;
    const auto blend = [&](double Point::* axis) {
        const double start = points[0].*axis;
        return start + 3 * s * s * t * (points[1].*axis - start) + 3 * s * t * t * (points[2].*axis - start) +
               t * t * t * (points[3].*axis - start);
    };
    return {blend(&Point::x), blend(&Point::y)};
}

Drawing arrange(const Graph& graph, Progress& progress) {
    const Layers layers = layered(graph, progress);
    const Ordering order = ordered(layers, progress);
    Drawing drawing = Router(graph, layers, placed(layers, order, progress)).draw();
    drawing.crossings = order.crossings;
    if (graph.direction == Direction::LeftRight) transpose(drawing);
    return drawing;
}

} // namespace netsmith::layout
