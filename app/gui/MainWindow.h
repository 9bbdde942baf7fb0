#pragma once

#include "app/gui/Workspace.h"

class QStackedWidget;

namespace netsmith {

class FileActions;

/// The application's window: menus, toolbar and status bar around the welcome page or the workspace.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    /// The document must outlive the window.
    explicit MainWindow(Document& document);

    /// Restores the last layout and remembers this one and the recent files; keeps unsaved work safe, and offers what a
    /// crash left.
    void resumeSession();

    Workspace& workspace() const { return *m_workspace; }

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    struct Command {
        /// The action's object name.
        const char* name = nullptr;
        QString text;
        QKeySequence key;
        const char* icon = nullptr;
        QString tip;
        bool needsModel = true;
    };

    QAction* addCommand(QMenu* menu, const Command& command, const std::function<void()>& run);
    void createFileMenu();
    void createEditMenu();
    void createViewMenu();
    void createThemeMenu(QMenu* menu);
    void createModelMenu();
    void createHelpMenu();
    void createToolBar();
    QWidget* createTargetChooser();
    void showPage();
    void showTitle();
    void takeDrop(const std::filesystem::path& path);
    void saveSession();

    Document& m_document;
    FileActions* m_files;
    QStackedWidget* m_pages;
    Workspace* m_workspace;
    QWidget* m_welcome = nullptr;
    bool m_keepsSession = false;
    bool m_mayClose = false;
};

} // namespace netsmith
