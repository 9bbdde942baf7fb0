#pragma once

#include "widgets/document/Jobs.h"

#include <QCoreApplication>
#include <QWidget>

class QPushButton;

namespace netsmith {

class ListTable;

/// The work that is running, then that which took a while or failed, newest first.
class JobsPanel : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(JobsPanel)

public:
    explicit JobsPanel(Jobs& jobs, QWidget* parent = nullptr);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    /// Null unless it is running.
    std::shared_ptr<Job> chosenJob() const;
    static QString describe(const Job& job);

    Jobs& m_jobs;
    ListTable* m_table;
    QPushButton* m_cancel;
    std::vector<std::shared_ptr<Job>> m_shown;
};

} // namespace netsmith
