#include "app/gui/MainWindow.h"

#include "app/gui/CrashRecovery.h"
#include "app/gui/FileActions.h"
#include "app/gui/Notice.h"
#include "app/gui/StatusBar.h"
#include "app/gui/WelcomePage.h"
#include "core/io/ImageFile.h"
#include "core/io/Video.h"
#include "widgets/common/Text.h"
#include "widgets/graph/GraphView.h"
#include "widgets/inference/InferenceTab.h"
#include "widgets/theme/Theme.h"

#include <QCloseEvent>
#include <QFileInfo>
#include <QMimeData>
#include <QSettings>
#include <QStackedWidget>

namespace netsmith {
namespace {

constexpr const char* geometryKey = "window/geometry";
constexpr const char* docksKey = "window/docks";

QString optionKey(const QAction& action) {
    return "graph/" + action.objectName();
}

/// The view's options that are worth keeping from one model to the next.
QList<QAction*> lastingOptions(const GraphView& view) {
    QList<QAction*> options = view.viewActions();
    options.removeIf(
        [](const QAction* action) { return !action->isCheckable() || action->objectName() == "neighbourhood"; });
    return options;
}

std::filesystem::path droppedPath(const QDropEvent& event) {
    const QList<QUrl> urls = event.mimeData()->urls();
    return urls.size() == 1 ? toPath(urls.front().toLocalFile()) : std::filesystem::path();
}

} // namespace

MainWindow::MainWindow(Document& document)
    : m_document(document), m_files(new FileActions(document, this)), m_pages(new QStackedWidget) {
    Theme::instance().apply(Theme::savedMode());
    m_workspace = new Workspace(document);
    m_pages->addWidget(m_workspace);
    m_pages->addWidget(new QWidget);
    setCentralWidget(m_pages);
    new Notice(document, m_pages);
    createFileMenu();
    createEditMenu();
    createViewMenu();
    createModelMenu();
    createHelpMenu();
    createToolBar();
    setStatusBar(new StatusBar(document, *m_workspace));
    setWindowIcon(themedIcon("netsmith"));
    setContextMenuPolicy(Qt::NoContextMenu);
    setAcceptDrops(true);
    resize(1366, 768);

    connect(&document, &Document::opened, this, &MainWindow::showPage);
    connect(&document.jobs(), &Jobs::progressed, this, &MainWindow::showPage);
    connect(&document, &Document::projectChanged, this, &MainWindow::showTitle);
    showPage();
    showTitle();
}

void MainWindow::showPage() {
    QWidget* page = m_workspace;
    if (!m_document.isOpen()) {
        // A file that was named on the command line opens without a flash of the welcome page.
        if (m_welcome == nullptr && !m_document.busy()) m_pages->addWidget(m_welcome = new WelcomePage(*m_files));
        page = m_welcome != nullptr ? m_welcome : m_pages->widget(1);
    }
    if (page == m_pages->currentWidget()) return;
    m_pages->setCurrentWidget(page);
    // Below the notice.
    page->lower();
}

void MainWindow::showTitle() {
    if (!m_document.isOpen()) return setWindowTitle("Netsmith");
    const std::filesystem::path& project = m_document.projectFile();
    const std::filesystem::path& file = project.empty() ? m_document.history().settings().model : project;
    setWindowTitle(toQString(file.filename()).replace("[*]", "[*][*]") + "[*] — Netsmith");
    setWindowModified(m_document.modified());
}

void MainWindow::resumeSession() {
    const QSettings settings;
    if (!restoreGeometry(settings.value(geometryKey).toByteArray())) setWindowState(Qt::WindowMaximized);
    m_workspace->restoreState(settings.value(docksKey).toByteArray());
    for (QAction* option : lastingOptions(m_workspace->graphView()))
        if (settings.value(optionKey(*option), option->isChecked()).toBool() != option->isChecked()) option->trigger();
    m_keepsSession = true;
    connect(&m_document, &Document::projectChanged, m_files, &FileActions::rememberOpenFile);
    auto* recovery = new CrashRecovery(m_document, this);
    QTimer::singleShot(0, recovery, [recovery] { recovery->offer(); });
}

void MainWindow::saveSession() {
    QSettings settings;
    settings.setValue(geometryKey, saveGeometry());
    if (m_document.isOpen()) settings.setValue(docksKey, m_workspace->saveState());
    for (const QAction* option : lastingOptions(m_workspace->graphView()))
        settings.setValue(optionKey(*option), option->isChecked());
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (m_mayClose || !m_files->wouldLoseWork()) {
        if (m_keepsSession) saveSession();
        return;
    }
    event->ignore();
    m_files->whenSafeToQuit([this] {
        m_mayClose = true;
        close();
    });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (droppedPath(*event).empty()) return;
    // Accepting a move would have the file manager delete the file.
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
    takeDrop(droppedPath(*event));
}

void MainWindow::takeDrop(const std::filesystem::path& path) {
    const bool isFolder = QFileInfo(path).isDir();
    const bool isInput = isImageFile(path) || isVideoFile(path) || (isTensorFile(path) && m_document.isOpen());
    if (!isFolder && !isInput) return m_files->open(path);
    if (!m_document.isOpen()) {
        emit m_document.jobs().failed(tr("Open %1").arg(toQString(path.filename())),
                                      tr("Open a model first, then drop an image or a folder of them to run it."), {});
    } else if (isFolder) {
        m_document.setSamples(path);
        emit m_document.reported(tr("The samples are now in %1").arg(toQString(path)), {});
    } else if (isVideoFile(path)) {
        static_cast<InferenceTab*>(m_workspace->open(Workspace::Page::Inference))->play(path);
    } else {
        m_document.setInput(path);
    }
}

} // namespace netsmith
