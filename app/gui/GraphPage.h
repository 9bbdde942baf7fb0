#pragma once

#include "widgets/document/Document.h"

#include <QCoreApplication>
#include <QWidget>

class QComboBox;

namespace netsmith {

class GraphView;

/// The graph of the document: keeps a `GraphView` in step with its model, selection, problems and figures.
class GraphPage : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(GraphPage)

public:
    explicit GraphPage(Document& document, QWidget* parent = nullptr);

    GraphView& view() const { return *m_view; }
    /// A row of controls, for the caller to place and own.
    QWidget* createTools();
    /// Asks for an SVG or PNG file, and draws the graph into it.
    void exportImage();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void showModel();
    void showSelection();
    void revealSelection();
    void listFigures();
    void colour();

    Document& m_document;
    GraphView* m_view;
    QComboBox* m_colourBy;
    /// The title of the figure that the user chose. A measured one is used again once it is measured again.
    QString m_wantedFigure;
    /// Those whose keys work anywhere in the window while this page is shown. Other tabs have graphs of their own.
    QList<QAction*> m_windowActions;
    bool m_selecting = false;
    JobRunner m_counter;
};

} // namespace netsmith
