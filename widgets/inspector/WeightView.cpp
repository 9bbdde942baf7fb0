#include "widgets/inspector/WeightView.h"

#include "core/Text.h"
#include "widgets/common/Buttons.h"
#include "widgets/common/ListTable.h"
#include "widgets/common/Text.h"
#include "widgets/theme/Theme.h"

#include <QGridLayout>
#include <QHeaderView>
#include <QHelpEvent>
#include <QLabel>
#include <QLineEdit>
#include <QPainter>
#include <QToolTip>

namespace netsmith {
namespace {

constexpr std::int64_t pageSize = 1000;
constexpr std::int64_t visibleRows = 10;

QString numberText(double value) {
    return toQString(toText(value));
}

QString indexText(const Extents& shape, std::int64_t element) {
    Extents index(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0; element /= shape[axis])
        index[axis] = element % shape[axis];
    return toQString(toText(index, ", "));
}

/// Missing axes at the end count as 0.
std::optional<std::int64_t> parseIndex(const Extents& shape, const QString& text) {
    const std::vector<std::string> parts = split(text.toStdString(), ',');
    if (parts.size() > shape.size()) return std::nullopt;
    std::int64_t element = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::optional<std::int64_t> place = axis < parts.size() ? parseInteger(trimmed(parts[axis])) : 0;
        if (!place || *place < 0 || *place >= shape[axis]) return std::nullopt;
        element = element * shape[axis] + *place;
    }
    return element;
}

class HistogramView final : public QWidget {
public:
    explicit HistogramView(WeightSummary summary) : m_summary(std::move(summary)) {
        setObjectName("histogram");
        setAccessibleName(WeightView::tr("Histogram"));
        setFixedHeight(96);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        const ThemeColours& colours = Theme::colours();
        const int floor = height() - fontMetrics().height() - 2;
        const auto tallest = static_cast<double>(std::ranges::max(m_summary.histogram));
        const int bins = static_cast<int>(m_summary.histogram.size());
        for (int bin = 0; bin < bins; ++bin) {
            // Rounded up, so that a single outlier still shows.
            const int bar = qCeil(static_cast<double>(m_summary.histogram[bin]) / tallest * floor);
            const int left = bin * width() / bins;
            painter.fillRect(left, floor - bar, (bin + 1) * width() / bins - left - 1, bar, colours.series[0]);
        }
        painter.fillRect(0, floor, width(), 1, colours.border);
        painter.setPen(colours.muted);
        painter.drawText(rect(), Qt::AlignBottom | Qt::AlignLeft, numberText(m_summary.min));
        painter.drawText(rect(), Qt::AlignBottom | Qt::AlignRight, numberText(m_summary.max));
    }

    bool event(QEvent* event) override {
        if (event->type() != QEvent::ToolTip) return QWidget::event(event);
        const auto* help = static_cast<QHelpEvent*>(event);
        const int bins = static_cast<int>(m_summary.histogram.size());
        const int bin = std::clamp(help->x() * bins / width(), 0, bins - 1);
        const double start = m_summary.min + bin * m_summary.binWidth;
        QToolTip::showText(help->globalPos(), WeightView::tr("From %1 to below %2: %L3")
                                                  .arg(numberText(start), numberText(start + m_summary.binWidth))
                                                  .arg(m_summary.histogram[bin]));
        return true;
    }

private:
    WeightSummary m_summary;
};

} // namespace

WeightView::WeightView(Jobs& jobs, Weight weight, QWidget* parent)
    : QWidget(parent), m_weight(std::move(weight)), m_layout(new QVBoxLayout(this)),
      m_status(hintLabel(tr("Reading…"))),
      m_values(new ListTable({{tr("Index")}, {.title = tr("Value"), .numeric = true}})),
      m_summarizer(jobs, JobRunner::Errors::ByOwner), m_reader(jobs, JobRunner::Errors::ByOwner) {
    m_values->setObjectName("weightValues");
    m_values->setAccessibleName(tr("Values"));
    const auto rows = static_cast<int>(std::clamp<std::int64_t>(m_weight.size(), 1, visibleRows));
    m_values->setFixedHeight(rows * m_values->verticalHeader()->defaultSectionSize() + fontMetrics().height() + 14);
    m_layout->setContentsMargins({});
    m_layout->addWidget(m_status);
    m_layout->addWidget(m_values);
    if (m_weight.size() > pageSize) m_layout->addLayout(createPager());

    for (const JobRunner* runner : {&m_summarizer, &m_reader})
        connect(runner, &JobRunner::failed, this, [this](const QString& message) {
            m_status->setText(message);
            m_status->show();
        });
    connect(&m_summarizer, &JobRunner::cancelled, m_status, &QWidget::hide);
    showPage(0);
    if (canSummarize(m_weight) && m_weight.size() > visibleRows)
        m_summarizer.start(
            tr("Read a weight"), [weight = m_weight](Progress& progress) { return summarize(weight, progress); },
            [this](const WeightSummary& summary) { showSummary(summary); });
    else
        m_status->hide();
}

QLayout* WeightView::createPager() {
    m_index = new QLineEdit;
    m_index->setObjectName("weightIndex");
    m_index->setAccessibleName(tr("First index shown"));
    connect(m_index, &QLineEdit::returnPressed, this, &WeightView::goToTypedIndex);
    auto* row = new QHBoxLayout;
    row->addWidget(hintLabel(tr("From")));
    row->addWidget(m_index, 1);
    row->addWidget(
        iconButton("left", tr("Earlier values"), [this] { showPage(std::max<std::int64_t>(m_first - pageSize, 0)); }));
    row->addWidget(iconButton("right", tr("Later values"), [this] {
        if (m_first + pageSize < m_weight.size()) showPage(m_first + pageSize);
    }));
    return row;
}

void WeightView::goToTypedIndex() {
    if (const auto element = parseIndex(m_weight.shape(), m_index->text())) return showPage(*element);
    QToolTip::showText(m_index->mapToGlobal(m_index->rect().bottomLeft()),
                       tr("Type an index up to %1.").arg(indexText(m_weight.shape(), m_weight.size() - 1)));
}

void WeightView::showPage(std::int64_t first) {
    m_first = first;
    if (m_index != nullptr) m_index->setText(indexText(m_weight.shape(), first));
    m_reader.start(
        tr("Read a weight"),
        [weight = m_weight, first](Progress&) {
            return elementTexts(weight, first, std::min(pageSize, weight.size() - first));
        },
        [this, first](const std::vector<std::string>& texts) {
            m_values->setRows(texts.size(), [texts, first, shape = m_weight.shape()](int row, int column) {
                return column == 0 ? Cell{.text = indexText(shape, first + row), .muted = true}
                                   : Cell{toQString(texts[row])};
            });
            m_values->scrollToTop();
        });
}

void WeightView::showSummary(const WeightSummary& summary) {
    const std::int64_t others = m_weight.size() - summary.finite;
    m_status->setText(tr("Values that are infinite or NaN: %L1").arg(others));
    m_status->setVisible(others > 0);
    if (summary.finite == 0) return;
    const double sparsity = 100 * static_cast<double>(summary.zeros) / static_cast<double>(m_weight.size());
    const std::vector<std::pair<QString, QString>> figures{{tr("Min"), numberText(summary.min)},
                                                           {tr("Max"), numberText(summary.max)},
                                                           {tr("Mean"), numberText(summary.mean)},
                                                           {tr("Std"), numberText(summary.deviation)},
                                                           {tr("Zeros"), tr("%1%").arg(numberText(sparsity))}};
    auto* grid = new QGridLayout;
    for (int place = 0; const auto& [name, text] : figures) {
        QLabel* value = plainLabel(text);
        value->setAccessibleName(name);
        value->setTextInteractionFlags(Qt::TextSelectableByMouse);
        grid->addWidget(hintLabel(name), place / 2, place % 2 * 2);
        grid->addWidget(value, place / 2, place % 2 * 2 + 1);
        ++place;
    }
    m_layout->insertLayout(1, grid);
    m_layout->insertWidget(2, new HistogramView(summary));
}

} // namespace netsmith
