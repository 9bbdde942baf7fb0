#pragma once

#include "widgets/document/Document.h"

#include <QWidget>

namespace netsmith {

/// A view of the document that catches up only while it can be seen, and once for any burst of changes.
class DocumentPanel : public QWidget {
public:
    explicit DocumentPanel(Document& document, QWidget* parent = nullptr);

protected:
    Document& document() const { return m_document; }
    /// Asks for a `refresh`. A change of the model does so by itself.
    void invalidate();
    /// Called only with an open document.
    virtual void refresh() = 0;
    /// Selects, and brings the selection into view in the graph.
    void reveal(Selection selection);

    void showEvent(QShowEvent* event) override;

private:
    void catchUp();

    Document& m_document;
    bool m_stale = true;
};

} // namespace netsmith
