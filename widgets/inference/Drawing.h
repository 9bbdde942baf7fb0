#pragma once

#include "core/processing/Answer.h"

#include <QImage>

class QPainter;

// Images and answers as Qt draws them. Safe from any thread.

namespace netsmith {

/// Shares the pixels of a uint8 tensor [height, width, 3].
QImage toQImage(const Tensor& rgb);
/// The same for a class wherever it is drawn.
QColor classColour(std::int64_t index);

/// An answer that is ready to be drawn over its image, at any zoom.
class Overlay {
public:
    Overlay() = default;
    Overlay(const Answer& answer, std::span<const std::string> labels);

    /// `toDevice` maps the image's pixels to the painter's. Lines and text keep their size.
    /// The box at `emphasized` stands out.
    void paint(QPainter& painter, const QTransform& toDevice, int emphasized = -1) const;
    /// The image with the answer on it, no larger than `bounds`. Classes and text become a caption.
    QImage render(const QImage& image, QSize bounds, bool withText = true) const;

private:
    void paintShapes(QPainter& painter, const QTransform& toDevice, int emphasized) const;

    std::vector<Detection> m_detections;
    QStringList m_tags;
    QImage m_mask;
    QImage m_picture;
    QString m_caption;
};

} // namespace netsmith
