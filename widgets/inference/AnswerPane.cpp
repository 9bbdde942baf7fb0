#include "widgets/inference/AnswerPane.h"

#include "core/Text.h"
#include "core/io/Labels.h"
#include "widgets/common/Text.h"
#include "widgets/inference/ImageView.h"
#include "widgets/inference/Inputs.h"
#include "widgets/theme/Theme.h"

#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QPainter>
#include <QStyledItemDelegate>

#include <cmath>
#include <ranges>

namespace netsmith {
namespace {

constexpr int shareRole = Qt::UserRole;
constexpr int colourRole = Qt::UserRole + 1;
constexpr int listWidth = 270;
constexpr int listHeight = 140;
constexpr std::size_t mostClasses = 100;

/// A label, its score at the right, and a bar below them.
class ScoreDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
        return {60, option.fontMetrics.height() + 18};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const ThemeColours& colours = Theme::colours();
        if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, colours.selection);
        const QRect line = option.rect.adjusted(10, 4, -10, -12);
        const QVariant share = index.data(shareRole);
        const float value = share.toFloat();
        const bool fraction = value >= 0 && value <= 1;
        QString score;
        if (share.isValid()) score = fraction ? QString::number(100 * value, 'f', 1) + "%" : toQString(toText(value));
        painter->setPen(colours.muted);
        painter->drawText(line, Qt::AlignRight | Qt::AlignVCenter, score);
        painter->setPen(colours.text);
        const int room = line.width() - option.fontMetrics.horizontalAdvance(score) - 8;
        painter->drawText(line, Qt::AlignLeft | Qt::AlignVCenter,
                          option.fontMetrics.elidedText(index.data().toString(), Qt::ElideRight, room));
        if (!share.isValid() || !fraction) return;
        QRectF bar(line.left(), line.bottom() + 4, line.width(), 4);
        painter->fillRect(bar, colours.hover);
        bar.setWidth(bar.width() * value);
        const auto colour = index.data(colourRole).toLongLong();
        painter->fillRect(bar, colour < 0 ? colours.accent : classColour(colour));
    }
};

} // namespace

AnswerPane::AnswerPane(QWidget* parent)
    : QWidget(parent), m_title(headingLabel()), m_detail(hintLabel()), m_failure(plainLabel()), m_view(new ImageView),
      m_list(new QListWidget), m_body(new QHBoxLayout) {
    m_list->setObjectName("answers");
    m_list->setAccessibleName(tr("Answers"));
    m_list->setItemDelegate(new ScoreDelegate(m_list));
    m_list->setFrameShape(QFrame::NoFrame);
    m_list->setUniformItemSizes(true);
    m_failure->setObjectName("failure");
    m_failure->setAlignment(Qt::AlignCenter);
    m_failure->setMargin(24);
    m_failure->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_failure->hide();
    m_detail->setAlignment(Qt::AlignRight | Qt::AlignVCenter);

    // One line each, so that two panes side by side show their images alike.
    m_title->setWordWrap(false);
    m_title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_detail->setWordWrap(false);

    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(8, 4, 8, 4);
    heading->addWidget(m_title, 1);
    heading->addWidget(m_detail);
    m_body->setSpacing(1);
    m_body->addWidget(m_failure, 1);
    m_body->addWidget(m_view, 1);
    m_body->addWidget(m_list);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(heading);
    layout->addLayout(m_body, 1);
    setStacked(false);
    connect(m_list, &QListWidget::currentRowChanged, m_view, &ImageView::emphasize);
}

void AnswerPane::setStacked(bool stacked) {
    const bool alone = m_view->isHidden();
    m_body->setDirection(stacked ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
    m_list->setMaximumSize(stacked || alone ? QWIDGETSIZE_MAX : listWidth,
                           stacked && !alone ? listHeight : QWIDGETSIZE_MAX);
}

void AnswerPane::setOutcome(const QString& title, Outcome outcome) {
    const Answer& answer = outcome.prediction.answer;
    m_view->setImage(answer.kind == Answer::Kind::Picture ? toQImage(answer.picture) : outcome.image);
    m_title->setText(title);
    m_title->setToolTip(plainToolTip(title));
    const QString where = describeTarget(outcome.target);
    m_detail->setText(outcome.target.timing == Timing::Measured
                          ? tr("%1 ms measured on %2").arg(QString::number(outcome.prediction.ms, 'f', 1), where)
                          : where);
    m_outcome = std::move(outcome);
    m_failure->hide();
    m_list->show();
    m_view->setVisible(!m_view->image().isNull());
    setStacked(m_body->direction() == QBoxLayout::TopToBottom);
    refresh();
}

void AnswerPane::setFailure(const QString& title, const QString& message) {
    m_outcome.reset();
    m_title->setText(title);
    m_detail->clear();
    m_failure->setText(message);
    m_failure->show();
    m_view->hide();
    m_list->clear();
    m_list->hide();
}

void AnswerPane::setThreshold(double threshold) {
    m_threshold = threshold;
    if (m_outcome && m_outcome->prediction.answer.kind == Answer::Kind::Boxes) refresh();
}

Answer AnswerPane::shownAnswer() const {
    Answer answer = m_outcome ? m_outcome->prediction.answer : Answer();
    dropBelow(answer, m_threshold);
    return answer;
}

void AnswerPane::addRow(const QString& text, float share, std::int64_t colour, const QString& toolTip) {
    auto* item = new QListWidgetItem(text, m_list);
    if (!std::isnan(share)) item->setData(shareRole, share);
    item->setData(colourRole, static_cast<qlonglong>(colour));
    item->setToolTip(plainToolTip(toolTip.isEmpty() ? text : text + "\n" + toolTip));
}

void AnswerPane::refresh() {
    if (!m_outcome) return;
    constexpr float noScore = std::numeric_limits<float>::quiet_NaN();
    const Answer answer = shownAnswer();
    const std::vector<std::string>& labels = m_outcome->labels;
    const auto name = [&](std::int64_t index) {
        return labels.empty() ? tr("Class %1").arg(index) : toQString(labelOf(labels, index));
    };
    m_list->clear();
    m_view->setOverlay(Overlay(answer, labels));
    for (const ClassScore& entry : answer.classes | std::views::take(mostClasses))
        addRow(name(entry.index), entry.score, -1);
    for (const Detection& found : answer.detections)
        addRow(name(found.classIndex), found.score, found.classIndex,
               tr("From %1, %2 to %3, %4")
                   .arg(qRound(found.box[0]))
                   .arg(qRound(found.box[1]))
                   .arg(qRound(found.box[2]))
                   .arg(qRound(found.box[3])));
    if (answer.kind == Answer::Kind::Mask)
        for (const ClassScore& entry : maskShares(answer.mask))
            addRow(name(entry.index), entry.score, entry.index);
    if (answer.kind == Answer::Kind::Text) addRow(toQString(spell(labels, answer.text)), noScore, -1);
    if (answer.kind == Answer::Kind::Boxes && answer.detections.empty())
        addRow(tr("Nothing above the threshold"), noScore, -1);
    if (answer.kind == Answer::Kind::None || answer.kind == Answer::Kind::Picture)
        for (const auto& [result, value] : m_outcome->prediction.results)
            addRow(toQString(result + "   " + toText(value.type())), noScore, -1);
}

} // namespace netsmith
