#include "widgets/document/DocumentPanel.h"

namespace netsmith {

DocumentPanel::DocumentPanel(Document& document, QWidget* parent) : QWidget(parent), m_document(document) {
    connect(&document, &Document::changed, this, &DocumentPanel::invalidate);
}

void DocumentPanel::invalidate() {
    m_stale = true;
    QMetaObject::invokeMethod(this, [this] { catchUp(); }, Qt::QueuedConnection);
}

void DocumentPanel::reveal(Selection selection) {
    m_document.select(std::move(selection));
    emit m_document.revealRequested();
}

void DocumentPanel::showEvent(QShowEvent* /*event*/) {
    catchUp();
}

void DocumentPanel::catchUp() {
    if (!m_stale || !isVisible() || !m_document.isOpen()) return;
    m_stale = false;
    refresh();
}

} // namespace netsmith
