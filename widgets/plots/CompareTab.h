#pragma once

#include "widgets/document/Document.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QSpinBox;
class QStackedWidget;

namespace netsmith {

class PathField;
class Plot;
struct TensorPair;

/// The error per layer between any two points of the history, each on any target, and a close look at the selected one.
class CompareTab : public QWidget {
    Q_OBJECT

public:
    explicit CompareTab(Document& document, QWidget* parent = nullptr);

    /// Compares what the form says, as a job.
    void run();

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Side {
        QComboBox* position = nullptr;
        QComboBox* target = nullptr;
    };
    struct Result;

    QWidget* createForm();
    QWidget* createResults();
    void resetForm();
    void show(std::shared_ptr<const Result> result);
    void drawOverview();
    void inspectSelection();
    void inspect(std::size_t layer);
    void fetchValues();
    void drawDetail();

    Document& m_document;
    JobRunner m_runner;
    JobRunner m_inspector;
    Side m_first;
    Side m_second;
    PathField* m_samples = nullptr;
    QComboBox* m_processing = nullptr;
    QStackedWidget* m_pages;
    QLabel* m_notes = nullptr;
    Plot* m_overview = nullptr;
    QComboBox* m_figure = nullptr;
    Plot* m_detail = nullptr;
    QComboBox* m_detailView = nullptr;
    QSpinBox* m_channel = nullptr;

    std::shared_ptr<const Result> m_result;
    /// The layer that the detail shows or is about to, and its values once they have come.
    std::optional<std::size_t> m_layer;
    std::shared_ptr<const TensorPair> m_values;
};

} // namespace netsmith
