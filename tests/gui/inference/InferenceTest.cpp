#include "core/io/Files.h"
#include "core/io/ImageFile.h"
#include "core/io/Table.h"
#include "core/processing/EndToEnd.h"
#include "tests/gui/window/Driver.h"
#include "widgets/common/ListTable.h"
#include "widgets/inference/AnswerPane.h"
#include "widgets/inference/Filmstrip.h"
#include "widgets/inference/ImagePage.h"
#include "widgets/processing/ProcessingPanel.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QListWidget>
#include <QSlider>
#include <QTableView>

namespace netsmith::test {
namespace {

std::filesystem::path sample(const std::string& name) {
    return sourcePath("resources/sample/" + name);
}

void openShapes(Driver& driver) {
    driver.open(sample("shapes.onnx"));
    driver.document.apply(Attach{.preset = "imagenet", .labels = sample("labels.txt")});
    driver.settle();
}

QString topAnswer(Driver& driver, const QString& pane = "mainPane") {
    driver.settle();
    const auto* list = driver.find(pane)->findChild<QListWidget*>("answers");
    return list->count() > 0 ? list->item(0)->text() : QString();
}

/// The sample's pictures, in a folder for each class.
std::filesystem::path classFolders(const Driver& driver) {
    const std::filesystem::path folder = driver.scratch / "classes";
    for (const std::filesystem::path& file : listFiles(sample("images"))) {
        const std::string name = file.filename().string();
        writeFile(folder / name.substr(0, name.find('_')) / name, readFile(file));
    }
    return folder;
}

} // namespace

class InferenceTest : public QObject {
    Q_OBJECT

private slots:
    void aDroppedImageLeadsThroughProcessingToItsClass() {
        Driver driver;
        driver.open(sample("shapes.onnx"));
        driver.drop(sample("images/star_1.jpg"));
        driver.clickButton("Add Processing");
        driver.settle();
        QVERIFY(driver.find<QComboBox>("preset")->currentText().startsWith("imagenet"));
        driver.find<ProcessingPanel>()->setLabels(sample("labels.txt"));
        driver.clickButton("Attach");
        driver.settle();
        QCOMPARE(driver.document.history()[0].step.as<Attach>()->preset, "imagenet");
        driver.clickTab("Inference");
        QCOMPARE(topAnswer(driver), "star");

        driver.choose("comparison", "Before step 1: Attach processing 'imagenet'");
        QCOMPARE(topAnswer(driver, "otherPane"), "star");
        QApplication::clipboard()->setImage(QImage(sample("images/ring_1.jpg").c_str()));
        driver.press(QKeySequence::Paste);
        QCOMPARE(topAnswer(driver), "ring");
    }

    void aMismatchIsExplainedAndAnEditReplacesTheStep() {
        Driver driver;
        openShapes(driver);
        driver.clickTab("Processing");
        driver.settle();
        driver.find<QListWidget>("stages")->setCurrentRow(2);
        driver.click(driver.find("removeStage"));
        QTRY_VERIFY(driver.find<QLabel>("processingStatus")->text().contains("Add a 'crop'"));

        driver.find<QListWidget>("stages")->setCurrentRow(1);
        driver.choose("mode", "stretch");
        driver.enter("crop_fraction", "1");
        driver.find<QListWidget>("stages")->setCurrentRow(2);
        driver.enter("mean", "0.5, 0.4, 0.3");
        driver.clickButton("Replace");
        driver.settle();
        QCOMPARE(driver.document.history().size(), 1U);
        const Processing attached = attachedProcessing(driver.model()).value();
        QCOMPARE(std::get<stage::Normalize>(attached.before.stages[1]).mean, (std::vector{0.5, 0.4, 0.3}));
        QCOMPARE(attached.labels.size(), 8U);
    }

    void aBadFileInAFolderIsReportedAndTheRestAreSaved() {
        Driver driver;
        openShapes(driver);
        writeFile(driver.scratch / "folder/a.jpg", "no image");
        writeFile(driver.scratch / "folder/b.jpg", readFile(sample("images/heart_1.jpg")));
        driver.clickTab("Inference");
        driver.drop(driver.scratch / "folder");
        driver.settle();
        VERIFY_CONTAINS(driver.find<QLabel>("failure")->text(), "a.jpg");
        auto* strip = driver.find<Filmstrip>();
        const QAbstractItemModelTester tester(strip->model());
        QTest::keyClick(strip, Qt::Key_Right);
        QCOMPARE(topAnswer(driver), "heart");

        driver.find<ImagePage>()->saveAll(driver.scratch / "all.csv");
        driver.find<ImagePage>()->saveShown(driver.scratch / "shown.png");
        driver.settle();
        QVERIFY(readFile(driver.scratch / "all.csv").contains(",6,heart\n"));
        QCOMPARE(readImage(driver.scratch / "shown.png").shape(), readImage(sample("images/heart_1.jpg")).shape());
    }

    void theDetectorSampleShowsBoxesAtOnce() {
        Driver driver;
        driver.chooseFromMenuBar("File", "Open Detector Sample");
        driver.settle();
        driver.clickTab("Inference");
        driver.settle();
        QCOMPARE(driver.find<AnswerPane>("mainPane")->shownAnswer().detections.size(),
                 readLines(sample("detector/truth/scene_01.txt")).size());
    }

    void theScoreSliderNeedsNoRunAndTheOverlapOneDoes() {
        Driver driver;
        driver.open(driver.save(R"(g (float[1,3,8,8] x) => (float[3,4] b, float[3] s) {
            m = ReduceMax<keepdims=0>(x)  zero = Sub(m, m)
            corners = Constant<value=float[3,4] {0,0,4,4, 0,0,4,3, 5,5,8,8}>()  b = Add(corners, zero)
            values = Constant<value_floats=[0.9, 0.8, 0.2]>()  s = Add(values, zero) })"));
        driver.document.apply(
            Attach{.stages = parseProcessing(
                       "{before: [resize], after: [role: {input: b, as: boxes}, role: {input: s, as: scores}, nms]}")});
        driver.settle();
        driver.drop(sample("images/star_1.jpg"));
        driver.settle();
        const auto shown = [&] { return driver.find<AnswerPane>("mainPane")->shownAnswer().detections.size(); };
        QCOMPARE(shown(), 1U);
        driver.find<QSlider>("score")->setValue(10);
        QVERIFY(driver.document.jobs().idle());
        QCOMPARE(shown(), 2U);
        driver.find<QSlider>("iou")->setValue(90);
        driver.settle();
        QCOMPARE(shown(), 3U);
    }

    void theSelectedTensorShowsItsValues() {
        Driver driver;
        driver.open(driver.save("g (float[1,3,2,2] x) => (float[1,3,2,2] y) { n = Neg(x)  y = Relu(n) }"));
        driver.document.apply(Attach{.stages = parseProcessing("before: [resize]")});
        driver.settle();
        driver.clickTab("Tensor");
        writeImage(Tensor::of<std::uint8_t>({1, 1, 3}, {7, 8, 9}), driver.scratch / "dot.png");
        driver.drop(driver.scratch / "dot.png");
        driver.document.selectValue(driver.model().findValue("n"));
        driver.settle();
        VERIFY_CONTAINS(driver.find<QLabel>("tensorSummary")->text(), "float32[1,3,2,2], mean -8");
        QAbstractItemModel* values = driver.find<QTableView>("tensorValues")->model();
        const QAbstractItemModelTester tester(values);
        QCOMPARE(values->index(1, 1).data().toString(), "-7");
    }

    void evaluationListsTheWorstImageFirst() {
        Driver driver;
        openShapes(driver);
        const std::filesystem::path folder = classFolders(driver);
        std::filesystem::rename(folder / "star/star_1.jpg", folder / "ring/star_1.jpg");
        driver.clickTab("Inference");
        driver.clickTab("Evaluation");
        driver.type("images", folder.c_str());
        driver.clickButton("Evaluate");
        driver.settle();
        QCOMPARE(columnOf(driver.find<ListTable>("worst")).front(), "star_1.jpg");
        driver.clickRow(driver.find<ListTable>("worst"), 0);
        QCOMPARE(topAnswer(driver), "star");
    }
};

NETSMITH_SUITE(InferenceTest)

} // namespace netsmith::test

#include "InferenceTest.moc"
