#pragma once

#include "core/graph/Shapes.h"
#include "core/layout/Groups.h"
#include "core/layout/Layout.h"
#include "widgets/graph/Category.h"
#include "widgets/graph/Folding.h"
#include "widgets/graph/GraphTypes.h"
#include "widgets/graph/SpatialIndex.h"

#include <QFont>

namespace netsmith {

/// All that a scene is made from.
struct SceneRequest {
    std::shared_ptr<const Model> model;
    std::shared_ptr<const Shapes> shapes;
    GraphId graph = mainGraph;
    GraphOptions options;
    /// If any of these is in the graph, only what is near them is drawn.
    GraphSelection focus;
    QFont font;
    /// The function calls that lead to the graph, outermost first. A function's shapes depend on its call.
    std::vector<NodeId> calls;
};

/// One graph, laid out and ready to paint. Any thread may build it, and nothing changes it after that.
/// Boxes, rows, links and routes are named by their index, and -1 is none.
class Scene {
public:
    /// A node, a stage of attached processing, or a value that enters or leaves the graph.
    struct Box {
        /// `Outer` is a value that the graph neither takes nor makes: one of an enclosing graph, or an undefined one.
        enum class Kind : std::uint8_t { Node, Stage, Input, Output, Outer };

        QRectF rect;
        QString title;
        Kind kind = Kind::Node;
        Category category = Category::Terminal;
        /// Whether some of its neighbours lie outside the focus.
        bool hasMoreBefore = false;
        bool hasMoreAfter = false;
        NodeId node;
        ValueId value;
        /// Of a stage, producers first.
        std::vector<NodeId> members;
        int firstRow = 0;
        int rowCount = 0;
    };
    /// A weight, an attribute, or a graph to enter.
    struct Row {
        QString name;
        QString text;
        double textOffset = 0;
        ValueId value;
        int slot = -1;
        GraphId graph;
    };
    struct Link {
        int source = -1;
        int target = -1;
        /// What the source makes, and what the target reads. They differ across a badge.
        ValueId made;
        ValueId read;
        /// -1 for a graph's output, for a stage, and for what only the target's subgraphs read.
        int slot = -1;
        QString label;
        QString badge;
        double badgeWidth = 0;
    };
    struct Hit {
        int box = -1;
        int row = -1;
        int link = -1;
        bool onBadge = false;
        bool onTrunk = false;

        bool operator==(const Hit&) const = default;
    };

    Scene(SceneRequest request, Progress& progress);

    const SceneRequest& request() const { return m_request; }
    const Model& model() const { return *m_request.model; }
    bool horizontal() const { return m_request.options.horizontal; }
    QRectF bounds() const { return {0, 0, m_drawing.size.width, m_drawing.size.height}; }

    const std::vector<Box>& boxes() const { return m_boxes; }
    const Row& row(int index) const { return m_rows[index]; }
    const std::vector<Link>& links() const { return m_links; }
    std::span<const int> linksInto(int box) const { return m_linksInto[box]; }
    std::span<const int> linksOutOf(int box) const { return m_linksOutOf[box]; }
    /// Route i belongs to link i. The later ones are trunks, which several links share.
    const layout::Drawing& drawing() const { return m_drawing; }
    int linkOfRoute(int route) const;
    const SpatialIndex& boxIndex() const { return m_boxIndex; }
    /// A route's rectangle includes its label.
    const SpatialIndex& routeIndex() const { return m_routeIndex; }

    QRectF rowRect(int box, int row) const;
    QRectF badgeRect(int link) const;
    QPointF labelCorner(int link) const;
    /// The values that the box makes, each with the point from which to drag it.
    std::vector<std::pair<ValueId, QPointF>> handles(int box) const;

    /// The node's own box.
    int boxOf(NodeId node) const;
    /// The node's own box, or its stage's.
    int boxHolding(NodeId node) const;
    /// The node's own box, or the one that it is folded into or nested in.
    int boxFor(NodeId node) const;
    /// The box that makes the value, or else the first that shows it as a row.
    int boxFor(ValueId value) const;
    /// What the links and rows that carry `value` call it, which is another value behind folded nodes.
    ValueId shownAs(ValueId value) const { return m_folding.source(value); }
    /// The value that shows in place of a folded node, or else the default id.
    ValueId shownAs(NodeId node) const;

    /// A point at which a click hits it: on a node's header, or on a value's box, row or edge.
    std::optional<QPointF> pointOf(NodeId node) const;
    std::optional<QPointF> pointOf(ValueId value) const;
    /// `tolerance` is how far from an edge still counts.
    Hit hitAt(QPointF point, double tolerance) const;
    GraphTarget targetOf(const Hit& hit) const;

private:
    friend class SceneBuilder;

    SceneRequest m_request;
    Folding m_folding;
    std::vector<Box> m_boxes;
    std::vector<Row> m_rows;
    std::vector<Link> m_links;
    /// By id. A folded node has the box that it is folded into.
    std::vector<int> m_nodeBoxes;
    std::vector<int> m_valueBoxes;
    layout::Groups m_linksInto;
    layout::Groups m_linksOutOf;
    layout::Drawing m_drawing;
    SpatialIndex m_boxIndex;
    SpatialIndex m_routeIndex;
};

} // namespace netsmith
