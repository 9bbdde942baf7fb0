#pragma once

#include "widgets/document/Document.h"

#include <QWidget>

class QCheckBox;
class QLabel;
class QPushButton;
class QStackedWidget;

namespace netsmith {

/// Runs every model on every video and camera, as a mosaic with a timeline of the stages.
class StreamPage : public QWidget {
    Q_OBJECT

public:
    explicit StreamPage(Document& document, QWidget* parent = nullptr);

    /// These start the streams anew.
    void addVideo(const std::filesystem::path& file);
    void addCamera(int number);
    /// An end-to-end model, to run beside the document's.
    void addModel(const std::filesystem::path& file);
    void start();

private:
    /// A file, or else a camera.
    struct Source {
        std::filesystem::path file;
        int camera = 0;

        QString name() const;
    };
    /// What the job and the widgets share.
    struct Live;
    class Mosaic;
    class Timeline;

    QWidget* createToolBar();
    void browse();
    void clear();
    void refresh();

    Document& m_document;
    JobRunner m_runner;
    std::vector<Source> m_sources;
    std::vector<std::filesystem::path> m_models;
    std::shared_ptr<Live> m_live;
    /// Held by the job that runs: the next can open a camera only once the last has let go of it.
    std::shared_ptr<std::mutex> m_turn = std::make_shared<std::mutex>();
    QTimer m_ticker;

    QStackedWidget* m_pages;
    Mosaic* m_mosaic;
    Timeline* m_timeline;
    QPushButton* m_startButton = nullptr;
    QCheckBox* m_pipelined = nullptr;
};

} // namespace netsmith
