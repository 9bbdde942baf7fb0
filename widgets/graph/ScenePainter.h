#pragma once

#include "widgets/graph/Look.h"
#include "widgets/graph/SceneFonts.h"
#include "widgets/graph/Viewpoint.h"

#include <QStaticText>

class QPainter;

namespace netsmith {

/// Paints the visible part of a scene in as much detail as the zoom and the time allow. Keeps shaped text from one
/// frame to the next.
class ScenePainter {
public:
    enum class Detail : std::uint8_t { Fitting, Full };

    /// Below this zoom a scene is painted as an overview.
    static constexpr double overviewZoom = 0.22;

    void paint(QPainter& painter, const Scene& scene, const Look& look, const Highlight& highlight,
               const Viewpoint& viewpoint, Detail detail = Detail::Fitting);

private:
    class Frame;

    struct Typeface {
        QFont font;
        double height = 0;
        QHash<QString, QStaticText> texts;
    };

    std::array<Typeface, textRoleCount> m_typefaces;
    std::optional<QFont> m_baseFont;
};

} // namespace netsmith
