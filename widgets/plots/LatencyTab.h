#pragma once

#include "widgets/document/Document.h"
#include "widgets/plots/LatencyRun.h"

#include <QWidget>

class QComboBox;
class QStackedWidget;

namespace netsmith {

class ListTable;
class Plot;

/// Where the current model spends its time on the document's target. Earlier runs can be laid over it.
class LatencyTab : public QWidget {
    Q_OBJECT

public:
    explicit LatencyTab(Document& document, QWidget* parent = nullptr);

    /// Measures, as a job.
    void run();

private:
    QWidget* createResults();
    void show(LatencyRun measured);
    void forgetCurrent();
    void drawChart();
    void fillTable();
    void markSelectedRow();
    void colourGraph();
    void askToSaveTrace();

    Document& m_document;
    JobRunner m_runner;
    std::shared_ptr<const LatencyRun> m_current;
    /// Newest first.
    std::vector<std::shared_ptr<const LatencyRun>> m_earlier;
    int m_measured = 0;
    QStackedWidget* m_pages;
    Plot* m_plot = nullptr;
    ListTable* m_table = nullptr;
    QComboBox* m_view = nullptr;
    QComboBox* m_order = nullptr;
    QComboBox* m_overlay = nullptr;
};

} // namespace netsmith
