#pragma once

#include "widgets/document/DocumentPanel.h"

namespace netsmith {

class ListTable;
class ReportView;

/// The source model and each step after it. A click goes to that point; the current step's report is below.
class HistoryPanel : public DocumentPanel {
    Q_OBJECT

public:
    explicit HistoryPanel(Document& document, QWidget* parent = nullptr);

signals:
    /// The user wants to see what differs between two positions of the history.
    void diffRequested(std::size_t before, std::size_t after);

private:
    void refresh() override;
    void showMenu(const QPoint& point);

    ListTable* m_steps;
    ReportView* m_report;
};

} // namespace netsmith
