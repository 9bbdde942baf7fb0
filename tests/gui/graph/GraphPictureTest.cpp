#include "core/graph/Editor.h"
#include "core/io/Files.h"
#include "tests/gui/graph/ShownGraph.h"
#include "widgets/theme/Theme.h"

#include <QApplication>
#include <QToolTip>
#include <QXmlStreamReader>

#include <random>

namespace netsmith::test {
namespace {

const std::string quantizedText = R"(g (float[1,1,4,4] x) => (float[1,1,4,4] y)
    <int8[1,1,1,1] w = {2}, float s = {0.1}, uint8 z = {0}> {
    q = QuantizeLinear(x, s, z)
    d = DequantizeLinear(q, s, z)
    weight = DequantizeLinear(w, s)
    conv = Conv(d, weight)
    r = QuantizeLinear(conv, s, z)
    y = DequantizeLinear(r, s, z) })";

QString exportError(const ShownGraph& shown, const std::filesystem::path& path) {
    return errorOf([&] { shown.view.exportJob(path)(Progress::none()); });
}

} // namespace

/// What the graph view draws.
class GraphPictureTest : public QObject {
    Q_OBJECT

private slots:
    void weightsAndConstantsAreRowsAndEdgesHaveShapes() {
        const ShownGraph shown(residualText);
        QCOMPARE(shown.titles(), (QStringList{"x", "Conv", "Relu", "Sigmoid", "Add", "Mul", "y"}));
        QCOMPARE(shown.rows("conv"), QStringList{"W⟨1×1×1×1⟩"});
        QCOMPARE(shown.rows("y"), QStringList{"B = 0.5"});
        QCOMPARE(shown.scene().links().size(), 7U);
        for (const Scene::Link& link : shown.scene().links())
            QCOMPARE(link.label, "N×1×4×4");
        QCOMPARE(shown.colourOf("conv"), QColor("#335588"));
        QCOMPARE(shown.colourOf("left"), QColor("#702921"));
    }

    void anOutputThatCannotBeInferredShowsItsDeclaredShape() {
        const ShownGraph shown("g (float[4] x, int64[] s) => (float[N,2] y) { y = Reshape(x, s) }");
        QCOMPARE(shown.scene().links().back().label, "N×2");
    }

    void shortcutsChangeWhatIsShown() {
        const ShownGraph shown(residualText);
        shown.press(Qt::Key_D, Qt::ControlModifier);
        shown.press(Qt::Key_I, Qt::ControlModifier);
        QCOMPARE(shown.rows("conv"), (QStringList{"group = 1", "strides = 1, 1"}));
        shown.press(Qt::Key_U, Qt::ControlModifier);
        QCOMPARE(shown.titles()[1], "first");
        QCOMPARE(shown.scene().links().back().label, "y");
        shown.press(Qt::Key_K, Qt::ControlModifier);
        QCOMPARE_LT(shown.nodePoint("conv").x(), shown.nodePoint("sum").x());
        QCOMPARE(shown.nodePoint("y").y(), shown.nodePoint("sum").y());
    }

    void quantizationFoldsIntoBadgesAndRows() {
        ShownGraph shown(quantizedText);
        QCOMPARE(shown.titles(), (QStringList{"x", "Conv", "y"}));
        QCOMPARE(shown.rows("conv"), QStringList{"W⟨1×1×1×1⟩ int8"});
        QCOMPARE(shown.scene().links().front().badge, "uint8");
        shown.click(shown.canvas().viewpoint().toSurface(shown.scene().badgeRect(0).center()).toPoint());
        QCOMPARE(shown.selected(), "q");

        shown.action("foldQuantization").trigger();
        shown.settle();
        QCOMPARE(shown.titles().count("DequantizeLinear"), 3);
        QCOMPARE(shown.rows("weight"), (QStringList{"x⟨1×1×1×1⟩", "x_scale = 0.1"}));
    }

    void aQuantizerWithAnotherReaderOrAComputedScaleStays() {
        const ShownGraph shown(R"(g (float[4] x, float t) => (float[4] a, uint8[4] b, float[4] c) <float s = {0.1}> {
            q = QuantizeLinear(x, s)
            a = DequantizeLinear(q, s)
            b = Identity(q)
            r = QuantizeLinear(x, t)
            c = DequantizeLinear(r, t) })");
        QCOMPARE(shown.titles().count("QuantizeLinear"), 2);
        QCOMPARE(shown.titles().count("DequantizeLinear"), 2);
    }

    void brokenModelsAreDrawnAndMarked() {
        Model model = parseModel(residualText);
        Editor editor(model);
        editor.setInput(producerOf(model, "conv"), 0, model.findValue("sum"));
        editor.setInput(producerOf(model, "left"), 0, model.findValue("left"));
        editor.setInput(producerOf(model, "y"), 0, editor.addValue("nowhere"));
        editor.commit();
        ShownGraph shown(model);
        QVERIFY(shown.titles().contains("nowhere"));
        QCOMPARE(shown.scene().links().size(), 7U);

        const QRectF box = shown.scene().boxes()[shown.scene().boxOf(shown.node("y"))].rect;
        const QPoint corner = shown.canvas().viewpoint().toSurface(box.topRight() + QPointF(4, 0)).toPoint();
        const QColor unmarked = shown.colourAt(corner);
        shown.view.setProblems({{.message = msg("<b>bad</b>"), .node = shown.node("half")}});
        QCOMPARE_NE(shown.colourAt(corner), unmarked);
        QHelpEvent help(QEvent::ToolTip, shown.nodePoint("y"), {});
        QApplication::sendEvent(shown.view.viewport(), &help);
        VERIFY_CONTAINS(QToolTip::text(), "&lt;b&gt;bad");
        QToolTip::hideText();
    }

    void anEmptyModelIsDrawn() {
        const ShownGraph shown{Model()};
        shown.click({50, 50});
        shown.press(Qt::Key_End);
        shown.press(Qt::Key_0, Qt::ControlModifier);
        QVERIFY(shown.titles().isEmpty());
    }

    void figuresAndTintsReplaceTheCategories() {
        ShownGraph shown(residualText);
        const QPoint legend(14, shown.view.viewport()->height() - 11);
        const QColor background = shown.colourAt(legend);
        shown.view.setFigures(
            {.title = "Time", .values = {{shown.node("conv"), 9}, {shown.node("left"), 1}, {shown.node("sum"), NAN}}});
        QCOMPARE_LT(shown.colourOf("conv").lightness(), shown.colourOf("left").lightness());
        QCOMPARE(shown.colourOf("right").saturation(), 0);
        QCOMPARE(shown.colourOf("sum"), shown.colourOf("right"));
        QCOMPARE_NE(shown.colourAt(legend), background);

        shown.view.setTints("Diff",
                            {{"Added", Qt::green, {shown.node("left")}}, {"Changed", Qt::blue, {shown.node("half")}}});
        QCOMPARE(shown.colourOf("left"), QColor(Qt::green));
        QCOMPARE(shown.colourOf("y"), QColor(Qt::blue));
        shown.view.clearColouring();
        QCOMPARE(shown.colourOf("conv"), QColor("#335588"));
    }

    void coloursFollowTheTheme() {
        ShownGraph shown(residualText);
        Theme::instance().apply(Theme::Mode::Dark);
        const auto restore = qScopeGuard([] { Theme::instance().apply(Theme::Mode::Light); });
        QTRY_COMPARE(shown.colourAt({5, 5}), Theme::colours().base);
        QCOMPARE_LT(shown.colourAt({5, 5}).lightness(), 100);
        QCOMPARE_GT(shown.colourAt(shown.valuePoint("sum")).lightness(), 100);
    }

    void exportsHoldTheWholeGraphAndKeepNamesAsText() {
        Model model = parseModel(chainText(40));
        Editor editor(model);
        editor.change(model.findValue("t40"), [](Value& value) { value.name = "<a>&\001end"; });
        editor.commit();
        const ShownGraph shown(model);
        const Scratch folder;
        QCOMPARE(exportError(shown, folder / "graph.SVG"), "no error");
        QXmlStreamReader xml(QByteArray::fromStdString(readFile(folder / "graph.SVG")));
        QStringList texts;
        while (!xml.atEnd())
            if (xml.readNext() == QXmlStreamReader::StartElement && xml.name() == u"text")
                texts << xml.readElementText();
        QVERIFY2(!xml.hasError(), qPrintable(xml.errorString()));
        QCOMPARE(texts.count("Relu"), 40);
        QVERIFY(readFile(folder / "graph.SVG").contains(", sans-serif\""));
        QVERIFY2(texts.contains("<a>& end"), qPrintable(texts.last()));

        QCOMPARE(exportError(shown, folder / "graph.png"), "no error");
        const QImage image(QString::fromStdString(folder / "graph.png"));
        const QRectF last = shown.scene().boxes()[shown.scene().boxOf(shown.node("t39"))].rect;
        QCOMPARE(image.pixelColor((2 * (last.topLeft() + QPointF(24, 30))).toPoint()), QColor("#702921"));
        VERIFY_CONTAINS(exportError(shown, folder / "graph.gif"), ".svg or .png");
    }

    void aGraphTooLargeForAPictureIsRefused() {
        const ShownGraph shown(chainText(2000));
        const Scratch folder;
        VERIFY_CONTAINS(exportError(shown, folder / "graph.png"), "Export it as SVG");
        QVERIFY(!std::filesystem::exists(folder / "graph.png"));
    }

    void aNodeWithThousandsOfEdgesIsDrawnAtEveryZoom() {
        std::string text = "g (float[1] x) => (float[1] t0) {\n";
        for (int node = 0; node < 5000; ++node)
            text += "t" + std::to_string(node) + " = Relu(x)\n";
        ShownGraph shown(text + "}");
        shown.view.reveal(shown.node("t2500"));
        shown.canvas().zoomBy(4);
        for (int step = 0; step < 10; ++step, shown.canvas().zoomBy(0.5)) {
            const QRectF box = shown.scene().boxes()[shown.scene().boxOf(shown.node("t2500"))].rect;
            const QRect around = shown.canvas().viewpoint().toSurface(box).toAlignedRect().adjusted(-1, -1, 1, 1);
            const QImage picture = shown.view.viewport()->grab(around).toImage().convertToFormat(QImage::Format_RGB32);
            const std::span pixels(reinterpret_cast<const QRgb*>(picture.constBits()),
                                   picture.width() * picture.height());
            QVERIFY(std::ranges::contains(pixels, QColor("#702921").rgb()));
        }
    }

    void theIndexFindsWhatAScanFinds() {
        std::mt19937 random(3);
        const auto someRect = [&] {
            return QRectF(random() % 1000, random() % 1000, random() % (1U << (random() % 11)),
                          random() % (1U << (random() % 11)));
        };
        std::vector<QRectF> rects(500);
        std::ranges::generate(rects, someRect);
        for (const bool horizontal : {false, true}) {
            const SpatialIndex index(rects, horizontal);
            for (int query = 0; query < 100; ++query) {
                const QRectF area = someRect();
                std::vector<int> expected;
                for (int item = 0; item < std::ssize(rects); ++item)
                    if (rects[item].adjusted(-0.1, -0.1, 0.1, 0.1).intersects(area.adjusted(0, 0, 0.1, 0.1)))
                        expected.push_back(item);
                std::vector<int> found = index.find(area);
                std::ranges::sort(found);
                QCOMPARE(found, expected);
            }
        }
    }

    void everyNodeOfEveryRealModelHasAPlace() {
        REQUIRE_DATA();
        for (const auto& file : std::filesystem::directory_iterator(dataPath("models"))) {
            const auto model = std::make_shared<const Model>(loadModel(file));
            const auto shapes = std::make_shared<const Shapes>(*model);
            for (const GraphId graph : model->graphs()) {
                const Scene scene({.model = model, .shapes = shapes, .graph = graph}, Progress::none());
                for (const NodeId node : model->nodes(graph))
                    QVERIFY2(scene.boxFor(node) >= 0, file.path().c_str());
                for (int box = 0; box < std::ssize(scene.boxes()); ++box)
                    QCOMPARE(scene.boxIndex().find(scene.boxes()[box].rect), std::vector{box});
            }
        }
    }
};

NETSMITH_SUITE(GraphPictureTest)

} // namespace netsmith::test

#include "GraphPictureTest.moc"
