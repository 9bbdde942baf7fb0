#include "core/layout/Layout.h"

#include "core/Progress.h"
#include "core/layout/BarRow.h"
#include "tests/support/Suite.h"

#include <QLineF>
#include <QRectF>

#include <random>

namespace netsmith::layout {
namespace {

constexpr Size box{60, 20};

Graph graphOf(int nodeCount, const std::vector<std::pair<int, int>>& edges) {
    Graph graph{.nodes = std::vector(nodeCount, box)};
    for (const auto& [source, target] : edges)
        graph.edges.push_back({.source = source, .target = target});
    return graph;
}

/// Mostly short edges, with a few long ones and a node that feeds many.
Graph randomGraph(unsigned seed, bool cycles) {
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    Graph graph{.direction = seed % 2 == 0 ? Direction::TopDown : Direction::LeftRight};
    const int count = 2 + below(40);
    for (int node = 0; node < count; ++node)
        graph.nodes.push_back({20.0 + below(120), 20.0 + below(60)});
    for (int edge = below(2 * count); edge > 0; --edge) {
        int source = below(5) == 0 ? 0 : below(count - 1);
        int target = std::min(count - 1, source + 1 + below(below(4) == 0 || source == 0 ? count : 3));
        if (cycles && below(6) == 0) std::swap(source, target);
        if (cycles && below(20) == 0) target = source;
        const Size label = below(3) == 0 || source == target ? Size() : Size{10.0 + below(80), 13};
        graph.edges.push_back({source, target, below(2), label, below(5) == 0});
    }
    return graph;
}

Drawing drawingOf(const Graph& graph) {
    return arrange(graph, Progress::none());
}

QRectF rectAt(Point corner, Size size) {
    return {corner.x, corner.y, size.width, size.height};
}

QRectF grown(const QRectF& rect, double margin) {
    return rect.adjusted(-margin, -margin, margin, margin);
}

std::vector<QRectF> nodesAndLabels(const Graph& graph, const Drawing& drawing) {
    std::vector<QRectF> rects;
    rects.reserve(graph.nodes.size());
    for (std::size_t node = 0; node < graph.nodes.size(); ++node)
        rects.push_back(rectAt(drawing.nodes[node], graph.nodes[node]));
    for (std::size_t edge = 0; edge < graph.edges.size(); ++edge)
        if (graph.edges[edge].label.width > 0) rects.push_back(rectAt(drawing.labels[edge], graph.edges[edge].label));
    return rects;
}

std::vector<QLineF> segmentsOf(std::span<const Point> route) {
    constexpr int steps = 7;
    std::vector<QLineF> segments;
    for (std::size_t start = 0; start + 3 < route.size(); start += 3) {
        for (int step = 0; step < steps; ++step) {
            const Point from = pointOnCurve(route.subspan(start), double(step) / steps);
            const Point to = pointOnCurve(route.subspan(start), double(step + 1) / steps);
            segments.emplace_back(from.x, from.y, to.x, to.y);
        }
    }
    return segments;
}

int visibleCrossings(const Drawing& drawing) {
    std::vector<std::vector<QLineF>> routes;
    routes.reserve(drawing.routeCount());
    for (std::size_t route = 0; route < drawing.routeCount(); ++route)
        routes.push_back(segmentsOf(drawing.route(route)));
    int crossings = 0;
    for (std::size_t first = 0; first < routes.size(); ++first) {
        for (std::size_t second = 0; second < first; ++second) {
            std::vector<QPointF> points{routes[first].front().p1(), routes[first].back().p2()};
            for (const QLineF& a : routes[first]) {
                for (const QLineF& b : routes[second]) {
                    QPointF at;
                    if (a.intersects(b, &at) != QLineF::BoundedIntersection) continue;
                    const auto isSame = [&](QPointF known) { return (known - at).manhattanLength() < 1e-6; };
                    if (std::ranges::none_of(points, isSame)) points.push_back(at);
                }
            }
            crossings += countOf(points) - 2;
        }
    }
    return crossings;
}

/// A chain of residual blocks of four nodes. With `mask`, a last node feeds one node of each.
Graph residualChain(int blocks, bool mask) {
    std::vector<std::pair<int, int>> edges;
    for (int start = 0; start < 4 * blocks; start += 4) {
        for (int node = start; node < start + 4; ++node)
            edges.emplace_back(node, node + 1);
        edges.emplace_back(start, start + 3);
        if (mask) edges.emplace_back(4 * blocks + 1, start + 2);
    }
    return graphOf(4 * blocks + (mask ? 2 : 1), edges);
}

} // namespace

class LayoutTest : public QObject {
    Q_OBJECT

private slots:
    void nothingOverlapsAndRoutesAvoidNodesAndLabels() {
        for (unsigned seed = 0; seed < 80; ++seed) {
            const Graph graph = randomGraph(seed, seed % 4 >= 2);
            const Drawing drawing = drawingOf(graph);
            const std::vector<QRectF> rects = nodesAndLabels(graph, drawing);
            const QRectF bounds = grown(rectAt({}, drawing.size), 0.01);
            for (std::size_t first = 0; first < rects.size(); ++first) {
                QVERIFY2(bounds.contains(rects[first]), QByteArray::number(seed));
                for (std::size_t second = 0; second < first; ++second)
                    QVERIFY2(!grown(rects[first], 2).intersects(rects[second]), QByteArray::number(seed));
            }
            for (std::size_t route = 0; route < drawing.routeCount(); ++route) {
                for (const QLineF& segment : segmentsOf(drawing.route(route))) {
                    const QRectF reach = grown(QRectF(segment.p1(), segment.p2()).normalized(), 0.01);
                    const auto isHit = [&](const QRectF& rect) { return grown(rect, -0.1).intersects(reach); };
                    QVERIFY2(std::ranges::none_of(rects, isHit), QByteArray::number(seed));
                }
            }
        }
    }

    void everyEdgeLeadsFromItsSourceToItsTarget() {
        for (unsigned seed = 0; seed < 200; ++seed) {
            const Graph graph = randomGraph(seed, seed % 4 >= 2);
            const Drawing drawing = drawingOf(graph);
            const auto touches = [&](int node, Point point) {
                return grown(rectAt(drawing.nodes[node], graph.nodes[node]), 0.01).contains(point.x, point.y);
            };
            for (std::size_t edge = 0; edge < graph.edges.size(); ++edge) {
                QVERIFY(touches(graph.edges[edge].target, drawing.route(edge).back()));
                Point start = drawing.route(edge).front();
                for (std::size_t trunk = drawing.routeCount(); trunk-- > graph.edges.size();)
                    if (drawing.route(trunk).back() == start) start = drawing.route(trunk).front();
                QVERIFY2(touches(graph.edges[edge].source, start), QByteArray::number(seed));
            }
        }
    }

    void edgesOfAnAcyclicGraphPointOneWay() {
        for (unsigned seed = 0; seed < 100; ++seed) {
            const Graph graph = randomGraph(seed, false);
            const Drawing drawing = drawingOf(graph);
            for (const Edge& edge : graph.edges) {
                const QRectF source = rectAt(drawing.nodes[edge.source], graph.nodes[edge.source]);
                const Point target = drawing.nodes[edge.target];
                QVERIFY(graph.direction == Direction::TopDown ? source.bottom() < target.y : source.right() < target.x);
            }
        }
    }

    void theCountOfCrossingsIsWhatCanBeSeen() {
        std::int64_t total = 0;
        for (unsigned seed = 0; seed < 12; ++seed) {
            const Drawing drawing = drawingOf(randomGraph(seed, false));
            QCOMPARE(visibleCrossings(drawing), drawing.crossings);
            total += drawing.crossings;
        }
        QVERIFY(total > 0);
    }

    void equalGraphsGiveEqualDrawings() {
        for (unsigned seed = 0; seed < 20; ++seed) {
            const Drawing first = drawingOf(randomGraph(seed, true));
            const Drawing second = drawingOf(randomGraph(seed, true));
            QVERIFY(first.nodes == second.nodes && first.points == second.points && first.labels == second.labels);
        }
    }

    void treesHaveNoCrossings() {
        std::mt19937 random(1);
        std::vector<std::pair<int, int>> edges;
        for (int node = 1; node < 300; ++node)
            edges.emplace_back(random() % node, node);
        QCOMPARE(drawingOf(graphOf(300, edges)).crossings, 0);
    }

    void theMainPathIsStraight() {
        const Drawing drawing = drawingOf(residualChain(30, false));
        QCOMPARE(drawing.crossings, 0);
        for (const Point& corner : drawing.nodes)
            QCOMPARE(corner.x, drawing.nodes.front().x);
    }

    void aSideChannelIsNotTakenForTheMainPath() {
        Graph graph = graphOf(6, {{0, 1}, {1, 2}, {2, 3}, {3, 5}, {0, 4}, {4, 5}});
        for (int edge = 0; edge < 4; ++edge)
            graph.edges[edge].auxiliary = true;
        const Drawing drawing = drawingOf(graph);
        QCOMPARE(drawing.nodes[4].x, drawing.nodes[0].x);
        QCOMPARE(drawing.nodes[5].x, drawing.nodes[0].x);
    }

    void sideBranchesStayNearWhereTheyJoin() {
        // 0 to 5 is a chain. 6 and 7 feed 8, which feeds the chain's end; 9 reads its start and feeds 10 and 11.
        const Drawing drawing = drawingOf(
            graphOf(12, {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 5}, {6, 8}, {7, 8}, {8, 5}, {0, 9}, {9, 10}, {9, 11}}));
        QCOMPARE(drawing.nodes[8].y, drawing.nodes[4].y);
        QCOMPARE(drawing.nodes[6].y, drawing.nodes[3].y);
        QCOMPARE(drawing.nodes[11].y, drawing.nodes[2].y);
    }

    void oneMaskForThousandsOfBlocksIsOneTrunk() {
        const Graph graph = residualChain(10'000, true);
        const Drawing drawing = drawingOf(graph);
        QCOMPARE(drawing.crossings, 0);
        QCOMPARE_LT(drawing.size.width, 5 * box.width);
        QCOMPARE_LT(drawing.points.size(), 16 * graph.edges.size());
    }

    void thousandsOfLongEdgesSideBySideStaySmall() {
        constexpr int steps = 3000;
        Graph graph = graphOf(steps + 1, {});
        for (int step = 0; step < steps; ++step) {
            graph.edges.push_back({.source = step, .target = step + 1});
            graph.edges.push_back({.source = step, .target = steps, .port = 1});
        }
        const Drawing drawing = drawingOf(graph);
        QCOMPARE(drawing.crossings, 0);
        QCOMPARE_LT(drawing.points.size(), 17 * graph.edges.size());
    }

    void aRowAgreesWithAPlainList() {
        constexpr int count = 4000;
        std::mt19937 random(2);
        BarRow row(count);
        std::vector<int> plain;
        for (int bar = 0; bar < count; ++bar) {
            const int position = static_cast<int>(random() % (plain.size() + 1));
            row.insert(position, bar);
            plain.insert(plain.begin() + position, bar);
        }
        while (!plain.empty()) {
            const int position = static_cast<int>(random() % plain.size());
            QCOMPARE(row.at(position), plain[position]);
            QCOMPARE(row.positionOf(plain[position]), position);
            row.erase(plain[position]);
            plain.erase(plain.begin() + position);
        }
    }

    void anEmptyGraphHasAnEmptyDrawing() { QCOMPARE(drawingOf({}).routeCount(), 0U); }

    void itCanBeCancelled() {
        struct Stopped : Progress {
            bool cancelled() const override { return true; }
        } stopped;
        QVERIFY_THROWS_EXCEPTION(Cancelled, arrange(residualChain(3, true), stopped));
    }
};

NETSMITH_SUITE(LayoutTest)

} // namespace netsmith::layout

#include "LayoutTest.moc"
