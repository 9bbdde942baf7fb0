#pragma once

#include "widgets/document/DocumentPanel.h"

#include <QCoreApplication>

namespace netsmith {

class ListTable;

QIcon iconOf(Problem::Severity severity);

/// All that is wrong with the current model. A click shows where.
class ProblemsPanel : public DocumentPanel {
    Q_DECLARE_TR_FUNCTIONS(ProblemsPanel)

public:
    explicit ProblemsPanel(Document& document, QWidget* parent = nullptr);

private:
    void refresh() override;

    ListTable* m_table;
    Snapshot m_shown;
};

} // namespace netsmith
