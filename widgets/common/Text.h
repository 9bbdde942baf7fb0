#pragma once

#include "core/Message.h"

#include <QString>

class QLabel;
class QWidget;

namespace netsmith {

/// In the user's language.
QString toQString(const Message& message);
QString toQString(std::string_view text);
QString toQString(const std::string& text);
QString toQString(const std::filesystem::path& path);
std::filesystem::path toPath(const QString& text);

/// For tooltips and other places that guess at markup: shows `text` as it is, and wraps it.
QString plainToolTip(const QString& text);
/// For menus, buttons and tabs, where "&" would mark a shortcut.
QString plainMenuText(QString text);

/// A label that wraps and never reads its text as markup.
QLabel* plainLabel(const QString& text = {}, QWidget* parent = nullptr);
/// As `plainLabel`, in the theme's muted colour.
QLabel* hintLabel(const QString& text = {}, QWidget* parent = nullptr);
/// As `plainLabel`, for the title of a section.
QLabel* headingLabel(const QString& text = {}, QWidget* parent = nullptr);

} // namespace netsmith
