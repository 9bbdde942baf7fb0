#include "app/gui/Notice.h"

#include "widgets/common/Buttons.h"
#include "widgets/common/ReportView.h"
#include "widgets/common/Text.h"
#include "widgets/theme/Theme.h"

#include <QAccessible>
#include <QEvent>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>

namespace netsmith {
namespace {

constexpr int readingMs = 9000;
constexpr int maxWidth = 560;
constexpr int margin = 16;

} // namespace

Notice::Notice(Document& document, QWidget* parent)
    : QFrame(parent), m_document(document), m_icon(new QLabel), m_title(headingLabel()), m_error(plainLabel()),
      m_report(new ReportView), m_showNode(new QPushButton(tr("Show the Node"))) {
    setObjectName("notice");
    setAttribute(Qt::WA_NoMousePropagation);
    m_error->setObjectName("noticeError");
    m_error->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_error->setAlignment(Qt::AlignTop);
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(12, 8, 8, 10);
    grid->setVerticalSpacing(4);
    grid->setColumnStretch(1, 1);
    grid->addWidget(m_icon, 0, 0);
    grid->addWidget(m_title, 0, 1);
    grid->addWidget(iconButton("close", tr("Close"), [this] { hide(); }), 0, 2);
    grid->addWidget(m_error, 1, 1);
    grid->addWidget(m_report, 2, 1, 1, 2);
    grid->addWidget(m_showNode, 3, 1, Qt::AlignLeft);
    hide();
    parent->installEventFilter(this);

    m_timeout.setInterval(readingMs);
    connect(&m_timeout, &QTimer::timeout, this, [this] {
        if (underMouse()) return;
        m_timeout.stop();
        hide();
    });
    connect(&document, &Document::changed, this, &QWidget::hide);
    connect(&document, &Document::reported, this, &Notice::showReport);
    connect(&document.jobs(), &Jobs::failed, this, &Notice::showError);
    connect(m_report, &ReportView::nodesChosen, this, &Notice::reveal);
    connect(m_showNode, &QPushButton::clicked, this, [this] { reveal({m_node}); });
}

bool Notice::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Resize && !isHidden()) place();
    return false;
}

void Notice::showReport(const QString& title, const Report& report) {
    if (report.empty()) return;
    const Note::Kind verdict = verdictOf(report);
    m_error->hide();
    m_showNode->hide();
    m_report->setReport(report);
    m_report->show();
    present(title, iconOf(verdict));
    if (verdict == Note::Kind::Info || verdict == Note::Kind::Verified) m_timeout.start();
}

void Notice::showError(const QString& title, const QString& message, NodeId node) {
    m_node = node;
    m_report->hide();
    m_error->setText(message);
    m_error->show();
    m_showNode->setVisible(m_document.isOpen() && m_document.model().contains(node));
    present(tr("Failed: %1").arg(title), themedIcon("error", &ThemeColours::error));
}

void Notice::present(const QString& title, const QIcon& icon) {
    m_timeout.stop();
    m_icon->setPixmap(icon.pixmap({18, 18}, devicePixelRatio()));
    m_title->setText(title);
    show();
    place();
    raise();
    QAccessibleAnnouncementEvent announcement(this, title);
    QAccessible::updateAccessibility(&announcement);
}

void Notice::place() {
    const QSize room = parentWidget()->size();
    const int width = std::min(maxWidth, room.width() - 2 * margin);
    // The report's rows wrap, so their height is known only once they have their width.
    resize(width, height());
    layout()->activate();
    m_report->doItemsLayout();
    if (m_report->count() > 0) {
        const QRect first = m_report->visualItemRect(m_report->item(0));
        const QRect last = m_report->visualItemRect(m_report->item(m_report->count() - 1));
        m_report->setFixedHeight(std::min(last.bottom() - first.top() + 4, room.height() / 3));
    }
    layout()->invalidate();
    const int height = std::min(layout()->totalHeightForWidth(width), room.height() - 2 * margin);
    setGeometry((room.width() - width) / 2, room.height() - height - margin, width, height);
}

void Notice::reveal(std::vector<NodeId> nodes) {
    m_document.selectNodes(std::move(nodes));
    emit m_document.revealRequested();
}

} // namespace netsmith
