#pragma once

#include "app/gui/Workspace.h"

#include <QCoreApplication>
#include <QStatusBar>

class QToolButton;

namespace netsmith {

/// The latest news, the running job, and buttons for the panels below the graph.
class StatusBar : public QStatusBar {
    Q_DECLARE_TR_FUNCTIONS(StatusBar)

public:
    StatusBar(Document& document, Workspace& workspace);

private:
    QToolButton* addPageButton(const char* name, const QString& text, const QIcon& icon, Workspace::Page page);
    void showProblems();

    Document& m_document;
    Workspace& m_workspace;
    QToolButton* m_problems;
};

} // namespace netsmith
