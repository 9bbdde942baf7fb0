#pragma once

#include "widgets/document/Jobs.h"

#include <QCoreApplication>
#include <QWidget>

class QLabel;
class QProgressBar;

namespace netsmith {

/// A job's stage, a bar and a Cancel button, in one row. Hidden while there is no job.
class JobProgress : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(JobProgress)

public:
    /// Follows one runner, as in a dialog.
    explicit JobProgress(JobRunner& runner, QWidget* parent = nullptr);
    /// Follows the oldest job that is running.
    explicit JobProgress(Jobs& jobs, QWidget* parent = nullptr);

private:
    JobProgress(Jobs& jobs, std::function<std::shared_ptr<Job>()> job, QWidget* parent);
    void refresh();

    std::function<std::shared_ptr<Job>()> m_job;
    QLabel* m_stage;
    QProgressBar* m_bar;
};

} // namespace netsmith
