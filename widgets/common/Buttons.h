#pragma once

#include <QToolButton>

#include <functional>

namespace netsmith {

/// A small button that shows only an icon. `text` is its tooltip and its accessible name.
QToolButton* iconButton(const QString& icon, const QString& text, const std::function<void()>& action);

} // namespace netsmith
