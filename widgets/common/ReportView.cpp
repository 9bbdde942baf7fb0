#include "widgets/common/ReportView.h"

#include "widgets/common/Text.h"
#include "widgets/theme/Theme.h"

namespace netsmith {

QIcon iconOf(Note::Kind kind) {
    switch (kind) {
    case Note::Kind::Verified: return themedIcon("verified", &ThemeColours::good);
    case Note::Kind::NotVerified: return themedIcon("unverified", &ThemeColours::warning);
    case Note::Kind::Warning: return themedIcon("warning", &ThemeColours::warning);
    case Note::Kind::Info: break;
    }
    return themedIcon("info", &ThemeColours::muted);
}

Note::Kind verdictOf(const Report& report) {
    return report.empty() ? Note::Kind::Info : std::ranges::max_element(report, {}, &Note::kind)->kind;
}

ReportView::ReportView(QWidget* parent) : QListWidget(parent) {
    setAccessibleName(tr("Report"));
    setWordWrap(true);
    setTextElideMode(Qt::ElideNone);
    setResizeMode(Adjust);
    setIconSize({16, 16});
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollMode(ScrollPerPixel);
    const auto choose = [this](const QModelIndex& index) {
        const std::vector<NodeId> nodes = m_report[index.row()].nodes;
        if (!nodes.empty()) emit nodesChosen(nodes);
    };
    connect(this, &QListWidget::clicked, this, choose);
    connect(this, &QListWidget::activated, this, choose);
}

void ReportView::setReport(Report report) {
    m_report = std::move(report);
    clear();
    for (const Note& note : m_report)
        addItem(new QListWidgetItem(iconOf(note.kind), toQString(note.message)));
}

} // namespace netsmith
