#include "widgets/editing/InputEditor.h"

#include "widgets/common/Buttons.h"
#include "widgets/common/Dialogs.h"
#include "widgets/common/Text.h"
#include "widgets/editing/ValueEditors.h"

#include <QBoxLayout>
#include <QCompleter>

namespace netsmith {

TensorField::TensorField(std::shared_ptr<const Model> model, GraphId graph)
    : m_model(std::move(model)), m_graph(graph) {
    setPlaceholderText(InputEditor::tr("not connected"));
    connect(this, &QLineEdit::textEdited, this, &TensorField::offerNames, Qt::SingleShotConnection);
}

std::vector<GraphId> TensorField::scopes() const {
    std::vector<GraphId> graphs{m_graph};
    while (const NodeId owner = m_model->owner(graphs.back()))
        graphs.push_back((*m_model)[owner].graph);
    return graphs;
}

void TensorField::offerNames() {
    QStringList names;
    for (const GraphId graph : scopes())
        for (const ValueId value : m_model->values(graph))
            names << toQString((*m_model)[value].name);
    auto* offers = new QCompleter(names, this);
    offers->setFilterMode(Qt::MatchContains);
    offers->setCaseSensitivity(Qt::CaseInsensitive);
    setCompleter(offers);
}

ValueId TensorField::value() const {
    if (text().isEmpty()) return {};
    for (const QString& name : {text(), text().trimmed()})
        for (const GraphId graph : scopes())
            if (const ValueId found = m_model->findValue(name.toStdString(), graph)) return found;
    throw Error(
        msg("There is no tensor '%1'. Type a part of a name to see those that there are.", text().toStdString()));
}

InputEditor::InputEditor(const QString& name, std::shared_ptr<const Model> model, GraphId graph, ValueId current,
                         DataType type)
    : m_model(std::move(model)), m_source(new Choice), m_tensor(new TensorField(m_model, graph)),
      m_type(createTypeChoice(type)), m_numbers(new QLineEdit), m_file(new QLineEdit),
      m_browse(iconButton("folder", tr("Choose a file"), [this] {
          askFileToOpen(this, tr("Choose a Tensor"), tensorFileFilter(),
                        [this](const std::filesystem::path& path) { m_file->setText(toQString(path)); });
      })) {
    m_source->addItems({tr("Tensor"), tr("Numbers"), tr("File")});
    if (current) m_tensor->setText(toQString((*m_model)[current].name));
    m_numbers->setPlaceholderText(tr("0.5 or [1, -1]"));
    m_file->setPlaceholderText(tr(".npy or .pb"));
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(4);
    const auto add = [&](QWidget* part, const char* ending, const QString& spokenName) {
        part->setObjectName(name + ending);
        part->setAccessibleName(spokenName);
        row->addWidget(part);
    };
    add(m_source, ".source", tr("Source"));
    add(m_tensor, ".tensor", tr("Tensor"));
    add(m_type, ".type", tr("Type"));
    add(m_numbers, ".numbers", tr("Numbers"));
    add(m_file, ".file", tr("File"));
    row->addWidget(m_browse);
    setFocusProxy(m_tensor);
    connect(m_source, &QComboBox::currentIndexChanged, this, &InputEditor::showSource);
    showSource();
}

void InputEditor::showSource() {
    const int source = m_source->currentIndex();
    m_tensor->setVisible(source == FromTensor);
    m_type->setVisible(source == FromNumbers);
    m_numbers->setVisible(source == FromNumbers);
    m_file->setVisible(source == FromFile);
    m_browse->setVisible(source == FromFile);
}

NodeInput InputEditor::input() const {
    switch (m_source->currentIndex()) {
    case FromNumbers:
        return {.constant = parseTensor(m_numbers->text(), static_cast<DataType>(m_type->currentData().toInt()))};
    case FromFile:
        if (m_file->text().isEmpty()) throw Error(msg("Choose a .npy or .pb file."));
        return {.constant = TensorLiteral{.file = std::filesystem::absolute(toPath(m_file->text()))}};
    default: return {.tensor = ValueRef::to(*m_model, m_tensor->value())};
    }
}

DataType likelyType(const OperatorInfo* info, std::size_t slot, DataType first) {
    const DataType usual = first == DataType::Undefined ? DataType::Float32 : first;
    if (info == nullptr || info->inputs.empty()) return usual;
    const std::vector<std::string>& allowed = info->inputs[std::min(slot, info->inputs.size() - 1)].types;
    if (allowed == info->inputs.front().types) return usual;
    if (std::ranges::contains(allowed, "tensor(float)")) return DataType::Float32;
    return std::ranges::contains(allowed, "tensor(int64)") ? DataType::Int64 : usual;
}

QString inputLabel(const OperatorInfo* info, std::size_t slot) {
    const QString name = info != nullptr ? toQString(info->inputName(slot)) : QString();
    if (name.isEmpty()) return QString::number(slot);
    const std::size_t last = info->inputs.size() - 1;
    const bool oneOfMany = slot >= last && info->inputs[last].arity == OperatorInfo::Parameter::Arity::Variadic;
    return oneOfMany ? name + ' ' + QString::number(slot - last) : name;
}

QString tensorFileFilter() {
    return InputEditor::tr("Tensors (*.npy *.pb);;All files (*)");
}

} // namespace netsmith
