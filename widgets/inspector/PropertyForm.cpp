#include "widgets/inspector/PropertyForm.h"

#include "widgets/common/Text.h"
#include "widgets/theme/Theme.h"

#include <QGridLayout>
#include <QLabel>
#include <QPainter>

namespace netsmith {
namespace {

constexpr int labelCharacters = 13;
constexpr int maxTextLength = 2000;

/// A long word must not widen the dock.
QLabel* narrow(QLabel* label) {
    QSizePolicy policy = label->sizePolicy();
    policy.setHorizontalPolicy(QSizePolicy::Ignored);
    label->setSizePolicy(policy);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QLabel* rowLabel(const QString& text, const QFontMetrics& metrics) {
    const int width = labelCharacters * metrics.horizontalAdvance('x');
    const QString shown = metrics.elidedText(text, Qt::ElideMiddle, width);
    QLabel* label = hintLabel(shown);
    label->setWordWrap(false);
    label->setFixedWidth(width + 2);
    if (shown != text) label->setToolTip(plainToolTip(text));
    return label;
}

} // namespace

Link::Link(QString name, QString detail, const std::function<void()>& action)
    : m_name(std::move(name)), m_detail(std::move(detail)) {
    setAccessibleName(m_name);
    setAccessibleDescription(m_detail);
    setToolTip(plainToolTip((m_name + '\n' + m_detail).trimmed()));
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_Hover);
    setFocusPolicy(Qt::TabFocus);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(this, &QAbstractButton::clicked, this, action);
}

QSize Link::sizeHint() const {
    return {0, fontMetrics().height() * (m_detail.isEmpty() ? 1 : 2) + 2};
}

void Link::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    const auto draw = [&](const QString& text, Qt::Alignment place, const QColor& colour) {
        painter.setPen(colour);
        painter.drawText(rect().adjusted(0, 1, 0, -1), static_cast<int>(place) | Qt::TextSingleLine,
                         fontMetrics().elidedText(text, Qt::ElideMiddle, width()));
    };
    draw(m_detail, Qt::AlignBottom, Theme::colours().muted);
    QFont underlined = font();
    underlined.setUnderline(underMouse() || hasFocus());
    painter.setFont(underlined);
    draw(m_name, Qt::AlignTop, Theme::colours().accent);
}

PropertyForm::PropertyForm(QWidget* parent) : QFrame(parent), m_grid(new QGridLayout) {
    setObjectName("propertyForm");
    m_grid->setHorizontalSpacing(4);
    m_grid->setVerticalSpacing(4);
    m_grid->setColumnStretch(1, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(12, 10, 8, 10);
    layout->addLayout(m_grid);
    layout->addStretch(1);
}

void PropertyForm::addTitle(const QString& title, const QString& subtitle, const std::vector<QWidget*>& buttons) {
    QLabel* name = narrow(plainLabel(title));
    name->setObjectName("inspectorTitle");
    name->setProperty("role", "title");
    name->setToolTip(plainToolTip(title));
    auto* row = new QHBoxLayout;
    row->setSpacing(0);
    row->addWidget(name, 1);
    for (QWidget* button : buttons)
        row->addWidget(button, 0, Qt::AlignTop);
    m_grid->addLayout(row, m_grid->rowCount(), 0, 1, 3);
    QLabel* hint = narrow(hintLabel(subtitle));
    hint->setContentsMargins(0, 0, 0, 6);
    addWide(hint);
}

void PropertyForm::addSection(const QString& title, QWidget* button) {
    m_grid->setRowMinimumHeight(m_grid->rowCount(), 6);
    const int row = m_grid->rowCount();
    m_grid->addWidget(headingLabel(title), row, 0, 1, 2);
    if (button != nullptr) m_grid->addWidget(button, row, 2);
}

void PropertyForm::addRow(const QString& key, const QString& label, QWidget* widget, QWidget* button) {
    widget->setObjectName(key);
    if (widget->accessibleName().isEmpty()) widget->setAccessibleName(label);
    const int row = m_grid->rowCount();
    const int column = label.isEmpty() ? 0 : 1;
    const bool mayWrap = qobject_cast<QLabel*>(widget) != nullptr && button == nullptr;
    const bool tall = mayWrap || dynamic_cast<Link*>(widget) != nullptr;
    if (column > 0) m_grid->addWidget(rowLabel(label, fontMetrics()), row, 0, tall ? Qt::AlignTop : Qt::AlignVCenter);
    m_grid->addWidget(widget, row, column, 1, (button != nullptr ? 2 : 3) - column);
    if (button == nullptr) return;
    button->setObjectName(key + ".button");
    m_grid->addWidget(button, row, 2);
}

void PropertyForm::addText(const QString& label, const QString& text) {
    if (text.isEmpty()) return;
    const QString shown = text.size() > maxTextLength ? text.left(maxTextLength) + u'…' : text;
    QLabel* value = narrow(plainLabel(shown));
    value->setToolTip(plainToolTip(shown));
    addRow(label, label, value);
}

TextField* PropertyForm::addField(const QString& key, const QString& label, const QString& text,
                                  TextField::Commit commit, QWidget* button) {
    auto* field = new TextField(text, std::move(commit));
    addRow(key, label, field, button);
    return field;
}

void PropertyForm::addWide(QWidget* widget) {
    m_grid->addWidget(widget, m_grid->rowCount(), 0, 1, 3);
}

void PropertyForm::addNote(const QIcon& icon, const QString& text) {
    auto* mark = new QLabel;
    mark->setPixmap(icon.pixmap({16, 16}, devicePixelRatio()));
    auto* row = new QHBoxLayout;
    row->setContentsMargins(0, 0, 0, 6);
    row->addWidget(mark, 0, Qt::AlignTop);
    row->addWidget(narrow(plainLabel(text)), 1);
    m_grid->addLayout(row, m_grid->rowCount(), 0, 1, 3);
}

} // namespace netsmith
