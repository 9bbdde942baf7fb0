#include "widgets/docks/LayersPanel.h"

#include "widgets/common/ListTable.h"
#include "widgets/common/Text.h"
#include "widgets/docks/CostFigures.h"

#include <QBoxLayout>
#include <QHeaderView>

#include <cmath>
#include <numeric>
#include <utility>

namespace netsmith {
namespace {

enum LayerColumn : std::uint8_t { Position, Name, Operator, Output, FirstFigure };

} // namespace

/// The rows in the order of the graph. Immutable.
class LayersPanel::Layers {
public:
    Layers(Snapshot snapshot, std::vector<NodeFigure> measured, Progress& progress)
        : m_snapshot(std::move(snapshot)), m_measured(std::move(measured)) {
        for (const GraphId graph : model().graphs())
            for (const NodeId node : model().nodes(graph)) {
                progress.check();
                m_rows.push_back({node, costOf(model(), *m_snapshot.shapes, node)});
            }
    }

    NodeId node(int row) const { return m_rows[row].node; }
    const std::vector<NodeFigure>& measured() const { return m_measured; }

    Cell cell(int row, int column) const {
        if (column == Position) return {.text = QString::number(row + 1), .muted = true};
        if (column < FirstFigure) return {toQString(words(row, column))};
        const double value = number(row, column);
        const auto figure = static_cast<std::size_t>(column - FirstFigure);
        if (figure < m_counted.size())
            return {value == 0 ? QString() : m_counted[figure].text(m_rows[row].cost),
                    {},
                    value > 0 ? QLocale().toString(value, 'f', 0) : QString()};
        return {value == missing ? QString() : m_measured[figure - m_counted.size()].format(value)};
    }

    /// Equal rows stay in the order of the graph.
    std::vector<int> sorted(int column, Qt::SortOrder direction) const {
        std::vector<int> order(m_rows.size());
        std::iota(order.begin(), order.end(), 0);
        std::vector<std::pair<double, std::string>> keys(m_rows.size());
        const bool isText = column == Name || column == Operator;
        for (const int row : order)
            keys[row] = {isText ? 0 : number(row, column), isText ? words(row, column) : std::string()};
        std::ranges::stable_sort(order, [&](int first, int second) {
            return direction == Qt::AscendingOrder ? keys[first] < keys[second] : keys[second] < keys[first];
        });
        return order;
    }

private:
    static constexpr double missing = std::numeric_limits<double>::lowest();

    struct Row {
        NodeId node;
        Cost cost;
    };

    const Model& model() const { return *m_snapshot.model; }
    const Type& outputType(int row) const { return (*m_snapshot.shapes)[model()[node(row)].output()]; }

    std::string words(int row, int column) const {
        if (column == Name) return model().displayName(node(row));
        if (column == Operator) return model()[node(row)].op;
        const Type& type = outputType(row);
        return type.shape ? toText(*type.shape) : "?";
    }

    double number(int row, int column) const {
        if (column == Position) return row;
        if (column == Output) {
            const std::optional<Shape>& shape = outputType(row).shape;
            const auto times = [](double size, const Dim& dim) { return dim.known() ? size * double(dim.size) : size; };
            return shape ? std::accumulate(shape->begin(), shape->end(), 1.0, times) : missing;
        }
        const auto figure = static_cast<std::size_t>(column - FirstFigure);
        if (figure < m_counted.size()) {
            const std::optional<std::int64_t> value = m_counted[figure].read(m_rows[row].cost);
            return value ? static_cast<double>(*value) : missing;
        }
        const auto& values = m_measured[figure - m_counted.size()].values;
        const auto found = values.find(node(row));
        return found != values.end() && !std::isnan(found->second) ? found->second : missing;
    }

    Snapshot m_snapshot;
    std::vector<CostFigure> m_counted = costFigures();
    std::vector<NodeFigure> m_measured;
    std::vector<Row> m_rows;
};

LayersPanel::LayersPanel(Document& document, QWidget* parent)
    : DocumentPanel(document, parent), m_runner(document.jobs()) {
    (new QVBoxLayout(this))->setContentsMargins({});
    createTable({});
    connect(&document, &Document::figuresChanged, this, &LayersPanel::invalidate);
    connect(&document, &Document::selectionChanged, this, &LayersPanel::markSelection);
    connect(&document, &Document::opened, this, [this] {
        m_runner.cancel();
        m_table->setRows(0, {});
        m_nodes.clear();
    });
}

void LayersPanel::createTable(const std::vector<NodeFigure>& figures) {
    std::vector<ListTable::Column> columns{{"#", 6}, {tr("Name")}, {tr("Operator"), 13}, {tr("Output"), 15}};
    for (const CostFigure& figure : costFigures())
        columns.push_back({figure.title, 11, true});
    m_figureTitles.clear();
    for (const NodeFigure& figure : figures) {
        columns.push_back({figure.title, 13, true});
        m_figureTitles << figure.title;
    }
    if (std::cmp_greater_equal(m_sortColumn, columns.size())) {
        m_sortColumn = Position;
        m_sortOrder = Qt::AscendingOrder;
    }
    delete m_table;
    m_table = new ListTable(columns);
    m_table->setObjectName("layers");
    m_table->setAccessibleName(tr("Layers"));
    m_table->setTextElideMode(Qt::ElideMiddle);
    layout()->addWidget(m_table);
    setFocusProxy(m_table);

    QHeaderView* header = m_table->horizontalHeader();
    header->setSectionsClickable(true);
    header->setSortIndicatorShown(true);
    header->setSortIndicator(m_sortColumn, m_sortOrder);
    // A click on the header sorts, and must not select the column.
    disconnect(header, &QHeaderView::sectionPressed, m_table, nullptr);
    connect(header, &QHeaderView::sectionClicked, this, [this, header](int column) {
        const bool ascending = column == m_sortColumn ? m_sortOrder == Qt::DescendingOrder : column < Output;
        m_sortColumn = column;
        m_sortOrder = ascending ? Qt::AscendingOrder : Qt::DescendingOrder;
        header->setSortIndicator(m_sortColumn, m_sortOrder);
        m_table->scrollToTop();
        if (m_layers) sort();
    });
    connect(m_table, &ListTable::rowChosen, this, [this](int row) { reveal({.nodes = {m_nodes[row]}}); });
}

void LayersPanel::refresh() {
    m_layers = nullptr;
    m_runner.start(
        tr("Count the layers"),
        [snapshot = document().snapshot(), figures = document().figures()](Progress& progress) {
            return std::make_shared<const Layers>(snapshot, figures, progress);
        },
        [this](std::shared_ptr<const Layers> layers) {
            m_layers = std::move(layers);
            if (!std::ranges::equal(m_figureTitles, m_layers->measured(), {}, {}, &NodeFigure::title))
                createTable(m_layers->measured());
            sort();
        });
}

void LayersPanel::sort() {
    m_runner.start(
        tr("Sort the layers"),
        [layers = m_layers, column = m_sortColumn, order = m_sortOrder](Progress&) {
            return layers->sorted(column, order);
        },
        [this](const std::vector<int>& order) {
            m_nodes.clear();
            for (const int row : order)
                m_nodes.push_back(m_layers->node(row));
            m_table->setRows(order.size(), [layers = m_layers, order](int row, int column) {
                return layers->cell(order[row], column);
            });
            m_table->setAutoScroll(false);
            markSelection();
            m_table->setAutoScroll(true);
        });
}

void LayersPanel::markSelection() {
    const std::vector<NodeId>& selected = document().selection().nodes;
    const auto found = selected.empty() ? m_nodes.end() : std::ranges::find(m_nodes, selected.front());
    m_table->markRow(found != m_nodes.end() ? static_cast<int>(found - m_nodes.begin()) : -1);
}

} // namespace netsmith
