#pragma once

#include "core/processing/Attach.h"
#include "core/processing/Suggest.h"
#include "widgets/document/Document.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPushButton;
class QSpinBox;

namespace netsmith {

class Previewer;
class StageEditor;

/// Puts the processing together, with a live picture of every stage, and attaches it.
class ProcessingPanel : public QWidget {
    Q_OBJECT

public:
    explicit ProcessingPanel(Document& document, QWidget* parent = nullptr);

    void setLabels(const std::filesystem::path& file);
    /// Evaluates the common recipes on labelled images, lists them by accuracy, and chooses the best.
    void rank(const std::filesystem::path& images, const std::filesystem::path& truth);

protected:
    void showEvent(QShowEvent* event) override;

private:
    /// What a job found out about the current model.
    struct Survey;

    QLayout* createTopRow();
    QLayout* createBottomRow();
    void modelChanged();
    void survey();
    void take(const Survey& survey);
    void listRecipes(const std::vector<Recipe>& first, const QString& heading);
    void chooseRecipe(int index);
    void setProcessing(Processing processing, Attach origin);
    void loadFile(const std::filesystem::path& file);
    void editAsText();
    void askToRank();
    void edited();
    void preview();
    void say(const QString& text, bool problem);
    Attach step() const;
    void attach();

    Document& m_document;
    JobRunner m_surveyor;
    JobRunner m_previewRunner;
    JobRunner m_worker;
    QTimer m_previewDelay;
    bool m_stale = true;
    /// Whether the user has changed anything that is not attached yet.
    bool m_touched = false;

    std::optional<Model> m_network;
    std::shared_ptr<Previewer> m_previewer;
    std::vector<Recipe> m_recipes;
    /// The preset or file that the stages still equal, if any.
    Attach m_origin;
    std::filesystem::path m_labels;

    StageEditor* m_editor;
    QComboBox* m_recipeBox;
    QLabel* m_statusIcon;
    QLabel* m_status;
    QPushButton* m_labelsButton;
    QSpinBox* m_opset;
    QPushButton* m_attach;
};

} // namespace netsmith
