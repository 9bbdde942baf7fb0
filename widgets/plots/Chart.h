#pragma once

#include "core/graph/Ids.h"

#include <QImage>
#include <QStringList>

#include <optional>
#include <vector>

namespace netsmith {

/// What a `Plot` draws, as plain data.
struct Chart {
    struct Mark {
        double x = 0;
        double y = 0;
        /// For a bar, its spread along y. For a span, its ends along x.
        std::optional<std::pair<double, double>> extent;
        /// Plain text.
        QString toolTip;
        /// What a click selects, and what highlights it.
        std::vector<NodeId> nodes;
    };

    struct Series {
        /// Bars stand at whole values of x, and spans lie at whole values of y. A guide is a dashed line.
        enum class Kind : std::uint8_t { Bars, Spans, Line, Area, Points, Guide };

        Kind kind = Kind::Bars;
        /// For the legend, which leaves out a series without one.
        QString name;
        /// A place in the theme's series.
        int colour = 0;
        std::vector<Mark> marks;
        /// Of a bar, as a share of the room between two. For points, their diameter in pixels.
        double width = 0.76;
        /// Moves bars aside, to make room for those of another series.
        double offset = 0;
    };

    struct Axis {
        QString title;
        bool logarithmic = false;
        /// The names of the values 0, 1, 2 and so on.
        QStringList categories;
    };

    struct Picture {
        QImage image;
        QString caption;
    };

    QString title;
    /// Says what the numbers are, and stays with the chart when it is exported.
    QString caption;
    Axis x;
    Axis y;
    std::vector<Series> series;
    /// Shown side by side, in place of axes.
    std::vector<Picture> pictures;
    /// What is exported as CSV. If it is empty, the marks are.
    std::string csv;
};

} // namespace netsmith
