#pragma once

#include "core/processing/Processing.h"

#include <QWidget>

#include <functional>

namespace netsmith {

/// A form with a row for each field of some settings. It edits them in place and then calls `changed`, so it must go
/// before they do.
QWidget* settingsForm(ImageSource& settings, std::function<void()> changed);
QWidget* settingsForm(stage::Before& settings, std::function<void()> changed);
QWidget* settingsForm(stage::After& settings, std::function<void()> changed);

/// For people, by a stage's `kind`.
QString stageTitle(std::string_view kind);
QString stageHelp(std::string_view kind);

} // namespace netsmith
