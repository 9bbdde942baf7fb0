#pragma once

#include "widgets/document/Document.h"
#include "widgets/inspector/PropertyForm.h"

#include <QCoreApplication>

// The inspector's forms, one for each kind of selection.

namespace netsmith {

class EditActions;
class Inspector;

struct FormContext {
    Inspector& inspector;
    Document& document;
    EditActions& edits;
};

/// What the forms share. A form shows the model as it was when the form was made.
class InspectorForm : public PropertyForm {
    Q_DECLARE_TR_FUNCTIONS(InspectorForm)

protected:
    explicit InspectorForm(const FormContext& context);

    const FormContext& context() const { return m_context; }
    const Snapshot& snapshot() const { return m_snapshot; }
    const Model& model() const { return *m_snapshot.model; }
    const Shapes& shapes() const { return *m_snapshot.shapes; }

    QWidget* linkTo(NodeId node) const;
    QWidget* linkTo(ValueId value) const;
    QWidget* linkTo(GraphId graph) const;
    /// Triggers one of the `EditActions`.
    QWidget* actionButton(const char* icon, const char* action) const;
    /// Opens the menu of all edits of the selection.
    QWidget* menuButton() const;
    /// Calls `addItem` for the first of `count` items, and says how many more there are.
    void addList(std::size_t count, const std::function<void(std::size_t)>& addItem);
    /// Says which call the shapes are of, if the graph is inside a function.
    void addCallNote(GraphId graph);
    void addProblems(const std::function<bool(const Problem&)>& concerns);

private:
    QWidget* linkTo(const Selection& selection, const QString& name, const QString& detail) const;

    FormContext m_context;
    Snapshot m_snapshot;
};

QWidget* createModelForm(const FormContext& context);
QWidget* createNodeForm(const FormContext& context, NodeId node);
QWidget* createGroupForm(const FormContext& context, const std::vector<NodeId>& nodes);
QWidget* createTensorForm(const FormContext& context, ValueId value);

} // namespace netsmith
