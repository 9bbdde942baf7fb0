#pragma once

#include "widgets/document/Document.h"

#include <QCoreApplication>
#include <QLockFile>

namespace netsmith {

/// Keeps unsaved work in a project file of its own, which only a crash leaves behind.
/// A lock tells the files of running windows from those that were left.
class CrashRecovery : public QObject {
    Q_DECLARE_TR_FUNCTIONS(CrashRecovery)

public:
    CrashRecovery(Document& document, QWidget* window);
    ~CrashRecovery() override;

    static std::filesystem::path folder();
    /// Asks the user about the newest work that a crash left, if there is any.
    void offer();

private:
    void keep();
    void offer(const std::filesystem::path& file, const std::shared_ptr<QLockFile>& lock);

    Document& m_document;
    QWidget* m_window;
    std::filesystem::path m_file;
    QLockFile m_lock;
    /// Work that is being restored. Its file stays until ours holds all its steps.
    std::filesystem::path m_restoredFile;
    Project m_restored;
    /// One thread, so that writes and removals happen in order.
    QThreadPool m_writer;
};

} // namespace netsmith
