#include "widgets/graph/GraphExport.h"

#include "core/io/Files.h"
#include "widgets/graph/ScenePainter.h"

#include <QBuffer>
#include <QFontInfo>
#include <QPainter>
#include <QSvgGenerator>

#include <cmath>

namespace netsmith {
namespace {

constexpr int pictureMargin = 20;
/// Qt writes six digits of each coordinate.
constexpr int longestSvgSide = 999'999;
/// What QPainter and most image viewers take.
constexpr double longestPngSide = 32'000;
constexpr double mostPngPixels = 100e6;
constexpr double largestPngScale = 2;
constexpr double smallestPngScale = 0.5;

struct GraphPicture {
    const Scene& scene;
    const Look& look;
    const Colouring& colouring;
    const QPalette& palette;

    QSize legendSize() const {
        return colouring.empty() ? QSize(0, 0) : colouring.legendSize(scene.request().font) + QSize(0, pictureMargin);
    }

    QSizeF size() const {
        return {std::max<double>(scene.bounds().width(), legendSize().width()) + 2 * pictureMargin,
                scene.bounds().height() + legendSize().height() + 2 * pictureMargin};
    }

    void paint(QPaintDevice& device, double scale) const {
        QPainter painter(&device);
        const Viewpoint viewpoint{QPointF(-pictureMargin, -pictureMargin - legendSize().height()), scale, scale,
                                  (size() * scale).toSize()};
        ScenePainter().paint(painter, scene, look, {}, viewpoint, ScenePainter::Detail::Full);
        if (colouring.empty()) return;
        painter.scale(scale, scale);
        painter.translate(pictureMargin, pictureMargin);
        colouring.paintLegend(painter, scene.request().font, palette);
    }
};

void writeSvg(const GraphPicture& picture, QBuffer& output) {
    const double longest = std::max(picture.size().width(), picture.size().height());
    if (longest > longestSvgSide)
        throw Error(
            msg("The graph is %1 pixels long, and an SVG file may be %2. Show a node's neighbourhood or cut the "
                "model, and export that.",
                qRound64(longest), longestSvgSide));
    QSvgGenerator generator;
    generator.setOutputDevice(&output);
    generator.setResolution(96);
    generator.setSize(picture.size().toSize());
    generator.setViewBox(QRect(QPoint(), picture.size().toSize()));
    picture.paint(generator, 1);

    // Qt writes the family as it was asked for, such as "Sans Serif", which browsers do not know and draw with serifs.
    const QFont& font = picture.scene.request().font;
    const auto attribute = [](const QString& family) { return ("font-family=\"" + family + '"').toUtf8(); };
    const QString families = "'" + QFontInfo(font).family().toHtmlEscaped() + "', sans-serif";
    output.buffer().replace(attribute(font.family()), attribute(families));
}

void writePng(const GraphPicture& picture, QIODevice& output, Progress& progress) {
    const QSizeF size = picture.size();
    const double scale = std::min({largestPngScale, longestPngSide / std::max(size.width(), size.height()),
                                   std::sqrt(mostPngPixels / size.width() / size.height())});
    if (scale < smallestPngScale)
        throw Error(msg("The graph is %1 by %2 pixels, too large to be read in a PNG file. Export it as SVG, or show a "
                        "node's neighbourhood and export that.",
                        qRound64(size.width()), qRound64(size.height())));
    QImage image((size * scale).toSize(), QImage::Format_RGB32);
    if (image.isNull()) throw std::bad_alloc();
    picture.paint(image, scale);
    progress.check();
    if (!image.save(&output, "PNG")) throw Error(msg("The picture of the graph could not be encoded as PNG."));
}

} // namespace

void exportScene(const Scene& scene, const Look& look, const Colouring& colouring, const QPalette& palette,
                 const std::filesystem::path& path, Progress& progress) {
    const std::string extension = extensionOf(path);
    if (extension != ".svg" && extension != ".png")
        throw Error(msg("'%1' must end in .svg or .png to hold a picture of the graph.", path));
    progress.report(msg("Drawing the graph"));
    const GraphPicture picture{scene, look, colouring, palette};
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (extension == ".svg")
        writeSvg(picture, buffer);
    else
        writePng(picture, buffer, progress);
    progress.check();
    writeFile(path, std::string_view(buffer.data()));
}

} // namespace netsmith
