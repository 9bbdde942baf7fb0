#include "widgets/docks/HistoryPanel.h"

#include "widgets/common/ListTable.h"
#include "widgets/common/ReportView.h"
#include "widgets/common/Text.h"
#include "widgets/theme/Theme.h"

#include <QBoxLayout>
#include <QMenu>
#include <QSplitter>

namespace netsmith {
namespace {

Cell cellOf(const History& history, std::size_t position) {
    if (position == 0) {
        const std::filesystem::path& file = history.settings().model;
        return {toQString(file.filename()), themedIcon("model", &ThemeColours::accent), toQString(file)};
    }
    const History::Entry& entry = history[position - 1];
    const Note::Kind verdict = verdictOf(entry.report);
    return {.text = toQString(entry.step.title()),
            .icon = verdict == Note::Kind::Info ? themedIcon("edit", &ThemeColours::muted) : iconOf(verdict),
            .muted = position > history.position()};
}

} // namespace

HistoryPanel::HistoryPanel(Document& document, QWidget* parent)
    : DocumentPanel(document, parent), m_steps(new ListTable({{}})), m_report(new ReportView) {
    m_steps->setObjectName("history");
    m_steps->setAccessibleName(tr("Steps"));
    m_steps->setContextMenuPolicy(Qt::CustomContextMenu);
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setHandleWidth(1);
    splitter->addWidget(m_steps);
    splitter->addWidget(m_report);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(splitter);
    connect(m_steps, &ListTable::rowChosen, this, [&document](int row) { document.moveTo(row); });
    connect(m_steps, &QWidget::customContextMenuRequested, this, &HistoryPanel::showMenu);
    connect(m_report, &ReportView::nodesChosen, this, [this](const std::vector<NodeId>& nodes) { reveal({nodes}); });
}

void HistoryPanel::refresh() {
    const auto history = std::make_shared<const History>(document().history());
    m_steps->setRows(history->size() + 1, [history](int row, int /*column*/) { return cellOf(*history, row); });
    m_steps->markRow(static_cast<int>(history->position()));
    m_report->setReport(history->position() > 0 ? (*history)[history->position() - 1].report : Report());
    m_report->setVisible(m_report->count() > 0);
}

void HistoryPanel::showMenu(const QPoint& point) {
    const QModelIndex index = m_steps->indexAt(point);
    if (!index.isValid()) return;
    const auto chosen = static_cast<std::size_t>(index.row());
    const std::size_t current = document().history().position();
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction(tr("Show What This Step Changed"), this, [this, chosen] { emit diffRequested(chosen - 1, chosen); })
        ->setEnabled(chosen > 0);
    menu->addAction(tr("Diff with the Current Model"), this, [=, this] { emit diffRequested(chosen, current); })
        ->setEnabled(chosen != current);
    // The right click has moved the mark away from the current step.
    connect(menu, &QMenu::aboutToHide, this, &HistoryPanel::invalidate);
    menu->popup(m_steps->viewport()->mapToGlobal(point));
}

} // namespace netsmith
