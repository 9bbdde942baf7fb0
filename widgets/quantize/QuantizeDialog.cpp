#include "widgets/quantize/QuantizeDialog.h"

#include "core/processing/EndToEnd.h"
#include "widgets/common/Buttons.h"
#include "widgets/common/Text.h"
#include "widgets/plots/Linking.h"
#include "widgets/quantize/Fields.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>
#include <QSpinBox>

#include <utility>

namespace netsmith {
namespace {

enum BudgetKind : std::uint8_t { NoBudget, MinAgreement, MaxDrop };

QDoubleSpinBox* percentBox(const char* name, const QString& suffix) {
    auto* box = new QDoubleSpinBox;
    box->setObjectName(name);
    box->setRange(0, 100);
    box->setDecimals(1);
    box->setSuffix(suffix);
    return box;
}

QString nameOf(LayerPrecision precision) {
    return toQString(namesOf(precision)[std::to_underlying(precision)]);
}

} // namespace

QuantizeDialog::QuantizeDialog(Document& document, QWidget* parent)
    : StepDialog(document, tr("Quantize"), tr("Quantize"), parent), m_document(document) {
    setObjectName("quantizeDialog");
    setModal(false);
    setMinimumWidth(540);
    const History& history = document.history();
    for (std::size_t i = 0; i < history.size(); ++i)
        if (const auto* earlier = history[i].step.as<Quantize>()) m_settings = *earlier;
    if (basePosition() < history.position())
        form().addRow(hintLabel(tr("The model is quantized. These settings take the place of that step.")));

    addSampleRows();
    addMethodRows();
    addBudgetRows();
    addPinRows();
    showSettings();
    setStep([this] { return makeStep(); });
}

void QuantizeDialog::addSampleRows() {
    m_calibration =
        new PathField("calibration", tr("A folder of images, or of .npy or .npz files"), PathField::Kind::Folder);
    form().addRow(tr("Samples"), m_calibration);
    m_processing = processingBox("calibrationProcessing");
    form().addRow(tr("Processing"), m_processing);
    m_samples = new QSpinBox;
    m_samples->setObjectName("sampleCount");
    m_samples->setRange(1, 1'000'000);
    m_samples->setSuffix(tr(" samples"));
    m_samples->setToolTip(tr("A quarter of them is kept out of calibration, to judge the result."));
    form().addRow(tr("Use at most"), m_samples);
}

void QuantizeDialog::addMethodRows() {
    const std::map<std::string, QString> descriptions{{"int8", tr("right on every CPU")},
                                                      {"int8-fast", tr("7-bit weights throughout")},
                                                      {"uint8", tr("8-bit weights throughout")},
                                                      {"int8-mixed", tr("sensitive layers in 16 bits")},
                                                      {"symmetric", tr("one scale for each tensor")},
                                                      {"power-of-two", tr("symmetric, with scales that are shifts")},
                                                      {"a16w8", tr("16-bit activations")},
                                                      {"dynamic", tr("for transformers; needs no samples")}};
    m_scheme = choiceBox("scheme", tr("How values become integers"));
    for (const std::string& name : schemeNames())
        m_scheme->addItem(toQString(name) + ": " + descriptions.at(name), toQString(name));
    form().addRow(tr("Scheme"), m_scheme);
    m_method = choiceBox("method", tr("How the ranges of activations are chosen"),
                         {tr("Automatic"), tr("Min-max"), tr("Percentile"), tr("Entropy"), tr("Least squared error")});
    form().addRow(tr("Ranges"), m_method);
    m_recovery = new QCheckBox(tr("Recover accuracy"));
    m_recovery->setObjectName("recovery");
    m_recovery->setToolTip(
        tr("Equalizes channels, corrects biases, and raises the layers that cause most of the error."));
    form().addRow(QString(), m_recovery);
    m_adaRound = new QCheckBox(tr("Round weights adaptively (AdaRound; slower)"));
    m_adaRound->setObjectName("adaRound");
    form().addRow(QString(), m_adaRound);
}

void QuantizeDialog::addBudgetRows() {
    m_budgetKind = choiceBox("budget", tr("What the result must reach"),
                             {tr("None"), tr("Agreement with float"), tr("Accuracy on labelled images")});
    form().addRow(tr("Budget"), m_budgetKind);
    form().addRow(tr("At least"), m_minAgreement = percentBox("minAgreement", "%"));
    form().addRow(tr("Lose at most"), m_maxDrop = percentBox("maxDrop", tr(" points")));
    form().addRow(tr("Images"), m_validation = new PathField("validation", tr("A folder"), PathField::Kind::Folder));
    form().addRow(tr("Labels"),
                  m_truth = new PathField("truth", tr("The names of their folders"), PathField::Kind::File));
    connect(m_budgetKind, &QComboBox::currentIndexChanged, this, &QuantizeDialog::enableRows);
    connect(&m_document, &Document::changed, this, &QuantizeDialog::enableRows);
}

void QuantizeDialog::addPinRows() {
    auto* buttons = new QHBoxLayout;
    for (const LayerPrecision precision : {LayerPrecision::Float, LayerPrecision::Int16, LayerPrecision::Int8}) {
        auto* button = new QPushButton(tr("Pin to %1").arg(nameOf(precision)));
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, [this, precision] { pinSelection(precision); });
        const auto follow = [this, button] { button->setEnabled(!m_document.selection().nodes.empty()); };
        connect(&m_document, &Document::selectionChanged, button, follow);
        follow();
        buttons->addWidget(button);
    }
    m_pins = new QListWidget;
    m_pins->setObjectName("pins");
    m_pins->setAccessibleName(tr("Pinned nodes"));
    m_pins->setMaximumHeight(84);
    buttons->addWidget(iconButton("remove", tr("Remove the pin"), [this] {
        if (m_pins->currentRow() < 0) return;
        m_settings.pins.erase(m_settings.pins.begin() + m_pins->currentRow());
        listPins();
    }));
    form().addRow(tr("Pins"), hintLabel(tr("Select nodes in the graph to fix their precision.")));
    form().addRow(QString(), buttons);
    form().addRow(QString(), m_pins);
}

void QuantizeDialog::showSettings() {
    m_calibration->setPath(m_settings.calibration.empty() ? m_document.samples() : m_settings.calibration);
    setProcessing(*m_processing, m_settings.processing);
    m_samples->setValue(m_settings.samples);
    const QString scheme = toQString(m_settings.scheme);
    if (m_scheme->findData(scheme) < 0) m_scheme->addItem(scheme, scheme);
    m_scheme->setCurrentIndex(m_scheme->findData(scheme));
    m_method->setCurrentIndex(std::to_underlying(m_settings.method));
    m_recovery->setChecked(m_settings.recovery);
    m_adaRound->setChecked(m_settings.adaRound);
    m_budgetKind->setCurrentIndex(m_settings.budget.maxDrop        ? MaxDrop
                                  : m_settings.budget.minAgreement ? MinAgreement
                                                                   : NoBudget);
    m_minAgreement->setValue(m_settings.budget.minAgreement.value_or(95));
    m_maxDrop->setValue(m_settings.budget.maxDrop.value_or(1));
    m_validation->setPath(m_settings.validation);
    m_truth->setPath(m_settings.truth);
    enableRows();
    listPins();
}

void QuantizeDialog::enableRows() {
    form().setRowVisible(m_processing, !isEndToEnd(m_document.model()));
    form().setRowVisible(m_minAgreement, m_budgetKind->currentIndex() == MinAgreement);
    for (QWidget* field : std::array<QWidget*, 3>{m_maxDrop, m_validation, m_truth})
        form().setRowVisible(field, m_budgetKind->currentIndex() == MaxDrop);
}

void QuantizeDialog::pinSelection(LayerPrecision precision) {
    const Snapshot base = m_document.history().at(basePosition());
    const std::vector<NodeId> selected = knownNodes(m_document.model(), m_document.selection().nodes);
    for (const NodeId node : followNodes(m_document.model(), selected, *base.model)) {
        const NodeRef reference = NodeRef::to(*base.model, node);
        std::erase_if(m_settings.pins, [&](const Pin& pin) {
            return pin.node.name == reference.name && (pin.node.output.empty() || pin.node.output == reference.output);
        });
        m_settings.pins.push_back({reference, precision});
    }
    listPins();
}

void QuantizeDialog::listPins() {
    m_pins->clear();
    for (const Pin& pin : m_settings.pins)
        m_pins->addItem(toQString(pin.node.label()) + ": " + nameOf(pin.precision));
    form().setRowVisible(m_pins, !m_settings.pins.empty());
}

std::size_t QuantizeDialog::basePosition() const {
    const History& history = m_document.history();
    const std::size_t position = history.position();
    return position > 0 && history[position - 1].step.as<Quantize>() != nullptr ? position - 1 : position;
}

Step QuantizeDialog::makeStep() {
    Quantize step = m_settings;
    step.calibration = m_calibration->path();
    step.processing = isEndToEnd(m_document.model()) ? "" : processingOf(*m_processing);
    step.samples = m_samples->value();
    step.scheme = m_scheme->currentData().toString().toStdString();
    step.method = static_cast<Method>(m_method->currentIndex());
    step.recovery = m_recovery->isChecked();
    step.adaRound = m_adaRound->isChecked();
    const int budget = m_budgetKind->currentIndex();
    step.budget = {budget == MinAgreement ? std::optional(m_minAgreement->value()) : std::nullopt,
                   budget == MaxDrop ? std::optional(m_maxDrop->value()) : std::nullopt};
    step.validation = budget == MaxDrop ? m_validation->path() : "";
    step.truth = budget == MaxDrop ? m_truth->path() : "";
    step.validate();
    m_document.moveTo(basePosition());
    return step;
}

} // namespace netsmith
