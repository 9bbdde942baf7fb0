#pragma once

#include "widgets/graph/SceneView.h"

namespace netsmith {

/// Turns mouse and key events on a scene into selections and requests.
class GraphCanvas : public SceneView {
    Q_OBJECT

public:
    explicit GraphCanvas(QWidget* parent);

    void setScene(std::shared_ptr<const Scene> scene) override;
    void setEditable(bool editable) { m_editable = editable; }

signals:
    /// The user has changed `selection()`.
    void picked();
    /// The user has selected a box whose neighbours are not all shown.
    void rimReached();
    void enterRequested(netsmith::GraphId graph, netsmith::NodeId through);
    void unfoldRequested();
    void activated(const netsmith::GraphTarget& target);
    void menuRequested(const netsmith::GraphTarget& target, const QPoint& globalPosition);
    void connectRequested(netsmith::ValueId source, const netsmith::GraphTarget& target, const QPoint& globalPosition);
    void deleteRequested();

protected:
    void paintOverlay(QPainter& painter) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    struct Handle {
        int box;
        ValueId value;
        QPointF point;
    };
    struct Drag {
        enum class Kind : std::uint8_t { Pan, Connect, Enclose };

        Kind kind;
        /// In the scene, so that it survives scrolling.
        QPointF start;
        QPointF pointer;
        ValueId source;
        /// Until the pointer has moved, the drag may still be a click.
        bool moved = false;
    };
    /// The last step along an edge, whose alternatives the sideways keys go through.
    struct Step {
        int from;
        int to;
        bool forward;
    };

    Scene::Hit hitAt(QPointF inView) const;
    std::optional<Handle> handleAt(QPointF inView) const;
    bool showsHandles() const;
    QString toolTipOf(const Scene::Hit& hit) const;
    void hover(QPointF inView);
    void click(const Scene::Hit& hit, bool toggles);
    void activate(const Scene::Hit& hit);
    void enclose(const QRectF& area);
    void pick(GraphSelection selection);
    GraphSelection selectionOfBox(int box) const;
    void pickBox(int box);

    int nearestBox(QPointF point) const;
    int currentBox() const;
    /// The middle of a box, with y along the flow.
    QPointF flowPoint(int box) const;
    std::vector<int> neighbours(int box, bool forward) const;
    bool walk(int key);
    void stepAlong(int box, bool forward);
    void stepAside(int box, int direction);
    void goTo(int box);

    bool m_editable = true;
    std::optional<Drag> m_drag;
    int m_hoveredBox = -1;
    /// The box that was picked last; a value may have several.
    int m_pickedBox = -1;
    std::optional<Step> m_lastStep;
};

} // namespace netsmith
