#pragma once

#include "core/graph/Problems.h"
#include "widgets/graph/GraphTypes.h"

#include <QWidget>

#include <filesystem>

namespace netsmith {

class Breadcrumbs;
class GraphCanvas;
class Scene;
class SceneLoader;

/// Draws one graph of a model, and lets the user move through it, select in it and ask for edits. It changes nothing
/// itself. Layout runs on a worker thread; a slow one shows a banner with Cancel. Colours follow the widget's palette.
class GraphView : public QWidget {
    Q_OBJECT

public:
    explicit GraphView(QWidget* parent = nullptr);
    ~GraphView() override;

    /// Shows a later state of the same model, and keeps in place what the user was looking at.
    void setModel(std::shared_ptr<const Model> model, std::shared_ptr<const Shapes> shapes);
    /// Forgets the model, the selection, the marks and the place. Call it before `setModel` for another file.
    void clear();

    GraphId currentGraph() const { return m_path.back(); }
    /// Enters a subgraph or a function.
    void showGraph(GraphId graph);

    const GraphSelection& selection() const;
    /// Does not scroll, and does not emit `selectionChanged`.
    void setSelection(GraphSelection selection);
    /// Scrolls to it, entering its graph first. Leaves the selection alone.
    void reveal(NodeId node);
    void reveal(ValueId value);

    /// Marks their nodes, with the messages as tooltips. A problem inside a subgraph marks its owners too.
    void setProblems(const std::vector<Problem>& problems);
    /// Each of these replaces the category colours, and shows a legend.
    void setFigures(const NodeFigures& figures);
    void setTints(const QString& title, const std::vector<NodeTint>& tints);
    void clearColouring();

    const GraphOptions& options() const { return m_options; }
    void setOptions(const GraphOptions& options);
    /// Whether the user can drag connections and press Delete. On by default.
    void setEditable(bool editable);

    /// For the window's View menu, separators included. Each has an object name, under which to keep its check state.
    QList<QAction*> viewActions() const { return m_actions; }

    /// Whether the latest model and options are on the screen.
    bool isDrawn() const { return m_drawn; }

    /// A job that writes the graph as it is shown now to a .svg or .png file, from any thread. The job throws `Error`.
    std::function<void(Progress&)> exportJob(const std::filesystem::path& path) const;

    /// The widget that takes mouse and key events. The points below are in its coordinates, for what is drawn now.
    QWidget* viewport() const;
    /// On the node's header.
    std::optional<QPoint> pointOf(NodeId node) const;
    /// On the value's box or row, or else on an edge that carries it.
    std::optional<QPoint> pointOf(ValueId value) const;
    /// Where a drag that connects the value starts.
    std::optional<QPoint> handleOf(ValueId value) const;

signals:
    /// The latest model and options have been painted in full.
    void drawn();
    /// By the user.
    void selectionChanged(const netsmith::GraphSelection& selection);
    void currentGraphChanged(netsmith::GraphId graph);
    /// A double click or Enter on something that has no graph to enter.
    void activated(const netsmith::GraphTarget& target);
    /// The target has been selected first.
    void contextMenuRequested(const netsmith::GraphTarget& target, const QPoint& globalPosition);
    /// The user dragged from the output `source` to a node, an edge, a weight's row or a graph's output.
    void connectRequested(netsmith::ValueId source, const netsmith::GraphTarget& target, const QPoint& globalPosition);
    void deleteRequested(const netsmith::GraphSelection& selection);

protected:
    void changeEvent(QEvent* event) override;

private:
    void connectCanvas();
    void createActions();
    QAction* addViewAction(const char* name, const QString& text, const QList<QKeySequence>& keys);
    void addOptionAction(const char* name, const QString& text, const QKeySequence& key, bool GraphOptions::* option);
    void updateActions();
    void setPath(std::vector<GraphId> path);
    /// Shows the whole of the graph at this place in the path.
    void returnTo(std::size_t place);
    /// For each graph of the path, the node of the one before that leads to it, or else the default id.
    std::vector<NodeId> entrances() const;
    void showNeighbourhood(bool only);
    void reveal(const GraphTarget& target);
    void revealPending();
    GraphSelection existing(GraphSelection selection) const;
    std::optional<QPoint> toViewport(std::optional<QPointF> inScene) const;
    void requestScene();
    void present(std::shared_ptr<const Scene> scene);

    std::shared_ptr<const Model> m_model;
    std::shared_ptr<const Shapes> m_shapes;
    GraphOptions m_options;
    /// From the main graph to the one that is shown.
    std::vector<GraphId> m_path{mainGraph};
    /// For each function, the call through which the user entered it last.
    std::unordered_map<GraphId, NodeId> m_calls;
    /// If not empty, only what is near these is shown.
    GraphSelection m_focus;
    std::optional<GraphTarget> m_pendingReveal;
    bool m_drawn = false;

    Breadcrumbs* m_breadcrumbs;
    GraphCanvas* m_canvas;
    SceneLoader* m_loader;
    QList<QAction*> m_actions;
    std::vector<std::pair<QAction*, bool GraphOptions::*>> m_optionActions;
    QAction* m_leaveAction = nullptr;
    QAction* m_neighbourhoodAction = nullptr;
};

} // namespace netsmith
