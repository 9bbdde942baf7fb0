#pragma once

#include <QIcon>
#include <QWidget>

#include <functional>

class QBoxLayout;
class QLabel;
class QPushButton;

namespace netsmith {

/// Fills a view that has nothing to show yet: says why, and offers the way forward.
class EmptyState : public QWidget {
public:
    /// `icon` is a name for `themedIcon`.
    EmptyState(const QString& icon, const QString& title, const QString& text, QWidget* parent = nullptr);

    void setText(const QString& title, const QString& text);
    /// The first button is drawn as the main one.
    QPushButton* addButton(const QString& text, const std::function<void()>& action);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QIcon m_icon;
    QWidget* m_iconPlace;
    QLabel* m_title;
    QLabel* m_text;
    QBoxLayout* m_buttons;
};

} // namespace netsmith
