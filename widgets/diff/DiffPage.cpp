#include "widgets/diff/DiffPage.h"

#include "core/analysis/Diff.h"
#include "widgets/common/Dialogs.h"
#include "widgets/common/EmptyState.h"
#include "widgets/common/ListTable.h"
#include "widgets/common/Text.h"
#include "widgets/graph/GraphView.h"
#include "widgets/theme/Theme.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QSplitter>
#include <QStackedWidget>

#include <utility>

namespace netsmith {
namespace {

using Kind = NodeDifference::Kind;

enum Mode : std::uint8_t { SideBySide, Overlaid };

QString nameOf(Kind kind) {
    return std::array{DiffPage::tr("Added"), DiffPage::tr("Removed"),
                      DiffPage::tr("Changed")}[std::to_underlying(kind)];
}

/// Green, vermilion and blue of the set that people with colour blindness can tell apart.
QColor colourOf(Kind kind) {
    return std::array<QColor, 3>{0x009e73, 0xd55e00, 0x0072b2}[std::to_underlying(kind)];
}

QIcon iconOf(Kind kind) {
    if (kind == Kind::Changed) return themedIcon("edit", &ThemeColours::accent);
    return kind == Kind::Added ? themedIcon("add", &ThemeColours::good) : themedIcon("remove", &ThemeColours::error);
}

Snapshot loadSnapshot(const std::filesystem::path& file, const Context& context) {
    if (!isProjectFile(file)) return History(file, context.progress).current();
    const Project project = loadProject(file);
    History history(project, context.progress);
    history.replay(project.steps, context, false);
    return history.current();
}

/// `nodeOf` gives the node in this view for an entry of the diff, if it has one.
void showTinted(GraphView& view, const Snapshot& snapshot, const ModelDiff& diff,
                const std::function<NodeId(std::size_t)>& nodeOf) {
    std::vector<NodeTint> tints;
    for (const Kind kind : {Kind::Added, Kind::Removed, Kind::Changed})
        tints.push_back({nameOf(kind), colourOf(kind), {}});
    for (std::size_t entry = 0; entry < diff.nodes.size(); ++entry)
        if (const NodeId node = nodeOf(entry)) tints[std::to_underlying(diff.nodes[entry].kind)].nodes.push_back(node);
    view.clear();
    view.setModel(snapshot.model, snapshot.shapes);
    view.setTints({}, tints);
}

void pointAt(GraphView& view, NodeId node) {
    view.setSelection({node ? std::vector{node} : std::vector<NodeId>()});
    if (node) view.reveal(node);
}

} // namespace

struct DiffPage::Comparison {
    /// A row of the list: a change of the model as a whole, or one detail of an entry of `diff.nodes`.
    struct Row {
        std::optional<std::size_t> entry;
        Message detail;
    };

    Snapshot before;
    Snapshot after;
    ModelDiff diff;
    std::vector<Row> rows;
    Snapshot overlay;
    std::vector<NodeId> overlayNodes;

    static Comparison of(const Snapshot& before, const Snapshot& after, Progress& progress) {
        Comparison result{before, after, diffModels(*before.model, *after.model, progress)};
        for (const Message& change : result.diff.model)
            result.rows.push_back({std::nullopt, change});
        for (std::size_t entry = 0; entry < result.diff.nodes.size(); ++entry) {
            const std::vector<Message>& details = result.diff.nodes[entry].details;
            for (const Message& detail : details.empty() ? std::vector<Message>(1) : details)
                result.rows.push_back({entry, detail});
        }
        Overlay both = overlayModels(*before.model, *after.model, result.diff);
        result.overlay = Snapshot::of(std::move(both.model), progress);
        result.overlayNodes = std::move(both.nodes);
        return result;
    }

    Cell cell(int row, int column) const {
        const auto& [entry, detail] = rows[row];
        if (column == 3) return {toQString(detail)};
        if (!entry) return column == 0 ? Cell{tr("Model"), themedIcon("model", &ThemeColours::accent)} : Cell();
        const NodeDifference& change = diff.nodes[*entry];
        if (column == 0) return {nameOf(change.kind), iconOf(change.kind)};
        const Model& model = change.second ? *after.model : *before.model;
        const NodeId node = change.second ? change.second : change.first;
        return {toQString(column == 1 ? model[node].op : model.displayName(node))};
    }
};

DiffPage::DiffPage(Document& document, QWidget* parent)
    : DocumentPanel(document, parent), m_before{.position = 0}, m_mode(new QComboBox), m_pages(new QStackedWidget),
      m_empty(new EmptyState("diff", {}, {})), m_summary(hintLabel()),
      m_list(new ListTable({{tr("Change"), 11}, {tr("Operator"), 14}, {tr("Node"), 20}, {tr("Detail")}})),
      m_runner(document.jobs(), JobRunner::Errors::ByOwner) {
    setUp(m_before, "diffBefore");
    setUp(m_after, "diffAfter");
    m_list->setObjectName("changes");
    m_list->setAccessibleName(tr("Changes"));
    m_summary->setObjectName("diffSummary");
    m_empty->addButton(tr("Diff with a File…"), [this] { chooseFile(m_before); });

    auto* graphs = new QSplitter;
    graphs->setHandleWidth(1);
    graphs->addWidget(m_before.view);
    graphs->addWidget(m_after.view);
    auto* result = new QSplitter(Qt::Vertical);
    result->setHandleWidth(1);
    result->addWidget(graphs);
    result->addWidget(m_list);
    result->setSizes({700, 280});
    m_pages->addWidget(m_empty);
    m_pages->addWidget(result);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(createControls());
    layout->addWidget(m_pages, 1);

    connect(m_mode, &QComboBox::activated, this, &DiffPage::showGraphs);
    connect(m_list, &ListTable::rowChosen, this, &DiffPage::showChange);
    connect(&m_runner, &JobRunner::failed, this,
            [this](const QString& message) { m_empty->setText(tr("The models could not be compared"), message); });
    connect(&m_runner, &JobRunner::cancelled, this, [this] { m_empty->setText(tr("Cancelled"), {}); });
    connect(&document, &Document::opened, this, [this] {
        m_before.file = m_after.file = std::filesystem::path();
        m_before.position = 0;
        m_after.position.reset();
    });
}

void DiffPage::setUp(Side& side, const char* name) {
    side.chooser = new QComboBox;
    side.chooser->setObjectName(name);
    side.chooser->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    side.chooser->setMinimumContentsLength(12);
    side.view = new GraphView;
    side.view->setObjectName(QString(name) + "Graph");
    side.view->setEditable(false);
    side.view->findChild<QAction*>("showMinimap")->setChecked(false);
    for (QAction* action : side.view->viewActions())
        action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    // A folded pair could hide the very change that is looked for.
    side.view->setOptions({.foldQuantization = false});
    connect(side.chooser, &QComboBox::activated, this, [this, &side](int index) { choose(side, index); });
    connect(side.view, &GraphView::selectionChanged, this,
            [this, &side](const GraphSelection& selection) { followSelection(side, selection.nodes); });
}

QLayout* DiffPage::createControls() {
    m_mode->setObjectName("diffMode");
    m_mode->setAccessibleName(tr("Arrangement"));
    m_mode->addItems({tr("Side by side"), tr("Overlaid")});
    auto* row = new QHBoxLayout;
    row->setSpacing(6);
    for (const auto& [text, side] : {std::pair(tr("&Before"), &m_before), std::pair(tr("&After"), &m_after)}) {
        QLabel* label = hintLabel(text);
        label->setBuddy(side->chooser);
        row->addWidget(label);
        row->addWidget(side->chooser, 1);
    }
    row->addWidget(m_mode);
    auto* column = new QVBoxLayout;
    column->setContentsMargins(10, 6, 10, 6);
    column->setSpacing(4);
    column->addLayout(row);
    column->addWidget(m_summary);
    return column;
}

void DiffPage::showPositions(std::size_t before, std::size_t after) {
    m_before.file = m_after.file = std::filesystem::path();
    m_before.position = before;
    m_after.position = after;
    invalidate();
}

// The choices are the current model, each position, the side's file if it has one, and last the way to a file.
void DiffPage::listChoices(Side& side) {
    const History& history = document().history();
    if (side.position > history.size()) side.position.reset();
    QStringList choices{tr("The current model"), tr("Source: %1").arg(toQString(history.settings().model.filename()))};
    for (std::size_t step = 0; step < history.size(); ++step)
        choices << tr("%1. %2").arg(QString::number(step + 1), toQString(history[step].step.title()));
    if (!side.file.empty()) choices << toQString(side.file.filename());
    const auto position = static_cast<int>(side.position ? *side.position + 1 : 0);
    const int current = side.file.empty() ? position : static_cast<int>(choices.size() - 1);
    side.chooser->clear();
    side.chooser->addItems(choices << tr("Another file…"));
    side.chooser->setCurrentIndex(current);
}

void DiffPage::choose(Side& side, int index) {
    if (index == side.chooser->count() - 1) {
        listChoices(side);
        return chooseFile(side);
    }
    if (std::cmp_greater(index, document().history().size() + 1)) return;
    side.file.clear();
    side.position = index > 0 ? std::optional<std::size_t>(index - 1) : std::nullopt;
    invalidate();
}

void DiffPage::chooseFile(Side& side) {
    askFileToOpen(this, tr("Choose a Model to Diff With"), tr("Models and projects (*.onnx *.netsmith);;All files (*)"),
                  [this, &side](const std::filesystem::path& file) {
                      side.file = file;
                      invalidate();
                  });
}

void DiffPage::refresh() {
    listChoices(m_before);
    listChoices(m_after);
    m_comparison = nullptr;
    m_summary->hide();
    m_empty->setText(tr("Comparing…"), {});
    m_pages->setCurrentIndex(0);
    const auto loader = [this](const Side& side) {
        return [file = side.file, position = side.position, history = document().history()](const Context& context) {
            return file.empty() ? history.at(position.value_or(history.position())) : loadSnapshot(file, context);
        };
    };
    m_runner.start(
        tr("Diff"),
        [before = loader(m_before), after = loader(m_after), &backends = document().backends()](Progress& progress) {
            const Context context{backends, progress};
            return Comparison::of(before(context), after(context), progress);
        },
        [this](Comparison comparison) { showComparison(std::move(comparison)); });
}

void DiffPage::showComparison(Comparison comparison) {
    m_comparison = std::make_shared<const Comparison>(std::move(comparison));
    const ModelDiff& diff = m_comparison->diff;
    const QString renamed = diff.renamed > 0 ? tr("Nodes with another name: %L1.").arg(diff.renamed) : QString();
    m_list->setRows(m_comparison->rows.size(),
                    [shown = m_comparison](int row, int column) { return shown->cell(row, column); });
    m_list->markRow(diff.empty() ? -1 : 0);
    if (diff.empty())
        return m_empty->setText(
            tr("No differences"),
            (renamed + ' ' + tr("Choose two points of the history above, or another file.")).trimmed());
    const auto count = [&](Kind kind) { return std::ranges::count(diff.nodes, kind, &NodeDifference::kind); };
    const QString counts = tr("%L1 added, %L2 removed, %L3 changed.")
                               .arg(count(Kind::Added))
                               .arg(count(Kind::Removed))
                               .arg(count(Kind::Changed));
    m_summary->setText((counts + ' ' + renamed).trimmed());
    m_summary->show();
    m_pages->setCurrentIndex(1);
    showGraphs();
}

void DiffPage::showGraphs() {
    const bool overlaid = m_mode->currentIndex() == Overlaid;
    m_before.view->setVisible(!overlaid);
    if (!m_comparison || m_comparison->diff.empty()) return;
    const Comparison& shown = *m_comparison;
    const ModelDiff& diff = shown.diff;
    if (overlaid) {
        showTinted(*m_after.view, shown.overlay, diff, [&](std::size_t entry) { return shown.overlayNodes[entry]; });
    } else {
        showTinted(*m_before.view, shown.before, diff, [&](std::size_t entry) { return diff.nodes[entry].first; });
        showTinted(*m_after.view, shown.after, diff, [&](std::size_t entry) { return diff.nodes[entry].second; });
    }
    // Without a node chosen, start at the first one that differs.
    const int row = std::max(m_list->currentIndex().row(), static_cast<int>(diff.model.size()));
    if (row < m_list->rowCount()) showChange(row);
}

void DiffPage::showChange(int row) {
    const std::optional<std::size_t> entry = m_comparison->rows[row].entry;
    if (!entry) return;
    if (m_mode->currentIndex() == Overlaid) return pointAt(*m_after.view, m_comparison->overlayNodes[*entry]);
    const NodeDifference& change = m_comparison->diff.nodes[*entry];
    pointAt(*m_before.view, change.first);
    pointAt(*m_after.view, change.second);
}

void DiffPage::followSelection(const Side& from, const std::vector<NodeId>& nodes) {
    if (!m_comparison || nodes.empty()) return;
    const Comparison& shown = *m_comparison;
    const NodeId node = nodes.front();
    const bool isBefore = &from == &m_before;
    const bool overlaid = m_mode->currentIndex() == Overlaid;
    const auto row = std::ranges::find_if(shown.rows, [&](const Comparison::Row& candidate) {
        if (!candidate.entry) return false;
        const NodeDifference& change = shown.diff.nodes[*candidate.entry];
        return node == (overlaid ? shown.overlayNodes[*candidate.entry] : isBefore ? change.first : change.second);
    });
    m_list->markRow(row != shown.rows.end() ? static_cast<int>(row - shown.rows.begin()) : -1);
    if (overlaid) return;
    NodeId match;
    for (const auto& [first, second] : shown.diff.matches)
        if (node == (isBefore ? first : second)) match = isBefore ? second : first;
    pointAt(isBefore ? *m_after.view : *m_before.view, match);
}

} // namespace netsmith
