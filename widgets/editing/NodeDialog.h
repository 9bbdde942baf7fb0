#pragma once

#include "core/graph/Operators.h"
#include "core/project/edits/NodeEdits.h"
#include "widgets/editing/StepDialog.h"

class QLineEdit;
class QScrollArea;
class QSpinBox;

namespace netsmith {

class InputEditor;
class OperatorDoc;

/// Adds a node, or inserts one on an edge. Its form follows the schema of the operator.
class NodeDialog : public StepDialog {
    Q_DECLARE_TR_FUNCTIONS(NodeDialog)

public:
    struct Place {
        GraphId graph = mainGraph;
        /// The new node's first input, if that is known.
        ValueId source;
        /// Whether what read `source` reads the new node from then on.
        bool insert = false;
        /// If set, only this node does.
        NodeId reader;
    };

    NodeDialog(Document& document, const Place& place, QWidget* parent);

private:
    void showOperator();
    void addInputRow(QFormLayout* form, int row);
    void addAttributeRows(QFormLayout* form);
    Step makeStep() const;

    Snapshot m_snapshot;
    Place m_place;
    QLineEdit* m_operator;
    QLineEdit* m_name;
    QScrollArea* m_details;
    OperatorDoc* m_doc;
    /// Null until the user has named an operator.
    const OperatorInfo* m_info = nullptr;
    std::vector<InputEditor*> m_inputs;
    QSpinBox* m_outputs = nullptr;
    AttributeLiterals m_attributes;
};

} // namespace netsmith
