#pragma once

#include "widgets/plots/Chart.h"

#include <QWidget>

#include <filesystem>
#include <unordered_set>

class QBoxLayout;
class QMenu;

namespace netsmith {

class PlotCanvas;

/// A chart in the theme's colours, below a row of controls. The wheel zooms, dragging pans and a double click resets.
class Plot : public QWidget {
    Q_OBJECT

public:
    explicit Plot(QWidget* parent = nullptr);

    const Chart& chart() const { return m_chart; }
    void setChart(Chart chart);
    /// Highlights the marks of these nodes.
    void setSelection(const std::vector<NodeId>& nodes);
    bool isHighlighted(const Chart::Mark& mark) const;

    /// Adds to the row above the chart.
    void addControl(QWidget* control);
    /// Holds PNG, PDF and CSV, and takes further formats.
    QMenu& exportMenu() const { return *m_exportMenu; }
    /// As PNG, PDF or CSV, by the extension. Throws if it cannot be written.
    void save(const std::filesystem::path& path) const;

    /// The widget that takes the mouse, and where a mark of the chart is on it.
    QWidget* canvas() const;
    QPoint positionOf(const Chart::Series& series, const Chart::Mark& mark) const;

signals:
    /// By a click, or by the arrow keys.
    void nodesChosen(const std::vector<netsmith::NodeId>& nodes);
    void exportFailed(const QString& message);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void askToSave(const QString& format);
    void step(int direction);

    Chart m_chart;
    std::unordered_set<NodeId> m_selection;
    PlotCanvas* m_canvas;
    QBoxLayout* m_controls;
    QMenu* m_exportMenu;
    QPoint m_pressed;
};

} // namespace netsmith
