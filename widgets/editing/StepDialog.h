#pragma once

#include "widgets/document/Document.h"

#include <QCoreApplication>
#include <QDialog>

class QBoxLayout;
class QFormLayout;
class QLabel;

namespace netsmith {

/// A form that makes one step. It stays open until the step has been taken, so that a refusal loses no input.
/// It deletes itself on closing.
class StepDialog : public QDialog {
    Q_DECLARE_TR_FUNCTIONS(StepDialog)

public:
    StepDialog(Document& document, const QString& title, const QString& verb, QWidget* parent);

    QFormLayout& form() const { return *m_form; }
    /// Holds the form, and whatever should stand beside it.
    QBoxLayout& body() const { return *m_body; }
    /// `make` reads the form, and throws `Error` if it is wrong.
    void setStep(std::function<Step()> make) { m_make = std::move(make); }

    void accept() override;
    void reject() override;

private:
    void showError(const QString& message);

    Document& m_document;
    QBoxLayout* m_body;
    QFormLayout* m_form;
    QLabel* m_error;
    std::function<Step()> m_make;
    JobRunner m_runner;
};

} // namespace netsmith
