#pragma once

#include "tests/support/Support.h"
#include "widgets/graph/GraphCanvas.h"
#include "widgets/graph/GraphView.h"

#include <QAction>
#include <QWindow>

namespace netsmith::test {

/// A graph view in a window of its own, driven through that window as a user's mouse and keys would.
class ShownGraph {
public:
    explicit ShownGraph(Model initial) {
        view.resize(800, 600);
        view.show();
        view.activateWindow();
        view.setFocus();
        QVERIFY(QTest::qWaitForWindowActive(&view));
        show(std::move(initial));
    }
    explicit ShownGraph(const std::string& text) : ShownGraph(parseModel(text)) {}

    void show(Model next) {
        model = std::make_shared<const Model>(std::move(next));
        view.setModel(model, std::make_shared<const Shapes>(*model));
        settle();
    }
    void settle() const {
        QVERIFY(QTest::qWaitFor([this] { return view.isDrawn(); }, 30'000));
    }

    NodeId node(std::string_view output) const { return producerOf(*model, output); }
    ValueId value(std::string_view name) const { return model->findValue(name, view.currentGraph()); }
    QPoint nodePoint(std::string_view output) const { return view.pointOf(node(output)).value(); }
    QPoint valuePoint(std::string_view name) const { return view.pointOf(value(name)).value(); }
    bool sees(std::string_view output) const {
        const std::optional<QPoint> point = view.pointOf(node(output));
        return point && view.viewport()->rect().contains(*point);
    }
    GraphCanvas& canvas() const { return *view.findChild<GraphCanvas*>(); }
    const Scene& scene() const { return *canvas().scene(); }
    QAction& action(const char* name) const { return *view.findChild<QAction*>(name); }

    /// The output of the one selected node.
    QString selected() const {
        const std::vector<NodeId>& nodes = view.selection().nodes;
        return nodes.size() == 1 ? QString::fromStdString((*model)[(*model)[nodes.front()].output()].name) : QString();
    }
    QStringList titles() const {
        QStringList found;
        for (const Scene::Box& box : scene().boxes())
            found << box.title;
        return found;
    }
    QStringList rows(std::string_view output) const {
        const Scene::Box& box = scene().boxes().at(scene().boxOf(node(output)));
        QStringList found;
        for (int row = box.firstRow; row < box.firstRow + box.rowCount; ++row)
            found << scene().row(row).name + scene().row(row).text;
        return found;
    }
    QColor colourAt(QPoint point) const { return view.viewport()->grab().toImage().pixelColor(point); }
    /// On the node's header, beside its title.
    QColor colourOf(std::string_view output) const {
        const QRectF rect = scene().boxes().at(scene().boxOf(node(output))).rect;
        return colourAt(canvas().viewpoint().toSurface(rect.topLeft() + QPointF(4, 10)).toPoint());
    }

    QPoint inWindow(QPoint point) const { return view.viewport()->mapTo(&view, point); }
    void click(QPoint point, Qt::KeyboardModifiers keys = {}, Qt::MouseButton button = Qt::LeftButton) const {
        QTest::mouseClick(view.windowHandle(), button, keys, inWindow(point));
    }
    void drag(QPoint from, QPoint to, Qt::KeyboardModifiers keys = {}) const {
        QTest::mousePress(view.windowHandle(), Qt::LeftButton, keys, inWindow(from));
        QTest::mouseMove(view.windowHandle(), inWindow((from + to) / 2));
        QTest::mouseMove(view.windowHandle(), inWindow(to));
        QTest::mouseRelease(view.windowHandle(), Qt::LeftButton, keys, inWindow(to));
    }
    void wheel(QPoint point, int notches, Qt::KeyboardModifiers keys = {}) const {
        QTest::wheelEvent(view.windowHandle(), inWindow(point), {0, 120 * notches}, {}, keys);
    }
    void press(Qt::Key key, Qt::KeyboardModifiers keys = {}) const {
        QTest::keyClick(view.windowHandle(), key, keys);
        settle();
    }

    GraphView view;
    std::shared_ptr<const Model> model;
};

/// Relu nodes in a row, whose outputs are t1 to t`length`.
inline std::string chainText(int length) {
    std::string text = "g (float[1,8] t0) => (float[1,8] t" + std::to_string(length) + ") {\n";
    for (int node = 1; node <= length; ++node)
        text += "t" + std::to_string(node) + " = Relu(t" + std::to_string(node - 1) + ")\n";
    return text + "}";
}

inline const std::string residualText = R"(g (float[N,1,4,4] x) => (float[N,1,4,4] y) <float[1,1,1,1] w = {2}> {
    [first] conv = Conv<strides=[1,1], group=1>(x, w)
    left = Relu(conv)
    right = Sigmoid(conv)
    sum = Add(left, right)
    half = Constant<value=float {0.5}>()
    y = Mul(sum, half) })";

} // namespace netsmith::test
