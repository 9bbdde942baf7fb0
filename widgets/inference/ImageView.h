#pragma once

#include "widgets/inference/Drawing.h"

#include <QWidget>

namespace netsmith {

/// An image with an answer over it. The wheel zooms, dragging pans, and a double click fits it again.
class ImageView : public QWidget {
    Q_OBJECT

public:
    explicit ImageView(QWidget* parent = nullptr);

    /// An image of the same size keeps the zoom.
    void setImage(QImage image);
    void setOverlay(Overlay overlay);
    /// The box that stands out, or -1.
    void emphasize(int index);
    /// Keeps the two views zoomed and panned alike.
    void link(ImageView& other);

    const QImage& image() const { return m_image; }
    const Overlay& overlay() const { return m_overlay; }

signals:
    void pixelClicked(QPoint pixel);

protected:
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    struct Viewpoint {
        /// 1 fits the image.
        double zoom = 1;
        /// In fractions of the image.
        QPointF centre{0.5, 0.5};
    };

    QTransform toDevice() const;
    void zoomAt(QPointF place, double factor);
    void panBy(QPointF distance);

    QImage m_image;
    /// The image at the size on screen, where that is smaller: painting alone would not filter it.
    QImage m_reduced;
    Overlay m_overlay;
    int m_emphasized = -1;
    Viewpoint m_viewpoint;
    ImageView* m_linked = nullptr;
    QPointF m_dragged;
};

} // namespace netsmith
