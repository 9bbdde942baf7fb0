#include "app/gui/Workspace.h"

#include "app/gui/GraphPage.h"
#include "app/gui/LazyTabs.h"
#include "widgets/common/Buttons.h"
#include "widgets/diff/DiffPage.h"
#include "widgets/docks/FindPanel.h"
#include "widgets/docks/HistoryPanel.h"
#include "widgets/docks/JobsPanel.h"
#include "widgets/docks/LayersPanel.h"
#include "widgets/docks/ProblemsPanel.h"
#include "widgets/editing/EditActions.h"
#include "widgets/graph/GraphView.h"
#include "widgets/inference/InferenceTab.h"
#include "widgets/inference/TensorPanel.h"
#include "widgets/inspector/Inspector.h"
#include "widgets/inspector/OperatorDoc.h"
#include "widgets/plots/CompareTab.h"
#include "widgets/plots/LatencyTab.h"
#include "widgets/processing/ProcessingPanel.h"

#include <QDockWidget>
#include <QTabBar>

#include <utility>

namespace netsmith {
namespace {

bool hasErrors(const Snapshot& snapshot) {
    return std::ranges::contains(*snapshot.problems, Problem::Severity::Error, &Problem::severity);
}

} // namespace

Workspace::Workspace(Document& document, QWidget* parent)
    : QMainWindow(parent), m_document(document), m_graph(new GraphPage(document, this)),
      m_edits(new EditActions(document, m_graph->view())) {
    setWindowFlags(Qt::Widget);
    setContextMenuPolicy(Qt::NoContextMenu);
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    createCentre();
    createDocks();
    resize(1366, 680);
    resetLayout();

    connect(&document, &Document::opened, this, [this] { open(Page::Graph)->setFocus(); });
    connect(&document, &Document::revealRequested, this, [this] { open(Page::Graph); });
    connect(&document, &Document::inputChanged, this, [this] {
        const bool showsInput = isShown(Page::Processing) || (isShown(Page::Graph) && isShown(Page::Tensor));
        if (!showsInput && !m_document.input().empty()) open(Page::Inference);
    });
    connect(&graphView(), &GraphView::activated, this, [this] { open(Page::Inspector); });
    connect(&document, &Document::changed, this, [this, broken = false]() mutable {
        const bool wasBroken = std::exchange(broken, hasErrors(m_document.snapshot()));
        if (broken && !wasBroken) open(Page::Problems);
    });
}

GraphView& Workspace::graphView() const {
    return m_graph->view();
}

void Workspace::createCentre() {
    auto* tabs = new LazyTabs;
    tabs->setObjectName("tabs");
    setCentralWidget(tabs);
    addPage(Page::Graph, tabs, tr("Graph"), [this] { return m_graph; });
    addPage<ProcessingPanel>(Page::Processing, tabs, tr("Processing"));
    addPage(Page::Inference, tabs, tr("Inference"), [this] {
        auto* tab = new InferenceTab(m_document);
        connect(tab, &InferenceTab::processingRequested, this, [this] { open(Page::Processing); });
        return tab;
    });
    addPage<LatencyTab>(Page::Latency, tabs, tr("Latency"));
    addPage<CompareTab>(Page::Compare, tabs, tr("Compare"));
    addPage<DiffPage>(Page::Diff, tabs, tr("Diff"));
    open(Page::Graph);

    QWidget* tools = m_graph->createTools();
    tabs->setCornerWidget(tools);
    connect(tabs, &QTabWidget::currentChanged, tools, [tools](int index) { tools->setVisible(index == 0); });
}

void Workspace::createDocks() {
    LazyTabs* left = addDock("leftDock", tr("History and Find"), Qt::LeftDockWidgetArea);
    addPage(Page::History, left, tr("History"), [this] {
        auto* panel = new HistoryPanel(m_document);
        connect(panel, &HistoryPanel::diffRequested, this, [this](std::size_t before, std::size_t after) {
            static_cast<DiffPage*>(open(Page::Diff))->showPositions(before, after);
        });
        return panel;
    });
    addPage<FindPanel>(Page::Find, left, tr("Find"));

    LazyTabs* right = addDock("rightDock", tr("Inspector"), Qt::RightDockWidgetArea);
    addPage(Page::Inspector, right, tr("Inspector"), [this] {
        auto* inspector = new Inspector(m_document, *m_edits);
        connect(inspector, &Inspector::documentationRequested, this, [this] { open(Page::Documentation); });
        connect(inspector, &Inspector::graphRequested, this, [this](GraphId graph) {
            open(Page::Graph);
            graphView().showGraph(graph);
        });
        return inspector;
    });
    addPage<TensorPanel>(Page::Tensor, right, tr("Tensor"));
    addPage<DocumentationPanel>(Page::Documentation, right, tr("Documentation"));

    LazyTabs* bottom = addDock("bottomDock", tr("Problems, Layers and Jobs"), Qt::BottomDockWidgetArea);
    addPage<ProblemsPanel>(Page::Problems, bottom, tr("Problems"));
    addPage<LayersPanel>(Page::Layers, bottom, tr("Layers"));
    addPage(Page::Jobs, bottom, tr("Jobs"), [this] { return new JobsPanel(m_document.jobs()); });
}

LazyTabs* Workspace::addDock(const char* name, const QString& title, Qt::DockWidgetArea area) {
    auto* dock = new QDockWidget(title, this);
    dock->setObjectName(name);
    dock->setFeatures(QDockWidget::DockWidgetClosable);
    // The tabs serve as its title.
    dock->setTitleBarWidget(new QWidget);
    auto* tabs = new LazyTabs;
    tabs->setCornerWidget(iconButton("close", tr("Hide %1").arg(title), [dock] { dock->hide(); }));
    dock->setWidget(tabs);
    addDockWidget(area, dock);
    connect(dock, &QDockWidget::visibilityChanged, this, &Workspace::pagesChanged);
    connect(tabs, &QTabWidget::currentChanged, this, &Workspace::pagesChanged);
    return tabs;
}

void Workspace::addPage(Page page, LazyTabs* tabs, const QString& title, std::function<QWidget*()> build) {
    m_pages[page] = {tabs, tabs->addLazyTab(title, std::move(build))};
}

QDockWidget* Workspace::dockOf(Page page) const {
    return qobject_cast<QDockWidget*>(m_pages.at(page).tabs->parentWidget());
}

QWidget* Workspace::open(Page page) {
    const Place& place = m_pages.at(page);
    QWidget* content = place.tabs->open(place.index);
    if (QDockWidget* dock = dockOf(page)) dock->show();
    return content;
}

bool Workspace::isShown(Page page) const {
    const Place& place = m_pages.at(page);
    return place.tabs->isVisibleTo(this) && place.tabs->currentIndex() == place.index;
}

void Workspace::toggle(Page page) {
    if (isShown(page))
        dockOf(page)->hide();
    else
        open(page)->setFocus();
}

void Workspace::resetLayout() {
    const QList<QDockWidget*> sides{dockOf(Page::History), dockOf(Page::Inspector)};
    for (QDockWidget* dock : sides)
        dock->show();
    resizeDocks(sides, {230, 320}, Qt::Horizontal);
    resizeDocks({dockOf(Page::Problems)}, {200}, Qt::Vertical);
    dockOf(Page::Problems)->hide();
}

} // namespace netsmith
