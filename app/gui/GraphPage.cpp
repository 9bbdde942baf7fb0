#include "app/gui/GraphPage.h"

#include "widgets/common/Dialogs.h"
#include "widgets/common/Text.h"
#include "widgets/docks/CostFigures.h"
#include "widgets/graph/GraphView.h"
#include "widgets/theme/Theme.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QScopedValueRollback>
#include <QToolButton>

namespace netsmith {

GraphPage::GraphPage(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_view(new GraphView), m_colourBy(new QComboBox),
      m_counter(document.jobs()) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_view);
    setFocusProxy(m_view);
    m_colourBy->setObjectName("colourBy");
    m_colourBy->setAccessibleName(tr("Colour by"));
    m_colourBy->setToolTip(tr("What the colours of the nodes show"));
    m_colourBy->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_colourBy->setMinimumContentsLength(10);
    listFigures();
    for (QAction* action : m_view->viewActions())
        if (action->shortcutContext() == Qt::WindowShortcut) m_windowActions << action;

    connect(&document, &Document::opened, m_view, &GraphView::clear);
    connect(&document, &Document::changed, this, &GraphPage::showModel);
    connect(&document, &Document::selectionChanged, this, &GraphPage::showSelection);
    connect(&document, &Document::revealRequested, this, &GraphPage::revealSelection);
    connect(&document, &Document::figuresChanged, this, [this] {
        listFigures();
        colour();
    });
    connect(m_colourBy, &QComboBox::activated, this, [this](int index) {
        m_wantedFigure = index > 0 ? m_colourBy->currentText() : QString();
        colour();
    });
    connect(m_view, &GraphView::selectionChanged, this, [this](const GraphSelection& chosen) {
        const QScopedValueRollback selecting(m_selecting, true);
        m_document.select({chosen.nodes, chosen.values.empty() ? ValueId() : chosen.values.back()});
    });
}

QWidget* GraphPage::createTools() {
    auto* options = new QToolButton;
    options->setIcon(themedIcon("view"));
    options->setToolTip(tr("Zoom, and what the graph shows"));
    options->setAccessibleName(tr("View options"));
    options->setPopupMode(QToolButton::InstantPopup);
    options->setMenu(new QMenu(options));
    options->menu()->addActions(m_view->viewActions());
    auto* tools = new QWidget;
    auto* row = new QHBoxLayout(tools);
    row->setContentsMargins(0, 2, 4, 2);
    row->setSpacing(4);
    QLabel* label = hintLabel(tr("Colour"));
    label->setBuddy(m_colourBy);
    row->addWidget(label);
    row->addWidget(m_colourBy);
    row->addWidget(options);
    return tools;
}

void GraphPage::showEvent(QShowEvent* /*event*/) {
    for (QAction* action : std::as_const(m_windowActions))
        action->setShortcutContext(Qt::WindowShortcut);
}

void GraphPage::hideEvent(QHideEvent* /*event*/) {
    for (QAction* action : std::as_const(m_windowActions))
        action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
}

void GraphPage::showModel() {
    const Snapshot& snapshot = m_document.snapshot();
    m_view->setModel(snapshot.model, snapshot.shapes);
    m_view->setProblems(*snapshot.problems);
    if (!m_wantedFigure.isEmpty()) colour();
}

void GraphPage::showSelection() {
    if (m_selecting) return;
    const Selection& selection = m_document.selection();
    m_view->setSelection({selection.nodes, selection.value ? std::vector{selection.value} : std::vector<ValueId>()});
    // What was chosen in another tab is in view when the user comes back.
    if (!isVisible()) revealSelection();
}

void GraphPage::revealSelection() {
    const Selection& selection = m_document.selection();
    if (!selection.nodes.empty())
        m_view->reveal(selection.nodes.front());
    else if (selection.value)
        m_view->reveal(selection.value);
}

void GraphPage::listFigures() {
    m_colourBy->clear();
    m_colourBy->addItem(tr("Category"));
    for (const CostFigure& figure : costFigures())
        m_colourBy->addItem(figure.title);
    for (const NodeFigure& figure : m_document.figures())
        m_colourBy->addItem(figure.title);
    m_colourBy->view()->setMinimumWidth(m_colourBy->view()->sizeHintForColumn(0) + 12);
    m_colourBy->setCurrentIndex(std::max(m_colourBy->findText(m_wantedFigure), 0));
}

void GraphPage::colour() {
    m_counter.cancel();
    const auto show = [this](const NodeFigure& figure) {
        m_view->setFigures({figure.title, figure.values, figure.format});
    };
    const std::vector<NodeFigure>& measured = m_document.figures();
    const std::vector<CostFigure> counted = costFigures();
    if (const auto found = std::ranges::find(measured, m_wantedFigure, &NodeFigure::title); found != measured.end())
        show(*found);
    else if (const auto cost = std::ranges::find(counted, m_wantedFigure, &CostFigure::title); cost != counted.end())
        m_counter.start(
            tr("Colour the graph"),
            [cost = *cost, snapshot = m_document.snapshot()](Progress&) { return cost.of(snapshot); }, show);
    else
        m_view->clearColouring();
}

void GraphPage::exportImage() {
    std::filesystem::path suggestion = m_document.history().settings().model;
    askFileToSave(this, tr("Export the Graph as a Picture"), suggestion.replace_extension(".svg"),
                  tr("SVG or PNG pictures (*.svg *.png)"), [this](const std::filesystem::path& file) {
                      m_document.write(file, [draw = m_view->exportJob(file)](Progress& progress) {
                          draw(progress);
                          return Report();
                      });
                  });
}

} // namespace netsmith
