#include "widgets/inference/Drawing.h"

#include "core/analysis/Evaluate.h"
#include "core/io/Labels.h"
#include "widgets/common/Text.h"

#include <QPainter>

#include <ranges>
#include <utility>

namespace netsmith {
namespace {

constexpr int maskOpacity = 130;
/// Past this many boxes, tags would hide the image.
constexpr qsizetype mostTags = 60;

QRectF rectOf(const Detection& found) {
    return {QPointF(found.box[0], found.box[1]), QPointF(found.box[2], found.box[3])};
}

QImage tinted(const Tensor& mask) {
    QImage image(static_cast<int>(mask.shape()[1]), static_cast<int>(mask.shape()[0]), QImage::Format_ARGB32);
    auto* pixel = reinterpret_cast<QRgb*>(image.bits());
    std::int32_t last = 0;
    QRgb colour = 0;
    for (const std::int32_t index : mask.values<std::int32_t>()) {
        if (index != std::exchange(last, index))
            colour = index == 0 ? 0 : (classColour(index).rgb() & RGB_MASK) | qRgba(0, 0, 0, maskOpacity);
        *pixel++ = colour;
    }
    return image;
}

/// At a corner of the box where it hides no tag that is `taken`, if there is one, and always inside the painter's
/// window.
QRectF placeTag(const QPainter& painter, const QRectF& box, const QString& text, const std::vector<QRectF>& taken) {
    const QRectF area = painter.window();
    const QSizeF size(std::min<double>(painter.fontMetrics().horizontalAdvance(text) + 8, area.width()),
                      painter.fontMetrics().height() + 2);
    const auto at = [&](double top) {
        return QRectF({std::clamp(box.left() - 1, 0.0, area.width() - size.width()),
                       std::max(std::min(top, area.height() - size.height()), 0.0)},
                      size);
    };
    for (const double top : {box.top() - size.height(), box.top(), box.bottom() - size.height(), box.bottom()})
        if (std::ranges::none_of(taken, [&](const QRectF& other) { return other.intersects(at(top)); })) return at(top);
    return at(box.top() - size.height());
}

void paintTag(QPainter& painter, const QRectF& place, const QString& text, const QColor& colour) {
    painter.fillRect(place, colour);
    painter.setPen(qGray(colour.rgb()) > 130 ? Qt::black : Qt::white);
    painter.drawText(place, Qt::AlignCenter,
                     painter.fontMetrics().elidedText(text, Qt::ElideMiddle, static_cast<int>(place.width()) - 4));
}

} // namespace

QImage toQImage(const Tensor& rgb) {
    if (rgb.rank() != 3) return {};
    const auto release = [](void* owner) { delete static_cast<Tensor*>(owner); };
    return {rgb.values<std::uint8_t>().data(),
            static_cast<int>(rgb.shape()[1]),
            static_cast<int>(rgb.shape()[0]),
            3 * rgb.shape()[1],
            QImage::Format_RGB888,
            release,
            new Tensor(rgb)};
}

QColor classColour(std::int64_t index) {
    // Steps of the golden angle keep neighbouring classes far apart.
    constexpr int goldenAngle = 137;
    const auto step = static_cast<int>(static_cast<std::uint64_t>(index) % 360);
    return QColor::fromHsv((195 + step * goldenAngle) % 360, step % 2 == 0 ? 215 : 175, 245);
}

Overlay::Overlay(const Answer& answer, std::span<const std::string> labels) : m_detections(answer.detections) {
    for (const Detection& found : m_detections)
        m_tags.push_back(toQString(labelOf(labels, found.classIndex)) + " " + QString::number(found.score, 'f', 2));
    if (answer.kind == Answer::Kind::Mask) m_mask = tinted(answer.mask);
    if (answer.kind == Answer::Kind::Picture) m_picture = toQImage(answer.picture);
    if (answer.kind == Answer::Kind::Classes || answer.kind == Answer::Kind::Text)
        m_caption = toQString(summarize(answer, labels));
}

void Overlay::paintShapes(QPainter& painter, const QTransform& toDevice, int emphasized) const {
    painter.setRenderHint(QPainter::Antialiasing);
    if (!m_mask.isNull()) {
        painter.save();
        painter.setTransform(toDevice, true);
        painter.drawImage(0, 0, m_mask);
        painter.restore();
    }
    for (auto i = static_cast<int>(m_detections.size()) - 1; i >= 0; --i) {
        QColor colour = classColour(m_detections[i].classIndex);
        painter.setPen(QPen(colour, i == emphasized ? 4 : 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        colour.setAlpha(i == emphasized ? 70 : 0);
        painter.setBrush(colour);
        painter.drawRect(toDevice.mapRect(rectOf(m_detections[i])));
        painter.setPen(QPen(Qt::black, 1));
        for (const auto& [point, place] : std::views::enumerate(m_detections[i].keypoints)) {
            painter.setBrush(classColour(point + 1));
            painter.drawEllipse(toDevice.map(QPointF(place[0], place[1])), 3.0, 3.0);
        }
    }
}

void Overlay::paint(QPainter& painter, const QTransform& toDevice, int emphasized) const {
    paintShapes(painter, toDevice, emphasized);
    std::vector<QRectF> places;
    for (qsizetype i = 0; i < std::min(m_tags.size(), mostTags); ++i) {
        const QRectF box = toDevice.mapRect(rectOf(m_detections[i]));
        places.push_back(box.intersects(painter.window()) ? placeTag(painter, box, m_tags[i], places) : QRectF());
    }
    const auto tag = [&](qsizetype i) {
        if (!places[i].isNull()) paintTag(painter, places[i], m_tags[i], classColour(m_detections[i].classIndex));
    };
    for (qsizetype i = std::ssize(places) - 1; i >= 0; --i)
        tag(i);
    if (emphasized >= 0 && emphasized < std::ssize(places)) tag(emphasized);
}

QImage Overlay::render(const QImage& image, QSize bounds, bool withText) const {
    const QImage& base = m_picture.isNull() ? image : m_picture;
    if (base.isNull()) return {};
    const QSize size = base.size().scaled(bounds.boundedTo(base.size()), Qt::KeepAspectRatio).expandedTo({1, 1});
    QImage result =
        base.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation).convertToFormat(QImage::Format_RGB32);
    QPainter painter(&result);
    const QTransform toDevice =
        QTransform::fromScale(1.0 * size.width() / base.width(), 1.0 * size.height() / base.height());
    QFont font = painter.font();
    font.setPixelSize(std::max(12, size.height() / 40));
    painter.setFont(font);
    if (withText)
        paint(painter, toDevice);
    else
        paintShapes(painter, toDevice, -1);
    if (withText && !m_caption.isEmpty())
        paintTag(painter, placeTag(painter, {}, m_caption, {}), m_caption, classColour(0));
    return result;
}

} // namespace netsmith
