#include "app/gui/CrashRecovery.h"

#include "core/io/Files.h"
#include "widgets/common/Dialogs.h"
#include "widgets/common/Text.h"

#include <QDir>
#include <QStandardPaths>

#include <utility>

namespace netsmith {
namespace {

QString lockNameOf(const std::filesystem::path& file) {
    return toQString(file) + ".lock";
}

} // namespace

CrashRecovery::CrashRecovery(Document& document, QWidget* window)
    : QObject(window), m_document(document), m_window(window),
      m_file(folder() / (randomTag() + std::string(Project::extension))), m_lock(lockNameOf(m_file)) {
    m_writer.setMaxThreadCount(1);
    connect(&document, &Document::projectChanged, this, &CrashRecovery::keep);
}

CrashRecovery::~CrashRecovery() {
    m_writer.waitForDone();
    QFile::remove(m_file);
}

std::filesystem::path CrashRecovery::folder() {
    return toPath(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation)) / "recovery";
}

void CrashRecovery::keep() {
    if (!m_document.modified()) {
        if (m_lock.isLocked()) m_writer.start([file = m_file] { QFile::remove(file); });
        return;
    }
    if (!m_lock.isLocked() && QDir().mkpath(toQString(folder()))) m_lock.tryLock();
    const Project project = m_document.project();
    const bool restored = project.model == m_restored.model && project.steps.size() == m_restored.steps.size();
    m_writer.start([this, project, replaced = restored ? std::exchange(m_restoredFile, {}) : std::filesystem::path()] {
        try {
            saveProject(project, m_file);
            if (!replaced.empty()) QFile::remove(replaced);
        } catch (const Error& error) {
            QMetaObject::invokeMethod(this, [this, error] {
                emit m_document.jobs().failed(tr("Keep a copy of unsaved work"), toQString(error.message()), {});
            });
        }
    });
}

void CrashRecovery::offer() {
    for (const QFileInfo& entry : QDir(folder()).entryInfoList({"*.netsmith"}, QDir::Files, QDir::Time)) {
        const std::filesystem::path file = entry.filesystemFilePath();
        const auto lock = std::make_shared<QLockFile>(lockNameOf(file));
        // Only the end of its process frees a lock, never its age.
        lock->setStaleLockTime(0);
        if (!lock->tryLock()) continue;
        try {
            return offer(file, lock);
        } catch (const Error& error) {
            emit m_document.jobs().failed(tr("Restore unsaved work"), toQString(error.message()), {});
        }
    }
}

void CrashRecovery::offer(const std::filesystem::path& file, const std::shared_ptr<QLockFile>& lock) {
    const Project project = loadProject(file);
    const auto restore = [this, file, project] {
        m_restored = project;
        m_restoredFile = file;
        m_document.open(project, {}, true);
    };
    const auto discard = [this, file, lock] {
        if (QFile::remove(file)) offer();
    };
    ask(m_window, tr("Restore your unsaved work?"),
        tr("Netsmith did not close normally while you worked on %1. Steps that were kept: %2.")
            .arg(toQString(project.model), QString::number(project.steps.size())),
        {{tr("Restore"), QMessageBox::AcceptRole, restore},
         {tr("Discard"), QMessageBox::DestructiveRole, discard},
         {tr("Later"), QMessageBox::RejectRole}});
}

} // namespace netsmith
