#include "widgets/inspector/Inspector.h"

#include "widgets/inspector/Forms.h"

#include <QBoxLayout>
#include <QScrollArea>
#include <QScrollBar>

#include <utility>

namespace netsmith {

Inspector::Inspector(Document& document, EditActions& edits, QWidget* parent)
    : DocumentPanel(document, parent), m_edits(edits), m_area(new QScrollArea) {
    m_area->setWidgetResizable(true);
    m_area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_area->setAccessibleName(tr("Inspector"));
    setMinimumWidth(260);
    setFocusProxy(m_area);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_area);
    connect(&document, &Document::selectionChanged, this, &Inspector::invalidate);
    // A refused edit must not stay in its field.
    connect(&document.stepRunner(), &JobRunner::failed, this, &Inspector::invalidate);
    connect(&document.stepRunner(), &JobRunner::cancelled, this, &Inspector::invalidate);
    connect(&document, &Document::opened, this, [this] {
        m_shown.reset();
        if (QWidget* form = m_area->widget()) TextField::abandonAll(*form);
    });
}

QWidget* Inspector::createForm() {
    const FormContext context{*this, document(), m_edits};
    const Selection& selection = document().selection();
    if (selection.nodes.size() == 1) return createNodeForm(context, selection.nodes.front());
    if (!selection.nodes.empty()) return createGroupForm(context, selection.nodes);
    return selection.value ? createTensorForm(context, selection.value) : createModelForm(context);
}

void Inspector::refresh() {
    const bool sameSubject = std::exchange(m_shown, document().selection()) == document().selection();
    const int scrolled = m_area->verticalScrollBar()->value();
    QWidget* form = createForm();

    // The user may already be typing in the next field while the last edit arrives.
    QWidget* focus = window()->focusWidget();
    const bool hadFocus = m_area->widget() != nullptr && m_area->widget()->isAncestorOf(focus);
    QWidget* heir = hadFocus && sameSubject && !focus->objectName().isEmpty()
                        ? form->findChild<QWidget*>(focus->objectName())
                        : nullptr;
    auto* oldField = dynamic_cast<TextField*>(focus);
    if (auto* newField = dynamic_cast<TextField*>(heir); newField != nullptr && oldField != nullptr)
        newField->succeed(*oldField);
    if (hadFocus) m_area->setFocus();

    m_area->setWidget(form);
    if (heir != nullptr) heir->setFocus();
    m_area->verticalScrollBar()->setValue(sameSubject ? scrolled : 0);
}

} // namespace netsmith
