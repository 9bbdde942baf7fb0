#include "app/gui/CrashRecovery.h"
#include "core/io/Files.h"
#include "tests/gui/window/Driver.h"
#include "widgets/common/ListTable.h"
#include "widgets/graph/GraphView.h"
#include "widgets/theme/Theme.h"

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QApplication>
#include <QDir>
#include <QHeaderView>
#include <QLabel>
#include <QTextBrowser>
#include <QThread>

namespace netsmith::test {
namespace {

namespace fs = std::filesystem;

const char* const twoLayers = R"(g (float[1,2] x) => (float[1,1] y)
                                 <float[2,3] first = {1, 2, 3, 4, 5, 6}, float[3,1] second = {1, 0, -1}> {
    hidden = MatMul(x, first)
    active = Relu(hidden)
    y = MatMul(active, second) })";

/// Opens `twoLayers` and bypasses its Relu.
fs::path openAndEdit(Driver& user) {
    fs::path file = user.save(twoLayers);
    user.open(file);
    user.clickGraph(user.nodePoint("active"));
    user.press(Qt::CTRL | Qt::Key_B);
    return file;
}

QStringList edited() {
    return {"MatMul", "MatMul"};
}

} // namespace

class WindowTest : public QObject {
    Q_OBJECT

private slots:
    void theWelcomePageOpensAFileAndRemembersIt() {
        Driver user;
        const fs::path file = user.save(twoLayers);
        user.window().resumeSession();
        user.clickButton("Open a Model or a Project…");
        user.chooseFile(file);
        QCOMPARE(opTypes(user.model()).size(), 3);
        VERIFY_CONTAINS(user.window().windowTitle(), "model.onnx");

        user.open(user.save("g (float[1] x) => (float[1] y) { y = Abs(x) }", "other.onnx"));
        user.chooseFromMenuBar("File", "Open Recent");
        user.chooseItem(QString::fromStdString(file));
        QCOMPARE(opTypes(user.model()).size(), 3);
    }

    void theWelcomePageOpensTheSample() {
        Driver user;
        user.clickButton("Try the Sample");
        QVERIFY(sameFile(user.document.projectFile(), sourcePath("resources/sample/shapes.netsmith")));
        QCOMPARE(user.find<ListTable>("history")->rowCount(), int(user.document.project().steps.size()) + 1);
    }

    void theWindowFitsASmallScreenWithMostRoomForTheGraph() {
        Driver user;
        user.open(sourcePath("resources/sample/shapes.onnx"));
        QCOMPARE(user.window().size(), QSize(1366, 768));
        QCOMPARE_GT(user.graph().width(), 1366 / 2);
        QCOMPARE_GT(user.graph().height(), 768 * 3 / 4);
    }

    void aFileThatIsNoModelLeavesTheOpenOne() {
        Driver user;
        user.open(user.save(twoLayers));
        writeFile(user.scratch / "notes.onnx", "These are only notes.");
        user.drop(user.scratch / "notes.onnx");
        VERIFY_CONTAINS(user.error(), "notes.onnx");
        QCOMPARE(opTypes(user.model()).size(), 3);
    }

    void closingAsksBeforeItDiscards() {
        Driver user;
        openAndEdit(user);
        user.press(Qt::CTRL | Qt::Key_Q);
        user.clickButton("Cancel");
        QVERIFY(user.window().isVisible());

        user.press(Qt::CTRL | Qt::Key_Q);
        user.clickButton("Save Project");
        user.chooseFile(user.scratch / "work");
        QVERIFY(!user.window().isVisible());
        QCOMPARE(loadProject(user.scratch / "work.netsmith").steps.size(), 1U);
    }

    void openingAnotherFileAsksToo() {
        Driver user;
        const fs::path file = openAndEdit(user);
        user.drop(file);
        QCOMPARE(opTypes(user.model()), edited());
        user.clickButton("Discard");
        QCOMPARE(opTypes(user.model()).size(), 3);
    }

    void theSourceIsOverwrittenOnlyOnRequest() {
        Driver user;
        const fs::path file = openAndEdit(user);
        for (const QString answer : {"Cancel", "Overwrite"}) {
            QCOMPARE(opTypes(loadModel(file)).size(), 3);
            user.clickButton("Export");
            // The file dialog's own question blocks until it is answered.
            QTimer confirm;
            confirm.callOnTimeout([] {
                if (QApplication::activeModalWidget()->parent()->inherits("QFileDialog"))
                    QTest::keyClick(QApplication::activeModalWidget(), Qt::Key_Y, Qt::AltModifier);
            });
            confirm.start(10);
            user.chooseFile(file);
            confirm.stop();
            user.clickButton(answer);
        }
        QCOMPARE(opTypes(loadModel(file)), edited());
        QCOMPARE(user.document.history().size(), 0U);
    }

    void aBrokenModelIsExportedOnlyWithoutChecks() {
        Driver user;
        user.open(user.save(twoLayers));
        user.clickGraph(user.nodePoint("active"));
        user.press(Qt::Key_Delete);
        user.press(Qt::CTRL | Qt::Key_E);
        user.chooseFile(user.scratch / "out.onnx");
        QVERIFY(!user.error().isEmpty());
        QVERIFY(!fs::exists(user.scratch / "out.onnx"));
        user.chooseFromMenuBar("File", "Export Without Checks");
        user.chooseFile(user.scratch / "out.onnx");
        QCOMPARE(opTypes(loadModel(user.scratch / "out.onnx")), edited());
    }

    void reloadReplaysTheStepsOrKeepsThem() {
        Driver user;
        openAndEdit(user);
        user.save(QString(twoLayers).replace("{1, 0, -1}", "{7, 8, 9}").toStdString());
        user.press(Qt::Key_F5);
        QCOMPARE(opTypes(user.model()), edited());
        QCOMPARE(user.model().constant(user.model().findValue("second"))->load().values<float>()[0], 7.0F);
        QVERIFY(user.window().isWindowModified());

        user.save("g (float[1] x) => (float[1] y) { y = Abs(x) }");
        user.press(Qt::Key_F5);
        VERIFY_CONTAINS(user.error(), "Bypass");
        QCOMPARE(opTypes(user.model()), edited());
    }

    void aProjectThatStopsHalfwayIsNotSavedOver() {
        Driver user;
        openAndEdit(user);
        user.press(QKeySequence::Save);
        user.chooseFile(user.scratch / "work.netsmith");
        QVERIFY(!user.window().isWindowModified());
        user.save("g (float[1] x) => (float[1] y) { y = Abs(x) }");
        user.drop(user.scratch / "work.netsmith");
        VERIFY_CONTAINS(user.error(), "Bypass");
        QCOMPARE(opTypes(user.model()), QStringList{"Abs"});
        QVERIFY(user.document.projectFile().empty());
    }

    void workThatACrashLeftIsOfferedBack() {
        const Scratch lasting;
        const auto kept = [] { return QDir(CrashRecovery::folder()).entryInfoList({"*.netsmith"}); };
        {
            Driver first;
            first.window().resumeSession();
            saveModel(parseModel(twoLayers), lasting / "model.onnx");
            first.open(lasting / "model.onnx");
            first.clickGraph(first.nodePoint("active"));
            first.press(Qt::CTRL | Qt::Key_B);
            QTRY_COMPARE(kept().size(), 1);
            saveProject(loadProject(kept()[0].filesystemFilePath()), lasting / "left.netsmith");

            // The work of a window that still runs is not on offer.
            CrashRecovery(first.document, &first.window()).offer();
            QVERIFY(QApplication::activeModalWidget() == nullptr);
        }
        Driver second;
        const fs::path left = CrashRecovery::folder() / "left.netsmith";
        saveProject(loadProject(lasting / "left.netsmith"), left);
        second.window().resumeSession();
        second.clickButton("Restore");
        QCOMPARE(opTypes(second.model()), edited());
        QVERIFY(second.window().isWindowModified());
        QTRY_VERIFY(!fs::exists(left));
        second.press(QKeySequence::Save);
        second.chooseFile(lasting / "work.netsmith");
        QTRY_VERIFY(kept().isEmpty());
    }

    void findWalksIntoSubgraphs() {
        Driver user;
        user.open(user.save(R"(g (float[2] x, bool flag) => (float[2] y) {
            y = If<then_branch = t () => (float[2] up) { up = Softplus(x) },
                   else_branch = e () => (float[2] down) { down = Neg(x) }>(flag) })"));
        user.press(QKeySequence::Find);
        auto* results = user.find<ListTable>("findResults");
        const QAbstractItemModelTester tester(results->model());
        QTest::keyClicks(QApplication::focusWidget(), "softp");
        user.settle();
        QCOMPARE(columnOf(results), QStringList{"up"});
        user.press(Qt::Key_Down);
        QCOMPARE(user.graph().currentGraph(), user.model()[producerOf(user.model(), "up")].graph);
        QCOMPARE(user.find<QLabel>("inspectorTitle")->text(), "Softplus");
        user.clickButton("Documentation");
        VERIFY_CONTAINS(user.find<QTextBrowser>("operatorDoc")->toPlainText(), "ln(exp(x) + 1)");
    }

    void theLayersSortAndShareTheSelection() {
        Driver user;
        user.open(user.save(twoLayers));
        user.click(user.find("layersButton"));
        auto* layers = user.find<ListTable>("layers");
        const QAbstractItemModelTester tester(layers->model());
        constexpr int macs = 5;
        QCOMPARE(columnOf(layers, macs), (QStringList{"6", "", "3"}));
        const QHeaderView* header = layers->horizontalHeader();
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {}, {header->sectionViewportPosition(macs) + 20, 8});
        user.settle();
        QCOMPARE(columnOf(layers, 1), (QStringList{"hidden", "y", "active"}));
        user.clickRow(layers, 1);
        QCOMPARE(user.graph().selection().nodes, std::vector{producerOf(user.model(), "y")});
        user.clickGraph(user.nodePoint("active"));
        QCOMPARE(layers->currentIndex().row(), 2);

        user.document.setFigure(
            {"Time", {{producerOf(user.model(), "y"), 2}}, [](double ms) { return QString::number(ms); }});
        QCOMPARE(columnOf(user.find<ListTable>("layers"), 7), (QStringList{"", "2", ""}));
    }

    void aFigureOrAThemeRecoloursTheGraph() {
        Driver user;
        user.open(user.save(twoLayers));
        const auto look = [&] { return user.graph().grab().toImage(); };
        const QImage plain = look();
        user.choose("colourBy", "MACs");
        QVERIFY(look() != plain);
        user.choose("colourBy", "Category");
        QCOMPARE(look(), plain);

        user.chooseFromMenuBar("View", "Theme");
        user.chooseItem("Dark");
        QCOMPARE_LT(look().pixelColor(4, 100).lightness(), 64);
        QCOMPARE(Theme::savedMode(), Theme::Mode::Dark);
        Theme::instance().apply(Theme::Mode::Light);
    }

    void theGraphIsExportedAsAPicture() {
        Driver user;
        user.open(user.save(twoLayers));
        for (const char* name : {"graph.svg", "graph.png"}) {
            user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_E);
            user.chooseFile(user.scratch / name);
        }
        VERIFY_CONTAINS(QString::fromStdString(readFile(user.scratch / "graph.svg")), "MatMul");
        QVERIFY(!QImage(QString::fromStdString(user.scratch / "graph.png")).isNull());
    }

    void theDiffComparesPointsOfHistoryAndFiles() {
        Driver user;
        openAndEdit(user);
        user.clickRow(user.find<ListTable>("history"), 1, Qt::RightButton);
        user.chooseItem("Show What This Step Changed");
        auto* changes = user.find<ListTable>("changes");
        const QAbstractItemModelTester tester(changes->model());
        QCOMPARE(columnOf(changes).value(0), "Removed");
        QCOMPARE(columnOf(changes, 1).value(0), "Relu");
        user.clickRow(changes, 0);
        QCOMPARE(user.find<GraphView>("diffBeforeGraph")->selection().nodes.size(), 1U);
        QVERIFY(user.find<GraphView>("diffAfterGraph")->selection().empty());
        user.choose("diffMode", "Overlaid");
        QCOMPARE(user.find<GraphView>("diffAfterGraph")->selection().nodes.size(), 1U);

        user.choose("diffBefore", "Source: model.onnx");
        user.choose("diffAfter", "Another file…");
        user.chooseFile(user.save(QString(twoLayers).replace("{1, 0, -1}", "{7, 8, 9}").toStdString(), "new.onnx"));
        QCOMPARE(columnOf(changes, 2), QStringList{"y"});
        VERIFY_CONTAINS(columnOf(changes, 3).value(0), "second");
    }

    void aJobIsCancelledFromTheJobsPanel() {
        Driver user;
        user.open(user.save(twoLayers));
        user.click(user.find("jobsButton"));
        auto* list = user.find<ListTable>("jobs");
        auto* cancel = list->parentWidget()->findChild<QAbstractButton*>({}, Qt::FindDirectChildrenOnly);
        JobRunner runner(user.document.jobs());
        const auto endless = [](Progress& progress) -> int {
            while (true) {
                progress.report(msg("Counting"), 1, 4);
                QThread::msleep(5);
            }
        };
        runner.start("Endless", endless, [](int) {});
        QTRY_COMPARE(columnOf(list, 1).value(0), "Counting (25%)");
        user.click(cancel);
        QCOMPARE(columnOf(list, 1).value(0), "Cancelled");
    }
};

NETSMITH_SUITE(WindowTest)

} // namespace netsmith::test

#include "WindowTest.moc"
