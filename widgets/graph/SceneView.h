#pragma once

#include "widgets/graph/Camera.h"
#include "widgets/graph/ScenePainter.h"

#include <QAbstractScrollArea>

namespace netsmith {

class Minimap;

/// Shows a scene with its minimap and legend, and scrolls and zooms it.
class SceneView : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit SceneView(QWidget* parent);

    /// May be null.
    const std::shared_ptr<const Scene>& scene() const { return m_scene; }
    /// For another state of the same graph, what the user was looking at stays in place.
    virtual void setScene(std::shared_ptr<const Scene> scene);

    const Look& look() const { return m_look; }
    const Colouring& colouring() const { return m_colouring; }
    void setColouring(Colouring colouring);
    void setProblems(std::vector<Problem> problems);
    const GraphSelection& selection() const { return m_selection; }
    void setSelection(GraphSelection selection);
    void setMinimapWanted(bool wanted);
    void setWheelZooms(bool zooms) { m_wheelZooms = zooms; }

    Viewpoint viewpoint() const { return m_camera.viewpoint(); }
    void zoomBy(double factor);
    void zoomToActualSize();
    void zoomToFit();
    /// Scrolls only if the box is not well in view, and zooms in if it could not be read.
    void showBox(int box);

signals:
    void painted();

protected:
    const Highlight& selected() const { return m_selected; }
    /// Draws a value in red beside the selection.
    void setHovered(ValueId value);
    void pan(QPointF pixels);
    virtual void paintOverlay(QPainter& painter) = 0;

    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void changeEvent(QEvent* event) override;
    bool viewportEvent(QEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;

private:
    void goToStart();
    void keepPlace(const Scene& before, const Viewpoint& seenFrom, const Highlight& selectedBefore);
    void zoomAt(double factor, QPointF inView);
    void restyle();
    void cameraMoved();

    std::shared_ptr<const Scene> m_scene;
    Camera m_camera;
    /// Until the user moves, a resize goes back to the graph's inputs.
    bool m_atStart = true;
    bool m_settingScrollBars = false;
    bool m_wheelZooms = false;
    Colouring m_colouring;
    std::vector<Problem> m_problems;
    Look m_look;
    GraphSelection m_selection;
    Highlight m_selected;
    ValueId m_hovered;
    ScenePainter m_painter;
    Minimap* m_minimap;
};

} // namespace netsmith
