#pragma once

#include "widgets/document/Document.h"
#include "widgets/graph/GraphTypes.h"

#include <QCoreApplication>

class QAction;
class QKeySequence;
class QMenu;

namespace netsmith {

class GraphView;

/// The edits that apply to the selection, as actions for menus and buttons. Also turns the gestures of the graph,
/// which owns it, into steps.
class EditActions : public QObject {
    Q_DECLARE_TR_FUNCTIONS(EditActions)

public:
    EditActions(Document& document, GraphView& view);

    /// For the window's Edit menu, separators included.
    const QList<QAction*>& actions() const { return m_actions; }
    /// By its object name.
    QAction* action(const char* name) const;
    /// Offers the edits that apply to the selection. `use` is the edge that was clicked, if one was.
    void showMenu(const QPoint& globalPosition, const std::optional<Use>& use = std::nullopt);

private:
    enum class CutSide : std::uint8_t { Before, After, Both };

    struct Condition {
        QAction* action = nullptr;
        std::function<bool()> holds;
    };

    void createNodeActions();
    void createTensorActions();
    void createModelActions();
    void add(const char* name, const QString& text, const QKeySequence& key, std::function<bool()> applies,
             const std::function<void()>& run);
    void addSeparator();
    void updateActions();
    QMenu* createMenu() const;

    const Model& model() const { return m_document.model(); }
    const std::vector<NodeId>& nodes() const { return m_document.selection().nodes; }
    /// The selected tensor, or the first output of the one selected node.
    ValueId tensor() const;
    /// All the tensors that are selected, which only the graph knows.
    std::vector<ValueId> selectedValues() const;
    std::optional<Weight> selectedWeight() const;
    bool selectionIsInMainGraph() const;

    void deleteSelection();
    void rewire(const Use& use, ValueId source);
    void connectDragged(ValueId source, const GraphTarget& target, const QPoint& globalPosition);
    void offerInputs(ValueId source, NodeId reader, const QPoint& globalPosition);
    void cut(CutSide side);
    void replaceWeight();
    void exportWeight();
    void chain();

    Document& m_document;
    GraphView& m_view;
    QList<QAction*> m_actions;
    std::vector<Condition> m_conditions;
    JobRunner m_loader;
};

} // namespace netsmith
