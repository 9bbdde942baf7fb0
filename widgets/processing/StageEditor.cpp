#include "widgets/processing/StageEditor.h"

#include "core/analysis/Evaluate.h"
#include "widgets/common/Buttons.h"
#include "widgets/common/Text.h"
#include "widgets/common/TextField.h"
#include "widgets/inference/ImageView.h"
#include "widgets/processing/StageForm.h"
#include "widgets/theme/Theme.h"

#include <QBoxLayout>
#include <QFormLayout>
#include <QLabel>
#include <QListWidget>
#include <QMenu>
#include <QPainter>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>
#include <QStyledItemDelegate>

#include <ranges>

namespace netsmith {
namespace {

constexpr int detailRole = Qt::UserRole;
constexpr int thumbnailRole = Qt::UserRole + 1;
constexpr int failedRole = Qt::UserRole + 2;
constexpr QSize thumbnailSize(68, 52);

/// A thumbnail or an icon, a title, and two lines of detail.
class StageDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
        return {200, std::max(thumbnailSize.height(), 3 * option.fontMetrics.height()) + 8};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const ThemeColours& colours = Theme::colours();
        if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, colours.selection);
        const QRect frame(option.rect.topLeft() + QPoint(6, (option.rect.height() - thumbnailSize.height()) / 2),
                          thumbnailSize);
        const auto image = index.data(thumbnailRole).value<QImage>();
        QRect target({}, image.isNull() ? QSize(24, 24) : image.size().scaled(frame.size(), Qt::KeepAspectRatio));
        target.moveCenter(frame.center());
        painter->save();
        painter->setRenderHint(QPainter::SmoothPixmapTransform);
        if (image.isNull())
            index.data(Qt::DecorationRole).value<QIcon>().paint(painter, target);
        else
            painter->drawImage(target, image);

        const QStringList details = index.data(detailRole).toString().split('\n').mid(0, 2);
        const int height = option.fontMetrics.height();
        QRect line(frame.right() + 10, option.rect.center().y() - height * static_cast<int>(details.size() + 1) / 2,
                   option.rect.right() - frame.right() - 14, height);
        const bool failed = index.data(failedRole).toBool();
        painter->setPen(failed ? colours.error : colours.muted);
        for (const auto& [number, detail] : std::views::enumerate(details))
            painter->drawText(line.translated(0, height * static_cast<int>(number + 1)),
                              option.fontMetrics.elidedText(detail, Qt::ElideRight, line.width()));
        QFont bold = option.font;
        bold.setWeight(QFont::DemiBold);
        painter->setFont(bold);
        painter->setPen(failed ? colours.error : colours.text);
        painter->drawText(line, index.data().toString());
        painter->restore();
    }
};

template <class... Kinds>
std::vector<std::variant<Kinds...>> oneOfEach(const std::variant<Kinds...>& /*tag*/) {
    return {Kinds()...};
}

} // namespace

StageEditor::StageEditor(QWidget* parent)
    : QWidget(parent), m_list(new QListWidget), m_title(headingLabel()), m_help(hintLabel()),
      m_formArea(new QScrollArea), m_view(new ImageView),
      m_remove(iconButton("delete", tr("Remove the stage"), [this] { remove(); })),
      m_up(iconButton("up", tr("Move the stage up"), [this] { move(-1); })),
      m_down(iconButton("down", tr("Move the stage down"), [this] { move(1); })) {
    m_list->setObjectName("stages");
    m_list->setAccessibleName(tr("Stages"));
    m_list->setItemDelegate(new StageDelegate(m_list));
    m_list->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_remove->setObjectName("removeStage");
    m_up->setObjectName("stageUp");
    m_formArea->setWidgetResizable(true);
    m_formArea->setFrameShape(QFrame::NoFrame);
    auto* add = new QPushButton(themedIcon("add"), tr("Add Stage"));
    add->setMenu(createAddMenu());

    auto* buttons = new QHBoxLayout;
    buttons->addWidget(add);
    buttons->addStretch();
    for (QToolButton* button : {m_up, m_down, m_remove})
        buttons->addWidget(button);
    auto* left = new QVBoxLayout;
    left->addWidget(m_list, 1);
    left->addLayout(buttons);
    auto* right = new QVBoxLayout;
    right->addWidget(m_title);
    right->addWidget(m_help);
    right->addWidget(m_formArea, 100);
    right->addWidget(m_view, 1);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(12);
    layout->addLayout(left, 1);
    layout->addLayout(right, 1);
    connect(m_list, &QListWidget::currentRowChanged, this, &StageEditor::showForm);
    listStages(0);
}

void StageEditor::setProcessing(Processing processing) {
    dropForm();
    m_processing = std::move(processing);
    m_preview = {};
    listStages(m_processing.before.stages.empty() ? 0 : 1);
}

void StageEditor::setPreview(Preview preview) {
    m_preview = std::move(preview);
    decorateRows();
    showPicture();
}

int StageEditor::rowOf(StageError::Place place) const {
    return (place.afterNetwork ? networkRow() : 0) + 1 + static_cast<int>(place.index);
}

std::optional<StageError::Place> StageEditor::placeOf(int row) const {
    if (row <= 0 || row == networkRow()) return std::nullopt;
    const bool after = row > networkRow();
    return StageError::Place{after, static_cast<std::size_t>(row - rowOf({after, 0}))};
}

std::string_view StageEditor::kindAt(int row) const {
    const std::optional<StageError::Place> place = placeOf(row);
    if (!place) return row == 0 ? "image" : "network";
    return place->afterNetwork ? kindOf(m_processing.after[place->index])
                               : kindOf(m_processing.before.stages[place->index]);
}

const StagePreview* StageEditor::previewAt(int row) const {
    const std::optional<StageError::Place> place = placeOf(row);
    if (!place) return row == 0 ? &m_preview.source : (m_preview.network ? &*m_preview.network : nullptr);
    const std::vector<StagePreview>& previews = place->afterNetwork ? m_preview.after : m_preview.before;
    return place->index < previews.size() ? &previews[place->index] : nullptr;
}

bool StageEditor::isOnHost(int row) const {
    return placeOf(row) &&
           (row < networkRow() ? row <= m_processing.before.onHost : m_list->count() - row <= m_processing.afterOnHost);
}

QMenu* StageEditor::createAddMenu() {
    auto* menu = new QMenu(this);
    QMenu* before = menu->addMenu(tr("Before the Network"));
    for (const stage::Before& kind : oneOfEach(stage::Before()))
        before->addAction(stageTitle(kindOf(kind)), this,
                          [this, kind] { insert(m_processing.before.stages, kind, false); });
    QMenu* after = menu->addMenu(tr("After the Network"));
    for (const stage::After& kind : oneOfEach(stage::After()))
        after->addAction(stageTitle(kindOf(kind)), this, [this, kind] { insert(m_processing.after, kind, true); });
    return menu;
}

template <class Stage>
void StageEditor::insert(std::vector<Stage>& stages, Stage stage, bool afterNetwork) {
    const int below = m_list->currentRow() + 1 - rowOf({afterNetwork, 0});
    const std::size_t index = below >= 0 && below <= std::ssize(stages) ? below : stages.size();
    dropForm();
    stages.insert(stages.begin() + static_cast<std::ptrdiff_t>(index), std::move(stage));
    m_preview = {};
    listStages(rowOf({afterNetwork, index}));
    emit edited();
}

void StageEditor::rearrange(const auto& edit) {
    const std::optional<StageError::Place> place = placeOf(m_list->currentRow());
    if (!place) return;
    dropForm();
    const auto index = static_cast<int>(place->index);
    const int chosen = place->afterNetwork ? edit(m_processing.after, index) : edit(m_processing.before.stages, index);
    m_preview = {};
    listStages(rowOf({place->afterNetwork, 0}) + chosen);
    emit edited();
}

void StageEditor::move(int step) {
    rearrange([step](auto& stages, int index) {
        std::swap(stages.at(index), stages.at(index + step));
        return index + step;
    });
}

void StageEditor::remove() {
    rearrange([](auto& stages, int index) {
        stages.erase(stages.begin() + index);
        return std::min(index, static_cast<int>(stages.size()) - 1);
    });
}

void StageEditor::listStages(int chosenRow) {
    {
        const QSignalBlocker blocker(m_list);
        m_list->clear();
        for (int row = 0; row <= networkRow() + std::ssize(m_processing.after); ++row)
            m_list->addItem(QString());
        m_list->setCurrentRow(chosenRow);
    }
    decorateRows();
    showForm();
}

void StageEditor::decorateRows() {
    const bool atNetwork = !m_preview.problem.empty() && !m_preview.place && !m_preview.network;
    const int failedRow = m_preview.place ? rowOf(*m_preview.place) : (atNetwork ? networkRow() : -1);
    for (int row = 0; row < m_list->count(); ++row) {
        const StagePreview* preview = previewAt(row);
        const StagePreview shown = preview != nullptr ? *preview : StagePreview();
        QString detail = toQString(shown.description);
        if (shown.answer.kind != Answer::Kind::None)
            detail.prepend(toQString(summarize(shown.answer, m_preview.labels)) + "\n");
        if (row == failedRow) detail = tr("Does not fit; see below");
        QListWidgetItem* item = m_list->item(row);
        item->setText(isOnHost(row) ? tr("%1 (on the host)").arg(stageTitle(kindAt(row))) : stageTitle(kindAt(row)));
        item->setIcon(row == failedRow ? themedIcon("error", &ThemeColours::error)
                                       : themedIcon(row == networkRow() ? "model" : "table", &ThemeColours::muted));
        item->setToolTip(plainToolTip(row == failedRow ? toQString(m_preview.problem) : detail));
        item->setData(detailRole, detail);
        item->setData(failedRole, row == failedRow);
        item->setData(thumbnailRole,
                      Overlay(shown.answer, {}).render(toQImage(shown.picture), thumbnailSize * 2, false));
    }
}

void StageEditor::dropForm() {
    if (m_formArea->widget() != nullptr) TextField::abandonAll(*m_formArea->widget());
    delete m_formArea->takeWidget();
}

void StageEditor::showForm() {
    dropForm();
    const int row = m_list->currentRow();
    if (row < 0) return;
    const std::optional<StageError::Place> place = placeOf(row);
    const auto changed = [this] { emit edited(); };
    QWidget* form = nullptr;
    if (!place)
        form = row == 0 ? settingsForm(m_processing.before.image, changed) : hostForm();
    else if (place->afterNetwork)
        form = settingsForm(m_processing.after[place->index], changed);
    else
        form = settingsForm(m_processing.before.stages[place->index], changed);
    m_formArea->setWidget(form);
    m_formArea->setMaximumHeight(form->sizeHint().height());
    m_title->setText(stageTitle(kindAt(row)));
    m_help->setText(stageHelp(kindAt(row)));
    m_remove->setEnabled(place.has_value());
    m_up->setEnabled(place && placeOf(row - 1));
    m_down->setEnabled(place && row + 1 < m_list->count() && placeOf(row + 1));
    showPicture();
}

QWidget* StageEditor::hostForm() {
    auto* form = new QWidget;
    auto* layout = new QFormLayout(form);
    layout->setContentsMargins({});
    const auto addCount = [&](const QString& label, int& count, std::size_t most) {
        auto* box = new QSpinBox;
        box->setRange(0, static_cast<int>(most));
        box->setValue(count);
        layout->addRow(label, box);
        connect(box, &QSpinBox::valueChanged, this, [this, &count](int value) {
            count = value;
            decorateRows();
            emit edited();
        });
    };
    addCount(tr("First stages on the host"), m_processing.before.onHost, m_processing.before.stages.size());
    addCount(tr("Last stages on the host"), m_processing.afterOnHost, m_processing.after.size());
    return form;
}

void StageEditor::showPicture() {
    // A stage that gives only numbers shows the last picture before it.
    for (int row = m_list->currentRow(); row >= 0; --row) {
        const StagePreview* preview = previewAt(row);
        if (preview == nullptr || (row > 0 && preview->picture.rank() != 3)) continue;
        m_view->setImage(toQImage(preview->picture));
        m_view->setOverlay(Overlay(preview->answer, m_preview.labels));
        return;
    }
}

} // namespace netsmith
