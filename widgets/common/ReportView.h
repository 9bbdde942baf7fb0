#pragma once

#include "core/project/Step.h"

#include <QListWidget>

namespace netsmith {

QIcon iconOf(Note::Kind kind);
/// The kind of the note that most needs attention. `Info` for an empty report.
Note::Kind verdictOf(const Report& report);

/// The notes of a report, each with the icon of its kind.
class ReportView : public QListWidget {
    Q_OBJECT

public:
    explicit ReportView(QWidget* parent = nullptr);

    void setReport(Report report);

signals:
    /// The user chose a note that is about these nodes.
    void nodesChosen(const std::vector<netsmith::NodeId>& nodes);

private:
    Report m_report;
};

} // namespace netsmith
