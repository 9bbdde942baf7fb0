#include "widgets/docks/ProblemsPanel.h"

#include "widgets/common/ListTable.h"
#include "widgets/common/Text.h"
#include "widgets/theme/Theme.h"

#include <QBoxLayout>

namespace netsmith {

QIcon iconOf(Problem::Severity severity) {
    return severity == Problem::Severity::Error ? themedIcon("error", &ThemeColours::error)
                                                : themedIcon("warning", &ThemeColours::warning);
}

ProblemsPanel::ProblemsPanel(Document& document, QWidget* parent)
    : DocumentPanel(document, parent), m_table(new ListTable({{}})) {
    m_table->setObjectName("problems");
    m_table->setAccessibleName(tr("Problems"));
    m_table->setPlaceholder(tr("No problems were found in this model."));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_table);
    connect(m_table, &ListTable::rowChosen, this, [this](int row) {
        const Problem& problem = (*m_shown.problems)[row];
        reveal(problem.node ? Selection{.nodes = {problem.node}} : Selection{.value = problem.value});
    });
}

void ProblemsPanel::refresh() {
    m_shown = document().snapshot();
    m_table->setRows(m_shown.problems->size(), [problems = m_shown.problems](int row, int /*column*/) {
        const Problem& problem = (*problems)[row];
        return Cell{toQString(problem.message), iconOf(problem.severity)};
    });
    m_table->markRow(-1);
}

} // namespace netsmith
