#pragma once

#include "widgets/plots/Chart.h"

#include <QWidget>

#include <functional>

class QCPTextElement;
class QCustomPlot;

namespace netsmith {

/// Draws a chart with QCustomPlot, whose header is slow to compile and so is included by this class alone.
class PlotCanvas : public QObject {
public:
    using Predicate = std::function<bool(const Chart::Mark&)>;

    /// `chart` must outlive it. `highlighted` is asked whenever it draws.
    PlotCanvas(const Chart& chart, Predicate highlighted, QWidget* parent);

    QWidget* widget() const;
    /// After a change of the chart's marks, of the highlights or of the theme.
    void redraw();
    /// Shows the whole chart.
    void fit();

    QPointF positionOf(const Chart::Series& series, const Chart::Mark& mark) const;
    /// Null if there is none near. Only marks with a tooltip count.
    const Chart::Mark* markAt(QPointF position) const;

    /// These return whether the file was written.
    bool savePng(const QString& path) const;
    bool savePdf(const QString& path) const;

private:
    void styleAxes();
    void draw(const Chart::Series& series, const QColor& colour, bool asHighlight);
    void drawBars(const Chart::Series& series, const QColor& colour);
    void drawSpans(const Chart::Series& series, const QColor& colour);
    void drawCurve(const Chart::Series& series, const QColor& colour, bool asHighlight);
    void drawPictures();

    const Chart& m_chart;
    Predicate m_highlighted;
    QCustomPlot* m_plot;
    QCPTextElement* m_title;
    QCPTextElement* m_caption;
};

} // namespace netsmith
