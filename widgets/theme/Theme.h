#pragma once

#include <QColor>
#include <QIcon>
#include <QObject>

#include <array>

namespace netsmith {

struct ThemeColours {
    bool dark = false;
    /// Behind toolbars and docks.
    QColor window;
    /// Behind lists, plots and the graph.
    QColor base;
    QColor hover;
    QColor border;
    QColor text;
    QColor muted;
    QColor accent;
    /// Behind selected rows.
    QColor selection;
    QColor good;
    QColor warning;
    QColor error;
    /// For plots and overlays: Okabe and Ito's set, which people with colour blindness can tell apart.
    std::array<QColor, 7> series;
};

/// The look of the whole application. Widgets that paint themselves read `colours` and follow `changed`.
/// A push button with `setDefault(true)` is drawn in the accent colour.
class Theme : public QObject {
    Q_OBJECT

public:
    enum class Mode : std::uint8_t { System, Light, Dark };

    static Theme& instance();
    static const ThemeColours& colours() { return instance().m_colours; }

    /// What the user chose last.
    static Mode savedMode();
    /// Applies the mode and remembers it.
    void choose(Mode mode);
    void apply(Mode mode);

signals:
    void changed();

private:
    Theme();

    ThemeColours m_colours;
};

/// The icon resources/icons/`name`.svg, drawn in one of the theme's colours. It follows the theme by itself.
QIcon themedIcon(const QString& name, QColor ThemeColours::* colour = &ThemeColours::text);

} // namespace netsmith
