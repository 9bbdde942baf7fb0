#pragma once

#include "widgets/document/DocumentPanel.h"

class QScrollArea;

namespace netsmith {

class EditActions;

/// Shows and edits whatever is selected: a node, a tensor or weight, or with nothing selected the model.
class Inspector : public DocumentPanel {
    Q_OBJECT

public:
    Inspector(Document& document, EditActions& edits, QWidget* parent = nullptr);

signals:
    void documentationRequested();
    /// The user wants to see a subgraph or a function.
    void graphRequested(netsmith::GraphId graph);

private:
    void refresh() override;
    QWidget* createForm();

    EditActions& m_edits;
    QScrollArea* m_area;
    /// Nothing before the first form of a model.
    std::optional<Selection> m_shown;
};

} // namespace netsmith
