#include "widgets/inference/InferenceTab.h"

#include "widgets/inference/EvaluationPage.h"
#include "widgets/inference/ImagePage.h"
#include "widgets/inference/StreamPage.h"

namespace netsmith {

InferenceTab::InferenceTab(Document& document, QWidget* parent)
    : QTabWidget(parent), m_images(new ImagePage(document)), m_streams(new StreamPage(document)) {
    setObjectName("inference");
    setDocumentMode(true);
    auto* evaluation = new EvaluationPage(document);
    addTab(m_images, tr("Images"));
    addTab(m_streams, tr("Video"));
    addTab(evaluation, tr("Evaluation"));
    connect(m_images, &ImagePage::processingRequested, this, &InferenceTab::processingRequested);
    connect(evaluation, &EvaluationPage::imageChosen, &document, &Document::setInput);
    connect(&document, &Document::inputChanged, this, &InferenceTab::showImages);
}

void InferenceTab::showImages() {
    setCurrentWidget(m_images);
}

void InferenceTab::play(const std::filesystem::path& video) {
    setCurrentWidget(m_streams);
    m_streams->addVideo(video);
}

} // namespace netsmith
