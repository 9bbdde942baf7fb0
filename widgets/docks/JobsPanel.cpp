#include "widgets/docks/JobsPanel.h"

#include "widgets/common/ListTable.h"
#include "widgets/common/Text.h"
#include "widgets/theme/Theme.h"

#include <QBoxLayout>
#include <QPushButton>

namespace netsmith {
namespace {

QIcon iconOf(Job::State state) {
    switch (state) {
    case Job::State::Running: return themedIcon("run", &ThemeColours::accent);
    case Job::State::Done: return themedIcon("verified", &ThemeColours::good);
    case Job::State::Failed: return themedIcon("error", &ThemeColours::error);
    case Job::State::Cancelled: break;
    }
    return themedIcon("close", &ThemeColours::muted);
}

} // namespace

JobsPanel::JobsPanel(Jobs& jobs, QWidget* parent)
    : QWidget(parent), m_jobs(jobs), m_table(new ListTable({{tr("Job"), 30}, {tr("State")}, {tr("Time"), 9, true}})),
      m_cancel(new QPushButton(tr("Cancel"))) {
    m_table->setObjectName("jobs");
    m_table->setAccessibleName(tr("Jobs"));
    m_table->setPlaceholder(tr("Long work is listed here, where you can cancel it."));
    auto* side = new QVBoxLayout;
    side->setContentsMargins(0, 6, 6, 6);
    side->addWidget(m_cancel, 0, Qt::AlignTop);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_table);
    layout->addLayout(side);
    connect(&jobs, &Jobs::progressed, this, &JobsPanel::refresh);
    connect(m_table, &ListTable::rowChosen, this, &JobsPanel::refresh);
    connect(m_cancel, &QPushButton::clicked, this, [this] {
        if (const auto job = chosenJob()) job->cancel();
    });
}

void JobsPanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

std::shared_ptr<Job> JobsPanel::chosenJob() const {
    if (m_shown.empty()) return nullptr;
    const auto& job = m_shown[std::max(m_table->currentIndex().row(), 0)];
    return job->state() == Job::State::Running ? job : nullptr;
}

void JobsPanel::refresh() {
    if (!isVisible()) return;
    const int row = m_table->currentIndex().row();
    const std::shared_ptr<Job> marked = row >= 0 ? m_shown[row] : nullptr;
    m_shown = m_jobs.running();
    std::erase_if(m_shown, [](const auto& job) { return !job->noticeable(); });
    m_shown.insert(m_shown.end(), m_jobs.past().begin(), m_jobs.past().end());
    m_table->setRows(m_shown.size(), [shown = m_shown](int index, int column) -> Cell {
        const Job& job = *shown[index];
        if (column == 0) return {job.title(), iconOf(job.state())};
        return {column == 1 ? describe(job) : tr("%1 s").arg(static_cast<double>(job.elapsedMs()) / 1000, 0, 'f', 1)};
    });
    const auto place = std::ranges::find(m_shown, marked);
    const int newRow = place != m_shown.end() ? static_cast<int>(place - m_shown.begin()) : -1;
    if (newRow != row) m_table->markRow(newRow);
    m_cancel->setEnabled(chosenJob() != nullptr);
}

QString JobsPanel::describe(const Job& job) {
    switch (job.state()) {
    case Job::State::Done: return tr("Done");
    case Job::State::Cancelled: return tr("Cancelled");
    case Job::State::Failed: return job.error();
    case Job::State::Running: break;
    }
    if (job.cancelled()) return tr("Stopping");
    const Job::Stage stage = job.stage();
    const QString name = stage.name.empty() ? tr("Running") : toQString(stage.name);
    return stage.total > 0 ? tr("%1 (%2%)").arg(name, QString::number(stage.done * 100 / stage.total)) : name;
}

} // namespace netsmith
