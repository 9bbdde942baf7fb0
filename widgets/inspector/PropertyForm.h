#pragma once

#include "widgets/common/TextField.h"

#include <QAbstractButton>
#include <QFrame>

class QGridLayout;

namespace netsmith {

/// A name that leads somewhere, with a muted detail beside it. It shortens itself to any width.
class Link : public QAbstractButton {
public:
    Link(QString name, QString detail, const std::function<void()>& action);

    QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QString m_name;
    QString m_detail;
};

/// Labelled rows under headings, for a narrow dock.
class PropertyForm : public QFrame {
public:
    explicit PropertyForm(QWidget* parent = nullptr);

    void addTitle(const QString& title, const QString& subtitle, const std::vector<QWidget*>& buttons = {});
    void addSection(const QString& title, QWidget* button = nullptr);
    /// `key` becomes the widget's object name, and should be the same whenever the form is built again.
    void addRow(const QString& key, const QString& label, QWidget* widget, QWidget* button = nullptr);
    /// Nothing is added for empty text.
    void addText(const QString& label, const QString& text);
    TextField* addField(const QString& key, const QString& label, const QString& text, TextField::Commit commit,
                        QWidget* button = nullptr);
    void addWide(QWidget* widget);
    void addNote(const QIcon& icon, const QString& text);

private:
    QGridLayout* m_grid;
};

} // namespace netsmith
