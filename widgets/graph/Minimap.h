#pragma once

#include "widgets/graph/Look.h"
#include "widgets/graph/Viewpoint.h"

#include <QPixmap>
#include <QWidget>

namespace netsmith {

/// The whole scene in a corner of its parent, with a frame around the part in view. A click or a drag goes there.
class Minimap : public QWidget {
    Q_OBJECT

public:
    explicit Minimap(QWidget* parent);

    /// Both must live until the next call. The scene may be null.
    void setScene(const Scene* scene, const Look* look);
    void setView(const Viewpoint& view);
    /// Even if wanted, it hides while the whole scene is in view.
    void setWanted(bool wanted);

signals:
    void pointChosen(QPointF inScene);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    void refresh();
    Viewpoint viewpoint() const;

    const Scene* m_scene = nullptr;
    const Look* m_look = nullptr;
    Viewpoint m_view;
    bool m_wanted = true;
    QPixmap m_picture;
};

} // namespace netsmith
