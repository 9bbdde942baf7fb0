#include "widgets/common/Dialogs.h"

#include "widgets/common/Text.h"

#include <QApplication>
#include <QFileDialog>
#include <QPushButton>
#include <QSettings>

namespace netsmith {
namespace {

constexpr const char* folderKey = "files/folder";

void show(QFileDialog* dialog, const PathHandler& then) {
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QDialog::accepted, dialog->parent(), [dialog, then] {
        const std::filesystem::path path = toPath(dialog->selectedFiles().constFirst());
        QSettings().setValue(folderKey, toQString(path.parent_path()));
        then(path);
    });
    dialog->open();
}

} // namespace

void askFileToOpen(QWidget* parent, const QString& title, const QString& filter, const PathHandler& then) {
    auto* dialog = new QFileDialog(parent, title, QSettings().value(folderKey).toString(), filter);
    dialog->setFileMode(QFileDialog::ExistingFile);
    show(dialog, then);
}

void askFolder(QWidget* parent, const QString& title, const PathHandler& then) {
    auto* dialog = new QFileDialog(parent, title, QSettings().value(folderKey).toString());
    dialog->setFileMode(QFileDialog::Directory);
    show(dialog, then);
}

void askFileToSave(QWidget* parent, const QString& title, const std::filesystem::path& suggestion,
                   const QString& filter, const PathHandler& then) {
    auto* dialog = new QFileDialog(parent, title, toQString(suggestion.parent_path()), filter);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(toQString(suggestion.extension()));
    dialog->selectFile(toQString(suggestion.filename()));
    show(dialog, then);
}

void ask(QWidget* parent, const QString& question, const QString& detail, const std::vector<Reply>& replies) {
    auto* box = new QMessageBox(parent);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setWindowTitle(QCoreApplication::applicationName());
    // The informative text would guess at markup, whatever the format.
    box->setTextFormat(Qt::PlainText);
    box->setText(question + "\n\n" + detail);
    for (const Reply& reply : replies) {
        QPushButton* button = box->addButton(reply.text, reply.role);
        if (box->defaultButton() == nullptr) box->setDefaultButton(button);
        if (reply.role == QMessageBox::RejectRole) box->setEscapeButton(button);
        if (reply.action) QObject::connect(button, &QPushButton::clicked, parent, reply.action, Qt::QueuedConnection);
    }
    box->open();
}

} // namespace netsmith
