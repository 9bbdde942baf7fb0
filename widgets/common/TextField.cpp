#include "widgets/common/TextField.h"

#include "core/Error.h"
#include "widgets/common/Text.h"

#include <QKeyEvent>
#include <QStyle>
#include <QToolTip>

namespace netsmith {

TextField::TextField(const QString& text, Commit commit, QWidget* parent)
    : QLineEdit(parent), m_commit(std::move(commit)) {
    // The default would cut long text, and an edit would then store the stump.
    setMaxLength(std::numeric_limits<int>::max());
    setText(text);
    setCursorPosition(0);
    m_committed = this->text();
    connect(this, &QLineEdit::editingFinished, this, &TextField::commit);
}

void TextField::succeed(TextField& old) {
    if (old.text() != old.m_committed) {
        selectAll();
        insert(old.text());
    }
    setCursorPosition(old.cursorPosition());
    if (old.hasSelectedText()) setSelection(old.selectionStart(), old.selectionLength());
    old.m_committed = old.text();
}

void TextField::abandonAll(const QWidget& parent) {
    for (QLineEdit* line : parent.findChildren<QLineEdit*>())
        if (auto* field = dynamic_cast<TextField*>(line)) field->setText(field->m_committed);
}

void TextField::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Escape || text() == m_committed) return QLineEdit::keyPressEvent(event);
    setText(m_committed);
    setInvalid(false);
}

void TextField::commit() {
    try {
        if (text() != m_committed) m_commit(text());
        m_committed = text();
        setInvalid(false);
    } catch (const Error& error) {
        const QString why = toQString(error.message());
        setInvalid(true);
        setAccessibleDescription(why);
        QToolTip::showText(mapToGlobal(rect().bottomLeft()), plainToolTip(why), this);
    }
}

void TextField::setInvalid(bool invalid) {
    if (invalid == this->invalid()) return;
    setProperty("invalid", invalid);
    setAccessibleDescription({});
    style()->polish(this);
}

} // namespace netsmith
