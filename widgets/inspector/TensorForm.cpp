#include "core/Text.h"
#include "core/project/edits/TensorEdits.h"
#include "widgets/common/Text.h"
#include "widgets/editing/ValueEditors.h"
#include "widgets/inspector/Forms.h"
#include "widgets/inspector/WeightView.h"

#include <QCheckBox>
#include <QLabel>

namespace netsmith {
namespace {

class TensorForm final : public InspectorForm {
    Q_DECLARE_TR_FUNCTIONS(TensorForm)

public:
    TensorForm(const FormContext& context, ValueId id)
        : InspectorForm(context), m_id(id), m_weight(model().constant(id)), m_type(shapes()[id]) {
        std::vector<QWidget*> buttons{menuButton()};
        if (m_weight)
            buttons.insert(buttons.begin(),
                           {actionButton("open", "replaceWeight"), actionButton("export", "exportWeight")});
        addTitle(kindText(), toQString(toText(m_type)), buttons);
        addCallNote(model()[id].graph);
        addProblems([id](const Problem& problem) { return problem.value == id; });
        addField("name", tr("Name"), toQString(model()[id].name), [this](const QString& name) {
            edit([=](const ValueRef& tensor) { return RenameTensors{{{tensor, name.toStdString()}}}; });
        });
        if (isInMainGraph() && model().isInput(id) && m_type.isTensor()) addInputEditors();
        if (isInMainGraph() && !m_weight) addOutputSwitch();
        addSize();
        if (m_weight) addValues();
        addConnections();
    }

private:
    void edit(const std::function<Step(const ValueRef&)>& make) const {
        context().document.applyInTurn([make, id = m_id](const Model& now) { return make(ValueRef::to(now, id)); });
    }

    bool isInMainGraph() const { return model()[m_id].graph == mainGraph; }

    QString kindText() const {
        if (m_weight) return tr("Weight");
        if (model().isInput(m_id)) return tr("Input");
        return model().isOutput(m_id) ? tr("Output") : tr("Tensor");
    }

    void addInputEditors() {
        Choice* type = createTypeChoice(m_type.element);
        connect(type, &QComboBox::currentTextChanged, this, [this](const QString& name) {
            edit([=](const ValueRef& tensor) { return ChangeInput{.input = tensor, .type = name.toStdString()}; });
        });
        addRow("type", tr("Type"), type);
        const QString shape = m_type.shape ? toQString(toText(*m_type.shape, ", ")) : QString();
        addField("shape", tr("Shape"), shape, [this](const QString& text) {
            parseShape(text.toStdString());
            edit([=](const ValueRef& tensor) { return ChangeInput{.input = tensor, .shape = text.toStdString()}; });
        })->setToolTip(tr("Sizes, or names for those that stay open: batch, 3, 224, 224"));
    }

    void addOutputSwitch() {
        auto* box = new QCheckBox(tr("of the model"));
        box->setAccessibleName(tr("Output of the model"));
        box->setChecked(model().isOutput(m_id));
        connect(box, &QCheckBox::clicked, this, [this](bool on) {
            edit([=](const ValueRef& tensor) {
                return on ? ChangeOutputs{.add = {tensor}} : ChangeOutputs{.remove = {tensor}};
            });
        });
        addRow("isOutput", tr("Output"), box);
    }

    void addSize() {
        const std::optional<Extents> extents = m_type.extents();
        if (!extents || bitsOf(m_type.element) == 0) return;
        // In floating point, since a file may declare any sizes.
        double count = 1;
        for (const std::int64_t size : *extents)
            count *= static_cast<double>(size);
        addText(tr("Elements"), QLocale().toString(count, 'f', 0));
        addText(tr("Size"), toQString(toByteText(count * bitsOf(m_type.element) / 8)));
    }

    void addValues() {
        if (const std::optional<QString> numbers = editableText(*m_weight))
            addField("values", tr("Values"), *numbers, [this](const QString& text) {
                const TensorLiteral values = parseTensor(text, m_weight->type(), m_weight->shape());
                edit([=](const ValueRef& tensor) { return ReplaceWeight{tensor, values}; });
            });
        if (m_weight->size() <= 1 && editableText(*m_weight)) return;
        addSection(tr("Contents"));
        addWide(new WeightView(context().document.jobs(), *m_weight));
    }

    void addConnections() {
        if (const NodeId producer = model().producer(m_id)) {
            addSection(tr("Made by"));
            addRow("producer", toQString(model()[producer].op), linkTo(producer));
        }
        const std::span<const Use> uses = model().uses(m_id);
        if (!uses.empty()) addSection(tr("Read by"));
        addList(uses.size(), [&](std::size_t i) {
            addRow("reader" + QString::number(i), toQString(model()[uses[i].node].op), linkTo(uses[i].node));
        });
    }

    ValueId m_id;
    std::optional<Weight> m_weight;
    Type m_type;
};

} // namespace

QWidget* createTensorForm(const FormContext& context, ValueId value) {
    return new TensorForm(context, value);
}

} // namespace netsmith
