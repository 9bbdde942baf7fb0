#pragma once

#include "core/quantize/Quantize.h"
#include "widgets/editing/StepDialog.h"

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QListWidget;
class QSpinBox;

namespace netsmith {

class PathField;

/// The settings of a Quantize step. It is not modal, so that nodes can be picked in the graph and pinned.
/// If the last step is a quantization, the dialog starts from its settings, and takes its place.
class QuantizeDialog : public StepDialog {
    Q_DECLARE_TR_FUNCTIONS(QuantizeDialog)

public:
    explicit QuantizeDialog(Document& document, QWidget* parent = nullptr);

private:
    void addSampleRows();
    void addMethodRows();
    void addBudgetRows();
    void addPinRows();
    void showSettings();
    void enableRows();
    void pinSelection(LayerPrecision precision);
    void listPins();
    /// How many steps of the history the new one follows.
    std::size_t basePosition() const;
    Step makeStep();

    Document& m_document;
    Quantize m_settings;
    PathField* m_calibration = nullptr;
    QComboBox* m_processing = nullptr;
    QSpinBox* m_samples = nullptr;
    QComboBox* m_scheme = nullptr;
    QComboBox* m_method = nullptr;
    QCheckBox* m_recovery = nullptr;
    QCheckBox* m_adaRound = nullptr;
    QComboBox* m_budgetKind = nullptr;
    QDoubleSpinBox* m_minAgreement = nullptr;
    QDoubleSpinBox* m_maxDrop = nullptr;
    PathField* m_validation = nullptr;
    PathField* m_truth = nullptr;
    QListWidget* m_pins = nullptr;
};

} // namespace netsmith
