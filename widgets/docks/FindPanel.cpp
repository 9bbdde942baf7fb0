#include "widgets/docks/FindPanel.h"

#include "widgets/common/Buttons.h"
#include "widgets/common/ListTable.h"
#include "widgets/common/Text.h"
#include "widgets/theme/Theme.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QPainter>
#include <QStyledItemDelegate>

namespace netsmith {
namespace {

constexpr std::array kindIcons{"node", "value", "weight"};

Cell cellOf(const Snapshot& snapshot, const SearchIndex::Item& item, int column) {
    const Model& model = *snapshot.model;
    if (column == 0)
        return {toQString(item.node ? model.displayName(item.node) : model[item.value].name),
                themedIcon(kindIcons[static_cast<std::size_t>(item.kind)], &ThemeColours::muted)};
    return {toQString(item.node ? model[item.node].op : toText((*snapshot.shapes)[item.value]))};
}

/// Draws the second column below the first, since names need the whole width of a narrow dock.
class TwoLines final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const ThemeColours& colours = Theme::colours();
        if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, colours.selection);
        index.data(Qt::DecorationRole)
            .value<QIcon>()
            .paint(painter, QRect(option.rect.topLeft() + QPoint(8, 4), QSize(16, 16)));
        const QRect room = option.rect.adjusted(30, 4, -4, -4);
        const auto draw = [&](const QModelIndex& cell, Qt::Alignment place, const QColor& colour) {
            painter->setPen(colour);
            painter->drawText(room, static_cast<int>(place) | Qt::TextSingleLine,
                              option.fontMetrics.elidedText(cell.data().toString(), Qt::ElideMiddle, room.width()));
        };
        draw(index, Qt::AlignTop, colours.text);
        draw(index.siblingAtColumn(1), Qt::AlignBottom, colours.muted);
    }
};

} // namespace

FindPanel::FindPanel(Document& document, QWidget* parent)
    : DocumentPanel(document, parent), m_query(new QLineEdit), m_count(hintLabel()), m_table(new ListTable({{}, {}})),
      m_runner(document.jobs()) {
    m_query->setObjectName("findQuery");
    m_query->setAccessibleName(tr("Find"));
    m_query->setPlaceholderText(tr("Name, type, shape, attribute"));
    m_query->setToolTip(plainToolTip(tr("Every word must occur: conv 3x3, group=32, float16.\n"
                                        "Words in quotes must match in whole: \"Add\", \"224\".")));
    m_query->setClearButtonEnabled(true);
    m_query->installEventFilter(this);
    setFocusProxy(m_query);
    m_table->setObjectName("findResults");
    m_table->setAccessibleName(tr("Results"));
    m_table->hideColumn(1);
    m_table->setItemDelegate(new TwoLines(m_table));
    m_table->verticalHeader()->setDefaultSectionSize(2 * fontMetrics().height() + 9);

    auto* filters = new QHBoxLayout;
    filters->setSpacing(2);
    filters->addWidget(m_count, 1);
    const std::array names{tr("Nodes"), tr("Tensors"), tr("Weights")};
    for (std::size_t kind = 0; kind < m_kinds.size(); ++kind) {
        m_kinds[kind] = iconButton(kindIcons[kind], names[kind], [this] { search(); });
        m_kinds[kind]->setCheckable(true);
        m_kinds[kind]->setChecked(true);
        filters->addWidget(m_kinds[kind]);
    }
    auto* top = new QVBoxLayout;
    top->setContentsMargins(8, 8, 8, 4);
    top->setSpacing(4);
    top->addWidget(m_query);
    top->addLayout(filters);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(top);
    layout->addWidget(m_table);

    connect(m_query, &QLineEdit::textChanged, this, &FindPanel::search);
    connect(&document, &Document::changed, this, [this] {
        m_runner.cancel();
        m_index = nullptr;
    });
    connect(&document, &Document::opened, this, [this] { m_table->setRows(0, {}); });
    connect(m_table, &ListTable::rowChosen, this, [this](int row) {
        const SearchIndex::Item& item = (*m_results)[row];
        reveal(item.node ? Selection{.nodes = {item.node}} : Selection{.value = item.value});
    });
}

bool FindPanel::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() != QEvent::KeyPress) return false;
    const int key = static_cast<QKeyEvent*>(event)->key();
    const int step = key == Qt::Key_Up ? -1 : int{key == Qt::Key_Down || key == Qt::Key_Return || key == Qt::Key_Enter};
    const int count = m_table->rowCount();
    if (step == 0 || count == 0) return false;
    const int row = (std::max(m_table->currentIndex().row() + step, -1) + count) % count;
    m_table->markRow(row);
    emit m_table->rowChosen(row);
    return true;
}

void FindPanel::refresh() {
    m_runner.start(
        tr("Prepare Find"),
        [snapshot = document().snapshot()](Progress& progress) {
            return std::make_shared<const SearchIndex>(snapshot, progress);
        },
        [this](std::shared_ptr<const SearchIndex> index) {
            m_index = std::move(index);
            search();
        });
}

void FindPanel::search() {
    if (!m_index) {
        if (!m_runner.running()) invalidate();
        return;
    }
    const SearchIndex::Kinds kinds{m_kinds[0]->isChecked(), m_kinds[1]->isChecked(), m_kinds[2]->isChecked()};
    m_runner.start(
        tr("Find"),
        [index = m_index, query = m_query->text().toStdString(), kinds](Progress&) {
            return index->find(query, kinds);
        },
        [this](std::vector<SearchIndex::Item> results) { showResults(std::move(results)); });
}

void FindPanel::showResults(std::vector<SearchIndex::Item> results) {
    m_results = std::make_shared<const std::vector<SearchIndex::Item>>(std::move(results));
    m_table->setRows(m_results->size(), [snapshot = document().snapshot(), items = m_results](int row, int column) {
        return cellOf(snapshot, (*items)[row], column);
    });
    m_table->markRow(-1);
    m_table->setPlaceholder(tr("Nothing matches."));
    m_count->setText(tr("%L1 found").arg(m_results->size()));
}

} // namespace netsmith
