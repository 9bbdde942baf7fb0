#pragma once

#include "core/rewrite/Simplify.h"
#include "widgets/editing/StepDialog.h"

class QSpinBox;
class QTreeWidget;
class QTreeWidgetItem;

namespace netsmith {

class ListTable;

/// Lists the rules with what each would do to the open model, and takes the Simplify step. The preview follows the
/// switches and the model. The dialog is not modal, so that a click on a place can show it in the graph.
class SimplifyDialog : public StepDialog {
    Q_OBJECT

public:
    explicit SimplifyDialog(Document& document, QWidget* parent = nullptr);

    void accept() override;

private:
    /// A node that the chosen rule would rewrite, or with a reason, one that it passes by.
    using Place = std::pair<NodeId, Message>;

    void listRules();
    Simplify settings() const;
    const RuleEffect* effectOf(const QTreeWidgetItem* item) const;
    void preview();
    void showResult(std::optional<RewriteResult> result);
    void showPlaces();
    void reveal(std::vector<NodeId> nodes);

    Document& m_document;
    QLabel* m_headline;
    QTreeWidget* m_rules;
    QLabel* m_summary;
    ListTable* m_placeTable;
    QSpinBox* m_growth;
    std::vector<QTreeWidgetItem*> m_ruleItems;
    std::optional<RewriteResult> m_result;
    std::vector<Place> m_places;
    QTimer m_delay;
    JobRunner m_previewer;
};

} // namespace netsmith
