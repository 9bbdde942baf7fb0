#pragma once

#include "widgets/document/Document.h"

#include <QWidget>

class QCheckBox;
class QLabel;

namespace netsmith {

class LabelledImagesForm;
class ListTable;
class ReportView;
struct Evaluation;

/// Measures accuracy or agreement on a folder, and lists the worst images.
class EvaluationPage : public QWidget {
    Q_OBJECT

public:
    explicit EvaluationPage(Document& document, QWidget* parent = nullptr);

    void run();

signals:
    void imageChosen(const std::filesystem::path& file);

private:
    void offerAgreement();
    void reset();
    void present(std::shared_ptr<const Evaluation> evaluation);

    Document& m_document;
    JobRunner m_runner;
    std::shared_ptr<const Evaluation> m_evaluation;

    LabelledImagesForm* m_form;
    QCheckBox* m_agreement;
    QLabel* m_metrics;
    QLabel* m_origin;
    ReportView* m_notes;
    ListTable* m_table;
};

} // namespace netsmith
