#include "widgets/plots/PlotCanvas.h"

#include "widgets/theme/Theme.h"

#include <qcustomplot.h>

#include <cmath>

namespace netsmith {
namespace {

using Kind = Chart::Series::Kind;

constexpr double spanHeight = 0.6;

/// Names as many categories as have room.
class CategoryTicker final : public QCPAxisTicker {
public:
    CategoryTicker(QStringList names, const QCPAxis* axis) : m_names(std::move(names)), m_axis(axis) {}

protected:
    double getTickStep(const QCPRange& range) override {
        const int length = m_axis->orientation() == Qt::Horizontal ? m_axis->parentPlot()->viewport().width()
                                                                   : m_axis->parentPlot()->viewport().height();
        const double room = 1.7 * QFontMetrics(m_axis->tickLabelFont()).height();
        return std::max(1.0, std::ceil(range.size() * room / std::max(length, 1)));
    }
    int getSubTickCount(double /*tickStep*/) override { return 0; }
    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
        constexpr int widest = 116;
        return QFontMetrics(m_axis->tickLabelFont()).elidedText(m_names.value(qRound(tick)), Qt::ElideLeft, widest);
    }

private:
    QStringList m_names;
    const QCPAxis* m_axis;
};

/// A text that is cut where the plot ends, in place of widening it.
class Heading final : public QCPTextElement {
public:
    Heading(QCustomPlot* plot, const QFont& font, const QMargins& margins) : QCPTextElement(plot, {}, font) {
        setTextFlags(Qt::AlignLeft | Qt::AlignVCenter);
        setMargins(margins);
    }

protected:
    QSize minimumOuterSizeHint() const override { return {0, QCPTextElement::minimumOuterSizeHint().height()}; }
};

QColor translucent(QColor colour, float alpha) {
    colour.setAlphaF(alpha);
    return colour;
}

void styleAxis(QCPAxis* axis, const Chart::Axis& settings, const QFont& font, bool visible) {
    const ThemeColours& colours = Theme::colours();
    const bool named = !settings.categories.empty();
    QFont small = font;
    small.setPointSizeF(font.pointSizeF() * 0.88);
    axis->setVisible(visible);
    axis->setLabel(settings.title);
    axis->setLabelFont(small);
    axis->setLabelColor(colours.muted);
    axis->setTickLabelFont(small);
    axis->setTickLabelColor(colours.muted);
    axis->setTickLabelRotation(named && axis->orientation() == Qt::Horizontal ? -35 : 0);
    axis->setBasePen(axis->orientation() == Qt::Horizontal ? QPen(colours.border) : QPen(Qt::NoPen));
    axis->setTickPen(Qt::NoPen);
    axis->setSubTicks(false);
    axis->setNumberFormat("g");
    axis->grid()->setVisible(!named);
    axis->grid()->setPen(QPen(translucent(colours.border, 0.55F)));
    axis->grid()->setZeroLinePen(QPen(colours.border));
    axis->setScaleType(settings.logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    if (named)
        axis->setTicker(QSharedPointer<CategoryTicker>::create(settings.categories, axis));
    else if (settings.logarithmic)
        axis->setTicker(QSharedPointer<QCPAxisTickerLog>::create());
    else
        axis->setTicker(QSharedPointer<QCPAxisTicker>::create());
}

void fitAxis(QCPAxis* axis, const Chart::Axis& settings, std::vector<double> values) {
    if (!settings.categories.empty()) {
        // A few bars keep a sensible width.
        const auto count = static_cast<double>(settings.categories.size());
        const double least = axis->orientation() == Qt::Horizontal ? 8 : 3;
        return axis->setRange((count - 1) / 2, std::max(count + 0.4, least), Qt::AlignCenter);
    }
    std::erase_if(values, [&](double value) { return !std::isfinite(value) || (settings.logarithmic && value <= 0); });
    if (values.empty()) return axis->setRange(settings.logarithmic ? 1 : 0, 10);
    const auto [low, high] = std::ranges::minmax(values);
    if (settings.logarithmic) return axis->setRange(low / 1.6, high * 1.6);
    const double margin = high > low ? (high - low) * 0.04 : std::max(std::abs(high), 1.0);
    axis->setRange(low == 0 && axis->orientation() == Qt::Vertical ? 0 : low - margin, high + margin);
}

} // namespace

PlotCanvas::PlotCanvas(const Chart& chart, Predicate highlighted, QWidget* parent)
    : QObject(parent), m_chart(chart), m_highlighted(std::move(highlighted)), m_plot(new QCustomPlot(parent)) {
    QFont bold = parent->font();
    bold.setWeight(QFont::DemiBold);
    QFont small = parent->font();
    small.setPointSizeF(small.pointSizeF() * 0.88);
    m_title = new Heading(m_plot, bold, {14, 10, 14, 0});
    m_caption = new Heading(m_plot, small, {14, 0, 14, 0});

    QCPLayoutGrid* layout = m_plot->plotLayout();
    layout->setRowSpacing(2);
    for (int row = 0; row < 3; ++row)
        layout->insertRow(0);
    layout->addElement(0, 0, m_title);
    layout->addElement(1, 0, m_caption);
    auto* legendRow = new QCPLayoutGrid;
    layout->addElement(2, 0, legendRow);
    layout->setRowStretchFactors({0.001, 0.001, 0.001, 1});
    legendRow->addElement(0, 0, m_plot->legend);
    legendRow->addElement(0, 1, new QCPLayoutElement(m_plot));
    legendRow->setColumnStretchFactors({0.001, 1});
    m_plot->legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);
    m_plot->legend->setColumnSpacing(16);
    m_plot->legend->setMargins({14, 2, 0, 0});
    m_plot->legend->setIconSize(16, 10);
    m_plot->legend->setFont(small);
    m_plot->legend->setBorderPen(Qt::NoPen);
    m_plot->legend->setBrush(Qt::NoBrush);
    m_plot->legend->setVisible(true);
    m_plot->setAutoAddPlottableToLegend(false);
    m_plot->axisRect()->setMinimumMargins({14, 8, 18, 10});
    m_plot->setMinimumSize(240, 170);
    m_plot->setFocusPolicy(Qt::StrongFocus);
}

QWidget* PlotCanvas::widget() const {
    return m_plot;
}

void PlotCanvas::styleAxes() {
    const bool hasAxes = !m_chart.series.empty();
    styleAxis(m_plot->xAxis, m_chart.x, m_plot->font(), hasAxes);
    styleAxis(m_plot->yAxis, m_chart.y, m_plot->font(), hasAxes);
    const bool alongX = !m_chart.x.categories.empty() || !m_chart.y.categories.empty();
    const Qt::Orientations directions = alongX ? Qt::Horizontal : Qt::Horizontal | Qt::Vertical;
    m_plot->axisRect()->setRangeDrag(directions);
    m_plot->axisRect()->setRangeZoom(directions);
    m_plot->setInteractions(hasAxes ? QCP::iRangeDrag | QCP::iRangeZoom : QCP::Interactions());
}

void PlotCanvas::redraw() {
    const ThemeColours& colours = Theme::colours();
    m_plot->clearPlottables();
    m_plot->clearItems();
    m_plot->legend->clearItems();
    m_plot->setBackground(colours.base);
    m_plot->legend->setTextColor(colours.text);
    m_title->setText(m_chart.title);
    m_title->setTextColor(colours.text);
    m_caption->setText(m_chart.caption);
    m_caption->setTextColor(colours.muted);
    styleAxes();
    drawPictures();
    for (const Chart::Series& series : m_chart.series) {
        draw(series, series.kind == Kind::Guide ? colours.muted : colours.series.at(series.colour), false);
        Chart::Series chosen{series.kind, {}, 0, {}, series.width, series.offset};
        std::ranges::copy_if(series.marks, std::back_inserter(chosen.marks), m_highlighted);
        if (!chosen.marks.empty()) draw(chosen, colours.text, true);
    }
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void PlotCanvas::draw(const Chart::Series& series, const QColor& colour, bool asHighlight) {
    const int first = m_plot->plottableCount();
    if (series.kind == Kind::Bars)
        drawBars(series, colour);
    else if (series.kind == Kind::Spans)
        drawSpans(series, colour);
    else
        drawCurve(series, colour, asHighlight);
    if (series.name.isEmpty()) return;
    m_plot->plottable(first)->setName(series.name);
    m_plot->plottable(first)->addToLegend();
}

void PlotCanvas::drawBars(const Chart::Series& series, const QColor& colour) {
    auto* bars = new QCPBars(m_plot->xAxis, m_plot->yAxis);
    bars->setPen(Qt::NoPen);
    bars->setBrush(colour);
    bars->setWidth(series.width);
    auto* spread = new QCPErrorBars(m_plot->xAxis, m_plot->yAxis);
    spread->setDataPlottable(bars);
    spread->setPen(QPen(translucent(Theme::colours().text, 0.7F)));
    spread->setWhiskerWidth(0);
    spread->setSymbolGap(0);
    for (const Chart::Mark& mark : series.marks) {
        bars->addData(mark.x + series.offset, mark.y);
        spread->addData(mark.extent ? mark.y - mark.extent->first : qQNaN(),
                        mark.extent ? mark.extent->second - mark.y : qQNaN());
    }
}

void PlotCanvas::drawSpans(const Chart::Series& series, const QColor& colour) {
    // Empty bars stand for the spans in the legend.
    drawBars({}, colour);
    for (const Chart::Mark& mark : series.marks) {
        auto* span = new QCPItemRect(m_plot);
        span->topLeft->setCoords(mark.extent.value().first, mark.y + spanHeight / 2);
        span->bottomRight->setCoords(mark.extent.value().second, mark.y - spanHeight / 2);
        span->setPen(QPen(translucent(Theme::colours().base, 0.6F)));
        span->setBrush(colour);
    }
}

void PlotCanvas::drawCurve(const Chart::Series& series, const QColor& colour, bool asHighlight) {
    QCPGraph* graph = m_plot->addGraph();
    QVector<double> xs;
    QVector<double> ys;
    for (const Chart::Mark& mark : series.marks) {
        xs << mark.x;
        ys << mark.y;
    }
    graph->setData(xs, ys, series.kind != Kind::Points);
    graph->setAdaptiveSampling(false);
    graph->setPen(
        QPen(colour, series.kind == Kind::Line ? 1.8 : 1, series.kind == Kind::Guide ? Qt::DashLine : Qt::SolidLine));
    if (series.kind == Kind::Area) {
        graph->setLineStyle(QCPGraph::lsStepCenter);
        graph->setBrush(translucent(colour, 0.3F));
    } else if (series.kind == Kind::Points || asHighlight) {
        graph->setLineStyle(QCPGraph::lsNone);
        const QColor fill = asHighlight ? colour : translucent(colour, 0.65F);
        graph->setScatterStyle({QCPScatterStyle::ssCircle, QPen(fill, 0), fill, asHighlight ? 10 : series.width});
    }
}

void PlotCanvas::drawPictures() {
    constexpr int side = 512;
    const auto count = static_cast<double>(m_chart.pictures.size());
    for (double place = 0; const Chart::Picture& picture : m_chart.pictures) {
        auto* item = new QCPItemPixmap(m_plot);
        item->setPixmap(QPixmap::fromImage(picture.image.scaled(
            picture.image.size().scaled(side, side, Qt::KeepAspectRatio).expandedTo({side / 8, side / 8}))));
        item->setScaled(true, Qt::KeepAspectRatio, Qt::FastTransformation);
        item->setPen(QPen(Theme::colours().border));
        auto* caption = new QCPItemText(m_plot);
        caption->setText(picture.caption);
        caption->setFont(m_caption->font());
        caption->setColor(Theme::colours().text);
        caption->setPositionAlignment(Qt::AlignLeft | Qt::AlignTop);
        for (QCPItemPosition* position : {item->topLeft, item->bottomRight, caption->position})
            position->setType(QCPItemPosition::ptAxisRectRatio);
        caption->position->setCoords(place / count, 0);
        item->topLeft->setType(QCPItemPosition::ptAbsolute);
        item->topLeft->setParentAnchor(caption->bottomLeft);
        item->topLeft->setCoords(1, 4);
        item->bottomRight->setCoords(++place / count - 0.015, 0.99);
    }
}

void PlotCanvas::fit() {
    std::vector<double> xs;
    std::vector<double> ys;
    for (const Chart::Series& series : m_chart.series) {
        if (series.kind == Kind::Bars) ys.push_back(0);
        for (const Chart::Mark& mark : series.marks) {
            xs.push_back(mark.x);
            ys.push_back(mark.y);
            std::vector<double>& spread = series.kind == Kind::Spans ? xs : ys;
            if (mark.extent) spread.insert(spread.end(), {mark.extent->first, mark.extent->second});
        }
    }
    fitAxis(m_plot->xAxis, m_chart.x, std::move(xs));
    fitAxis(m_plot->yAxis, m_chart.y, std::move(ys));
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

QPointF PlotCanvas::positionOf(const Chart::Series& series, const Chart::Mark& mark) const {
    return {m_plot->xAxis->coordToPixel(mark.x + series.offset),
            m_plot->yAxis->coordToPixel(series.kind == Kind::Bars ? mark.y / 2 : mark.y)};
}

const Chart::Mark* PlotCanvas::markAt(QPointF position) const {
    if (!m_plot->axisRect()->rect().adjusted(0, 0, 0, 2).contains(position.toPoint())) return nullptr;
    const double x = m_plot->xAxis->pixelToCoord(position.x());
    const double y = m_plot->yAxis->pixelToCoord(position.y());
    const Chart::Mark* nearest = nullptr;
    constexpr double reach = 12;
    double least = reach;
    for (const Chart::Series& series : m_chart.series)
        for (const Chart::Mark& mark : series.marks) {
            if (mark.toolTip.isEmpty()) continue;
            double distance = QLineF(position, positionOf(series, mark)).length();
            // The whole column counts, so that a short bar is as easy to hit as a tall one.
            if (!m_chart.x.categories.empty()) distance = 2 * reach * std::abs(x - mark.x - series.offset);
            if (series.kind == Kind::Spans && std::abs(y - mark.y) <= spanHeight / 2 && x >= mark.extent->first &&
                x <= mark.extent->second)
                return &mark;
            if (distance < least) std::tie(nearest, least) = std::pair(&mark, distance);
        }
    return nearest;
}

bool PlotCanvas::savePng(const QString& path) const {
    return m_plot->savePng(path, 0, 0, 2);
}

bool PlotCanvas::savePdf(const QString& path) const {
    return m_plot->savePdf(path, 0, 0, QCP::epNoCosmetic, "Netsmith", m_chart.title);
}

} // namespace netsmith
