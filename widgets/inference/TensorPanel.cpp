#include "widgets/inference/TensorPanel.h"

#include "core/Text.h"
#include "core/analysis/FeatureMaps.h"
#include "widgets/common/Text.h"
#include "widgets/inference/ImageView.h"
#include "widgets/inference/Inputs.h"
#include "widgets/theme/Theme.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPainter>
#include <QSpinBox>
#include <QTableView>

#include <cmath>
#include <ranges>

namespace netsmith {
namespace {

/// From dark blue through green to yellow, so that brightness follows the value. Index 0 is clear.
QImage coloured(const Tensor& mosaic) {
    if (mosaic.rank() != 2) return {};
    QImage image = QImage(mosaic.values<std::uint8_t>().data(), static_cast<int>(mosaic.shape()[1]),
                          static_cast<int>(mosaic.shape()[0]), mosaic.shape()[1], QImage::Format_Indexed8)
                       .copy();
    QList<QRgb> colours{0};
    for (int level = 0; level < 255; ++level)
        colours.push_back(QColor::fromHsv(265 - level * 210 / 254, 200, 70 + level * 185 / 254).rgb());
    image.setColorTable(colours);
    return image;
}

} // namespace

class TensorPanel::Histogram final : public QWidget {
public:
    explicit Histogram(const std::shared_ptr<const FeatureMaps>& maps) : m_maps(maps) { setFixedHeight(76); }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        if (!m_maps) return;
        QPainter painter(this);
        const QRectF plot = rect().adjusted(0, 0, 0, -fontMetrics().height());
        const double tallest = std::log1p(std::max<std::int64_t>(std::ranges::max(m_maps->histogram), 1));
        const double step = plot.width() / static_cast<double>(m_maps->histogram.size());
        for (const auto& [bin, count] : std::views::enumerate(m_maps->histogram)) {
            const double height = plot.height() * std::log1p(count) / tallest;
            painter.fillRect(QRectF(static_cast<double>(bin) * step, plot.bottom() - height, step, height),
                             Theme::colours().accent);
        }
        painter.setPen(Theme::colours().muted);
        painter.drawText(rect(), Qt::AlignBottom | Qt::AlignLeft, toQString(toText(m_maps->least)));
        painter.drawText(rect(), Qt::AlignBottom | Qt::AlignHCenter, TensorPanel::tr("log count"));
        painter.drawText(rect(), Qt::AlignBottom | Qt::AlignRight, toQString(toText(m_maps->most)));
    }

private:
    const std::shared_ptr<const FeatureMaps>& m_maps;
};

class TensorPanel::Values final : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void show(Tensor planes, std::int64_t plane) {
        beginResetModel();
        m_planes = std::move(planes);
        m_plane = plane;
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override { return sizeOf(1, parent); }
    int columnCount(const QModelIndex& parent) const override { return sizeOf(2, parent); }

    QVariant headerData(int section, Qt::Orientation /*orientation*/, int role) const override {
        return role == Qt::DisplayRole ? section : QVariant();
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (role == Qt::TextAlignmentRole) return (Qt::AlignRight | Qt::AlignVCenter).toInt();
        if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole)) return {};
        const float value =
            m_planes
                .values<float>()[(m_plane * m_planes.shape()[1] + index.row()) * m_planes.shape()[2] + index.column()];
        return toQString(role == Qt::DisplayRole ? toText(value) : toExactText(value));
    }

private:
    int sizeOf(std::size_t axis, const QModelIndex& parent) const {
        // A table view keeps memory for every row and column.
        constexpr std::int64_t most = 1'000'000;
        return parent.isValid() || m_planes.rank() != 3 ? 0 : static_cast<int>(std::min(m_planes.shape()[axis], most));
    }

    Tensor m_planes;
    std::int64_t m_plane = 0;
};

TensorPanel::TensorPanel(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_runner(document.jobs(), JobRunner::Errors::ByOwner),
      m_title(headingLabel()), m_summary(hintLabel()), m_content(new QWidget), m_view(new ImageView),
      m_histogram(new Histogram(m_maps)), m_plane(new QSpinBox), m_values(new Values(this)) {
    m_summary->setObjectName("tensorSummary");
    m_title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_view->setToolTip(tr("Each plane is stretched to its own range. Click one to see its values."));
    m_plane->setPrefix(tr("Plane "));
    m_plane->setAccessibleName(tr("Plane"));
    auto* table = new QTableView;
    table->setObjectName("tensorValues");
    table->setModel(m_values);
    table->horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance("-0.000000"));
    table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);

    auto* content = new QVBoxLayout(m_content);
    content->setContentsMargins({});
    content->addWidget(m_view, 3);
    content->addWidget(m_histogram);
    content->addWidget(m_plane);
    content->addWidget(table, 2);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_title);
    layout->addWidget(m_summary);
    layout->addWidget(m_content, 1);
    layout->addStretch();

    connect(m_plane, &QSpinBox::valueChanged, this, [this](int plane) {
        if (m_maps) m_values->show(m_maps->planes, plane);
    });
    connect(m_view, &ImageView::pixelClicked, this,
            [this](QPoint pixel) { m_plane->setValue(static_cast<int>(m_maps->planeAt(pixel.x(), pixel.y()))); });
    connect(&m_runner, &JobRunner::failed, this, &TensorPanel::say);
    connect(&m_runner, &JobRunner::cancelled, this, [this] { say(tr("Cancelled.")); });
    for (const auto signal :
         {&Document::changed, &Document::selectionChanged, &Document::inputChanged, &Document::targetChanged})
        connect(&document, signal, this, &TensorPanel::refresh);
}

void TensorPanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void TensorPanel::say(const QString& text) {
    m_summary->setText(text);
    m_content->hide();
}

void TensorPanel::refresh() {
    if (!isVisible() || !m_document.isOpen()) return;
    const Model& model = m_document.model();
    const Selection& selection = m_document.selection();
    const bool oneNode = selection.nodes.size() == 1 && model.contains(selection.nodes.front());
    const ValueId value = oneNode ? model[selection.nodes.front()].output() : selection.value;
    const bool chosen = value && model.contains(value);
    m_title->setText(chosen ? toQString(model[value].name) : QString());
    m_title->setVisible(chosen);
    if (!chosen || (m_document.input().empty() && !model.constant(value))) {
        m_runner.cancel();
        say(chosen ? tr("Drop an image or a tensor file on the window, to see what this tensor holds for it.")
                   : tr("Click a node or an edge of the graph, to see its feature maps and values."));
        return;
    }
    m_runner.start(
        tr("Reading %1").arg(m_title->text()),
        [snapshot = m_document.snapshot(), value, file = m_document.input(), target = m_document.target(),
         &backends = m_document.backends()](Progress& progress) {
            return std::make_shared<const FeatureMaps>(
                FeatureMaps::of(valueFor(*snapshot.model, value, file, target, {backends, progress})));
        },
        [this](std::shared_ptr<const FeatureMaps> maps) { present(std::move(maps)); });
}

void TensorPanel::present(std::shared_ptr<const FeatureMaps> maps) {
    m_maps = std::move(maps);
    QString summary = tr("%1, mean %2").arg(toQString(toText(m_maps->type)), toQString(toText(m_maps->mean)));
    if (m_maps->notFinite > 0) summary += "\n" + tr("Not finite: %1").arg(m_maps->notFinite);
    const Target target = m_document.backends()[m_document.target()].target();
    if (!m_document.input().empty())
        summary += "\n" + tr("%1 on %2").arg(toQString(m_document.input().filename()), describeTarget(target));
    m_summary->setText(summary);
    m_view->setImage(coloured(m_maps->mosaic));
    m_plane->setMaximum(
        static_cast<int>(std::clamp<std::int64_t>(m_maps->planes.shape()[0] - 1, 0, std::numeric_limits<int>::max())));
    m_plane->setVisible(m_plane->maximum() > 0);
    m_values->show(m_maps->planes, m_plane->value());
    m_histogram->update();
    m_content->show();
}

} // namespace netsmith
