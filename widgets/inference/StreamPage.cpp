#include "widgets/inference/StreamPage.h"

#include "core/io/ModelFile.h"
#include "core/runtime/Pipeline.h"
#include "widgets/common/EmptyState.h"
#include "widgets/common/Text.h"
#include "widgets/inference/Drawing.h"
#include "widgets/inference/Inputs.h"
#include "widgets/theme/Theme.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QMenu>
#include <QMouseEvent>
#include <QPainter>
#include <QPushButton>
#include <QStackedWidget>

#include <cmath>
#include <ranges>

namespace netsmith {
namespace {

namespace fs = std::filesystem;

constexpr int refreshMs = 33;
constexpr int offeredCameras = 4;

/// What one stream shows.
struct Tile {
    QString title;
    QImage picture;
    StreamStatistics statistics;
};

} // namespace

struct StreamPage::Live {
    Pipeline pipeline;
    std::mutex mutex;
    std::vector<Tile> tiles;
    /// Frames are drawn at the size at which they are shown.
    QSize tileSize;
};

class StreamPage::Mosaic final : public QWidget {
public:
    std::vector<Tile> tiles;
    /// The one whose timeline is shown.
    std::size_t chosen = 0;
    std::function<void()> onChosen;

    QRect placeOf(std::size_t index) const {
        const int count = std::max(1, static_cast<int>(tiles.size()));
        const int columns = static_cast<int>(std::ceil(std::sqrt(count)));
        const QSize size(width() / columns, height() / ((count + columns - 1) / columns));
        const int place = static_cast<int>(index);
        return QRect({place % columns * size.width(), place / columns * size.height()}, size).adjusted(4, 4, -4, -4);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        painter.fillRect(rect(), Theme::colours().base);
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        for (std::size_t i = 0; i < tiles.size(); ++i) {
            const Tile& tile = tiles[i];
            const QRect place = placeOf(i);
            const QRect area = place.adjusted(0, 0, 0, -2 * fontMetrics().height() - 4);
            QRect target({}, tile.picture.size().scaled(area.size(), Qt::KeepAspectRatio));
            target.moveCenter(area.center());
            painter.drawImage(target, tile.picture);
            const StreamStatistics& statistics = tile.statistics;
            const QString figures = StreamPage::tr("%1 frames/s, latency %2 ms, %3 frames, %4 dropped")
                                        .arg(statistics.fps, 0, 'f', 1)
                                        .arg(statistics.latencyMs, 0, 'f', 1)
                                        .arg(statistics.frames)
                                        .arg(statistics.dropped);
            const auto elided = [&](const QString& text) {
                return fontMetrics().elidedText(text, Qt::ElideMiddle, place.width());
            };
            painter.setPen(tiles.size() > 1 && i == chosen ? Theme::colours().accent : Theme::colours().text);
            painter.drawText(place, Qt::AlignBottom | Qt::AlignHCenter, elided(tile.title) + "\n" + elided(figures));
            painter.setPen(Theme::colours().error);
            if (statistics.failure.empty()) continue;
            constexpr int flags = Qt::AlignCenter | Qt::TextWordWrap;
            painter.fillRect(painter.boundingRect(area, flags, toQString(statistics.failure)), Theme::colours().base);
            painter.drawText(area, flags, toQString(statistics.failure));
        }
    }

    void mousePressEvent(QMouseEvent* event) override {
        for (std::size_t i = 0; i < tiles.size(); ++i)
            if (placeOf(i).contains(event->pos())) chosen = i;
        onChosen();
    }
};

/// A row for each stage, and a colour for each of the last frames.
class StreamPage::Timeline final : public QWidget {
public:
    Timeline() { setFixedHeight(rowHeight() * (static_cast<int>(streamStageNames.size()) + 1) + 6); }

    StreamStatistics statistics;

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        constexpr std::size_t shownFrames = 7;
        if (statistics.recent.empty()) return;
        const std::array names{StreamPage::tr("Decode"), StreamPage::tr("Pre-process"), StreamPage::tr("Infer"),
                               StreamPage::tr("Post-process"), StreamPage::tr("Draw")};
        const std::size_t first = statistics.recent.size() - std::min(statistics.recent.size(), shownFrames);
        const double begin = statistics.recent[first].front().first;
        const double span = std::max(statistics.recent.back().back().second - begin, 1e-3);
        const int left = fontMetrics().horizontalAdvance(names[3] + "  000.0 ms") + 24;
        const double scale = (width() - left - 8) / span;

        QPainter painter(this);
        QRect row(8, 2, left - 16, rowHeight());
        for (std::size_t stage = 0; stage < names.size(); ++stage, row.translate(0, rowHeight())) {
            painter.setPen(Theme::colours().text);
            painter.drawText(row, Qt::AlignLeft | Qt::AlignVCenter, names[stage]);
            painter.drawText(row, Qt::AlignRight | Qt::AlignVCenter,
                             StreamPage::tr("%1 ms").arg(statistics.stageMs[stage], 0, 'f', 1));
            painter.fillRect(left, row.top() + 2, width() - left - 8, rowHeight() - 4, Theme::colours().hover);
            for (std::size_t i = first; i < statistics.recent.size(); ++i) {
                const auto [from, to] = statistics.recent[i][stage];
                const std::size_t frame = static_cast<std::size_t>(statistics.frames) - statistics.recent.size() + i;
                painter.fillRect(QRectF(left + (from - begin) * scale, row.top() + 2,
                                        std::max((to - from) * scale, 1.5), rowHeight() - 4),
                                 Theme::colours().series[frame % Theme::colours().series.size()]);
            }
        }
        painter.setPen(Theme::colours().muted);
        painter.drawText(
            QRect(left, row.top(), width() - left - 8, rowHeight()), Qt::AlignCenter,
            StreamPage::tr("The last %1 ms as measured on this machine, a colour for each frame").arg(span, 0, 'f', 0));
    }

private:
    int rowHeight() const { return fontMetrics().height() + 2; }
};

QString StreamPage::Source::name() const {
    return file.empty() ? tr("Camera %1").arg(camera) : toQString(file.filename());
}

StreamPage::StreamPage(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_runner(document.jobs()), m_pages(new QStackedWidget),
      m_mosaic(new Mosaic), m_timeline(new Timeline) {
    auto* empty = new EmptyState("run", tr("Run the model on video"),
                                 tr("Add video files or cameras. Several of them, and several models, run at once."));
    empty->addButton(tr("Open Video…"), [this] { browse(); });
    auto* running = new QWidget;
    auto* column = new QVBoxLayout(running);
    column->setContentsMargins({});
    column->addWidget(m_mosaic, 1);
    column->addWidget(m_timeline);
    m_pages->addWidget(empty);
    m_pages->addWidget(running);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(createToolBar());
    layout->addWidget(m_pages, 1);

    m_mosaic->setObjectName("mosaic");
    m_mosaic->onChosen = [this] { refresh(); };
    m_ticker.setInterval(refreshMs);
    connect(&m_ticker, &QTimer::timeout, this, &StreamPage::refresh);
    connect(&m_runner, &JobRunner::runningChanged, this, [this](bool isRunning) {
        m_startButton->setText(isRunning ? tr("Stop") : tr("Start"));
        isRunning ? m_ticker.start() : m_ticker.stop();
        refresh();
    });
    for (const auto signal : {&Document::changed, &Document::targetChanged})
        connect(&document, signal, &m_runner, &JobRunner::cancel);
    connect(&document, &Document::opened, this, &StreamPage::clear);
    clear();
}

QWidget* StreamPage::createToolBar() {
    auto* menu = new QMenu(this);
    menu->addAction(tr("Video…"), this, &StreamPage::browse);
    for (int number = 0; number < offeredCameras; ++number)
        menu->addAction(tr("Camera %1").arg(number), this, [this, number] { addCamera(number); });
    menu->addSeparator();
    menu->addAction(tr("Another End-to-End Model…"), this, [this] {
        askFileToOpen(this, tr("Add Model"), tr("ONNX models (*.onnx)"),
                      [this](const fs::path& file) { addModel(file); });
    });
    auto* add = new QPushButton(themedIcon("add"), tr("Add"));
    add->setMenu(menu);
    m_startButton = new QPushButton(tr("Start"));
    connect(m_startButton, &QPushButton::clicked, this, [this] { m_runner.running() ? m_runner.cancel() : start(); });
    auto* clearButton = new QPushButton(tr("Clear"));
    connect(clearButton, &QPushButton::clicked, this, &StreamPage::clear);
    m_pipelined = new QCheckBox(tr("Pipelined"));
    m_pipelined->setToolTip(
        tr("On, the stages work on different frames at once. Off, each frame is finished before the next starts."));
    m_pipelined->setChecked(true);
    connect(m_pipelined, &QCheckBox::toggled, this, [this](bool on) {
        if (m_live) m_live->pipeline.setPipelined(on);
    });

    auto* bar = new QWidget;
    auto* row = new QHBoxLayout(bar);
    row->setContentsMargins(8, 6, 8, 0);
    for (QWidget* button : {add, m_startButton, clearButton})
        row->addWidget(button);
    row->addStretch();
    row->addWidget(m_pipelined);
    return bar;
}

void StreamPage::browse() {
    askFileToOpen(this, tr("Open Video"), fileFilter(tr("Videos"), videoExtensions()) + ";;" + tr("All files (*)"),
                  [this](const fs::path& file) { addVideo(file); });
}

void StreamPage::addVideo(const fs::path& file) {
    m_sources.push_back({.file = file});
    start();
}

void StreamPage::addCamera(int number) {
    m_sources.push_back({.camera = number});
    start();
}

void StreamPage::addModel(const fs::path& file) {
    m_models.push_back(file);
    start();
}

void StreamPage::clear() {
    m_runner.cancel();
    m_sources.clear();
    m_models.clear();
    m_live.reset();
    m_startButton->setEnabled(false);
    m_pages->setCurrentIndex(0);
}

void StreamPage::start() {
    if (m_sources.empty() || !m_document.isOpen()) return;
    m_startButton->setEnabled(true);
    m_pages->setCurrentIndex(1);
    m_live = std::make_shared<Live>();
    m_live->pipeline.setPipelined(m_pipelined->isChecked());
    const QString where = describeTarget(m_document.backends()[m_document.target()].target());
    for (const Source& source : m_sources) {
        m_live->tiles.push_back({tr("%1 on %2").arg(source.name(), where)});
        for (const fs::path& model : m_models)
            m_live->tiles.push_back({tr("%1 with %2 on %3").arg(source.name(), toQString(model.filename()), where)});
    }
    refresh();

    const auto work = [live = m_live, turn = m_turn, sources = m_sources, files = m_models,
                       snapshot = m_document.snapshot(), target = m_document.target(),
                       &backends = m_document.backends()](Progress& progress) {
        const std::scoped_lock ownTurn(*turn);
        std::vector<Model> models{*snapshot.model};
        for (const fs::path& file : files)
            models.push_back(loadModel(file, progress));
        std::vector<Stream> streams;
        std::vector<std::vector<std::string>> labels;
        for (const Source& source : sources) {
            auto cameras = source.file.empty() ? shareCamera(openCamera(source.camera), models.size())
                                               : std::vector<std::unique_ptr<FrameSource>>();
            for (std::size_t i = 0; i < models.size(); ++i) {
                progress.report(msg("Loading the models"));
                auto predictor = std::make_unique<Predictor>(
                    models[i], PredictorOptions{.target = target, .separateStages = true}, Context{backends, progress});
                labels.emplace_back(std::from_range, predictor->labels());
                streams.push_back(
                    {{}, source.file.empty() ? std::move(cameras[i]) : openVideo(source.file), std::move(predictor)});
            }
        }
        const auto draw = [&](std::size_t stream, const StreamFrame& frame) {
            std::unique_lock lock(live->mutex);
            const QSize size = live->tileSize;
            lock.unlock();
            QImage picture = Overlay(frame.answer, labels[stream]).render(toQImage(frame.image), size);
            lock.lock();
            live->tiles[stream].picture = std::move(picture);
        };
        live->pipeline.run(std::move(streams), draw, progress);
        return true;
    };
    m_runner.start(tr("Streaming"), work, [this](bool) { refresh(); });
}

void StreamPage::refresh() {
    if (!m_live) return;
    {
        const std::scoped_lock lock(m_live->mutex);
        m_mosaic->tiles = m_live->tiles;
        m_live->tileSize = (m_mosaic->placeOf(0).size() * devicePixelRatio()).expandedTo({320, 240});
    }
    for (auto [tile, statistics] : std::views::zip(m_mosaic->tiles, m_live->pipeline.statistics()))
        tile.statistics = std::move(statistics);
    m_mosaic->chosen = std::min(m_mosaic->chosen, m_mosaic->tiles.size() - 1);
    m_timeline->statistics = m_mosaic->tiles[m_mosaic->chosen].statistics;
    m_mosaic->update();
    m_timeline->update();
}

} // namespace netsmith
