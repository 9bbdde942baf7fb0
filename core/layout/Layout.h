#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace netsmith {
class Progress;
}

/// Layered drawing of a directed graph: sizes in, geometry out. docs/graph.md explains the method.
namespace netsmith::layout {

struct Point {
    double x = 0;
    double y = 0;
    bool operator==(const Point&) const = default;
};

struct Size {
    double width = 0;
    double height = 0;
};

enum class Direction : std::uint8_t { TopDown, LeftRight };

struct Edge {
    int source = 0;
    int target = 0;
    /// Edges that leave one node by the same port carry the same thing, and share a trunk when there are many.
    int port = 0;
    /// The room to keep free beside the edge.
    Size label;
    /// A side channel, such as a shape computation, which is not taken for the main path.
    bool auxiliary = false;
};

struct Graph {
    std::vector<Size> nodes;
    std::vector<Edge> edges;
    Direction direction = Direction::TopDown;
};

struct Drawing {
    Size size;
    /// The top left corner of each node.
    std::vector<Point> nodes;
    /// The top left corner of each edge's label.
    std::vector<Point> labels;
    /// Route i ends at the target of edge i, and starts at its source or on a trunk. The routes after those are
    /// stretches of trunks; this holds, for each of them, one of the edges that it carries.
    std::vector<int> trunkEdges;
    std::vector<Point> points;
    std::vector<std::size_t> routeStarts{0};
    std::int64_t crossings = 0;

    std::size_t routeCount() const { return routeStarts.size() - 1; }
    /// A chain of cubic Bézier curves: the start, then two control points and an end for each curve.
    std::span<const Point> route(std::size_t index) const {
        return std::span(points).subspan(routeStarts[index], routeStarts[index + 1] - routeStarts[index]);
    }
};

/// The point at `t`, from 0 to 1, on the curve that the first four of `points` make.
Point pointOnCurve(std::span<const Point> points, double t);

/// Nodes and labels never overlap, and no route passes through a node. The graph may have cycles. Equal graphs give
/// equal drawings, in time and memory that do not depend on how far the edges reach.
Drawing arrange(const Graph& graph, Progress& progress);

} // namespace netsmith::layout
