#include "widgets/common/Text.h"

#include <QCoreApplication>
#include <QLabel>

namespace netsmith {

QString toQString(const Message& message) {
    return toQString(
        message.text([](const char* id) { return QCoreApplication::translate("core", id).toStdString(); }));
}

QString toQString(std::string_view text) {
    return QString::fromUtf8(text);
}

QString toQString(const std::string& text) {
    return QString::fromStdString(text);
}

QString toQString(const std::filesystem::path& path) {
    return toQString(path.string());
}

std::filesystem::path toPath(const QString& text) {
    return text.toStdString();
}

QString plainToolTip(const QString& text) {
    return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString plainMenuText(QString text) {
    return text.replace('&', "&&");
}

QLabel* plainLabel(const QString& text, QWidget* parent) {
    auto* label = new QLabel(parent);
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(true);
    label->setText(text);
    return label;
}

QLabel* hintLabel(const QString& text, QWidget* parent) {
    QLabel* label = plainLabel(text, parent);
    label->setProperty("role", "hint");
    return label;
}

QLabel* headingLabel(const QString& text, QWidget* parent) {
    QLabel* label = plainLabel(text, parent);
    label->setProperty("role", "heading");
    return label;
}

} // namespace netsmith
