#pragma once

#include <QLineEdit>

#include <functional>

namespace netsmith {

/// A line of text that is committed on Enter or on leaving it, and put back by Escape.
class TextField : public QLineEdit {
public:
    /// Called only with text that differs. To refuse it, throw `Error`: the field then shows why.
    using Commit = std::function<void(const QString&)>;

    TextField(const QString& text, Commit commit, QWidget* parent = nullptr);

    /// Takes over what the user has typed into a field that is about to go, which then commits nothing.
    void succeed(TextField& old);
    /// Drops what has been typed into the fields inside `parent` and not committed.
    static void abandonAll(const QWidget& parent);
    /// Whether the text has been refused and not yet mended.
    bool invalid() const { return property("invalid").toBool(); }

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void commit();
    void setInvalid(bool invalid);

    QString m_committed;
    Commit m_commit;
};

} // namespace netsmith
