#include "widgets/graph/SceneFonts.h"

namespace netsmith {

QFont sceneFont(const QFont& base, TextRole role) {
    QFont font(base.families());
    font.setPixelSize(role == TextRole::Title ? 11 : role == TextRole::Label ? 10 : 9);
    font.setBold(role == TextRole::RowName);
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setKerning(false);
    return font;
}

TextRuler::TextRuler(const QFont& base) {
    for (std::size_t role = 0; role < textRoleCount; ++role)
        m_tables.push_back({QFontMetricsF(sceneFont(base, static_cast<TextRole>(role))), {}});
}

double TextRuler::width(const QString& text, TextRole role) {
    Table& table = m_tables[static_cast<std::size_t>(role)];
    double total = 0;
    for (const QChar letter : text) {
        if (letter.isSurrogate()) return table.metrics.horizontalAdvance(text);
        auto found = table.widths.constFind(letter);
        if (found == table.widths.cend()) found = table.widths.insert(letter, table.metrics.horizontalAdvance(letter));
        total += *found;
    }
    return total;
}

} // namespace netsmith
