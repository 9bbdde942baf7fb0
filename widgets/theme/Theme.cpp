#include "widgets/theme/Theme.h"

#include <QApplication>
#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QPixmapCache>
#include <QSettings>
#include <QStyleHints>
#include <QSvgRenderer>
#include <QWidget>

namespace netsmith {
namespace {

constexpr const char* modeKey = "window/theme";

ThemeColours lightColours() {
    return {.dark = false,
            .window = 0xf3f4f6,
            .base = 0xffffff,
            .hover = 0xe6e9ee,
            .border = 0xd3d7de,
            .text = 0x1f242c,
            .muted = 0x636c79,
            .accent = 0x1f66d0,
            .selection = 0xd6e5fb,
            .good = 0x12794f,
            .warning = 0xa86400,
            .error = 0xc4302b,
            .series = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xf0e442}};
}

ThemeColours darkColours() {
    return {.dark = true,
            .window = 0x25282e,
            .base = 0x1b1d22,
            .hover = 0x33373f,
            .border = 0x3d424b,
            .text = 0xe2e5ea,
            .muted = 0x98a1ae,
            .accent = 0x62a0f8,
            .selection = 0x28426b,
            .good = 0x4cc38a,
            .warning = 0xe8ad4a,
            .error = 0xf47770,
            .series = {0x56b4e9, 0xe69f00, 0x009e73, 0xcc79a7, 0x0072b2, 0xd55e00, 0xf0e442}};
}

QColor disabledColour(const ThemeColours& colours) {
    return colours.dark ? colours.muted.darker(150) : colours.muted.lighter(145);
}

QPalette paletteOf(const ThemeColours& colours) {
    QPalette palette(colours.window, colours.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText,
                            QPalette::HighlightedText}) {
        palette.setColor(role, colours.text);
        palette.setColor(QPalette::Disabled, role, disabledColour(colours));
    }
    palette.setColor(QPalette::Base, colours.base);
    palette.setColor(QPalette::ToolTipBase, colours.base);
    palette.setColor(QPalette::AlternateBase, colours.window);
    palette.setColor(QPalette::Mid, colours.border);
    palette.setColor(QPalette::PlaceholderText, colours.muted);
    palette.setColor(QPalette::Highlight, colours.selection);
    palette.setColor(QPalette::Accent, colours.accent);
    palette.setColor(QPalette::Link, colours.accent);
    return palette;
}

QByteArray resource(const QString& path) {
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly)) qFatal("The resource %s is not built in", qPrintable(path));
    return file.readAll();
}

QString styleSheetOf(const ThemeColours& colours) {
    QString sheet = QString::fromUtf8(resource(":/themes/style.qss"));
    const std::initializer_list<std::pair<const char*, QColor>> names{
        {"@window", colours.window},           {"@base", colours.base},   {"@hover", colours.hover},
        {"@border", colours.border},           {"@text", colours.text},   {"@muted", colours.muted},
        {"@accent", colours.accent},           {"@error", colours.error}, {"@selection", colours.selection},
        {"@disabled", disabledColour(colours)}};
    for (const auto& [name, colour] : names)
        sheet.replace(QLatin1StringView(name), colour.name());
    return sheet;
}

class ThemedIconEngine final : public QIconEngine {
public:
    ThemedIconEngine(QString name, QColor ThemeColours::* colour) : m_name(std::move(name)), m_colour(colour) {}

    QIconEngine* clone() const override { return new ThemedIconEngine(m_name, m_colour); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        painter->drawPixmap(rect, scaledPixmap(rect.size(), mode, state, painter->device()->devicePixelRatio()));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        return scaledPixmap(size, mode, state, 1);
    }

    QPixmap scaledPixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/, qreal scale) override {
        const ThemeColours& colours = Theme::colours();
        const QString colour = (mode == QIcon::Disabled ? disabledColour(colours) : colours.*m_colour).name();
        const int side = qRound(std::min(size.width(), size.height()) * scale);
        const QString key = m_name + colour + QString::number(side);
        QPixmap pixmap;
        if (side > 0 && !QPixmapCache::find(key, &pixmap)) {
            pixmap = QPixmap(side, side);
            pixmap.fill(Qt::transparent);
            QPainter painter(&pixmap);
            QSvgRenderer(resource(":/icons/" + m_name + ".svg").replace("currentColor", colour.toLatin1()))
                .render(&painter);
            painter.end();
            QPixmapCache::insert(key, pixmap);
        }
        pixmap.setDevicePixelRatio(scale);
        return pixmap;
    }

private:
    QString m_name;
    QColor ThemeColours::* m_colour;
};

} // namespace

Theme::Theme() : m_colours(lightColours()) {}

Theme& Theme::instance() {
    static Theme theme;
    return theme;
}

Theme::Mode Theme::savedMode() {
    return static_cast<Mode>(std::clamp(QSettings().value(modeKey).toInt(), 0, static_cast<int>(Mode::Dark)));
}

void Theme::choose(Mode mode) {
    QSettings().setValue(modeKey, static_cast<int>(mode));
    apply(mode);
}

void Theme::apply(Mode mode) {
    const bool systemIsDark = QGuiApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark;
    m_colours = mode == Mode::Dark || (mode == Mode::System && systemIsDark) ? darkColours() : lightColours();
    if (qApp->styleSheet().isEmpty()) QApplication::setStyle("Fusion");
    QApplication::setPalette(paletteOf(m_colours));
    qApp->setStyleSheet(styleSheetOf(m_colours));
    emit changed();
}

QIcon themedIcon(const QString& name, QColor ThemeColours::* colour) {
    return QIcon(new ThemedIconEngine(name, colour));
}

} // namespace netsmith
