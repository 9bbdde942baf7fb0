#include "widgets/plots/LatencyTab.h"

#include "core/io/Files.h"
#include "core/io/ImageFile.h"
#include "core/processing/EndToEnd.h"
#include "core/quantize/Sample.h"
#include "widgets/common/Dialogs.h"
#include "widgets/common/EmptyState.h"
#include "widgets/common/JobProgress.h"
#include "widgets/common/ListTable.h"
#include "widgets/common/Text.h"
#include "widgets/plots/LatencyCharts.h"
#include "widgets/plots/Linking.h"
#include "widgets/plots/Plot.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QMenu>
#include <QPushButton>
#include <QSplitter>
#include <QStackedWidget>

#include <utility>

namespace netsmith {
namespace {

enum View : std::uint8_t { Layers, Operators, Devices, Timeline, Roofline };

constexpr std::size_t mostEarlierRuns = 8;

/// Empty where the model cannot take what the user has chosen, and so gets made-up inputs.
std::filesystem::path inputOf(const Document& document) {
    if (!isEndToEnd(document.model())) return isImageFile(document.input()) ? "" : document.input();
    return document.input().empty() ? document.samples() : document.input();
}

} // namespace

LatencyTab::LatencyTab(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_runner(document.jobs()), m_pages(new QStackedWidget) {
    auto* empty = new EmptyState("latency", tr("See where the time goes"),
                                 tr("Runs the model on the chosen target, and times each of its layers."));
    empty->addButton(tr("Measure"), [this] { run(); });
    m_pages->addWidget(empty);
    m_pages->addWidget(createResults());
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_pages, 1);
    layout->addWidget(new JobProgress(m_runner));

    connect(&document, &Document::changed, this, &LatencyTab::forgetCurrent);
    connect(&document, &Document::targetChanged, this, &LatencyTab::forgetCurrent);
    connect(&document, &Document::selectionChanged, this, &LatencyTab::markSelectedRow);
    connect(&document, &Document::opened, this, [this] {
        forgetCurrent();
        m_earlier.clear();
    });
}

QWidget* LatencyTab::createResults() {
    m_plot = new Plot;
    m_plot->setObjectName("latencyPlot");
    m_plot->exportMenu().addAction(tr("Export as Chrome trace…"), this, &LatencyTab::askToSaveTrace);
    linkPlot(*m_plot, m_document);
    auto* again = new QPushButton(tr("Measure again"));
    connect(again, &QPushButton::clicked, this, &LatencyTab::run);
    m_plot->addControl(again);
    m_view = choiceBox("latencyView", tr("What to show"),
                       {tr("Layers"), tr("By operator"), tr("By device"), tr("Timeline"), tr("Roofline")});
    m_order = choiceBox("latencyOrder", tr("The order of the bars"), {tr("In order"), tr("Slowest first")});
    m_overlay = choiceBox("latencyOverlay", tr("An earlier run to show beside this one"));
    m_overlay->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_overlay->setMinimumContentsLength(18);
    for (QComboBox* box : {m_view, m_order, m_overlay}) {
        m_plot->addControl(box);
        connect(box, &QComboBox::currentIndexChanged, this, &LatencyTab::drawChart);
    }

    m_table = new ListTable({{tr("Nodes")},
                             {tr("Kernel"), 18},
                             {tr("Implementation"), 18},
                             {tr("Device"), 11},
                             {tr("ms"), 8, true},
                             {tr("Share"), 8, true}});
    m_table->setObjectName("latencyTable");
    connect(m_table, &ListTable::rowChosen, this, [this](int row) {
        m_document.selectNodes(m_current->rows.at(row).nodes);
        m_table->markRow(row);
    });
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(m_plot);
    splitter->addWidget(m_table);
    splitter->setSizes({700, 300});
    return splitter;
}

void LatencyTab::run() {
    if (!m_document.isOpen()) return;
    const History& history = m_document.history();
    const QString model =
        history.position() == 0 ? tr("Source") : toQString(history[history.position() - 1].step.title());
    m_runner.start(
        tr("Measure latency"),
        [snapshot = m_document.snapshot(), &backends = m_document.backends(), target = m_document.target(),
         input = inputOf(m_document), title = QString("%1. %2").arg(++m_measured).arg(model)](Progress& progress) {
            const Context context{backends, progress};
            const quant::Sample sample = quant::openSamples(*snapshot.model, input, {.limit = 1}, context).front();
            LatencyRun measured = LatencyRun::measure(*snapshot.model, target, sample.feeds(), context);
            measured.title = title;
            measured.input = input.empty() ? tr("a made-up input") : toQString(sample.file.filename());
            return measured;
        },
        [this](LatencyRun measured) { show(std::move(measured)); });
}

void LatencyTab::forgetCurrent() {
    m_runner.cancel();
    if (m_current) m_earlier.insert(m_earlier.begin(), std::exchange(m_current, nullptr));
    if (m_earlier.size() > mostEarlierRuns) m_earlier.pop_back();
    m_pages->setCurrentIndex(0);
}

void LatencyTab::show(LatencyRun measured) {
    forgetCurrent();
    m_overlay->clear();
    m_overlay->addItem(tr("No overlay"));
    for (const auto& earlier : m_earlier)
        m_overlay->addItem(tr("%1 on %2").arg(earlier->title, toQString(earlier->target.name)));
    m_overlay->setEnabled(!m_earlier.empty());
    m_current = std::make_shared<const LatencyRun>(std::move(measured));
    m_pages->setCurrentIndex(1);
    drawChart();
    fillTable();
    colourGraph();
}

void LatencyTab::drawChart() {
    if (!m_current) return;
    const int view = m_view->currentIndex();
    const int overlay = m_overlay->currentIndex();
    const LatencyCharts charts(*m_current, overlay > 0 ? m_earlier.at(overlay - 1).get() : nullptr);
    m_order->setEnabled(view < Timeline);
    if (view < Timeline)
        m_plot->setChart(charts.bars(static_cast<LatencyCharts::Grouping>(view), m_order->currentIndex() == 1));
    else
        m_plot->setChart(view == Timeline ? charts.timeline() : charts.roofline());
}

void LatencyTab::fillTable() {
    m_table->setRows(m_current->rows.size(), [run = m_current, total = m_current->layersMs()](int index, int column) {
        const LatencyRow& row = run->rows[index];
        const QString share = QLocale().toString(total > 0 ? 100 * row.medianMs() / total : 0, 'f', 1) + "%";
        const std::array texts{row.nodeNames, row.kernel, row.implementation, row.device, figureText(row.medianMs()),
                               share};
        return Cell{texts.at(column)};
    });
    markSelectedRow();
}

void LatencyTab::markSelectedRow() {
    if (!m_current) return;
    const std::vector<NodeId> selected = knownNodes(m_document.model(), m_document.selection().nodes);
    const std::vector<LatencyRow>& rows = m_current->rows;
    int slowest = -1;
    for (int i = 0; i < std::ssize(rows) && !selected.empty(); ++i)
        if (std::ranges::contains(rows[i].nodes, selected.front()) &&
            (slowest < 0 || rows[i].medianMs() > rows[slowest].medianMs()))
            slowest = i;
    m_table->markRow(slowest);
}

void LatencyTab::colourGraph() {
    NodeFigure figure{.title = tr("Time, %1").arg(describeTimes(m_current->target)),
                      .format = [](double ms) { return tr("%1 ms").arg(figureText(ms)); }};
    for (const LatencyRow& row : m_current->rows)
        if (!row.nodes.empty()) figure.values[row.nodes.front()] += row.medianMs();
    m_document.setFigure(std::move(figure));
}

void LatencyTab::askToSaveTrace() {
    askFileToSave(this, tr("Export the trace"), "trace.json", tr("Chrome trace (*.json)"),
                  [this, run = m_current](const std::filesystem::path& path) {
                      try {
                          writeFile(path, run->toChromeTrace());
                      } catch (const Error& error) {
                          emit m_plot->exportFailed(toQString(error.message()));
                      }
                  });
}

} // namespace netsmith
