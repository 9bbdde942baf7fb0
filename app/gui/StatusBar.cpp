#include "app/gui/StatusBar.h"

#include "widgets/common/JobProgress.h"
#include "widgets/docks/ProblemsPanel.h"
#include "widgets/theme/Theme.h"

#include <QToolButton>

namespace netsmith {

StatusBar::StatusBar(Document& document, Workspace& workspace) : m_document(document), m_workspace(workspace) {
    setSizeGripEnabled(false);
    addPermanentWidget(new JobProgress(document.jobs()));
    m_problems = addPageButton("problemsButton", tr("Problems"), themedIcon("verified"), Workspace::Page::Problems);
    addPageButton("layersButton", tr("Layers"), themedIcon("table"), Workspace::Page::Layers);
    addPageButton("jobsButton", tr("Jobs"), themedIcon("latency"), Workspace::Page::Jobs);
    connect(&document, &Document::changed, this, &QStatusBar::clearMessage);
    connect(&document, &Document::changed, this, &StatusBar::showProblems);
    connect(&document, &Document::reported, this, [this](const QString& title) { showMessage(title); });
}

QToolButton* StatusBar::addPageButton(const char* name, const QString& text, const QIcon& icon, Workspace::Page page) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setText(text);
    button->setIcon(icon);
    button->setIconSize({14, 14});
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setFocusPolicy(Qt::TabFocus);
    button->setCheckable(true);
    button->setEnabled(false);
    addPermanentWidget(button);
    connect(&m_document, &Document::opened, button, [button] { button->setEnabled(true); });
    connect(button, &QToolButton::clicked, this, [this, page] { m_workspace.toggle(page); });
    connect(&m_workspace, &Workspace::pagesChanged, button,
            [this, button, page] { button->setChecked(m_workspace.isShown(page)); });
    return button;
}

void StatusBar::showProblems() {
    const std::vector<Problem>& problems = *m_document.snapshot().problems;
    m_problems->setText(problems.empty() ? tr("No problems") : tr("Problems: %L1").arg(problems.size()));
    m_problems->setIcon(problems.empty() ? themedIcon("verified", &ThemeColours::good)
                                         : iconOf(problems.front().severity));
}

} // namespace netsmith
