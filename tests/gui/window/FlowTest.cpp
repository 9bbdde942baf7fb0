#include "core/io/Files.h"
#include "core/io/ImageFile.h"
#include "tests/gui/window/Driver.h"
#include "widgets/common/ListTable.h"
#include "widgets/common/Text.h"
#include "widgets/graph/GraphView.h"
#include "widgets/plots/Plot.h"

#include <QListWidget>

namespace netsmith::test {
namespace {

/// Clicks the tallest bar of the first series, and returns the nodes that it stands for.
std::vector<NodeId> clickTallestBar(Driver& user, const QString& plotName) {
    const Plot* plot = user.find<Plot>(plotName);
    const Chart::Series series = plot->chart().series.at(0);
    const Chart::Mark bar = std::ranges::max(series.marks, {}, &Chart::Mark::y);
    QTest::mouseClick(plot->canvas(), Qt::LeftButton, {}, plot->positionOf(series, bar));
    user.settle();
    return bar.nodes;
}

} // namespace

/// The main job from end to end, on the sample, with the mouse and the keyboard alone.
class FlowTest : public QObject {
    Q_OBJECT

private slots:
    void theSampleIsPreparedQuantizedRunProfiledAndExported() {
        const std::filesystem::path sample = sourcePath("resources/sample");
        const std::filesystem::path picture = sample / "images/star_1.jpg";
        Driver user;
        user.clickButton("Open");
        user.chooseFile(sample / "shapes.onnx");

        user.clickButton("Processing");
        user.clickButton("Labels…");
        user.chooseFile(sample / "labels.txt");
        user.clickButton("Attach");
        user.clickButton("Quantize");
        QCOMPARE(user.find("quantizeDialog")->focusWidget()->objectName(), "calibration");
        user.enter("calibration", toQString(sample / "images"));
        QCOMPARE(user.find<ListTable>("history")->rowCount(), 3);
        QVERIFY(opTypes(user.model()).contains("QuantizeLinear"));

        user.clickButton("Run");
        user.drop(picture);
        const auto* answers = user.find("mainPane")->findChild<QListWidget*>("answers");
        QTRY_VERIFY(answers->count() > 0);
        QCOMPARE(answers->item(0)->text(), "star");

        user.clickButton("Compare");
        const std::vector<NodeId> compared = clickTallestBar(user, "comparePlot");
        QVERIFY(!compared.empty());
        QCOMPARE(user.document.selection().nodes, compared);

        user.clickTab("Latency");
        user.clickButton("Measure");
        const std::vector<NodeId> slowest = clickTallestBar(user, "latencyPlot");
        QVERIFY(!slowest.empty());
        QCOMPARE(user.graph().selection().nodes, slowest);

        user.clickButton("Export");
        user.chooseFile(user.scratch / "shipped.onnx");
        QCOMPARE(user.error(), "");
        const Model shipped = loadModel(user.scratch / "shipped.onnx");
        QVERIFY(opTypes(shipped).contains("QuantizeLinear"));
        const std::vector<Tensor> outputs = runOn(Backends::referenceTarget, shipped, {{"image", readImage(picture)}});
        const QStringList labels = toQString(readTextFile(sample / "labels.txt")).split('\n');
        QCOMPARE(labels.value(outputs.at(1).toVector<std::int64_t>().at(0)), "star");
    }
};

NETSMITH_SUITE(FlowTest)

} // namespace netsmith::test

#include "FlowTest.moc"
