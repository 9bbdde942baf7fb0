#include "app/gui/WelcomePage.h"

#include "app/gui/FileActions.h"
#include "widgets/common/ListTable.h"
#include "widgets/common/Text.h"
#include "widgets/theme/Theme.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>

namespace netsmith {

WelcomePage::WelcomePage(FileActions& files, QWidget* parent) : QFrame(parent) {
    setObjectName("welcome");
    auto* content = new QWidget;
    content->setFixedWidth(600);
    auto* column = new QVBoxLayout(content);
    column->setSpacing(12);
    column->addLayout(createHeading());
    column->addSpacing(12);
    column->addLayout(createButtons(files));
    column->addWidget(hintLabel(tr("Or drop an .onnx model or a .netsmith project anywhere in this window.")));
    if (!FileActions::recentFiles().isEmpty()) {
        column->addSpacing(16);
        column->addWidget(headingLabel(tr("Recent")));
        column->addWidget(createRecentList(files));
    }
    auto* layout = new QVBoxLayout(this);
    layout->addStretch(2);
    layout->addWidget(content, 0, Qt::AlignHCenter);
    layout->addStretch(3);
}

QLayout* WelcomePage::createHeading() {
    auto* logo = new QLabel;
    logo->setPixmap(themedIcon("netsmith").pixmap(72));
    QLabel* name = plainLabel("Netsmith");
    name->setObjectName("welcomeName");
    auto* words = new QVBoxLayout;
    words->setSpacing(0);
    words->addWidget(name);
    words->addWidget(hintLabel(tr("View, edit, quantize, run and export ONNX models, with every step checked.")));
    auto* row = new QHBoxLayout;
    row->setSpacing(18);
    row->addWidget(logo);
    row->addLayout(words, 1);
    return row;
}

QLayout* WelcomePage::createButtons(FileActions& files) {
    auto* open = new QPushButton(tr("Open a Model or a Project…"));
    open->setDefault(true);
    connect(open, &QPushButton::clicked, &files, &FileActions::chooseAndOpen);
    auto* sample = new QPushButton(tr("Try the Sample"));
    sample->setObjectName("openSample");
    sample->setToolTip(tr("A small classifier of drawn shapes, with pictures to run it on"));
    connect(sample, &QPushButton::clicked, &files, [&files] {
        files.open((toPath(QCoreApplication::applicationDirPath()) / NETSMITH_SAMPLE_FROM_BINARY).lexically_normal());
    });
    auto* row = new QHBoxLayout;
    row->addWidget(open);
    row->addWidget(sample);
    row->addStretch();
    return row;
}

QWidget* WelcomePage::createRecentList(FileActions& files) {
    const QStringList recent = FileActions::recentFiles();
    auto* list = new ListTable({{.width = 30}, {}});
    list->setObjectName("recentFiles");
    list->setAccessibleName(tr("Recent files"));
    list->setTextElideMode(Qt::ElideMiddle);
    list->setCursor(Qt::PointingHandCursor);
    list->setRows(recent.size(), [recent](int row, int column) -> Cell {
        const std::filesystem::path file = toPath(recent[row]);
        if (column == 1) return {.text = toQString(file.parent_path()), .muted = true};
        return {toQString(file.filename()),
                themedIcon(isProjectFile(file) ? "folder" : "model", &ThemeColours::accent)};
    });
    list->setFixedHeight(list->verticalHeader()->length() + 2);
    const auto open = [&files, recent](const QModelIndex& index) { files.open(toPath(recent[index.row()])); };
    connect(list, &ListTable::clicked, &files, open);
    connect(list, &ListTable::activated, &files, open);
    return list;
}

} // namespace netsmith
