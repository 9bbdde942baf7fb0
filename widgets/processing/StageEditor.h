#pragma once

#include "core/processing/Preview.h"

#include <QWidget>

class QLabel;
class QListWidget;
class QMenu;
class QScrollArea;
class QToolButton;

namespace netsmith {

class ImageView;

/// The stages as a list with a thumbnail each, and the settings and picture of the chosen one.
class StageEditor : public QWidget {
    Q_OBJECT

public:
    explicit StageEditor(QWidget* parent = nullptr);

    const Processing& processing() const { return m_processing; }
    void setProcessing(Processing processing);
    /// Of the processing as it is now.
    void setPreview(Preview preview);

signals:
    /// By the user.
    void edited();

private:
    /// The rows are the image, the stages before, the network, and the stages after.
    int networkRow() const { return static_cast<int>(m_processing.before.stages.size()) + 1; }
    int rowOf(StageError::Place place) const;
    /// Nothing for the image and the network.
    std::optional<StageError::Place> placeOf(int row) const;
    std::string_view kindAt(int row) const;
    const StagePreview* previewAt(int row) const;
    bool isOnHost(int row) const;

    QMenu* createAddMenu();
    template <class Stage>
    void insert(std::vector<Stage>& stages, Stage stage, bool afterNetwork);
    /// Lets `edit` change the chosen stage's list, given its place in it; it returns the place to choose then.
    void rearrange(const auto& edit);
    void move(int step);
    void remove();

    void listStages(int chosenRow);
    void decorateRows();
    void dropForm();
    void showForm();
    QWidget* hostForm();
    void showPicture();

    Processing m_processing;
    Preview m_preview;

    QListWidget* m_list;
    QLabel* m_title;
    QLabel* m_help;
    QScrollArea* m_formArea;
    ImageView* m_view;
    QToolButton* m_remove;
    QToolButton* m_up;
    QToolButton* m_down;
};

} // namespace netsmith
