#include "core/io/Files.h"
#include "core/project/Project.h"
#include "core/quantize/Quantize.h"
#include "tests/gui/window/Driver.h"
#include "widgets/common/ListTable.h"
#include "widgets/plots/Plot.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QMenuBar>
#include <QPushButton>

namespace netsmith::test {
namespace {

void openSample(Driver& driver) {
    driver.open(sourcePath("resources/sample/shapes.onnx"));
    driver.document.setSamples(sourcePath("resources/sample/images"));
}

void trigger(Driver& driver, const char* action) {
    driver.window().menuBar()->findChild<QAction*>(action)->trigger();
}

void confirmQuantize(Driver& driver) {
    driver.click(driver.find("quantizeDialog")->findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Ok));
    driver.settle();
}

void quantize(Driver& driver) {
    driver.document.apply(Quantize{.processing = "imagenet", .samples = 12, .recovery = false});
    driver.settle();
}

NodeId firstConv(const Model& model) {
    const std::vector<NodeId> nodes = model.nodes();
    return *std::ranges::find_if(nodes, [&](NodeId node) { return model[node].is("Conv"); });
}

int highlightedMarks(const Plot& plot) {
    return static_cast<int>(std::ranges::count_if(plot.chart().series.front().marks,
                                                  [&](const Chart::Mark& mark) { return plot.isHighlighted(mark); }));
}

void clickMarkOf(Plot& plot, NodeId node) {
    const Chart::Series& series = plot.chart().series.front();
    const auto mark = std::ranges::find_if(series.marks, [&](const Chart::Mark& candidate) {
        return !candidate.nodes.empty() && candidate.nodes.front() == node;
    });
    QVERIFY(mark != series.marks.end());
    QCoreApplication::processEvents();
    QTest::mouseClick(plot.canvas(), Qt::LeftButton, {}, plot.positionOf(series, *mark));
}

double sumOf(const Chart::Series& series) {
    double sum = 0;
    for (const Chart::Mark& mark : series.marks)
        sum += mark.y;
    return sum;
}

} // namespace

class PlotsTest : public QObject {
    Q_OBJECT

private slots:
    void theDialogQuantizesAndPinsASelectedNode() {
        Driver driver;
        openSample(driver);
        const NodeId conv = firstConv(driver.model());
        trigger(driver, "quantize");
        confirmQuantize(driver);
        QVERIFY(driver.find("stepError")->property("text").toString().contains("processing"));
        driver.find<QComboBox>("calibrationProcessing")->setCurrentText("imagenet");
        confirmQuantize(driver);
        QVERIFY(driver.model()[driver.model().producer(driver.model()[conv].input(1))].is("DequantizeLinear"));
        QCOMPARE(driver.document.history()[0].report.front().kind, Note::Kind::Verified);

        trigger(driver, "quantize");
        driver.document.selectNodes({driver.model().producer(driver.model()[conv].input(1))});
        driver.clickButton("Pin to float");
        confirmQuantize(driver);
        QCOMPARE(driver.document.history().size(), 1U);
        QCOMPARE(driver.model().constant(driver.model()[conv].input(1)).value().type(), DataType::Float32);

        driver.document.saveProject(driver.scratch / "pinned.netsmith");
        const Project project = loadProject(driver.scratch / "pinned.netsmith");
        QCOMPARE(project.steps.at(0).as<Quantize>()->pins.at(0).node.find(*driver.document.history().at(0).model),
                 conv);
    }

    void latencyBarsShareTheSelection() {
        Driver driver;
        openSample(driver);
        quantize(driver);
        trigger(driver, "latency");
        driver.settle();
        auto* plot = driver.find<Plot>("latencyPlot");
        VERIFY_CONTAINS(plot->chart().caption, "measured on cpu (device)");
        QCOMPARE(plot->chart().x.categories.size(), driver.find<ListTable>("latencyTable")->rowCount());

        const NodeId conv = firstConv(driver.model());
        QCOMPARE(highlightedMarks(*plot), 0);
        clickMarkOf(*plot, conv);
        QCOMPARE(driver.document.selection().nodes.at(0), conv);
        driver.document.select({});
        QCOMPARE(highlightedMarks(*plot), 0);
        driver.document.selectNodes({driver.model().producer(driver.model()[conv].input(1))});
        QVERIFY(highlightedMarks(*plot) > 0);
        QVERIFY(std::ranges::any_of(driver.document.figures(),
                                    [&](const NodeFigure& figure) { return figure.values.contains(conv); }));
    }

    void latencyViewsAddUp() {
        Driver driver;
        openSample(driver);
        trigger(driver, "latency");
        driver.settle();
        auto* plot = driver.find<Plot>("latencyPlot");
        const double floatMs = sumOf(plot->chart().series.front());
        driver.choose("latencyOrder", "Slowest first");
        QVERIFY(std::ranges::is_sorted(plot->chart().series.front().marks, std::greater(), &Chart::Mark::y));
        driver.choose("latencyView", "By operator");
        QCOMPARE(plot->chart().x.categories.count("Conv"), 1);
        driver.choose("latencyView", "Timeline");
        double end = 0;
        for (const Chart::Series& series : plot->chart().series)
            end = std::max(end, series.marks.back().extent.value().second);
        QCOMPARE(end, floatMs);
    }

    void compareShowsTheSelectedLayerAndExports() {
        Driver driver;
        openSample(driver);
        quantize(driver);
        trigger(driver, "compare");
        driver.settle();
        auto* plot = driver.find<Plot>("comparePlot");
        auto* detail = driver.find<Plot>("detailPlot");
        VERIFY_CONTAINS(plot->chart().caption, "on cpu (device) against Source on onnxruntime (device)");
        for (const Chart::Mark& mark : plot->chart().series.back().marks)
            QVERIFY(mark.y > 0.01 && mark.y < 20);

        const NodeId conv = firstConv(driver.model());
        clickMarkOf(*plot, conv);
        driver.settle();
        QCOMPARE(driver.document.selection().nodes.at(0), conv);
        QCOMPARE(highlightedMarks(*plot), 1);
        VERIFY_CONTAINS(detail->chart().title, QString::fromStdString(driver.model().displayName(conv)));
        QCOMPARE(detail->chart().series.at(2).name, "Clipping range");
        driver.choose("detailView", "Feature maps");
        QCOMPARE(detail->chart().pictures.size(), 3U);

        for (const char* name : {"chart.png", "chart.pdf", "chart.csv"})
            plot->save(driver.scratch / name);
        QCOMPARE(QImage(QString::fromStdString(driver.scratch / "chart.png")).size(), 2 * plot->canvas()->size());
        QVERIFY(readFile(driver.scratch / "chart.pdf").starts_with("%PDF"));
        QCOMPARE(std::ranges::count(readFile(driver.scratch / "chart.csv"), '\n'),
                 plot->chart().x.categories.size() + 1);
        VERIFY_CONTAINS(errorOf([&] { plot->save(driver.scratch / "chart.gif"); }), ".png");
    }
};

NETSMITH_SUITE(PlotsTest)

} // namespace netsmith::test

#include "PlotsTest.moc"
