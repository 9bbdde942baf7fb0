// Measures what cannot be seen from outside the window. Usage: viewer_probe pan|edit|layout|edges MODEL

#include "app/gui/MainWindow.h"
#include "backends/StandardBackends.h"
#include "core/project/edits/NodeEdits.h"
#include "widgets/graph/GraphCanvas.h"
#include "widgets/graph/GraphView.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QWheelEvent>

#include <cstdio>
#include <utility>

namespace netsmith {
namespace {

constexpr int repeats = 9;

template <class Action>
double milliseconds(Action action) {
    QElapsedTimer clock;
    clock.start();
    action();
    return double(clock.nsecsElapsed()) / 1e6;
}

void waitUntilDrawn(GraphView& view) {
    QEventLoop loop;
    QObject::connect(&view, &GraphView::drawn, &loop, &QEventLoop::quit);
    loop.exec();
}

/// The zoom and the time of each frame, from a turn of the wheel until the window is painted.
void pan(GraphView& view, GraphCanvas& canvas, const Model& model) {
    constexpr int frames = 20;
    const std::vector<NodeId> nodes = model.nodes();
    view.reveal(nodes[nodes.size() / 2]);
    canvas.zoomBy(Camera::closestZoom);
    QApplication::processEvents();
    for (double zoom = 0; zoom != canvas.viewpoint().zoom(); canvas.zoomBy(0.7)) {
        zoom = canvas.viewpoint().zoom();
        for (int frame = 0; frame < frames; ++frame) {
            const QPoint turn(0, frame < frames / 2 ? -120 : 120);
            QWheelEvent wheel({}, {}, {}, turn, Qt::NoButton, Qt::NoModifier, Qt::NoScrollPhase, false);
            std::printf("%g %g\n", zoom, milliseconds([&] {
                            QApplication::sendEvent(view.viewport(), &wheel);
                            QApplication::processEvents();
                        }));
        }
    }
}

/// The time from asking to bypass a Relu until the new graph is painted.
void edit(GraphView& view, Document& document) {
    for (int repeat = 0; repeat < repeats; ++repeat) {
        const Model& model = document.model();
        const std::vector<NodeId> nodes = model.nodes();
        const NodeId relu = *std::find_if(nodes.begin() + std::ssize(nodes) / 2, nodes.end(),
                                          [&](NodeId node) { return model[node].is("Relu"); });
        document.selectNodes({relu});
        view.reveal(relu);
        QApplication::processEvents();
        std::printf("%g\n", milliseconds([&] {
                        document.apply(BypassNode{.node = NodeRef::to(model, relu)});
                        waitUntilDrawn(view);
                    }));
    }
}

/// The time to build the scene: text, layout and index.
void layOut(const Scene& scene) {
    for (int repeat = 0; repeat < repeats; ++repeat)
        std::printf("%g\n", milliseconds([&] { const Scene again(scene.request(), Progress::none()); }));
}

/// Each route as an SVG path.
void printEdges(const layout::Drawing& drawing) {
    for (std::size_t route = 0; route < drawing.routeCount(); ++route) {
        const char* command = "<path d='M";
        for (const auto [x, y] : drawing.route(route))
            std::printf("%s%.2f,%.2f", std::exchange(command, *command == '<' ? "C" : " "), x, y);
        std::puts("'/>");
    }
}

int probe(std::string_view what, const std::filesystem::path& file) {
    Document document(standardBackends());
    MainWindow window(document);
    window.resize(1920, 1080);
    window.show();
    document.reset(History(file));
    GraphView& view = window.workspace().graphView();
    waitUntilDrawn(view);
    auto& canvas = *view.findChild<GraphCanvas*>();
    if (what == "pan")
        pan(view, canvas, document.model());
    else if (what == "edit")
        edit(view, document);
    else if (what == "layout")
        layOut(*canvas.scene());
    else if (what == "edges")
        printEdges(canvas.scene()->drawing());
    else
        return 2;
    return 0;
}

} // namespace
} // namespace netsmith

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    return argc == 3 ? netsmith::probe(argv[1], argv[2]) : 2;
}
