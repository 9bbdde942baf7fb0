#include "widgets/inspector/Forms.h"

#include "widgets/common/Buttons.h"
#include "widgets/common/Text.h"
#include "widgets/docks/ProblemsPanel.h"
#include "widgets/editing/EditActions.h"
#include "widgets/editing/ValueEditors.h"
#include "widgets/inspector/Inspector.h"

#include <QAction>
#include <QLabel>

namespace netsmith {
namespace {

constexpr std::size_t maxListed = 40;

} // namespace

InspectorForm::InspectorForm(const FormContext& context)
    : m_context(context), m_snapshot(context.document.snapshot()) {}

QWidget* InspectorForm::linkTo(const Selection& selection, const QString& name, const QString& detail) const {
    return new Link(name, detail, [&document = m_context.document, selection] {
        document.select(selection);
        emit document.revealRequested();
    });
}

QWidget* InspectorForm::linkTo(NodeId node) const {
    return linkTo({.nodes = {node}}, toQString(model().displayName(node)), {});
}

QWidget* InspectorForm::linkTo(ValueId value) const {
    if (!value) return hintLabel(tr("not connected"));
    QString detail = toQString(toText(shapes()[value]));
    if (const std::optional<Weight> weight = model().constant(value))
        if (const std::optional<QString> numbers = editableText(*weight)) detail += " = " + *numbers;
    return linkTo({.value = value}, toQString(model()[value].name), detail);
}

QWidget* InspectorForm::linkTo(GraphId graph) const {
    const std::string& name = model()[graph].name;
    return new Link(name.empty() ? tr("subgraph") : toQString(name), {},
                    [&inspector = m_context.inspector, graph] { emit inspector.graphRequested(graph); });
}

QWidget* InspectorForm::actionButton(const char* icon, const char* action) const {
    QAction* edit = m_context.edits.action(action);
    return iconButton(icon, edit->iconText().section('\t', 0, 0).remove(u'…'), [edit] { edit->trigger(); });
}

QWidget* InspectorForm::menuButton() const {
    QToolButton* button = iconButton("more", tr("More edits"), [] {});
    connect(button, &QToolButton::clicked, button,
            [button, &edits = m_context.edits] { edits.showMenu(button->mapToGlobal(button->rect().bottomLeft())); });
    return button;
}

void InspectorForm::addList(std::size_t count, const std::function<void(std::size_t)>& addItem) {
    for (std::size_t index = 0; index < std::min(count, maxListed); ++index)
        addItem(index);
    if (count > maxListed) addWide(hintLabel(tr("and %L1 more").arg(count - maxListed)));
}

void InspectorForm::addCallNote(GraphId graph) {
    while (const NodeId owner = model().owner(graph))
        graph = model()[owner].graph;
    if (model()[graph].function)
        addWide(hintLabel(tr("Inside a function, shapes and costs are those of one of its calls. The graph shows "
                             "those of the call that you entered.")));
}

void InspectorForm::addProblems(const std::function<bool(const Problem&)>& concerns) {
    std::vector<const Problem*> found;
    for (const Problem& problem : *m_snapshot.problems)
        if (concerns(problem)) found.push_back(&problem);
    addList(found.size(), [&](std::size_t i) { addNote(iconOf(found[i]->severity), toQString(found[i]->message)); });
}

} // namespace netsmith
