#pragma once

#include <QFont>
#include <QFontMetricsF>
#include <QHash>

#include <array>

namespace netsmith {

enum class TextRole : std::uint8_t { Title, RowName, Row, Label };
constexpr std::size_t textRoleCount = 4;

/// Sizes in the scene, in pixels at actual size.
namespace metrics {
constexpr double headerHeight = 20;
constexpr double rowHeight = 12;
constexpr double rowsPadding = 3;
constexpr double textPadding = 7;
constexpr double narrowestList = 76;
constexpr double cornerRadius = 5;
constexpr double labelHeight = 13;
constexpr double badgePadding = 4;
} // namespace metrics

/// A font of `base`'s family whose widths scale evenly and add up letter by letter.
QFont sceneFont(const QFont& base, TextRole role);

/// Measures text from a table of letter widths, many times faster than shaping it.
class TextRuler {
public:
    explicit TextRuler(const QFont& base);

    double width(const QString& text, TextRole role);

private:
    struct Table {
        QFontMetricsF metrics;
        QHash<QChar, double> widths;
    };

    std::vector<Table> m_tables;
};

} // namespace netsmith
