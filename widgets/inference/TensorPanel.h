#pragma once

#include "widgets/document/Document.h"

#include <QWidget>

class QLabel;
class QSpinBox;
class QTableView;

namespace netsmith {

class ImageView;
struct FeatureMaps;

/// The feature maps, histogram and values of the selected tensor, for the document's input.
class TensorPanel : public QWidget {
    Q_OBJECT

public:
    explicit TensorPanel(Document& document, QWidget* parent = nullptr);

protected:
    void showEvent(QShowEvent* event) override;

private:
    class Histogram;
    class Values;

    void refresh();
    void say(const QString& text);
    void present(std::shared_ptr<const FeatureMaps> maps);

    Document& m_document;
    JobRunner m_runner;
    std::shared_ptr<const FeatureMaps> m_maps;

    QLabel* m_title;
    QLabel* m_summary;
    QWidget* m_content;
    ImageView* m_view;
    Histogram* m_histogram;
    QSpinBox* m_plane;
    Values* m_values;
};

} // namespace netsmith
