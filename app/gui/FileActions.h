#pragma once

#include "widgets/document/Document.h"

#include <QCoreApplication>

class QMenu;
class QWidget;

namespace netsmith {

/// Opening, saving and exporting, with the questions that keep them from losing anything.
class FileActions : public QObject {
    Q_DECLARE_TR_FUNCTIONS(FileActions)

public:
    FileActions(Document& document, QWidget* window);

    void chooseAndOpen();
    void open(const std::filesystem::path& path);
    /// Reads the source model again and replays the steps on it.
    void reload();
    /// Asks for a file only if the project has none.
    void saveProject(const std::function<void()>& then = {});
    void saveProjectAs(const std::function<void()>& then = {});
    void exportModel(bool verify);
    /// Calls `then` once there is no unsaved work, or the user has let it go.
    void whenSafeToDiscard(const std::function<void()>& then);

    /// Whether quitting would drop unsaved steps, or stop an export.
    bool wouldLoseWork() const;
    void whenSafeToQuit(const std::function<void()>& then);

    /// Newest first.
    static QStringList recentFiles();
    void rememberOpenFile() const;
    void fillRecentMenu(QMenu* menu);

private:
    void writeProject(const std::filesystem::path& file, const std::function<void()>& then);
    void writeModel(const std::filesystem::path& file, bool verify);
    /// The source model's path with another ending.
    std::filesystem::path besideSource(std::string_view ending) const;

    Document& m_document;
    QWidget* m_window;
};

} // namespace netsmith
