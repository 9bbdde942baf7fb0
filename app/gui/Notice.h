#pragma once

#include "widgets/document/Document.h"

#include <QCoreApplication>
#include <QFrame>

class QLabel;
class QPushButton;

namespace netsmith {

class ReportView;

/// A card that floats over the foot of its parent with the latest report or error. Good news leaves by itself.
class Notice : public QFrame {
    Q_DECLARE_TR_FUNCTIONS(Notice)

public:
    Notice(Document& document, QWidget* parent);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void showReport(const QString& title, const Report& report);
    void showError(const QString& title, const QString& message, NodeId node);
    void present(const QString& title, const QIcon& icon);
    void place();
    void reveal(std::vector<NodeId> nodes);

    Document& m_document;
    QLabel* m_icon;
    QLabel* m_title;
    QLabel* m_error;
    ReportView* m_report;
    QPushButton* m_showNode;
    NodeId m_node;
    QTimer m_timeout;
};

} // namespace netsmith
