#include "widgets/inspector/OperatorDoc.h"

#include "widgets/common/Text.h"

#include <QBoxLayout>
#include <QTextCursor>

namespace netsmith {
namespace {

/// Schemas indent their text as the C++ around it is indented, which Markdown would take for code.
/// Their line breaks in HTML become those of Markdown.
QString markdownOf(const std::string& text) {
    QStringList lines = toQString(text).replace("<br/>", "  ").replace("<br>", "  ").split('\n');
    qsizetype indent = std::numeric_limits<qsizetype>::max();
    for (const QString& line : lines.mid(1))
        if (!line.trimmed().isEmpty()) indent = std::min(indent, line.indexOf(line.trimmed()));
    for (qsizetype i = 1; i < lines.size(); ++i)
        lines[i] = lines[i].mid(std::min(indent, lines[i].size()));
    return lines.join('\n').trimmed();
}

QString entry(const std::string& name, const QString& traits, const std::string& doc) {
    const QString head = "**" + toQString(name) + "**" + (traits.isEmpty() ? traits : " · *" + traits + '*');
    return head + "\n\n" + markdownOf(doc) + "\n\n";
}

} // namespace

OperatorDoc::OperatorDoc(QWidget* parent) : QTextBrowser(parent) {
    setObjectName("operatorDoc");
    setAccessibleName(tr("Operator documentation"));
    setOpenLinks(false);
    document()->setDocumentMargin(10);
}

void OperatorDoc::showOperator(const OperatorInfo& info) {
    QString text = "## " + toQString(info.name) + "\n\n*" + tr("Since opset %1").arg(info.sinceVersion) + "*\n\n" +
                   markdownOf(info.doc) + "\n\n";
    const auto addSection = [&](const QString& title, const auto& items) {
        if (!items.empty()) text += "### " + title + "\n\n";
        for (const auto& item : items)
            text += describe(item);
    };
    addSection(tr("Attributes"), info.attributes);
    addSection(tr("Inputs"), info.inputs);
    addSection(tr("Outputs"), info.outputs);
    document()->setMarkdown(text, QTextDocument::MarkdownFeatures(QTextDocument::MarkdownDialectGitHub) |
                                      QTextDocument::MarkdownNoHTML);
    // One long line of code would otherwise make every paragraph as wide as itself.
    QTextCursor all(document());
    all.select(QTextCursor::Document);
    QTextBlockFormat wrapped;
    wrapped.setNonBreakableLines(false);
    all.mergeBlockFormat(wrapped);
    moveCursor(QTextCursor::Start);
}

QString OperatorDoc::describe(const OperatorInfo::Parameter& parameter) {
    QStringList traits;
    if (parameter.arity == OperatorInfo::Parameter::Arity::Optional) traits << tr("optional");
    if (parameter.arity == OperatorInfo::Parameter::Arity::Variadic) traits << tr("any number");
    for (const std::string& type : parameter.types)
        traits << toQString(type.starts_with("tensor(") ? type.substr(7, type.size() - 8) : type);
    return entry(parameter.name, traits.join(", "), parameter.doc);
}

QString OperatorDoc::describe(const OperatorInfo::AttributeInfo& attribute) {
    QString traits = attribute.required ? tr("required") : tr("optional");
    if (attribute.hasDefault) traits = tr("default %1").arg(toQString(toText(Attribute{.value = attribute.value})));
    return entry(attribute.name, traits, attribute.doc);
}

DocumentationPanel::DocumentationPanel(Document& document, QWidget* parent)
    : DocumentPanel(document, parent), m_text(new OperatorDoc) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_text);
    connect(&document, &Document::selectionChanged, this, &DocumentationPanel::invalidate);
}

void DocumentationPanel::refresh() {
    const Model& model = document().model();
    const std::vector<NodeId>& nodes = document().selection().nodes;
    const OperatorInfo* info = nodes.empty() ? nullptr : findOperator(model, model[nodes.front()]);
    if (info == nullptr) {
        m_text->clear();
        m_text->setPlaceholderText(
            nodes.empty() ? tr("Select a node to read about its operator.")
                          : tr("%1 is no operator of the ONNX standard.").arg(toQString(model[nodes.front()].op)));
    } else if (info != m_shown) {
        m_text->showOperator(*info);
    }
    m_shown = info;
}

} // namespace netsmith
