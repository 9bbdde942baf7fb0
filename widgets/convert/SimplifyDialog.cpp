#include "widgets/convert/SimplifyDialog.h"

#include "widgets/common/ListTable.h"
#include "widgets/common/Text.h"

#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QSpinBox>
#include <QSplitter>
#include <QTreeWidget>

namespace netsmith {
namespace {

constexpr int nameColumn = 0;
constexpr int countColumn = 1;
constexpr int missColumn = 2;
constexpr int summaryRole = Qt::UserRole;
constexpr int byDefaultRole = Qt::UserRole + 1;
constexpr int bytesInKilobyte = 1000;

QString countText(std::size_t count) {
    return count > 0 ? QLocale().toString(static_cast<qulonglong>(count)) : QString();
}

} // namespace

SimplifyDialog::SimplifyDialog(Document& document, QWidget* parent)
    : StepDialog(document, tr("Simplify"), tr("Simplify"), parent), m_document(document), m_headline(headingLabel()),
      m_rules(new QTreeWidget), m_summary(plainLabel()),
      m_placeTable(new ListTable({{tr("Node")}, {tr("Operator"), 14}, {tr("Outcome")}})), m_growth(new QSpinBox),
      m_previewer(document.jobs(), JobRunner::Errors::ByOwner) {
    m_headline->setObjectName("simplifyHeadline");
    m_placeTable->setObjectName("simplifyPlaces");
    m_placeTable->setTextElideMode(Qt::ElideMiddle);
    m_growth->setRange(0, std::numeric_limits<int>::max());
    m_growth->setValue(RewriteOptions::usualGrowthLimit / bytesInKilobyte);
    m_growth->setSuffix(tr(" kB"));
    m_growth->setToolTip(tr("A constant is not computed ahead if that makes the weights grow by more than this"));
    m_growth->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    listRules();

    auto* details = new QWidget;
    auto* detailLayout = new QVBoxLayout(details);
    detailLayout->setContentsMargins(8, 0, 0, 0);
    detailLayout->addWidget(m_summary);
    detailLayout->addWidget(m_placeTable, 1);
    auto* splitter = new QSplitter;
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(m_rules);
    splitter->addWidget(details);
    splitter->setSizes({420, 540});
    splitter->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    form().addRow(m_headline);
    form().addRow(hintLabel(tr("This is a preview. Simplify then compares the results before and after, and leaves out "
                               "any rewrite that changes them.")));
    form().addRow(splitter);
    form().addRow(tr("&Growth limit"), m_growth);
    resize(980, 640);

    // A click on a group switches many rules, which then make one preview.
    m_delay.setSingleShot(true);
    m_delay.setInterval(0);
    connect(&m_delay, &QTimer::timeout, this, &SimplifyDialog::preview);
    connect(m_rules, &QTreeWidget::itemChanged, this, [this](QTreeWidgetItem*, int column) {
        if (column == nameColumn) m_delay.start();
    });
    connect(m_growth, &QSpinBox::valueChanged, this, [this] { m_delay.start(); });
    connect(&document, &Document::changed, this, [this] {
        m_previewer.cancel();
        showResult(std::nullopt);
        m_delay.start();
    });
    connect(m_rules, &QTreeWidget::currentItemChanged, this, &SimplifyDialog::showPlaces);
    connect(m_rules, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) {
        if (const RuleEffect* effect = effectOf(item); effect != nullptr && !effect->sources.empty())
            reveal(effect->sources);
    });
    connect(m_placeTable, &ListTable::rowChosen, this, [this](int row) { reveal({m_places.at(row).first}); });
    connect(&m_previewer, &JobRunner::failed, this, [this](const QString& message) {
        showResult(std::nullopt);
        m_headline->setText(message);
    });
    connect(&m_previewer, &JobRunner::cancelled, this, [this] { m_headline->setText(tr("No preview")); });
    connect(this, &QDialog::finished, &m_delay, &QTimer::stop);
    setStep([this] { return settings(); });
    showPlaces();
    preview();
}

void SimplifyDialog::accept() {
    m_delay.stop();
    m_previewer.cancel();
    StepDialog::accept();
}

void SimplifyDialog::listRules() {
    m_rules->setObjectName("simplifyRules");
    m_rules->setAccessibleName(tr("Rules"));
    m_rules->setHeaderLabels({tr("Rule"), tr("Applies"), tr("Declines")});
    m_rules->header()->setStretchLastSection(false);
    m_rules->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_rules->header()->setSectionResizeMode(nameColumn, QHeaderView::Stretch);
    for (const RuleGroup& group : ruleGroups()) {
        auto* heading = new QTreeWidgetItem(m_rules, {toQString(group.title)});
        heading->setFlags(heading->flags() | Qt::ItemIsAutoTristate);
        QFont bold = m_rules->font();
        bold.setBold(true);
        heading->setFont(nameColumn, bold);
        for (const Rule& rule : group.rules) {
            auto* item = m_ruleItems.emplace_back(new QTreeWidgetItem(heading, {toQString(rule.name)}));
            item->setCheckState(nameColumn, group.byDefault ? Qt::Checked : Qt::Unchecked);
            item->setData(nameColumn, summaryRole, toQString(rule.summary));
            item->setData(nameColumn, byDefaultRole, group.byDefault);
            item->setToolTip(nameColumn, plainToolTip(toQString(rule.summary)));
            for (const int column : {countColumn, missColumn})
                item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
        }
    }
    m_rules->expandAll();
}

Simplify SimplifyDialog::settings() const {
    Simplify step{.growthLimit = std::int64_t{m_growth->value()} * bytesInKilobyte};
    for (const QTreeWidgetItem* item : m_ruleItems) {
        const bool on = item->checkState(nameColumn) == Qt::Checked;
        if (on != item->data(nameColumn, byDefaultRole).toBool())
            (on ? step.enable : step.disable).push_back(item->text(nameColumn).toStdString());
    }
    return step;
}

const RuleEffect* SimplifyDialog::effectOf(const QTreeWidgetItem* item) const {
    if (item == nullptr || !m_result) return nullptr;
    const auto found = std::ranges::find(m_result->effects, item->text(nameColumn).toStdString(), &RuleEffect::rule);
    return found != m_result->effects.end() ? &*found : nullptr;
}

void SimplifyDialog::preview() {
    m_headline->setText(tr("Trying the rules…"));
    m_previewer.start(
        tr("Previewing the simplification"),
        [step = settings(), snapshot = m_document.snapshot(), &backends = m_document.backends()](Progress& progress) {
            Model model = *snapshot.model;
            Editor editor(model);
            RewriteResult result = step.run({{backends, progress}, editor, *snapshot.shapes, {}, false});
            editor.commit();
            return result;
        },
        [this](RewriteResult result) {
            const bool changes =
                std::ranges::any_of(result.effects, [](const RuleEffect& effect) { return effect.count > 0; });
            m_headline->setText(changes ? tr("%L1 nodes become %L2").arg(result.nodesBefore).arg(result.nodesAfter)
                                        : tr("These rules find nothing to simplify"));
            showResult(std::move(result));
        });
}

void SimplifyDialog::showResult(std::optional<RewriteResult> result) {
    m_result = std::move(result);
    QTreeWidgetItem* busiest = nullptr;
    for (QTreeWidgetItem* item : m_ruleItems) {
        const RuleEffect* effect = effectOf(item);
        item->setText(countColumn, countText(effect != nullptr ? effect->count : 0));
        item->setText(missColumn, countText(effect != nullptr ? effect->nearMisses.size() : 0));
        if (effect != nullptr && effect->count > (busiest != nullptr ? effectOf(busiest)->count : 0)) busiest = item;
    }
    if (m_rules->selectedItems().isEmpty() && busiest != nullptr) m_rules->setCurrentItem(busiest);
    showPlaces();
}

void SimplifyDialog::showPlaces() {
    const QTreeWidgetItem* item = m_rules->currentItem();
    const bool isRule = item != nullptr && item->parent() != nullptr;
    m_summary->setText(isRule ? item->data(nameColumn, summaryRole).toString() : QString());
    m_placeTable->setPlaceholder(!isRule ? tr("Choose a rule to see where it applies.")
                                 : item->checkState(nameColumn) == Qt::Checked ? tr("This rule fits no node.")
                                                                               : tr("This rule is switched off."));
    m_places.clear();
    if (const RuleEffect* effect = effectOf(item)) {
        for (const NodeId node : effect->sources)
            m_places.emplace_back(node, Message());
        m_places.append_range(effect->nearMisses);
    }
    std::erase_if(m_places, [&](const Place& place) { return !m_document.model().contains(place.first); });
    m_placeTable->setRows(m_places.size(),
                          [places = m_places, model = m_document.snapshot().model](int row, int column) {
                              const auto& [node, reason] = places[row];
                              const QString text = column == 0      ? toQString(model->displayName(node))
                                                   : column == 1    ? toQString((*model)[node].op)
                                                   : reason.empty() ? tr("Rewritten")
                                                                    : tr("Stays: %1").arg(toQString(reason));
                              return Cell{.text = text, .muted = !reason.empty()};
                          });
}

void SimplifyDialog::reveal(std::vector<NodeId> nodes) {
    m_document.selectNodes(std::move(nodes));
    emit m_document.revealRequested();
}

} // namespace netsmith
