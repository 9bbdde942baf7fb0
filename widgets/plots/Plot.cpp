#include "widgets/plots/Plot.h"

#include "core/Error.h"
#include "core/Text.h"
#include "core/io/Files.h"
#include "core/io/Table.h"
#include "widgets/common/Buttons.h"
#include "widgets/common/Dialogs.h"
#include "widgets/common/Text.h"
#include "widgets/plots/PlotCanvas.h"
#include "widgets/theme/Theme.h"

#include <QApplication>
#include <QBoxLayout>
#include <QMenu>
#include <QMouseEvent>
#include <QToolTip>

namespace netsmith {
namespace {

std::string marksAsCsv(const Chart& chart) {
    std::string text = toCsvLine({"series", chart.x.title.toStdString(), chart.y.title.toStdString(), "source"});
    for (const Chart::Series& series : chart.series)
        for (const Chart::Mark& mark : series.marks)
            text += toCsvLine(
                {series.name.toStdString(), toText(mark.x, 9), toText(mark.y, 9), chart.caption.toStdString()});
    return text;
}

} // namespace

Plot::Plot(QWidget* parent)
    : QWidget(parent), m_canvas(new PlotCanvas(
                           m_chart, [this](const Chart::Mark& mark) { return isHighlighted(mark); }, this)),
      m_controls(new QHBoxLayout), m_exportMenu(new QMenu(this)) {
    for (const QString format : {"PNG", "PDF", "CSV"})
        m_exportMenu->addAction(tr("Export as %1…").arg(format), this, [this, format] { askToSave(format); });
    QToolButton* exportButton = iconButton("export", tr("Export the chart"), [] {});
    exportButton->setMenu(m_exportMenu);
    exportButton->setPopupMode(QToolButton::InstantPopup);

    auto* row = new QHBoxLayout;
    row->setContentsMargins(8, 4, 8, 4);
    m_controls->setSpacing(6);
    row->addLayout(m_controls);
    row->addStretch();
    row->addWidget(iconButton("fit", tr("Show the whole chart"), [this] { m_canvas->fit(); }));
    row->addWidget(exportButton);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(row);
    layout->addWidget(canvas(), 1);

    canvas()->installEventFilter(this);
    connect(&Theme::instance(), &Theme::changed, this, [this] { m_canvas->redraw(); });
    m_canvas->redraw();
}

void Plot::setChart(Chart chart) {
    m_chart = std::move(chart);
    canvas()->setAccessibleName(m_chart.title);
    canvas()->setAccessibleDescription(m_chart.caption);
    m_canvas->redraw();
    m_canvas->fit();
}

void Plot::setSelection(const std::vector<NodeId>& nodes) {
    m_selection = {nodes.begin(), nodes.end()};
    m_canvas->redraw();
}

bool Plot::isHighlighted(const Chart::Mark& mark) const {
    return std::ranges::any_of(mark.nodes, [this](NodeId node) { return m_selection.contains(node); });
}

void Plot::addControl(QWidget* control) {
    m_controls->addWidget(control);
}

QWidget* Plot::canvas() const {
    return m_canvas->widget();
}

QPoint Plot::positionOf(const Chart::Series& series, const Chart::Mark& mark) const {
    return m_canvas->positionOf(series, mark).toPoint();
}

void Plot::save(const std::filesystem::path& path) const {
    const std::string extension = extensionOf(path);
    if (extension == ".csv") return writeFile(path, m_chart.csv.empty() ? marksAsCsv(m_chart) : m_chart.csv);
    if (extension != ".png" && extension != ".pdf")
        throw Error(msg("A chart is saved as .png, .pdf or .csv, which '%1' is not.", path.filename()));
    const TemporaryFolder folder;
    const QString drawn = toQString(folder.path() / ("chart" + extension));
    if (!(extension == ".png" ? m_canvas->savePng(drawn) : m_canvas->savePdf(drawn)))
        throw Error(msg("The chart could not be drawn into '%1'.", path));
    writeFile(path, readFile(toPath(drawn)));
}

void Plot::askToSave(const QString& format) {
    const QString extension = "." + format.toLower();
    askFileToSave(this, tr("Export the chart"), toPath("chart" + extension), format + " (*" + extension + ")",
                  [this](const std::filesystem::path& path) {
                      try {
                          save(path);
                      } catch (const Error& error) {
                          emit exportFailed(toQString(error.message()));
                      }
                  });
}

void Plot::step(int direction) {
    if (m_chart.series.empty() || m_chart.series.front().marks.empty()) return;
    const std::vector<Chart::Mark>& marks = m_chart.series.front().marks;
    const auto current = std::ranges::find_if(marks, [this](const Chart::Mark& mark) { return isHighlighted(mark); });
    auto place = current == marks.end() ? 0 : current - marks.begin();
    for (; place >= 0 && place < std::ssize(marks); place += direction)
        if (!marks[place].nodes.empty() && !isHighlighted(marks[place])) {
            emit nodesChosen(std::vector(marks[place].nodes));
            return;
        }
}

bool Plot::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        const Chart::Mark* mark = m_canvas->markAt(help->pos());
        QToolTip::showText(help->globalPos(), mark != nullptr ? plainToolTip(mark->toolTip) : QString(), canvas());
        return true;
    }
    if (event->type() == QEvent::KeyPress) {
        const int key = static_cast<QKeyEvent*>(event)->key();
        if (key != Qt::Key_Left && key != Qt::Key_Right) return false;
        step(key == Qt::Key_Left ? -1 : 1);
        return true;
    }
    if (event->type() == QEvent::MouseButtonDblClick) m_canvas->fit();
    if (event->type() == QEvent::MouseButtonPress) m_pressed = static_cast<QMouseEvent*>(event)->pos();
    if (event->type() == QEvent::MouseButtonRelease) {
        const auto* mouse = static_cast<QMouseEvent*>(event);
        const bool isClick = mouse->button() == Qt::LeftButton &&
                             (mouse->pos() - m_pressed).manhattanLength() < QApplication::startDragDistance();
        if (const Chart::Mark* mark = m_canvas->markAt(mouse->position());
            isClick && mark != nullptr && !mark->nodes.empty())
            emit nodesChosen(std::vector(mark->nodes));
    }
    return false;
}

} // namespace netsmith
