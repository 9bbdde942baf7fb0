#include "widgets/graph/Colouring.h"

#include "core/Error.h"

#include <QCoreApplication>
#include <QPainter>

#include <cmath>
#include <limits>

namespace netsmith {
namespace {

constexpr int scaleSteps = 64;
constexpr int legendPadding = 8;
constexpr int shortestScale = 150;

/// From pale yellow through orange to purple, darker all the way, so that it also reads without colour vision.
QColor scaleColour(double share) {
    constexpr QRgb stops[] = {0xfdf3c4, 0xfbc062, 0xec7a4a, 0xbb3a75, 0x6a1d8f};
    const double place = share * (std::size(stops) - 1);
    const std::size_t stop = std::min(static_cast<std::size_t>(place), std::size(stops) - 2);
    const auto blend = [&](int (*channel)(QRgb)) {
        return qRound(std::lerp(channel(stops[stop]), channel(stops[stop + 1]), place - double(stop)));
    };
    return {blend(qRed), blend(qGreen), blend(qBlue)};
}

} // namespace

Colouring::Colouring(const NodeFigures& figures) : m_title(figures.title), m_figures(figures) {
    if (!m_figures.format) m_figures.format = [](double value) { return QString::number(value, 'g', 4); };
    const auto position = [&](double value) { return figures.logarithmic ? std::log(std::max(value, 0.0)) : value; };
    double low = std::numeric_limits<double>::infinity();
    double high = -low;
    for (const auto& [node, value] : figures.values) {
        if (!std::isfinite(position(value))) continue;
        low = std::min(low, value);
        high = std::max(high, value);
    }
    if (low <= high) m_labels = {m_figures.format(low), m_figures.format(high)};
    for (int step = 0; step < scaleSteps; ++step)
        m_colours.push_back(scaleColour(double(step) / (scaleSteps - 1)));
    for (const auto& [node, value] : figures.values) {
        if (std::isnan(value)) continue;
        const double share = low < high ? (position(value) - position(low)) / (position(high) - position(low))
                                        : double(value >= high && position(value) > -HUGE_VAL);
        m_classes.emplace(node, qRound(std::clamp(share, 0.0, 1.0) * (scaleSteps - 1)));
    }
}

Colouring::Colouring(QString title, const std::vector<NodeTint>& tints) : m_title(std::move(title)) {
    if (tints.size() > mostColours)
        throw Error(msg("The graph can show %1 classes of nodes, but there are %2.", mostColours, tints.size()));
    for (const NodeTint& tint : tints) {
        for (const NodeId node : tint.nodes)
            m_classes[node] = static_cast<int>(m_colours.size());
        m_colours.push_back(tint.colour);
        m_labels.push_back(tint.label);
    }
}

QString Colouring::describe(NodeId node) const {
    const auto found = m_classes.find(node);
    if (found == m_classes.end()) return {};
    return QCoreApplication::translate("netsmith::Colouring", "%1: %2")
        .arg(m_title, isScale() ? m_figures.format(m_figures.values.at(node)) : m_labels[found->second]);
}

QSize Colouring::legendSize(const QFont& font) const {
    const QFontMetrics metrics(font);
    const int line = metrics.height() + 2;
    int width = metrics.horizontalAdvance(m_title);
    if (isScale()) {
        width = std::max({width, shortestScale, metrics.horizontalAdvance(m_labels.join("    "))});
    } else {
        for (const QString& label : m_labels)
            width = std::max(width, line + metrics.horizontalAdvance(label));
    }
    const int lines = 1 + (isScale() ? 2 : static_cast<int>(m_labels.size()));
    return {width + 2 * legendPadding, lines * line + 2 * legendPadding};
}

void Colouring::paintLegend(QPainter& painter, const QFont& font, const QPalette& palette) const {
    const QRectF frame(QPointF(), legendSize(font));
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(palette.color(QPalette::Mid));
    painter.setBrush(palette.base());
    painter.drawRoundedRect(frame.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);

    painter.setFont(font);
    painter.setPen(palette.color(QPalette::Text));
    QRectF line(legendPadding, legendPadding, frame.width() - 2 * legendPadding, QFontMetrics(font).height() + 2);
    painter.drawText(line, Qt::AlignLeft, m_title);
    line.translate(0, line.height());
    if (isScale()) {
        QLinearGradient gradient(line.topLeft(), line.topRight());
        for (int step = 0; step < scaleSteps; ++step)
            gradient.setColorAt(double(step) / (scaleSteps - 1), m_colours[step]);
        painter.fillRect(line.adjusted(0, 2, 0, -3), gradient);
        line.translate(0, line.height());
        painter.drawText(line, Qt::AlignLeft, m_labels.value(0));
        painter.drawText(line, Qt::AlignRight, m_labels.value(1));
        return;
    }
    for (int tint = 0; tint < m_labels.size(); ++tint, line.translate(0, line.height())) {
        painter.fillRect(QRectF(line.left(), line.top() + 2, line.height() - 6, line.height() - 6), m_colours[tint]);
        painter.drawText(line.adjusted(line.height(), 0, 0, 0), Qt::AlignLeft, m_labels[tint]);
    }
}

} // namespace netsmith
