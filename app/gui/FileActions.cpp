#include "app/gui/FileActions.h"

#include "core/io/Files.h"
#include "core/project/Export.h"
#include "widgets/common/Dialogs.h"
#include "widgets/common/Text.h"

#include <QMenu>
#include <QSettings>

namespace netsmith {
namespace {

constexpr const char* recentKey = "files/recent";
constexpr int maxRecentFiles = 10;

} // namespace

FileActions::FileActions(Document& document, QWidget* window)
    : QObject(window), m_document(document), m_window(window) {}

void FileActions::chooseAndOpen() {
    askFileToOpen(m_window, tr("Open a Model or a Project"),
                  tr("Models and projects (*.onnx *.netsmith);;All files (*)"),
                  [this](const std::filesystem::path& path) { open(path); });
}

void FileActions::open(const std::filesystem::path& path) {
    whenSafeToDiscard([this, path] { m_document.open(path); });
}

void FileActions::reload() {
    const std::filesystem::path& file = m_document.projectFile();
    if (!file.empty() && !m_document.modified())
        m_document.open(file);
    else
        m_document.open(m_document.project(), file, m_document.modified());
}

void FileActions::saveProject(const std::function<void()>& then) {
    if (m_document.projectFile().empty())
        saveProjectAs(then);
    else
        writeProject(m_document.projectFile(), then);
}

void FileActions::saveProjectAs(const std::function<void()>& then) {
    const std::filesystem::path& known = m_document.projectFile();
    askFileToSave(m_window, tr("Save the Project"), known.empty() ? besideSource(Project::extension) : known,
                  tr("Netsmith projects (*.netsmith)"), [this, then](const std::filesystem::path& file) {
                      // Under any other name it would not open as a project, and might take the place of a model.
                      if (isProjectFile(file))
                          writeProject(file, then);
                      else
                          emit m_document.jobs().failed(tr("Save %1").arg(toQString(file.filename())),
                                                        tr("A project's name must end in .netsmith. To write an "
                                                           "ONNX file, use Export."),
                                                        {});
                  });
}

void FileActions::writeProject(const std::filesystem::path& file, const std::function<void()>& then) {
    const QString name = toQString(file.filename());
    try {
        m_document.saveProject(file);
    } catch (const Error& error) {
        emit m_document.jobs().failed(tr("Save %1").arg(name), toQString(error.message()), {});
        return;
    }
    emit m_document.reported(tr("Saved %1").arg(name), {});
    if (then) then();
}

void FileActions::exportModel(bool verify) {
    const std::filesystem::path& output = m_document.history().settings().output;
    const auto write = [this, verify](const std::filesystem::path& file) {
        if (!sameFile(file, m_document.history().settings().model)) return writeModel(file, verify);
        ask(m_window, tr("Overwrite the source model?"),
            tr("The history starts from %1. If you overwrite it, the original is gone, and the history starts again "
               "from the new file.")
                .arg(toQString(file.filename())),
            {{tr("Cancel"), QMessageBox::RejectRole},
             {tr("Overwrite"), QMessageBox::DestructiveRole, [=, this] { writeModel(file, verify); }}});
    };
    askFileToSave(m_window, tr("Export the Model"), output.empty() ? besideSource("-exported.onnx") : output,
                  tr("ONNX models (*.onnx)"), write);
}

void FileActions::writeModel(const std::filesystem::path& file, bool verify) {
    const auto newSource = std::make_shared<std::optional<History>>();
    m_document.write(
        file,
        [=, history = m_document.history(), &backends = m_document.backends()](Progress& progress) {
            const bool replacesSource = sameFile(file, history.settings().model);
            Report report = netsmith::exportModel(history, file, {backends, progress}, verify);
            if (replacesSource) newSource->emplace(history.settings());
            return report;
        },
        [this, newSource, revision = m_document.revision()] {
            if (*newSource && revision == m_document.revision()) m_document.reset(std::move(**newSource));
        });
}

void FileActions::whenSafeToDiscard(const std::function<void()>& then) {
    if (!m_document.modified()) return then();
    ask(m_window, tr("Save your work on %1?").arg(toQString(m_document.history().settings().model.filename())),
        tr("A project keeps your steps, so that you can go on later or replay them on another model."),
        {{tr("Save Project"), QMessageBox::AcceptRole, [this, then] { saveProject(then); }},
         {tr("Discard"), QMessageBox::DestructiveRole, then},
         {tr("Cancel"), QMessageBox::RejectRole}});
}

bool FileActions::wouldLoseWork() const {
    return m_document.modified() || m_document.writing();
}

void FileActions::whenSafeToQuit(const std::function<void()>& then) {
    if (!m_document.writing()) return whenSafeToDiscard(then);
    ask(m_window, tr("Stop the export?"), tr("The file has not been written yet."),
        {{tr("Cancel"), QMessageBox::RejectRole},
         {tr("Stop and Quit"), QMessageBox::DestructiveRole, [this, then] { whenSafeToDiscard(then); }}});
}

std::filesystem::path FileActions::besideSource(std::string_view ending) const {
    std::filesystem::path path = m_document.history().settings().model;
    return path.replace_extension() += ending;
}

QStringList FileActions::recentFiles() {
    return QSettings().value(recentKey).toStringList();
}

void FileActions::rememberOpenFile() const {
    const std::filesystem::path& project = m_document.projectFile();
    const QString file = toQString(project.empty() ? m_document.history().settings().model : project);
    QStringList files = recentFiles();
    if (file.isEmpty() || files.value(0) == file) return;
    files.removeAll(file);
    files.prepend(file);
    QSettings().setValue(recentKey, files.mid(0, maxRecentFiles));
}

void FileActions::fillRecentMenu(QMenu* menu) {
    menu->clear();
    for (const QString& file : recentFiles())
        menu->addAction(plainMenuText(file), this, [this, file] { open(toPath(file)); });
    menu->addSeparator();
    menu->addAction(tr("Clear the List"), [] { QSettings().remove(recentKey); })->setEnabled(!recentFiles().isEmpty());
}

} // namespace netsmith
