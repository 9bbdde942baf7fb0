#pragma once

#include <QTabWidget>

#include <filesystem>

namespace netsmith {

class Document;
class ImagePage;
class StreamPage;

/// Images, video and evaluation.
class InferenceTab : public QTabWidget {
    Q_OBJECT

public:
    explicit InferenceTab(Document& document, QWidget* parent = nullptr);

    /// They follow the document's input and model by themselves.
    void showImages();
    /// Adds the video to the streams.
    void play(const std::filesystem::path& video);

signals:
    void processingRequested();

private:
    ImagePage* m_images;
    StreamPage* m_streams;
};

} // namespace netsmith
