#include "widgets/editing/EditDialogs.h"

#include "core/project/edits/ModelEdits.h"
#include "core/project/edits/TensorEdits.h"
#include "core/rewrite/Conversions.h"
#include "widgets/common/Text.h"
#include "widgets/editing/InputEditor.h"
#include "widgets/editing/StepDialog.h"

#include <QFormLayout>
#include <QLabel>
#include <QPlainTextEdit>

namespace netsmith {
namespace {

struct EditDialogs {
    Q_DECLARE_TR_FUNCTIONS(EditDialogs)
};

QLineEdit* addLine(StepDialog* dialog, const char* name, const QString& label, const std::string& text) {
    auto* line = new QLineEdit(toQString(text));
    line->setObjectName(name);
    line->selectAll();
    dialog->form().addRow(label, line);
    line->setFocus();
    return line;
}

/// The output that most likely feeds the other model's input: the one of that name, or else at that place.
ValueId likelyFeed(const Model& model, const std::string& inputName, std::size_t place) {
    const std::vector<ValueId> outputs = model.outputs();
    for (const ValueId output : outputs)
        if (model[output].name == inputName) return output;
    return place < outputs.size() ? outputs[place] : ValueId();
}

} // namespace

void askToRename(Document& document, QWidget* parent) {
    const Model& model = document.model();
    const Selection& selection = document.selection();
    auto* dialog = new StepDialog(document, EditDialogs::tr("Rename"), EditDialogs::tr("Rename"), parent);
    const bool isNode = !selection.nodes.empty();
    const QLineEdit* name = addLine(dialog, "newName", EditDialogs::tr("&Name"),
                                    isNode ? model[selection.nodes.front()].name : model[selection.value].name);
    if (isNode)
        dialog->setStep([name, node = NodeRef::to(model, selection.nodes.front())] {
            return RenameNode{node, name->text().toStdString()};
        });
    else
        dialog->setStep([name, tensor = ValueRef::to(model, selection.value)] {
            return RenameTensors{{{tensor, name->text().toStdString()}}};
        });
    dialog->open();
}

void askToRewire(Document& document, const Use& use, QWidget* parent) {
    const Model& model = document.model();
    const Node& node = model[use.node];
    const OperatorInfo* info = findOperator(model, node);
    auto* dialog = new StepDialog(document, EditDialogs::tr("Connect an Input"), EditDialogs::tr("Connect"), parent);
    auto* editor = new InputEditor("input", document.snapshot().model, node.graph, node.input(use.slot),
                                   likelyType(info, use.slot, document.shapes()[node.input(0)].element));
    dialog->form().addRow(hintLabel(EditDialogs::tr("What %1 reads. With no tensor, the input is disconnected.")
                                        .arg(toQString(model.displayName(use.node)))));
    dialog->form().addRow(inputLabel(info, use.slot), editor);
    editor->setFocus();
    dialog->setStep(
        [editor, use, node = NodeRef::to(model, use.node)] { return Rewire{node, use.slot, editor->input()}; });
    dialog->open();
}

void askBatchSize(Document& document, QWidget* parent) {
    const std::vector<ValueId> inputs = document.model().inputs();
    const Shape shape = inputs.empty() ? Shape() : document.shapes()[inputs.front()].shape.value_or(Shape());
    auto* dialog =
        new StepDialog(document, EditDialogs::tr("Change the Batch Size"), EditDialogs::tr("Change"), parent);
    dialog->form().addRow(
        hintLabel(EditDialogs::tr("A number fixes the batch; a name such as “batch” leaves it open.")));
    const QLineEdit* size =
        addLine(dialog, "batchSize", EditDialogs::tr("&Batch"), shape.empty() ? "" : toText(shape[0]));
    dialog->setStep([size] { return ChangeBatch{size->text().trimmed().toStdString()}; });
    dialog->open();
}

void askMetadata(Document& document, const std::string& key, QWidget* parent) {
    auto* dialog = new StepDialog(document, EditDialogs::tr("Metadata"), EditDialogs::tr("Set"), parent);
    const QLineEdit* name = addLine(dialog, "metadataKey", EditDialogs::tr("&Key"), key);
    auto* value = new QPlainTextEdit;
    value->setObjectName("metadataValue");
    value->setTabChangesFocus(true);
    if (const std::string* text = document.model().info().findMetadata(key)) value->setPlainText(toQString(*text));
    dialog->form().addRow(EditDialogs::tr("&Value"), value);
    dialog->setStep([name, value, key, info = document.model().info()] {
        const std::string newKey = name->text().trimmed().toStdString();
        if (newKey.empty()) throw Error(msg("The entry needs a key."));
        if (newKey != key && info.findMetadata(newKey) != nullptr)
            throw Error(msg("There is an entry '%1' already. Edit that one, or choose another key.", newKey));
        SetMetadata step{.set = {{newKey, value->toPlainText().toStdString()}}};
        if (!key.empty() && newKey != key) step.remove = {key};
        return step;
    });
    dialog->open();
}

void askToChain(Document& document, const std::filesystem::path& path, const Model& other, QWidget* parent) {
    const std::shared_ptr<const Model> model = document.snapshot().model;
    auto* dialog = new StepDialog(document, EditDialogs::tr("Chain a Model"), EditDialogs::tr("Chain"), parent);
    dialog->form().addRow(hintLabel(
        EditDialogs::tr("Which tensor of this model feeds each input of %1? An input without one stays an input.")
            .arg(toQString(path.filename()))));
    std::vector<std::pair<std::string, TensorField*>> fields;
    for (const Port& port : other[mainGraph].inputs) {
        if (!other.isInput(port.value)) continue;
        const std::string& name = other[port.value].name;
        auto* field = new TensorField(model, mainGraph);
        field->setObjectName("feed." + toQString(name));
        field->setAccessibleName(toQString(name));
        if (const ValueId feed = likelyFeed(*model, name, fields.size()))
            field->setText(toQString((*model)[feed].name));
        QLabel* label = plainLabel(toQString(name + "  " + toText(port.type)));
        label->setWordWrap(false);
        dialog->form().addRow(label, field);
        fields.emplace_back(name, field);
    }
    dialog->setStep([path, model, fields] {
        Chain step{.model = path};
        for (const auto& [input, field] : fields)
            if (const ValueId feed = field->value()) step.connect[input] = (*model)[feed].name;
        if (step.connect.empty()) throw Error(msg("Connect at least one input."));
        return step;
    });
    dialog->open();
}

} // namespace netsmith
