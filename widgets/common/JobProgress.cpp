#include "widgets/common/JobProgress.h"

#include "widgets/common/Text.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPointer>
#include <QProgressBar>
#include <QToolButton>

namespace netsmith {
namespace {

std::shared_ptr<Job> oldestJob(const Jobs& jobs) {
    const auto found = std::ranges::find_if(jobs.running(), [](const auto& job) { return !job->cancelled(); });
    return found != jobs.running().end() && (*found)->noticeable() ? *found : nullptr;
}

} // namespace

JobProgress::JobProgress(JobRunner& runner, QWidget* parent)
    : JobProgress(runner.jobs(), [runner = QPointer(&runner)] { return runner ? runner->job() : nullptr; }, parent) {
    connect(&runner, &JobRunner::runningChanged, this, [this] { refresh(); });
}

JobProgress::JobProgress(Jobs& jobs, QWidget* parent)
    : JobProgress(jobs, [&jobs] { return oldestJob(jobs); }, parent) {}

JobProgress::JobProgress(Jobs& jobs, std::function<std::shared_ptr<Job>()> job, QWidget* parent)
    : QWidget(parent), m_job(std::move(job)), m_stage(hintLabel()), m_bar(new QProgressBar) {
    m_stage->setWordWrap(false);
    m_stage->setMinimumWidth(40);
    m_bar->setTextVisible(false);
    m_bar->setFixedWidth(140);
    auto* cancel = new QToolButton;
    cancel->setObjectName("cancelJob");
    cancel->setText(tr("Cancel"));
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(m_stage, 1);
    row->addWidget(m_bar);
    row->addWidget(cancel);
    hide();
    connect(&jobs, &Jobs::progressed, this, [this] { refresh(); });
    connect(cancel, &QToolButton::clicked, this, [this] {
        if (const auto shown = m_job()) shown->cancel();
        refresh();
    });
}

void JobProgress::refresh() {
    const std::shared_ptr<Job> job = m_job();
    setVisible(job != nullptr);
    if (!job) return;
    const Job::Stage stage = job->stage();
    const QString detail = job->cancelled() ? tr("stopping") : toQString(stage.name);
    m_stage->setText(detail.isEmpty() ? job->title() : tr("%1: %2").arg(job->title(), detail));
    constexpr int resolution = 1000;
    m_bar->setMaximum(stage.total > 0 ? resolution : 0);
    if (stage.total > 0) m_bar->setValue(static_cast<int>(stage.done * resolution / stage.total));
}

} // namespace netsmith
