#pragma once

#include "widgets/document/Document.h"

#include <QTemporaryDir>
#include <QWidget>

class QComboBox;
class QLabel;
class QSlider;
class QStackedWidget;

namespace netsmith {

class AnswerPane;
class EmptyState;
class Filmstrip;

/// Runs the model on the document's input, and beside it another target or another point of the history.
class ImagePage : public QWidget {
    Q_OBJECT

public:
    explicit ImagePage(Document& document, QWidget* parent = nullptr);

    /// Lists the folder in the filmstrip, and runs its first file.
    void openFolder(const std::filesystem::path& folder);

    /// Saves what is shown, by the extension: .json, .csv, or a picture.
    void saveShown(const std::filesystem::path& file);
    /// Runs every file of the filmstrip, and writes the answers to .json or .csv.
    void saveAll(const std::filesystem::path& file);

signals:
    void processingRequested();

protected:
    void showEvent(QShowEvent* event) override;

private:
    /// A model at one point of the history on one target, compiled by the first job that needs it.
    struct Engine;
    struct Side {
        explicit Side(Jobs& jobs) : runner(jobs, JobRunner::Errors::ByOwner) {}

        JobRunner runner;
        AnswerPane* pane = nullptr;
        std::shared_ptr<Engine> engine;
        QString title;
    };

    QWidget* createToolBar();
    QWidget* createThresholds();
    void listFolder(const std::filesystem::path& folder, bool chooseFirst);
    void browse();
    void paste();
    void modelChanged();
    void listComparisons();
    void runWhenShown();
    void run();
    void start(Side& side, std::size_t position, const std::string& target, const QString& title);
    void readThresholds();
    void showThresholds();
    Feeds shownThresholds(double score) const;

    Document& m_document;
    Side m_main;
    Side m_other;
    JobRunner m_lister;

    bool m_stale = true;
    bool m_samplesListed = false;
    /// As the model ships them. Nothing without a stage `nms`.
    std::optional<std::pair<double, double>> m_shippedThresholds;
    std::optional<QTemporaryDir> m_pasted;

    QStackedWidget* m_pages;
    EmptyState* m_empty;
    EmptyState* m_needsProcessing;
    QWidget* m_panes;
    Filmstrip* m_filmstrip;
    QComboBox* m_comparison = nullptr;
    QWidget* m_saveButton = nullptr;
    QWidget* m_thresholds = nullptr;
    QSlider* m_score = nullptr;
    QSlider* m_iou = nullptr;
    QLabel* m_scoreText = nullptr;
    QLabel* m_iouText = nullptr;
};

} // namespace netsmith
