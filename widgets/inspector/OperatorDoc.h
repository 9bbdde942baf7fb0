#pragma once

#include "core/graph/Operators.h"
#include "widgets/document/DocumentPanel.h"

#include <QCoreApplication>
#include <QTextBrowser>

namespace netsmith {

/// What ONNX's schema says of an operator.
class OperatorDoc : public QTextBrowser {
    Q_DECLARE_TR_FUNCTIONS(OperatorDoc)

public:
    explicit OperatorDoc(QWidget* parent = nullptr);

    void showOperator(const OperatorInfo& info);

private:
    static QString describe(const OperatorInfo::Parameter& parameter);
    static QString describe(const OperatorInfo::AttributeInfo& attribute);
};

/// The documentation of the selected node's operator.
class DocumentationPanel : public DocumentPanel {
    Q_DECLARE_TR_FUNCTIONS(DocumentationPanel)

public:
    explicit DocumentationPanel(Document& document, QWidget* parent = nullptr);

private:
    void refresh() override;

    OperatorDoc* m_text;
    const OperatorInfo* m_shown = nullptr;
};

} // namespace netsmith
