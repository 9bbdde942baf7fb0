#include "core/graph/Editor.h"
#include "tests/gui/graph/ShownGraph.h"

#include <QPushButton>
#include <QSignalSpy>
#include <QToolBar>

namespace netsmith::test {
namespace {

const std::string nestedText = R"(<ir_version: 8, opset_import: ["" : 17, "local" : 1]>
    g (bool c, float[2] x) => (float[2] y) {
        outer = Relu(x)
        y = If(c) <then_branch = a () => (float[2] called) { called = local.Twice(outer) },
                   else_branch = b () => (float[2] negated) { negated = Neg(outer) }> }
    <domain: "local", opset_import: ["" : 17]>
    Twice (p) => (doubled) { doubled = Add(p, p) })";

Model without(Model model, std::initializer_list<std::string_view> outputs) {
    Editor editor(model);
    for (const std::string_view output : outputs) {
        const ValueId value = model.findValue(output);
        editor.redirectUses(value, model[model.producer(value)].input(0));
        editor.sweep({value});
    }
    editor.commit();
    return model;
}

} // namespace

/// What the mouse and the keys do in the graph view.
class GraphInputTest : public QObject {
    Q_OBJECT

private slots:
    void clicksSelectNodesEdgesAndWeights() {
        ShownGraph shown(residualText);
        const QSignalSpy changes(&shown.view, &GraphView::selectionChanged);
        shown.click(shown.nodePoint("left"));
        QCOMPARE(shown.selected(), "left");
        shown.click(shown.nodePoint("right"), Qt::ControlModifier);
        QCOMPARE(shown.view.selection().nodes, (std::vector{shown.node("left"), shown.node("right")}));
        for (const char* name : {"x", "w", "right", "sum"}) {
            shown.click(shown.valuePoint(name));
            QCOMPARE(shown.view.selection(), GraphSelection{.values = {shown.value(name)}});
        }
        QCOMPARE(shown.colourAt(shown.valuePoint("sum")), QColor("#ee0000"));
        shown.click({5, 5});
        QVERIFY(shown.view.selection().empty());
        shown.view.setSelection({.nodes = {shown.node("sum")}});
        QCOMPARE(changes.size(), 7);
    }

    void hoverTurnsAnEdgeRed() {
        const ShownGraph shown(residualText);
        QTest::mouseMove(shown.view.windowHandle(), shown.inWindow(shown.valuePoint("sum") + QPoint(2, 0)));
        QCOMPARE(shown.colourAt(shown.valuePoint("sum")), QColor("#ee0000"));
        QTest::mouseMove(shown.view.windowHandle(), {5, 5});
        QCOMPARE(shown.colourAt(shown.valuePoint("sum")).saturation(), 0);
    }

    void aDragWithShiftSelectsWhatItEncloses() {
        const ShownGraph shown(residualText);
        shown.drag({5, shown.nodePoint("left").y()}, {700, shown.nodePoint("sum").y()}, Qt::ShiftModifier);
        QCOMPARE(shown.view.selection().nodes,
                 (std::vector{shown.node("left"), shown.node("right"), shown.node("sum")}));
    }

    void dragsAndTheWheelPanAndZoom() {
        const ShownGraph shown(chainText(100));
        const QPoint start = shown.nodePoint("t8");
        shown.drag({100, 400}, {110, 300});
        QCOMPARE(shown.nodePoint("t8"), start + QPoint(10, -100));
        QVERIFY(shown.view.selection().empty());
        shown.wheel({100, 100}, -1);
        QCOMPARE(shown.nodePoint("t8"), start + QPoint(10, -220));

        const QPoint fixed = shown.nodePoint("t8");
        shown.wheel(fixed, 2, Qt::ControlModifier);
        QCOMPARE(shown.canvas().viewpoint().zoom(), 1.5625);
        QCOMPARE_LE((shown.nodePoint("t8") - fixed).manhattanLength(), 2);
        shown.press(Qt::Key_M, Qt::ControlModifier);
        shown.wheel(fixed, -1);
        QCOMPARE(shown.canvas().viewpoint().zoom(), 1.25);
        shown.press(Qt::Key_Backspace, Qt::ShiftModifier);
        shown.press(Qt::Key_Up, Qt::ShiftModifier);
        QCOMPARE(shown.canvas().viewpoint().zoom(), 1.1);
    }

    void theWholeModelFitsAndADoubleClickGoesBackIn() {
        const ShownGraph shown(chainText(3000));
        QVERIFY(shown.sees("t1") && !shown.sees("t3000"));
        shown.press(Qt::Key_0, Qt::ControlModifier);
        QVERIFY(shown.sees("t1") && shown.sees("t3000"));
        QCOMPARE(shown.colourAt(shown.nodePoint("t1500")), QColor("#702921"));
        QTest::mouseDClick(shown.view.windowHandle(), Qt::LeftButton, {}, shown.inWindow(shown.nodePoint("t1500")));
        QCOMPARE(shown.canvas().viewpoint().zoom(), 1.0);
        QVERIFY(shown.sees("t1500"));
    }

    void theMinimapMovesTheView() {
        const ShownGraph shown(chainText(100));
        const auto* minimap = shown.view.findChild<QWidget*>("minimap");
        shown.click(minimap->geometry().center());
        QVERIFY(shown.sees("t50") && !shown.sees("t1"));
        shown.action("showMinimap").trigger();
        QVERIFY(minimap->isHidden());
    }

    void arrowKeysWalkAlongEdges() {
        const ShownGraph shown(residualText);
        shown.press(Qt::Key_Home);
        shown.press(Qt::Key_Down);
        QCOMPARE(shown.selected(), "conv");
        shown.press(Qt::Key_Down);
        const QString first = shown.selected();
        shown.press(Qt::Key_Right);
        const QString second = shown.selected();
        QCOMPARE((QSet{first, second}), (QSet<QString>{"left", "right"}));
        shown.press(Qt::Key_Down);
        QCOMPARE(shown.selected(), "sum");
        shown.press(Qt::Key_Up);
        QCOMPARE(shown.selected(), second);
        shown.press(Qt::Key_End);
        shown.press(Qt::Key_Up);
        QCOMPARE(shown.selected(), "y");
        shown.press(Qt::Key_Escape);
        QVERIFY(shown.view.selection().empty());
    }

    void theNeighbourhoodFollowsTheSelection() {
        ShownGraph shown(chainText(100));
        shown.view.reveal(shown.node("t50"));
        shown.click(shown.nodePoint("t50"));
        shown.press(Qt::Key_N, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(shown.titles().size(), 7);
        QVERIFY(shown.sees("t47") && shown.sees("t53"));
        for (int step = 0; step < 5; ++step)
            shown.press(Qt::Key_Down);
        QCOMPARE(shown.selected(), "t55");
        QVERIFY(shown.sees("t55") && !shown.sees("t47"));
        shown.press(Qt::Key_Backspace);
        QCOMPARE(shown.titles().size(), 102);
        QVERIFY(shown.sees("t55"));

        shown.press(Qt::Key_N, Qt::ControlModifier | Qt::ShiftModifier);
        shown.view.reveal(shown.node("t5"));
        shown.settle();
        QVERIFY(shown.sees("t5"));
    }

    void subgraphsAndFunctionsAreEnteredAndLeft() {
        const ShownGraph shown(nestedText);
        QCOMPARE(shown.scene().linksInto(shown.scene().boxOf(shown.node("y"))).size(), 2U);
        shown.click(shown.nodePoint("y") + QPoint(0, 19));
        shown.settle();
        QCOMPARE(shown.titles(), (QStringList{"Twice", "outer", "called"}));
        shown.click(shown.nodePoint("called"));
        shown.press(Qt::Key_Return);
        QCOMPARE(shown.titles(), (QStringList{"p", "Add", "doubled"}));
        shown.press(Qt::Key_Backspace);
        QVERIFY(shown.sees("called"));

        const auto* crumbs = shown.view.findChild<QToolBar*>("breadcrumbs");
        QTest::mouseClick(crumbs->widgetForAction(crumbs->actions().front()), Qt::LeftButton);
        shown.settle();
        QVERIFY(shown.view.currentGraph() == mainGraph && crumbs->isHidden());
    }

    void aFunctionShowsTheShapesOfTheCallThatLedIntoIt() {
        const ShownGraph shown(R"(<ir_version: 8, opset_import: ["" : 17, "local" : 1]>
            g (float[2] a, float[3] b) => (float[2] x, float[3] y) { x = local.Twice(a) y = local.Twice(b) }
            <domain: "local", opset_import: ["" : 17]>
            Twice (p) => (doubled) { doubled = Add(p, p) })");
        for (const auto& [call, shape] : {std::pair("x", "2"), std::pair("y", "3")}) {
            shown.click(shown.nodePoint(call));
            shown.press(Qt::Key_Return);
            QCOMPARE(shown.scene().links().back().label, shape);
            shown.press(Qt::Key_Backspace);
        }
    }

    void aStageOfProcessingIsOneBoxUntilItIsOpened() {
        const ShownGraph shown(R"(g (float[2] x) => (float[2] y) {
            ["before/scale/Neg"] a = Neg(x)
            ["before/scale/Add"] b = Add(a, x)
            c = Relu(b)
            ["after/pick/Mul"] y = Mul(c, a) })");
        QCOMPARE(shown.titles(), (QStringList{"x", "scale", "Relu", "pick", "y"}));
        QCOMPARE(shown.scene().links().size(), 5U);
        shown.click(shown.canvas().viewpoint().toSurface(shown.scene().boxes()[1].rect.center()).toPoint());
        QCOMPARE(shown.view.selection().nodes, (std::vector{shown.node("a"), shown.node("b")}));
        shown.press(Qt::Key_Return);
        QCOMPARE(shown.titles(), (QStringList{"x", "Neg", "Add", "Relu", "Mul", "y"}));
        QVERIFY(!shown.action("foldStages").isChecked());
    }

    void revealEntersTheNodesGraphAndAnEditThatRemovesItLeaves() {
        ShownGraph shown(nestedText);
        shown.view.reveal(shown.node("negated"));
        shown.settle();
        QVERIFY(shown.sees("negated"));
        Model edited = *shown.model;
        Editor editor(edited);
        editor.remove(shown.node("y"));
        editor.commit();
        shown.show(edited);
        QVERIFY(shown.view.currentGraph() == mainGraph && shown.sees("outer"));
    }

    void anEditLeavesTheViewWhereItWas() {
        ShownGraph shown(chainText(100));
        shown.view.reveal(shown.node("t60"));
        const QPoint before = shown.nodePoint("t60");
        shown.show(without(*shown.model, {"t3", "t4", "t5"}));
        QCOMPARE(shown.nodePoint("t60"), before);

        shown.click(shown.nodePoint("t63"));
        const QPoint selected = shown.nodePoint("t63");
        shown.show(without(*shown.model, {"t62"}));
        QCOMPARE(shown.nodePoint("t63"), selected);
        shown.show(without(*shown.model, {"t63"}));
        QVERIFY(shown.view.selection().empty() && shown.sees("t64"));
    }

    void aDragFromAnOutputAsksForAConnection() {
        ShownGraph shown(residualText);
        const QSignalSpy requests(&shown.view, &GraphView::connectRequested);
        const QPoint handle = shown.view.handleOf(shown.value("conv")).value();
        shown.drag(handle, shown.nodePoint("y"));
        shown.drag(handle, shown.valuePoint("right"));
        shown.drag(handle, shown.nodePoint("conv"));
        shown.drag(handle, {5, 5});
        QCOMPARE(requests.size(), 2);
        QCOMPARE(requests[0][0].value<ValueId>(), shown.value("conv"));
        QCOMPARE(requests[0][1].value<GraphTarget>().node, shown.node("y"));
        QCOMPARE(requests[1][1].value<GraphTarget>().use, (Use{shown.node("sum"), 1}));
        shown.view.setEditable(false);
        shown.drag(handle, shown.nodePoint("y"));
        QCOMPARE(requests.size(), 2);
    }

    void theRightButtonAndDeleteNameTheirTargets() {
        const ShownGraph shown(residualText);
        const QSignalSpy menus(&shown.view, &GraphView::contextMenuRequested);
        const QSignalSpy deletions(&shown.view, &GraphView::deleteRequested);
        for (const QPoint point : {QPoint(5, 5), shown.valuePoint("sum"), shown.nodePoint("left")})
            shown.click(point, {}, Qt::RightButton);
        QCOMPARE(menus.size(), 3);
        QVERIFY(!menus[0][0].value<GraphTarget>().node && !menus[0][0].value<GraphTarget>().value);
        QCOMPARE(menus[1][0].value<GraphTarget>().use, (Use{shown.node("y"), 0}));
        QCOMPARE(menus[2][0].value<GraphTarget>().node, shown.node("left"));
        shown.press(Qt::Key_Delete);
        QCOMPARE(deletions.size(), 1);
        QCOMPARE(deletions[0][0].value<GraphSelection>().nodes, std::vector{shown.node("left")});
    }

    void aLayoutCanBeCancelledAndTriedAgain() {
        ShownGraph shown(residualText);
        const QSignalSpy drawn(&shown.view, &GraphView::drawn);
        auto* button = shown.view.findChild<QWidget*>("layoutBanner")->findChild<QPushButton*>();
        shown.view.setOptions({.names = true});
        button->click();
        QTRY_VERIFY(button->isVisible());
        QVERIFY(!shown.view.isDrawn() && !shown.view.pointOf(shown.node("conv")));
        QTest::mouseClick(button, Qt::LeftButton);
        QTRY_COMPARE(drawn.size(), 1);
        QVERIFY(shown.titles().contains("first") && !button->isVisible());
    }
};

NETSMITH_SUITE(GraphInputTest)

} // namespace netsmith::test

#include "GraphInputTest.moc"
