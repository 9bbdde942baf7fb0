#pragma once

#include <QTabWidget>

#include <functional>

namespace netsmith {

/// Tabs whose contents are built when they are first seen or asked for.
class LazyTabs : public QTabWidget {
public:
    /// Returns the tab's index.
    int addLazyTab(const QString& title, std::function<QWidget*()> build, const QIcon& icon = {});
    /// Switches to the tab and returns its content.
    QWidget* open(int index);
};

} // namespace netsmith
