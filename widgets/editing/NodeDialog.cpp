#include "widgets/editing/NodeDialog.h"

#include "widgets/common/Text.h"
#include "widgets/editing/InputEditor.h"
#include "widgets/editing/ValueEditors.h"
#include "widgets/inspector/OperatorDoc.h"

#include <QCompleter>
#include <QFormLayout>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>

namespace netsmith {
namespace {

using Arity = OperatorInfo::Parameter::Arity;

bool endsVariadic(const std::vector<OperatorInfo::Parameter>& parameters) {
    return !parameters.empty() && parameters.back().arity == Arity::Variadic;
}

bool isConnected(const NodeInput& input) {
    return !input.tensor.empty() || input.constant;
}

} // namespace

NodeDialog::NodeDialog(Document& document, const Place& place, QWidget* parent)
    : StepDialog(document, place.insert ? tr("Insert a Node") : tr("Add a Node"),
                 place.insert ? tr("Insert") : tr("Add"), parent),
      m_snapshot(document.snapshot()), m_place(place), m_operator(new QLineEdit), m_name(new QLineEdit),
      m_details(new QScrollArea), m_doc(new OperatorDoc) {
    QStringList names;
    for (const std::string& name : operatorNames(m_snapshot.model->opset(place.graph)))
        names << toQString(name);
    auto* offers = new QCompleter(names, this);
    offers->setFilterMode(Qt::MatchContains);
    offers->setCaseSensitivity(Qt::CaseInsensitive);
    m_operator->setObjectName("operator");
    m_operator->setCompleter(offers);
    m_operator->setPlaceholderText(tr("Relu, Transpose, Mul…"));
    m_name->setObjectName("nodeName");
    m_name->setPlaceholderText(tr("automatic"));
    m_details->setWidgetResizable(true);
    m_details->setFocusPolicy(Qt::NoFocus);
    m_doc->setPlaceholderText(tr("Type the name of an operator to see its inputs, attributes and documentation."));
    form().addRow(tr("&Operator"), m_operator);
    form().addRow(tr("&Name"), m_name);
    if (place.insert) form().addRow(tr("After"), plainLabel(toQString((*m_snapshot.model)[place.source].name)));
    form().addRow(m_details);
    body().setStretch(0, 5);
    body().addWidget(m_doc, 3);
    resize(1000, 540);
    m_operator->setFocus();
    connect(m_operator, &QLineEdit::textChanged, this, &NodeDialog::showOperator);
    setStep([this] { return makeStep(); });
}

void NodeDialog::showOperator() {
    const std::int64_t opset = m_snapshot.model->opset(m_place.graph);
    m_info = nullptr;
    for (const std::string& name : operatorNames(opset))
        if (m_operator->text().trimmed().compare(toQString(name), Qt::CaseInsensitive) == 0)
            m_info = findOperator(name, opset);
    m_inputs.clear();
    m_attributes.clear();
    delete m_details->takeWidget();
    if (m_info == nullptr) return m_doc->clear();
    m_doc->showOperator(*m_info);

    auto* details = new QWidget;
    auto* form = new QFormLayout(details);
    form->setContentsMargins(0, 8, 4, 0);
    form->addRow(headingLabel(tr("Inputs and outputs")));
    for (std::size_t slot = m_place.insert ? 1 : 0; slot < m_info->inputs.size(); ++slot)
        addInputRow(form, form->rowCount());
    if (endsVariadic(m_info->inputs)) {
        auto* more = new QPushButton(tr("Another Input"));
        more->setAutoDefault(false);
        form->addRow(QString(), more);
        connect(more, &QPushButton::clicked, this, [this, form] { addInputRow(form, int(m_inputs.size()) + 1); });
    }
    const auto& outputs = m_info->outputs;
    m_outputs = new QSpinBox;
    m_outputs->setObjectName("outputCount");
    m_outputs->setRange(std::max(1, int(std::ranges::count(outputs, Arity::Single, &OperatorInfo::Parameter::arity))),
                        endsVariadic(outputs) ? 1000 : static_cast<int>(outputs.size()));
    m_outputs->setEnabled(m_outputs->minimum() < m_outputs->maximum());
    form->addRow(tr("Outputs"), m_outputs);
    addAttributeRows(form);
    m_details->setWidget(details);
}

void NodeDialog::addInputRow(QFormLayout* form, int row) {
    const std::size_t slot = m_inputs.size() + (m_place.insert ? 1 : 0);
    const DataType type = likelyType(m_info, slot, (*m_snapshot.shapes)[m_place.source].element);
    auto* editor = new InputEditor("input" + QString::number(slot), m_snapshot.model, m_place.graph,
                                   slot == 0 ? m_place.source : ValueId(), type);
    editor->setToolTip(plainToolTip(toQString(m_info->inputs[std::min(slot, m_info->inputs.size() - 1)].doc)));
    form->insertRow(row, inputLabel(m_info, slot), editor);
    m_inputs.push_back(editor);
}

void NodeDialog::addAttributeRows(QFormLayout* form) {
    if (!m_info->attributes.empty()) form->addRow(headingLabel(tr("Attributes")));
    for (const OperatorInfo::AttributeInfo& schema : m_info->attributes) {
        const auto keep = [this, name = schema.name](const std::optional<AttributeLiteral>& value) {
            m_attributes.erase(name);
            if (value) m_attributes.emplace(name, *value);
        };
        QWidget* editor = createAttributeEditor(m_info->name, &schema, nullptr, keep);
        if (editor == nullptr) continue;
        editor->setObjectName("attribute." + toQString(schema.name));
        editor->setAccessibleName(toQString(schema.name));
        form->addRow(toQString(schema.name), editor);
    }
}

Step NodeDialog::makeStep() const {
    const Model& model = *m_snapshot.model;
    if (m_info == nullptr)
        throw Error(msg("Opset %1 has no operator '%2'. Type a part of a name to see those that it has.",
                        model.opset(m_place.graph), m_operator->text().toStdString()));
    for (const OperatorInfo::AttributeInfo& schema : m_info->attributes)
        if (schema.required && !m_attributes.contains(schema.name))
            throw Error(msg("%1 needs the attribute '%2'.", m_info->name, schema.name));
    NewNode node{.op = m_info->name,
                 .name = m_name->text().trimmed().toStdString(),
                 .outputs = m_outputs->value(),
                 .attributes = m_attributes};
    for (const InputEditor* editor : m_inputs)
        node.inputs.push_back(editor->input());
    while (!node.inputs.empty() && !isConnected(node.inputs.back()))
        node.inputs.pop_back();
    if (!m_place.insert) return AddNode{node, scopeOf(model, m_place.graph)};
    return InsertNode{ValueRef::to(model, m_place.source),
                      m_place.reader ? NodeRef::to(model, m_place.reader) : NodeRef(), node};
}

} // namespace netsmith
