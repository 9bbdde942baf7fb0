#include "widgets/common/ListTable.h"

#include "widgets/common/Text.h"
#include "widgets/theme/Theme.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>

namespace netsmith {

class ListTable::Rows final : public QAbstractTableModel {
public:
    Rows(std::vector<Column> columns, QObject* parent) : QAbstractTableModel(parent), m_columns(std::move(columns)) {}

    /// Rows come and go at the end, since a reset would scroll the view back and drop its selection.
    void set(int count, Cells cells) {
        if (count < m_count) {
            beginRemoveRows({}, count, m_count - 1);
            m_count = count;
            endRemoveRows();
        }
        m_cells = std::move(cells);
        if (m_count > 0) emit dataChanged(index(0, 0), index(m_count - 1, columnCount({}) - 1));
        if (count > m_count) {
            beginInsertRows({}, m_count, count - 1);
            m_count = count;
            endInsertRows();
        }
    }

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : m_count; }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_columns.size());
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation != Qt::Horizontal) return {};
        if (role == Qt::DisplayRole) return m_columns[section].title;
        return role == Qt::TextAlignmentRole ? alignment(section) : QVariant();
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) return {};
        const auto cell = [&] { return m_cells(index.row(), index.column()); };
        switch (role) {
        case Qt::DisplayRole: return cell().text;
        case Qt::TextAlignmentRole: return alignment(index.column());
        case Qt::ForegroundRole: return cell().muted ? Theme::colours().muted : QVariant();
        case Qt::DecorationRole: {
            const QIcon icon = cell().icon;
            return icon.isNull() ? QVariant() : icon;
        }
        case Qt::ToolTipRole: {
            const Cell shown = cell();
            return plainToolTip(shown.toolTip.isEmpty() ? shown.text : shown.toolTip);
        }
        default: return {};
        }
    }

private:
    QVariant alignment(int column) const {
        return QVariant::fromValue(Qt::AlignVCenter | (m_columns[column].numeric ? Qt::AlignRight : Qt::AlignLeft));
    }

    std::vector<Column> m_columns;
    int m_count = 0;
    Cells m_cells;
};

ListTable::ListTable(const std::vector<Column>& columns, QWidget* parent)
    : QTableView(parent), m_rows(new Rows(columns, this)) {
    QTableView::setModel(m_rows);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    setIconSize({16, 16});
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 9);
    QHeaderView* header = horizontalHeader();
    header->setHidden(columns.front().title.isEmpty());
    header->setHighlightSections(false);
    header->setSectionsClickable(false);
    for (int section = 0; const Column& column : columns) {
        if (column.width == 0)
            header->setSectionResizeMode(section, QHeaderView::Stretch);
        else
            header->resizeSection(section, column.width * fontMetrics().horizontalAdvance('0') + 12);
        ++section;
    }
    connect(this, &QTableView::clicked, this, [this](const QModelIndex& index) { emit rowChosen(index.row()); });
}

void ListTable::setRows(std::size_t count, Cells cells) {
    m_rows->set(static_cast<int>(count), std::move(cells));
}

void ListTable::setPlaceholder(const QString& text) {
    m_placeholder = text;
    viewport()->update();
}

void ListTable::markRow(int row) {
    if (row < 0) {
        selectionModel()->clear();
        return;
    }
    setCurrentIndex(m_rows->index(row, 0));
    if (hasAutoScroll()) scrollTo(currentIndex());
}

void ListTable::paintEvent(QPaintEvent* event) {
    QTableView::paintEvent(event);
    if (rowCount() > 0) return;
    QPainter painter(viewport());
    painter.setPen(Theme::colours().muted);
    painter.drawText(viewport()->rect().adjusted(16, 16, -16, -16), Qt::AlignHCenter | Qt::TextWordWrap, m_placeholder);
}

void ListTable::keyPressEvent(QKeyEvent* event) {
    const int before = currentIndex().row();
    const bool enter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    // Searching by typed letters would ask for every cell.
    if (event->text().isEmpty() || !event->text().front().isPrint())
        QTableView::keyPressEvent(event);
    else
        event->ignore();
    const int row = currentIndex().row();
    if (row >= 0 && (row != before || enter)) emit rowChosen(row);
}

} // namespace netsmith
