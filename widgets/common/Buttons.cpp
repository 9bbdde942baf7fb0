#include "widgets/common/Buttons.h"

#include "widgets/common/Text.h"
#include "widgets/theme/Theme.h"

namespace netsmith {

QToolButton* iconButton(const QString& icon, const QString& text, const std::function<void()>& action) {
    auto* button = new QToolButton;
    button->setIcon(themedIcon(icon, &ThemeColours::muted));
    button->setIconSize({16, 16});
    button->setFixedSize(24, 24);
    button->setToolTip(plainToolTip(text));
    button->setAccessibleName(text);
    QObject::connect(button, &QToolButton::clicked, button, action);
    return button;
}

} // namespace netsmith
