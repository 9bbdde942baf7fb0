#include "widgets/plots/CompareTab.h"

#include "core/processing/EndToEnd.h"
#include "core/quantize/Quantize.h"
#include "widgets/common/EmptyState.h"
#include "widgets/common/JobProgress.h"
#include "widgets/common/Text.h"
#include "widgets/plots/CompareCharts.h"
#include "widgets/plots/Linking.h"
#include "widgets/plots/Plot.h"
#include "widgets/quantize/Fields.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>
#include <QSpinBox>
#include <QSplitter>
#include <QStackedWidget>

#include <utility>

namespace netsmith {
namespace {

enum DetailView : std::uint8_t { Histograms, Scatter, FeatureMaps };

constexpr std::size_t comparedSamples = 8;

} // namespace

struct CompareTab::Result {
    Contender first;
    Contender second;
    quant::Sample firstSample;
    CompareCharts charts;

    const std::vector<LayerComparison>& layers() const { return charts.comparison().layers; }
};

CompareTab::CompareTab(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_runner(document.jobs()), m_inspector(document.jobs()),
      m_pages(new QStackedWidget) {
    auto* empty = new EmptyState("compare", tr("See where error arises"),
                                 tr("Runs two points of the history, or one on two targets, and measures how far each "
                                    "layer differs."));
    m_pages->addWidget(empty);
    m_pages->addWidget(createResults());
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(createForm());
    layout->addWidget(m_pages, 1);
    layout->addWidget(new JobProgress(m_runner));

    connect(&document, &Document::changed, this, &CompareTab::resetForm);
    connect(&document, &Document::selectionChanged, this, &CompareTab::inspectSelection);
    connect(&document, &Document::samplesChanged, this, [this] { m_samples->setPath(m_document.samples()); });
    connect(&document, &Document::targetChanged, this,
            [this] { m_second.target->setCurrentText(toQString(m_document.target())); });
    if (document.isOpen()) resetForm();
}

QWidget* CompareTab::createForm() {
    QStringList targets;
    for (const Target& target : m_document.backends().targets())
        targets << toQString(target.name);
    m_second = {choiceBox("secondModel", tr("The model to measure")),
                choiceBox("secondTarget", tr("What runs it"), targets)};
    m_first = {choiceBox("firstModel", tr("The reference")),
               choiceBox("firstTarget", tr("What runs the reference"), targets)};
    m_first.target->setCurrentText(toQString(Backends::referenceTarget));
    m_second.target->setCurrentText(toQString(m_document.target()));
    m_samples = new PathField("compareSamples", tr("Made-up inputs"), PathField::Kind::Folder);
    m_processing = processingBox("compareProcessing");
    auto* button = new QPushButton(tr("Compare"));
    button->setDefault(true);
    connect(button, &QPushButton::clicked, this, &CompareTab::run);

    auto* models = new QHBoxLayout;
    for (const Side& side : {m_second, m_first}) {
        side.position->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        side.position->setMinimumContentsLength(8);
        if (side.position == m_first.position) models->addWidget(new QLabel(tr("against")));
        models->addWidget(side.position, 1);
        models->addWidget(side.target);
    }
    auto* inputs = new QHBoxLayout;
    inputs->addWidget(new QLabel(tr("Samples")));
    inputs->addWidget(m_samples, 1);
    inputs->addWidget(m_processing);
    inputs->addWidget(button);
    m_notes = hintLabel();
    auto* form = new QWidget;
    auto* layout = new QVBoxLayout(form);
    layout->setContentsMargins(8, 8, 8, 4);
    layout->addLayout(models);
    layout->addLayout(inputs);
    layout->addWidget(m_notes);
    return form;
}

QWidget* CompareTab::createResults() {
    m_overview = new Plot;
    m_overview->setObjectName("comparePlot");
    m_figure =
        choiceBox("compareFigure", tr("What to show"), CompareCharts::figureNames() << tr("Error against latency"));
    m_overview->addControl(m_figure);
    connect(m_figure, &QComboBox::currentIndexChanged, this, &CompareTab::drawOverview);

    m_detail = new Plot;
    m_detail->setObjectName("detailPlot");
    m_detailView = choiceBox("detailView", tr("How to show the selected layer"),
                             {tr("Histograms"), tr("Scatter plot"), tr("Feature maps")});
    m_channel = new QSpinBox;
    m_channel->setObjectName("detailChannel");
    m_channel->setPrefix(tr("Channel") + " ");
    m_channel->setAccessibleName(tr("Channel"));
    m_detail->addControl(m_detailView);
    m_detail->addControl(m_channel);
    connect(m_detailView, &QComboBox::currentIndexChanged, this, &CompareTab::drawDetail);
    connect(m_channel, &QSpinBox::valueChanged, this, &CompareTab::drawDetail);

    auto* splitter = new QSplitter(Qt::Vertical);
    for (Plot* plot : {m_overview, m_detail}) {
        linkPlot(*plot, m_document);
        splitter->addWidget(plot);
    }
    splitter->setSizes({560, 440});
    return splitter;
}

void CompareTab::resetForm() {
    m_runner.cancel();
    show(nullptr);
    const History& history = m_document.history();
    QStringList positions{tr("Source")};
    for (std::size_t i = 0; i < history.position(); ++i)
        positions << QString("%1. %2").arg(i + 1).arg(toQString(history[i].step.title()));
    for (QComboBox* box : {m_first.position, m_second.position}) {
        box->clear();
        box->addItems(positions);
        box->setCurrentIndex(box->count() - 1);
    }
    m_samples->setPath(m_document.samples().empty() ? m_document.input() : m_document.samples());
    m_processing->setVisible(!isEndToEnd(m_document.model()));
    for (std::size_t i = 0; i < history.position(); ++i) {
        const auto* step = history[i].step.as<Quantize>();
        if (step == nullptr) continue;
        m_first.position->setCurrentIndex(static_cast<int>(i));
        if (!step->calibration.empty()) m_samples->setPath(step->calibration);
        setProcessing(*m_processing, step->processing);
    }
}

void CompareTab::run() {
    if (!m_document.isOpen()) return;
    struct Choice {
        std::size_t position;
        std::string target;
        QString title;
    };
    const auto choiceOf = [](const Side& side) {
        return Choice{static_cast<std::size_t>(side.position->currentIndex()), side.target->currentText().toStdString(),
                      side.position->currentText()};
    };
    m_runner.start(
        tr("Compare"),
        [history = m_document.history(), &backends = m_document.backends(), a = choiceOf(m_first),
         b = choiceOf(m_second), path = m_samples->path(),
         processing = processingOf(*m_processing)](Progress& progress) {
            const Context context{backends, progress};
            const Contender first{*history.at(a.position).model, a.target};
            const Contender second{*history.at(b.position).model, b.target};
            SampleOptions options{.limit = comparedSamples};
            if (!processing.empty() && !isEndToEnd(first.model)) options.processing = loadProcessing(processing);
            const std::vector<quant::Sample> samples = quant::openSamples(first.model, path, options, context);
            ModelComparison comparison = compareModels(first, second, samples, context);
            for (LayerComparison& layer : comparison.layers)
                layer.nodes = followNodes(second.model, knownNodes(second.model, layer.nodes), history.model());
            const auto title = [&](const Choice& side) {
                return a.position == b.position ? toQString(side.target) : side.title;
            };
            return std::make_shared<const Result>(first, second, samples.front(),
                                                  CompareCharts(std::move(comparison), title(a), title(b)));
        },
        [this](std::shared_ptr<const Result> result) { show(std::move(result)); });
}

void CompareTab::show(std::shared_ptr<const Result> result) {
    m_inspector.cancel();
    m_result = std::move(result);
    m_layer.reset();
    m_values.reset();
    m_pages->setCurrentIndex(m_result ? 1 : 0);
    m_notes->hide();
    if (!m_result) return;

    QStringList notes;
    for (const Note& note : m_result->charts.comparison().notes)
        notes << toQString(note.message);
    m_notes->setText(notes.join(' '));
    m_notes->setVisible(!notes.empty());
    NodeFigure figure{.title = tr("Own error, on %1").arg(describeOutputs(m_result->charts.comparison().secondTarget)),
                      .format = [](double percent) { return figureText(percent) + "%"; }};
    const std::vector<LayerComparison>& layers = m_result->layers();
    for (const LayerComparison& layer : layers)
        if (!layer.nodes.empty() && !layer.own.empty())
            figure.values[layer.nodes.front()] = CompareCharts::relativeError(layer.own);
    m_document.setFigure(std::move(figure));

    drawOverview();
    drawDetail();
    inspectSelection();
    const auto worst =
        std::ranges::min_element(layers, {}, [](const LayerComparison& layer) { return layer.own.sqnr(); });
    if (!m_layer && worst != layers.end()) inspect(worst - layers.begin());
}

void CompareTab::drawOverview() {
    if (!m_result) return;
    const int figure = m_figure->currentIndex();
    m_overview->setChart(figure < CompareCharts::figureNames().size()
                             ? m_result->charts.layers(static_cast<CompareCharts::Figure>(figure))
                             : m_result->charts.errorAgainstLatency());
}

void CompareTab::inspectSelection() {
    if (!m_result) return;
    const std::vector<NodeId> selected = knownNodes(m_document.model(), m_document.selection().nodes);
    if (selected.empty()) return;
    const std::vector<LayerComparison>& layers = m_result->layers();
    const auto layer = std::ranges::find_if(layers, [&](const LayerComparison& candidate) {
        return std::ranges::contains(candidate.nodes, selected.front());
    });
    if (layer != layers.end()) inspect(layer - layers.begin());
}

void CompareTab::inspect(std::size_t layer) {
    if (std::exchange(m_layer, layer) == layer) return;
    m_values.reset();
    m_inspector.cancel();
    if (isVisible()) fetchValues();
}

void CompareTab::showEvent(QShowEvent* /*event*/) {
    if (m_layer && !m_values) fetchValues();
}

void CompareTab::fetchValues() {
    m_inspector.start(
        tr("Read the layer's values"),
        [result = m_result, layer = m_layer.value(), &backends = m_document.backends()](Progress& progress) {
            return compareTensor(result->first, result->second, result->layers()[layer].tensor, result->firstSample,
                                 {backends, progress});
        },
        [this](TensorPair values) {
            const auto [worst, channels] = CompareCharts::worstChannel(values);
            m_values.reset();
            m_channel->setRange(0, channels - 1);
            m_channel->setValue(worst);
            m_values = std::make_shared<const TensorPair>(std::move(values));
            drawDetail();
        });
}

void CompareTab::drawDetail() {
    const int view = m_detailView->currentIndex();
    m_channel->setVisible(view == FeatureMaps);
    if (!m_values) return m_detail->setChart({});
    const CompareCharts& charts = m_result->charts;
    const LayerComparison& layer = m_result->layers()[m_layer.value()];
    m_detail->setChart(view == Histograms ? charts.histograms(layer, *m_values)
                       : view == Scatter  ? charts.scatter(layer, *m_values)
                                          : charts.featureMaps(layer, *m_values, m_channel->value()));
}

} // namespace netsmith
