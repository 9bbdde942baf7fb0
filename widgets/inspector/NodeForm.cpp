#include "core/project/edits/NodeEdits.h"
#include "widgets/common/Buttons.h"
#include "widgets/common/Text.h"
#include "widgets/docks/CostFigures.h"
#include "widgets/editing/EditDialogs.h"
#include "widgets/editing/InputEditor.h"
#include "widgets/editing/ValueEditors.h"
#include "widgets/inspector/Forms.h"
#include "widgets/inspector/Inspector.h"

#include <QLabel>

namespace netsmith {
namespace {

class NodeForm final : public InspectorForm {
    Q_DECLARE_TR_FUNCTIONS(NodeForm)

public:
    NodeForm(const FormContext& context, NodeId id)
        : InspectorForm(context), m_id(id), m_node(model()[id]), m_info(findOperator(model(), m_node)) {
        addHead();
        addAttributes();
        addInputs();
        addOutputs();
        addFigures();
        addOrigins();
        if (!m_node.metadata.empty()) addSection(tr("Metadata"));
        addList(m_node.metadata.size(), [this](std::size_t i) {
            addText(toQString(m_node.metadata[i].first), toQString(m_node.metadata[i].second));
        });
    }

private:
    void edit(const std::function<Step(const NodeRef&)>& make) const {
        context().document.applyInTurn([make, id = m_id](const Model& now) { return make(NodeRef::to(now, id)); });
    }

    void addHead() {
        std::vector<QWidget*> buttons{actionButton("delete", "delete"), menuButton()};
        QString origin = m_node.isStandard() ? "ai.onnx" : toQString(m_node.domain);
        if (m_info != nullptr) {
            origin = tr("%1, as of opset %2").arg(origin, QString::number(m_info->sinceVersion));
            const auto read = [this] { emit context().inspector.documentationRequested(); };
            buttons.insert(buttons.begin(), iconButton("info", tr("Documentation"), read));
        }
        addTitle(toQString(m_node.op), origin, buttons);
        addCallNote(m_node.graph);
        addProblems([this](const Problem& problem) { return problem.node == m_id; });
        addField("name", tr("Name"), toQString(m_node.name), [this](const QString& name) {
            edit([name](const NodeRef& node) { return RenameNode{node, name.toStdString()}; });
        })->setPlaceholderText(tr("unnamed"));
        addText(tr("Description"), toQString(m_node.doc));
        if (const GraphId function = model().function(m_node)) addRow("function", tr("Function"), linkTo(function));
    }

    void addAttributes() {
        if (!m_node.attributes.empty() || (m_info != nullptr && !m_info->attributes.empty()))
            addSection(tr("Attributes"));
        addList(m_node.attributes.size(), [this](std::size_t i) {
            const Attribute& attribute = m_node.attributes[i];
            addAttribute(attribute.name, m_info != nullptr ? m_info->attribute(attribute.name) : nullptr, &attribute);
        });
        // A Constant takes exactly one of its many attributes.
        if (m_info == nullptr || (m_node.is("Constant") && !m_node.attributes.empty())) return;
        for (const OperatorInfo::AttributeInfo& schema : m_info->attributes)
            if (m_node.attribute(schema.name) == nullptr) addAttribute(schema.name, &schema, nullptr);
    }

    void addAttribute(const std::string& name, const OperatorInfo::AttributeInfo* schema, const Attribute* current) {
        const QString label = toQString(name);
        const auto set = [this, name](const std::optional<AttributeLiteral>& value) {
            edit([name, value](const NodeRef& node) { return SetAttribute{node, name, value}; });
        };
        if (QWidget* editor = createAttributeEditor(m_node.op, schema, current, set))
            addRow("attribute." + label, label, editor);
        else if (const auto* graph = m_node.find<GraphId>(name))
            addRow("attribute." + label, label, linkTo(*graph));
        else if (current != nullptr)
            addText(label, toQString(toText(*current)));
    }

    void addInputs() {
        const std::size_t count = std::max(m_node.inputs.size(), m_info != nullptr ? m_info->inputs.size() : 0);
        if (count > 0) addSection(tr("Inputs"));
        addList(count, [this](std::size_t slot) {
            const QString label = inputLabel(m_info, slot);
            const auto rewire = [this, use = Use{m_id, static_cast<int>(slot)}] {
                askToRewire(context().document, use, &context().inspector);
            };
            addRow("input" + QString::number(slot), label, linkTo(m_node.input(slot)),
                   iconButton("edit", tr("Connect %1").arg(label), rewire));
        });
    }

    void addOutputs() {
        addSection(tr("Outputs"));
        addList(m_node.outputs.size(), [this](std::size_t slot) {
            const bool named = m_info != nullptr && m_node.outputs.size() <= m_info->outputs.size();
            addRow("output" + QString::number(slot),
                   named ? toQString(m_info->outputs[slot].name) : QString::number(slot), linkTo(m_node.output(slot)));
        });
    }

    void addFigures() {
        addSection(tr("Cost"));
        const Cost cost = costOf(model(), shapes(), m_id);
        for (const CostFigure& figure : costFigures())
            if (figure.read(cost) != 0) addText(figure.title, figure.text(cost));
        for (const NodeFigure& figure : context().document.figures())
            if (const auto found = figure.values.find(m_id); found != figure.values.end()) {
                addSection(figure.title);
                addWide(plainLabel(figure.format(found->second)));
            }
    }

    void addOrigins() {
        if (!m_node.origins.empty()) addSection(tr("Made from"));
        addList(m_node.origins.size(), [this](std::size_t i) {
            const Origin& origin = m_node.origins[i];
            addText(toQString(origin.op), origin.name.empty() ? tr("unnamed") : toQString(origin.name));
        });
    }

    NodeId m_id;
    const Node& m_node;
    const OperatorInfo* m_info;
};

class GroupForm final : public InspectorForm {
    Q_DECLARE_TR_FUNCTIONS(GroupForm)

public:
    GroupForm(const FormContext& context, const std::vector<NodeId>& nodes) : InspectorForm(context) {
        addTitle(tr("%L1 nodes").arg(nodes.size()), tr("Selected together"),
                 {actionButton("delete", "delete"), menuButton()});
        addList(nodes.size(), [&](std::size_t i) {
            addRow("node" + QString::number(i), toQString(model()[nodes[i]].op), linkTo(nodes[i]));
        });
    }
};

} // namespace

QWidget* createNodeForm(const FormContext& context, NodeId node) {
    return new NodeForm(context, node);
}

QWidget* createGroupForm(const FormContext& context, const std::vector<NodeId>& nodes) {
    return new GroupForm(context, nodes);
}

} // namespace netsmith
