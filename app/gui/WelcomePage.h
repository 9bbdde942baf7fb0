#pragma once

#include <QCoreApplication>
#include <QFrame>

namespace netsmith {

class FileActions;

/// What the window shows until a model is open: the ways to open one.
class WelcomePage : public QFrame {
    Q_DECLARE_TR_FUNCTIONS(WelcomePage)

public:
    explicit WelcomePage(FileActions& files, QWidget* parent = nullptr);

private:
    static QLayout* createHeading();
    static QLayout* createButtons(FileActions& files);
    static QWidget* createRecentList(FileActions& files);
};

} // namespace netsmith
