#include "widgets/inference/EvaluationPage.h"

#include "core/analysis/Evaluate.h"
#include "widgets/common/JobProgress.h"
#include "widgets/common/ListTable.h"
#include "widgets/common/ReportView.h"
#include "widgets/common/Text.h"
#include "widgets/inference/Inputs.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QPushButton>

namespace netsmith {
namespace {

/// The point of the history before it was first quantized; its end if it never was.
std::size_t floatPosition(const History& history) {
    std::size_t position = 0;
    while (position < history.position() && history[position].step.kind() != "quantize")
        ++position;
    return position;
}

QString percent(double fraction) {
    return QString::number(100 * fraction, 'f', 1) + "%";
}

} // namespace

EvaluationPage::EvaluationPage(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_runner(document.jobs(), JobRunner::Errors::ByOwner),
      m_form(new LabelledImagesForm), m_agreement(new QCheckBox(tr("Measure agreement with the float model"))),
      m_metrics(headingLabel()), m_origin(hintLabel()), m_notes(new ReportView),
      m_table(new ListTable({{tr("Worst first")}, {tr("Quality"), 8, true}, {tr("Expected")}, {tr("Found")}})) {
    m_agreement->setObjectName("agreement");
    m_agreement->setToolTip(tr("Compares with the model before it was quantized, on ONNX Runtime. It needs no truth."));
    m_metrics->setObjectName("metrics");
    m_metrics->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_table->setObjectName("worst");
    m_table->setPlaceholder(tr("The images will be listed here, worst first. Click one to see it."));
    m_notes->setMaximumHeight(90);
    auto* start = new QPushButton(tr("Evaluate"));
    start->setDefault(true);

    auto* row = new QHBoxLayout;
    row->addWidget(m_agreement, 1);
    row->addWidget(start);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_form);
    layout->addLayout(row);
    for (QWidget* part : std::initializer_list<QWidget*>{new JobProgress(m_runner), m_metrics, m_origin, m_notes})
        layout->addWidget(part);
    layout->addWidget(m_table, 1);

    connect(start, &QPushButton::clicked, this, &EvaluationPage::run);
    connect(m_table, &ListTable::rowChosen, this,
            [this](int index) { emit imageChosen(m_evaluation->images[index].file); });
    connect(&m_runner, &JobRunner::failed, this, [this](const QString& message) {
        m_notes->setReport({{Note::Kind::Warning, Message::literal(message.toStdString())}});
        m_notes->show();
    });
    for (const auto signal : {&Document::changed, &Document::targetChanged})
        connect(&document, signal, this, &EvaluationPage::reset);
    for (const auto signal : {&Document::opened, &Document::samplesChanged})
        connect(&document, signal, this, [this] { m_form->setImages(m_document.samples()); });
    connect(&document, &Document::changed, this, &EvaluationPage::offerAgreement);
    m_form->setImages(document.samples());
    offerAgreement();
    reset();
}

void EvaluationPage::offerAgreement() {
    m_agreement->setChecked(m_document.isOpen() &&
                            floatPosition(m_document.history()) < m_document.history().position());
}

void EvaluationPage::reset() {
    m_runner.cancel();
    m_table->setRows(0, {});
    for (QWidget* part : std::initializer_list<QWidget*>{m_metrics, m_origin, m_notes})
        part->hide();
}

void EvaluationPage::run() {
    if (!m_document.isOpen()) return;
    reset();
    EvaluationSettings settings{m_form->images(), m_form->truth(), {m_document.target()}};
    m_runner.start(
        tr("Evaluating"),
        [settings, history = m_document.history(), compares = m_agreement->isChecked(),
         &backends = m_document.backends()](Progress& progress) mutable {
            if (settings.images.empty()) throw Error(msg("Choose a folder of images."));
            if (compares) {
                settings.reference = *history.at(floatPosition(history)).model;
                settings.referenceProcessing = borrowedProcessing(history, *settings.reference);
            }
            return std::make_shared<const Evaluation>(evaluate(history.model(), settings, {backends, progress}));
        },
        [this](std::shared_ptr<const Evaluation> evaluation) { present(std::move(evaluation)); });
}

void EvaluationPage::present(std::shared_ptr<const Evaluation> evaluation) {
    m_evaluation = std::move(evaluation);
    QStringList metrics;
    for (const Metric& metric : m_evaluation->metrics)
        metrics << (toQString(metric.title) + ": " + percent(metric.value)).replace(' ', QChar::Nbsp);
    m_metrics->setText(metrics.join("      "));
    m_metrics->show();
    const Target& target = m_evaluation->target;
    m_origin->setText(tr("%1 images on %2").arg(QString::number(m_evaluation->images.size()), describeTarget(target)));
    m_origin->show();

    Report notes = m_evaluation->notes;
    for (const Message& failure : m_evaluation->failures)
        notes.push_back({Note::Kind::Warning, failure});
    m_notes->setVisible(!notes.empty());
    m_notes->setReport(std::move(notes));
    m_table->setRows(m_evaluation->images.size(), [shown = m_evaluation](int row, int column) -> Cell {
        const Evaluation::Image& image = shown->images[row];
        if (column == 0) return {.text = toQString(image.file.filename()), .toolTip = toQString(image.file)};
        return {column == 1 ? percent(image.quality) : toQString(column == 2 ? image.expected : image.found)};
    });
}

} // namespace netsmith
