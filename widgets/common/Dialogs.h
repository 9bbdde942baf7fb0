#pragma once

#include <QMessageBox>

#include <filesystem>
#include <functional>

// Questions to the user. Each returns at once, and calls back only if it is answered.

namespace netsmith {

using PathHandler = std::function<void(const std::filesystem::path&)>;

/// Starts in the folder that was last chosen.
void askFileToOpen(QWidget* parent, const QString& title, const QString& filter, const PathHandler& then);
void askFolder(QWidget* parent, const QString& title, const PathHandler& then);
/// A name typed without an extension gets that of `suggestion`. Asks before it replaces a file.
void askFileToSave(QWidget* parent, const QString& title, const std::filesystem::path& suggestion,
                   const QString& filter, const PathHandler& then);

struct Reply {
    QString text;
    QMessageBox::ButtonRole role = QMessageBox::AcceptRole;
    std::function<void()> action;
};

/// The first reply is the default, and Escape gives the one with `RejectRole`.
void ask(QWidget* parent, const QString& question, const QString& detail, const std::vector<Reply>& replies);

} // namespace netsmith
