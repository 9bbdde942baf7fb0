#include "widgets/common/EmptyState.h"

#include "widgets/common/Text.h"
#include "widgets/theme/Theme.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace netsmith {

EmptyState::EmptyState(const QString& icon, const QString& title, const QString& text, QWidget* parent)
    : QWidget(parent), m_icon(themedIcon(icon, &ThemeColours::muted)), m_iconPlace(new QWidget),
      m_title(plainLabel(title)), m_text(hintLabel(text)), m_buttons(new QHBoxLayout) {
    m_iconPlace->setFixedSize(44, 44);
    m_title->setProperty("role", "title");
    m_title->setAlignment(Qt::AlignCenter);
    m_text->setAlignment(Qt::AlignCenter);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_buttons->setAlignment(Qt::AlignCenter);

    auto* column = new QVBoxLayout;
    column->setSpacing(10);
    column->addStretch(2);
    column->addWidget(m_iconPlace, 0, Qt::AlignHCenter);
    column->addWidget(m_title);
    column->addWidget(m_text);
    column->addSpacing(4);
    column->addLayout(m_buttons);
    column->addStretch(3);
    auto* row = new QHBoxLayout(this);
    row->addStretch(1);
    row->addLayout(column, 3);
    row->addStretch(1);
}

void EmptyState::setText(const QString& title, const QString& text) {
    m_title->setText(title);
    m_text->setText(text);
    update();
}

QPushButton* EmptyState::addButton(const QString& text, const std::function<void()>& action) {
    auto* button = new QPushButton(text);
    button->setDefault(m_buttons->count() == 0);
    m_buttons->addWidget(button);
    connect(button, &QPushButton::clicked, this, action);
    return button;
}

void EmptyState::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), Theme::colours().base);
    m_icon.paint(&painter, m_iconPlace->geometry());
}

} // namespace netsmith
