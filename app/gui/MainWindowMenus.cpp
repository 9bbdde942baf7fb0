#include "app/gui/FileActions.h"
#include "app/gui/GraphPage.h"
#include "app/gui/MainWindow.h"
#include "widgets/common/Dialogs.h"
#include "widgets/common/Text.h"
#include "widgets/convert/ConvertDialogs.h"
#include "widgets/editing/EditActions.h"
#include "widgets/graph/GraphView.h"
#include "widgets/inference/InferenceTab.h"
#include "widgets/plots/CompareTab.h"
#include "widgets/plots/LatencyTab.h"
#include "widgets/quantize/QuantizeDialog.h"
#include "widgets/theme/Theme.h"

#include <QActionGroup>
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QToolBar>

// The main window's menus and toolbar.

namespace netsmith {

using Page = Workspace::Page;

QAction* MainWindow::addCommand(QMenu* menu, const Command& command, const std::function<void()>& run) {
    QAction* action = menu->addAction(command.text, command.key, this, run);
    action->setObjectName(command.name);
    if (command.icon != nullptr) action->setIcon(themedIcon(command.icon));
    const QString key = command.key.toString(QKeySequence::NativeText);
    if (!command.tip.isEmpty()) action->setToolTip(key.isEmpty() ? command.tip : tr("%1 (%2)").arg(command.tip, key));
    if (command.needsModel) {
        action->setEnabled(m_document.isOpen());
        connect(&m_document, &Document::opened, action, [action] { action->setEnabled(true); });
    }
    return action;
}

void MainWindow::createFileMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&File"));
    addCommand(menu, {"open", tr("&Open…"), QKeySequence::Open, "open", tr("Open a model or a project"), false},
               [this] { m_files->chooseAndOpen(); });
    QMenu* recent = menu->addMenu(tr("Open &Recent"));
    recent->setObjectName("recent");
    connect(recent, &QMenu::aboutToShow, this, [this, recent] { m_files->fillRecentMenu(recent); });
    addCommand(menu, {.name = "openDetector", .text = tr("Open &Detector Sample"), .needsModel = false}, [this] {
        const std::filesystem::path sample =
            toPath(QCoreApplication::applicationDirPath()) / NETSMITH_SAMPLE_FROM_BINARY;
        m_files->open((sample.parent_path() / "detector/detector.netsmith").lexically_normal());
    });
    addCommand(menu, {"reload", tr("Re&load"), Qt::Key_F5, "reload"}, [this] { m_files->reload(); });
    menu->addSeparator();
    addCommand(menu, {"saveProject", tr("&Save Project"), QKeySequence::Save, "save"},
               [this] { m_files->saveProject(); });
    addCommand(menu, {"saveProjectAs", tr("Save Project &As…"), tr("Ctrl+Shift+S")},
               [this] { m_files->saveProjectAs(); });
    menu->addSeparator();
    addCommand(menu, {"export", tr("&Export…"), tr("Ctrl+E"), "export", tr("Check the model and write it as ONNX")},
               [this] { m_files->exportModel(true); });
    addCommand(menu, {"exportUnchecked", tr("Export &Without Checks…")}, [this] { m_files->exportModel(false); });
    addCommand(menu, {"exportPicture", tr("Export Graph as &Picture…"), tr("Ctrl+Shift+E"), "image"},
               [this] { m_workspace->graphPage().exportImage(); });
    menu->addSeparator();
    addCommand(menu, {.name = "quit", .text = tr("&Quit"), .key = tr("Ctrl+Q"), .needsModel = false},
               [this] { close(); });
}

void MainWindow::createEditMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&Edit"));
    QAction* undo = addCommand(menu, {"undo", tr("&Undo"), QKeySequence::Undo, "undo"},
                               [this] { m_document.moveTo(m_document.history().position() - 1); });
    QAction* redo = addCommand(menu, {"redo", tr("&Redo"), {}, "redo"},
                               [this] { m_document.moveTo(m_document.history().position() + 1); });
    redo->setShortcuts({tr("Ctrl+Shift+Z"), tr("Ctrl+Y")});
    connect(&m_document, &Document::changed, this, [this, undo, redo] {
        const History& history = m_document.history();
        const auto describe = [&](QAction* action, const QString& pattern, std::size_t step) {
            action->setEnabled(step < history.size());
            const QString title = action->isEnabled() ? toQString(history[step].step.title()) : QString();
            action->setToolTip(plainToolTip(title.isEmpty() ? action->iconText() : pattern.arg(title)));
        };
        describe(undo, tr("Undo: %1"), history.position() - 1);
        describe(redo, tr("Redo: %1"), history.position());
    });
    menu->addSeparator();
    addCommand(menu, {"find", tr("&Find"), QKeySequence::Find, "find"}, [this] {
        auto* query = m_workspace->open(Page::Find)->findChild<QLineEdit*>();
        query->setFocus();
        query->selectAll();
    });
    menu->addSeparator();
    menu->addActions(m_workspace->edits().actions());
}

void MainWindow::createViewMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&View"));
    menu->addActions(m_workspace->graphView().viewActions());
    menu->addSeparator();
    addCommand(menu, {"modelProperties", tr("Model &Properties"), tr("Ctrl+Return")}, [this] {
        m_document.select({});
        m_workspace->open(Page::Inspector);
    });
    QMenu* panels = menu->addMenu(tr("Pa&nels"));
    const auto addPanel = [&](const Command& command, Page page) {
        QAction* action = addCommand(panels, command, [this, page] { m_workspace->toggle(page); });
        action->setCheckable(true);
        connect(panels, &QMenu::aboutToShow, this, [=, this] { action->setChecked(m_workspace->isShown(page)); });
    };
    addPanel({"showHistory", tr("&History"), tr("Ctrl+H")}, Page::History);
    addPanel({"showInspector", tr("&Inspector"), Qt::Key_F4}, Page::Inspector);
    addPanel({"showTensor", tr("&Tensor"), tr("Ctrl+T")}, Page::Tensor);
    addPanel({"showDocumentation", tr("&Documentation"), Qt::Key_F1}, Page::Documentation);
    addPanel({"showProblems", tr("&Problems"), Qt::Key_F8}, Page::Problems);
    addPanel({"showLayers", tr("&Layers"), tr("Ctrl+L")}, Page::Layers);
    addPanel({"showJobs", tr("&Jobs"), tr("Ctrl+J")}, Page::Jobs);
    panels->addSeparator();
    addCommand(panels, {"resetLayout", tr("&Reset the Layout")}, [this] { m_workspace->resetLayout(); });
    createThemeMenu(menu->addMenu(tr("&Theme")));
}

void MainWindow::createThemeMenu(QMenu* menu) {
    auto* group = new QActionGroup(menu);
    const auto addTheme = [&](const char* name, const QString& text, Theme::Mode mode) {
        QAction* action = addCommand(menu, {.name = name, .text = text, .needsModel = false},
                                     [mode] { Theme::instance().choose(mode); });
        action->setCheckable(true);
        action->setChecked(mode == Theme::savedMode());
        group->addAction(action);
    };
    addTheme("systemTheme", tr("As the &System"), Theme::Mode::System);
    addTheme("lightTheme", tr("&Light"), Theme::Mode::Light);
    addTheme("darkTheme", tr("&Dark"), Theme::Mode::Dark);
}

void MainWindow::createModelMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&Model"));
    addCommand(menu, {"simplify", tr("&Simplify…"), {}, "simplify"}, [this] { askSimplification(m_document, this); });
    addCommand(menu, {"convertOpset", tr("Convert the &Opset…")}, [this] { askOpset(m_document, this); });
    addCommand(menu, {"convertPrecision", tr("Convert the Pr&ecision…")}, [this] { askPrecision(m_document, this); });
    addCommand(menu, {"convertLayout", tr("Convert the La&yout…")}, [this] { askLayout(m_document, this); });
    menu->addSeparator();
    addCommand(menu, {"processing", tr("&Processing"), tr("Ctrl+P"), "processing"},
               [this] { m_workspace->open(Page::Processing); });
    addCommand(menu, {"quantize", tr("&Quantize…"), {}, "quantize"}, [this] {
        auto* dialog = findChild<QDialog*>("quantizeDialog");
        if (dialog == nullptr || !dialog->isVisible()) dialog = new QuantizeDialog(m_document, this);
        dialog->show();
        dialog->activateWindow();
    });
    addCommand(menu, {"run", tr("&Run"), tr("Ctrl+R"), "run"},
               [this] { static_cast<InferenceTab*>(m_workspace->open(Page::Inference))->showImages(); });
    addCommand(menu, {"latency", tr("Measure &Latency"), {}, "latency"},
               [this] { static_cast<LatencyTab*>(m_workspace->open(Page::Latency))->run(); });
    addCommand(menu, {"compare", tr("&Compare"), {}, "compare"},
               [this] { static_cast<CompareTab*>(m_workspace->open(Page::Compare))->run(); });
    addCommand(menu, {"diff", tr("&Diff"), {}, "diff"}, [this] { m_workspace->open(Page::Diff); });
}

void MainWindow::createHelpMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&Help"));
    addCommand(menu, {.name = "about", .text = tr("&About Netsmith"), .needsModel = false}, [this] {
        ask(this, "Netsmith " NETSMITH_VERSION,
            tr("A workbench for ONNX models. Its source is under the Apache License 2.0. This program links "
               "QCustomPlot, and so is under the GNU General Public License 3.0."),
            {{tr("Close"), QMessageBox::RejectRole}});
    });
}

void MainWindow::createToolBar() {
    QToolBar* bar = addToolBar(tr("Work"));
    bar->setObjectName("toolBar");
    bar->setMovable(false);
    bar->setIconSize({18, 18});
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    const auto add = [&](std::initializer_list<const char*> names) {
        for (const char* name : names)
            bar->addAction(menuBar()->findChild<QAction*>(name));
    };
    add({"open"});
    bar->addSeparator();
    add({"simplify", "processing", "quantize", "run", "compare", "export"});
    bar->addWidget(createTargetChooser());
    bar->addSeparator();
    add({"undo", "redo"});
    for (QAction* action : bar->actions().last(2))
        action->setPriority(QAction::LowPriority);
}

QWidget* MainWindow::createTargetChooser() {
    auto* chooser = new QComboBox;
    chooser->setObjectName("target");
    chooser->setToolTip(tr("Where the model runs"));
    for (const Target& target : m_document.backends().targets())
        chooser->addItem(toQString(target.title), toQString(target.name));
    const auto follow = [this, chooser] {
        // A project may name a target that this build lacks.
        chooser->setPlaceholderText(toQString(m_document.target()));
        chooser->setCurrentIndex(chooser->findData(toQString(m_document.target())));
    };
    follow();
    connect(&m_document, &Document::targetChanged, chooser, follow);
    connect(chooser, &QComboBox::activated, this,
            [this, chooser] { m_document.setTarget(chooser->currentData().toString().toStdString()); });

    QLabel* label = hintLabel(tr("Target"));
    label->setBuddy(chooser);
    auto* holder = new QWidget;
    holder->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    auto* row = new QHBoxLayout(holder);
    row->setContentsMargins({});
    row->addStretch();
    row->addWidget(label);
    row->addWidget(chooser);
    return holder;
}

} // namespace netsmith
