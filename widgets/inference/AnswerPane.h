#pragma once

#include "core/processing/Predictor.h"

#include <QCoreApplication>
#include <QImage>
#include <QWidget>

class QBoxLayout;
class QLabel;
class QListWidget;

namespace netsmith {

class ImageView;

/// What one model made of one file.
struct Outcome {
    /// Null for a file of tensors.
    QImage image;
    Prediction prediction;
    std::vector<std::string> labels;
    Target target;
};

/// An image with its answer drawn on it, and listed beside or below it.
class AnswerPane : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(AnswerPane)

public:
    explicit AnswerPane(QWidget* parent = nullptr);

    void setOutcome(const QString& title, Outcome outcome);
    /// Shows why there is no answer.
    void setFailure(const QString& title, const QString& message);
    /// Hides the boxes up to this score.
    void setThreshold(double threshold);
    /// Puts the list below the image, for a narrow pane.
    void setStacked(bool stacked);

    const std::optional<Outcome>& outcome() const { return m_outcome; }
    /// Without the hidden boxes.
    Answer shownAnswer() const;
    ImageView& view() const { return *m_view; }

private:
    void refresh();
    void addRow(const QString& text, float share, std::int64_t colour, const QString& toolTip = {});

    std::optional<Outcome> m_outcome;
    double m_threshold = 0;
    QLabel* m_title;
    QLabel* m_detail;
    QLabel* m_failure;
    ImageView* m_view;
    QListWidget* m_list;
    QBoxLayout* m_body;
};

} // namespace netsmith
