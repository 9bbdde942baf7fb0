#include "widgets/editing/StepDialog.h"

#include "widgets/common/JobProgress.h"
#include "widgets/common/Text.h"
#include "widgets/common/TextField.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QPushButton>

namespace netsmith {

StepDialog::StepDialog(Document& document, const QString& title, const QString& verb, QWidget* parent)
    : QDialog(parent), m_document(document), m_body(new QHBoxLayout), m_form(new QFormLayout), m_error(plainLabel()),
      m_runner(document.jobs(), JobRunner::Errors::ByOwner) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(title);
    setMinimumWidth(460);
    m_error->setObjectName("stepError");
    m_error->setProperty("role", "error");
    m_error->hide();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText(verb);
    m_body->addLayout(m_form, 1);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(m_body, 1);
    layout->addWidget(m_error);
    layout->addWidget(new JobProgress(m_runner));
    layout->addWidget(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(&m_runner, &JobRunner::failed, this, &StepDialog::showError);
    connect(&document, &Document::opened, this, &QDialog::reject);
    // The buttons are older than the form's fields, and so would start with the focus.
    QTimer::singleShot(0, this, [this, buttons] {
        if (focusWidget() != nullptr && !buttons->isAncestorOf(focusWidget())) return;
        const QList<QWidget*> widgets = findChildren<QWidget*>();
        const auto first = std::ranges::find_if(widgets, [&](const QWidget* widget) {
            const bool takesFocus = (widget->focusPolicy() & Qt::TabFocus) != 0 && widget->isEnabled();
            return takesFocus && widget->isVisibleTo(this) && !buttons->isAncestorOf(widget);
        });
        if (first != widgets.end()) (*first)->setFocus();
    });
}

void StepDialog::accept() {
    if (m_runner.running()) return;
    for (QLineEdit* line : findChildren<QLineEdit*>())
        if (const auto* field = dynamic_cast<TextField*>(line); field != nullptr && field->invalid())
            return showError(tr("%1: %2").arg(field->accessibleName(), field->accessibleDescription()));
    Step step;
    try {
        step = m_make();
    } catch (const Error& error) {
        return showError(toQString(error.message()));
    }
    m_error->hide();
    m_document.attempt(step, m_runner, [this] {
        const History& history = m_document.history();
        const Report& report = history[history.position() - 1].report;
        if (!report.empty() && !report.front().nodes.empty()) m_document.selectNodes(report.front().nodes);
        QDialog::accept();
    });
}

void StepDialog::reject() {
    m_runner.cancel();
    QDialog::reject();
}

void StepDialog::showError(const QString& message) {
    m_error->setText(message);
    m_error->show();
}

} // namespace netsmith
