#include "widgets/convert/ConvertDialogs.h"

#include "core/graph/Operators.h"
#include "core/rewrite/Conversions.h"
#include "core/rewrite/Opset.h"
#include "widgets/common/Text.h"
#include "widgets/convert/SimplifyDialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

namespace netsmith {
namespace {

class ConvertDialogs {
    Q_DECLARE_TR_FUNCTIONS(ConvertDialogs)
};

StepDialog* openDialog(Document& document, const QString& title, const QString& hint, QWidget* parent) {
    auto* dialog = new StepDialog(document, title, ConvertDialogs::tr("Convert"), parent);
    dialog->form().addRow(hintLabel(hint));
    return dialog;
}

QComboBox* addChoice(StepDialog* dialog, const char* name, const QString& label, const QStringList& choices) {
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->addItems(choices);
    dialog->form().addRow(label, box);
    return box;
}

std::optional<Layout> chosenLayout(const QComboBox* box) {
    if (box->currentIndex() == 0) return std::nullopt;
    return box->currentIndex() == 1 ? Layout::Nchw : Layout::Nhwc;
}

} // namespace

void askSimplification(Document& document, QWidget* parent) {
    auto* dialog = parent->findChild<SimplifyDialog*>();
    if (dialog == nullptr || !dialog->isVisible()) dialog = new SimplifyDialog(document, parent);
    dialog->show();
    dialog->raise();
    dialog->activateWindow();
}

void askOpset(Document& document, QWidget* parent) {
    const auto present = static_cast<int>(document.model().opset());
    StepDialog* dialog = openDialog(
        document, ConvertDialogs::tr("Convert the Opset"),
        ConvertDialogs::tr("The model has opset %1. Operators keep their meaning, and the results are compared.")
            .arg(present),
        parent);
    auto* version = new QSpinBox;
    version->setObjectName("opset");
    version->setRange(oldestTargetOpset, static_cast<int>(newestOpset()));
    version->setValue(present);
    dialog->form().addRow(ConvertDialogs::tr("&Opset"), version);
    dialog->setStep([version] { return ChangeOpset{version->value()}; });
    dialog->open();
}

void askPrecision(Document& document, QWidget* parent) {
    StepDialog* dialog = openDialog(document, ConvertDialogs::tr("Convert the Precision"),
                                    ConvertDialogs::tr("In fp16, what could overflow stays float32. Ranges are "
                                                       "measured on the project's samples, or else on random inputs."),
                                    parent);
    QComboBox* to = addChoice(dialog, "precision", ConvertDialogs::tr("&Precision"), {"fp16", "float32"});
    auto* keep = new QLineEdit;
    keep->setObjectName("keepFloat");
    keep->setPlaceholderText(ConvertDialogs::tr("Operators or node names, with commas"));
    dialog->form().addRow(ConvertDialogs::tr("&Keep in float32"), keep);
    auto* halfInterface = new QCheckBox(ConvertDialogs::tr("Convert the &inputs and outputs too"));
    dialog->form().addRow(QString(), halfInterface);
    QObject::connect(to, &QComboBox::currentIndexChanged, dialog, [=](int index) {
        keep->setEnabled(index == 0);
        halfInterface->setEnabled(index == 0);
    });
    const auto isHalf = [&](ValueId input) { return document.shapes()[input].element == DataType::Float16; };
    if (std::ranges::any_of(document.model().allValues(), isHalf)) to->setCurrentIndex(1);
    dialog->setStep([=] {
        if (to->currentIndex() == 1) return ChangePrecision{.to = Precision::Float32};
        ChangePrecision step{.to = Precision::Float16, .halfInterface = halfInterface->isChecked()};
        for (const QString& name : keep->text().split(','))
            if (!name.trimmed().isEmpty()) step.keep.push_back(name.trimmed().toStdString());
        return step;
    });
    dialog->open();
}

void askLayout(Document& document, QWidget* parent) {
    StepDialog* dialog =
        openDialog(document, ConvertDialogs::tr("Convert the Layout"),
                   ConvertDialogs::tr("Moves the channels of the inputs or outputs that have four axes."), parent);
    const QStringList choices{ConvertDialogs::tr("As they are"), ConvertDialogs::tr("NCHW: channels first"),
                              ConvertDialogs::tr("NHWC: channels last")};
    const QComboBox* inputs = addChoice(dialog, "inputLayout", ConvertDialogs::tr("&Inputs"), choices);
    const QComboBox* outputs = addChoice(dialog, "outputLayout", ConvertDialogs::tr("&Outputs"), choices);
    dialog->setStep([=] { return ChangeLayout{chosenLayout(inputs), chosenLayout(outputs)}; });
    dialog->open();
}

} // namespace netsmith
