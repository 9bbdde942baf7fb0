#include "app/gui/Launch.h"

#include "app/gui/MainWindow.h"
#include "app/gui/Workspace.h"
#include "core/io/Files.h"
#include "widgets/common/Text.h"
#include "widgets/graph/GraphView.h"

#include <QApplication>
#include <QBuffer>
#include <QCommandLineParser>
#include <QImageWriter>

#include <cstdio>

namespace netsmith {
namespace {

constexpr int failure = 1;
constexpr int misuse = 2;

int complain(const QString& message, int status) {
    std::fprintf(stderr, "netsmith-gui: %s\n", qUtf8Printable(message));
    return status;
}

int saveScreenshot(QWidget& window, const std::filesystem::path& path) {
    QBuffer png;
    QImageWriter writer(&png, "png");
    writer.setCompression(20);
    if (!writer.write(window.grab().toImage())) return complain(writer.errorString(), failure);
    try {
        writeFile(path, std::string_view(png.data()));
    } catch (const Error& error) {
        return complain(toQString(error.message()), failure);
    }
    return 0;
}

int takeScreenshot(MainWindow& window, Document& document, bool hasFile, const std::filesystem::path& path) {
    if (!hasFile) return saveScreenshot(window, path);
    QEventLoop loop;
    QObject::connect(&document, &Document::openFailed, &loop,
                     [&](const QString& message) { loop.exit(complain(message, failure)); });
    QObject::connect(&window.workspace().graphView(), &GraphView::drawn, &loop, &QEventLoop::quit);
    const int status = loop.exec();
    return status != 0 ? status : saveScreenshot(window, path);
}

} // namespace

int launch(const Backends& backends) {
    QApplication::setOrganizationName("Netsmith");
    QApplication::setApplicationName("Netsmith");
    QApplication::setApplicationVersion(NETSMITH_VERSION);

    QCommandLineParser parser;
    parser.setApplicationDescription(QApplication::translate("Launch", "A workbench for ONNX models."));
    const QCommandLineOption help = parser.addHelpOption();
    const QCommandLineOption version = parser.addVersionOption();
    const QCommandLineOption screenshot(
        "screenshot", QApplication::translate("Launch", "Save the window once the graph is drawn, and exit."),
        "OUT.png");
    parser.addOption(screenshot);
    parser.addPositionalArgument("FILE", QApplication::translate("Launch", "A model or a project."), "[FILE]");
    if (!parser.parse(QApplication::arguments())) return complain(parser.errorText(), misuse);
    if (parser.isSet(help) || parser.isSet("help-all")) parser.showHelp();
    if (parser.isSet(version)) parser.showVersion();
    const QStringList files = parser.positionalArguments();
    if (files.size() > 1) return complain(QApplication::translate("Launch", "Give one file at most."), misuse);

    // The file loads while the window is built.
    Document document(backends);
    if (!files.isEmpty()) document.open(toPath(files.front()));
    const bool interactive = !parser.isSet(screenshot);
    MainWindow window(document);
    if (interactive) window.resumeSession();
    window.show();
    return interactive ? QApplication::exec()
                       : takeScreenshot(window, document, !files.isEmpty(), toPath(parser.value(screenshot)));
}

} // namespace netsmith
