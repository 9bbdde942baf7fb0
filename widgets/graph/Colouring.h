#pragma once

#include "widgets/graph/GraphTypes.h"

#include <QPalette>

class QPainter;

namespace netsmith {

/// Colours for nodes in place of their categories', with a legend. The default one colours nothing.
class Colouring {
public:
    static constexpr int mostColours = 200;

    Colouring() = default;
    explicit Colouring(const NodeFigures& figures);
    /// Throws past `mostColours`.
    Colouring(QString title, const std::vector<NodeTint>& tints);

    bool empty() const { return m_colours.empty(); }
    bool isScale() const { return static_cast<bool>(m_figures.format); }
    /// For a scale, from low to high.
    const std::vector<QColor>& colours() const { return m_colours; }
    /// For each coloured node, its place in `colours`.
    const std::unordered_map<NodeId, int>& classes() const { return m_classes; }
    /// The node's figure or class, in words. Empty if it has none.
    QString describe(NodeId node) const;

    QSize legendSize(const QFont& font) const;
    /// With its top left corner at the origin.
    void paintLegend(QPainter& painter, const QFont& font, const QPalette& palette) const;

private:
    QString m_title;
    std::vector<QColor> m_colours;
    /// One for each tint, or the two ends of a scale.
    QStringList m_labels;
    std::unordered_map<NodeId, int> m_classes;
    NodeFigures m_figures;
};

} // namespace netsmith
