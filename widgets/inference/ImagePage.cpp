#include "widgets/inference/ImagePage.h"

#include "core/io/ImageFile.h"
#include "core/io/TensorFile.h"
#include "core/processing/AnswerFile.h"
#include "core/processing/EndToEnd.h"
#include "widgets/common/EmptyState.h"
#include "widgets/common/Text.h"
#include "widgets/inference/AnswerPane.h"
#include "widgets/inference/Filmstrip.h"
#include "widgets/inference/ImageView.h"
#include "widgets/inference/Inputs.h"
#include "widgets/theme/Theme.h"

#include <QApplication>
#include <QBoxLayout>
#include <QBuffer>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QMimeData>
#include <QPushButton>
#include <QShortcut>
#include <QSlider>
#include <QStackedWidget>

#include <ranges>
#include <utility>

namespace netsmith {
namespace {

namespace fs = std::filesystem;

constexpr double sliderSteps = 100;
/// Boxes are found down to this score, so that the slider only has to hide some.
constexpr double lowestScore = 1 / sliderSteps;

bool isSample(const fs::path& file) {
    return isImageFile(file) || isTensorFile(file);
}

void writePicture(const QImage& picture, const fs::path& file) {
    QBuffer bytes;
    if (!picture.save(&bytes, extensionOf(file).erase(0, 1).c_str()))
        throw Error(msg("Cannot write a picture to '%1'. Use a name that ends in .png or .jpg.", file));
    writeFile(file, {bytes.data().constData(), static_cast<std::size_t>(bytes.size())});
}

} // namespace

struct ImagePage::Engine {
    Engine(const Document& document, std::size_t point, std::string targetName)
        : history(document.history()), backends(document.backends()), position(point), target(std::move(targetName)) {}

    Outcome run(const fs::path& file, const Feeds& thresholds, Progress& progress) {
        const Tensor image = isTensorFile(file) ? Tensor() : readImage(file);
        const std::scoped_lock lock(mutex);
        progress.check();
        const bool first = !predictor;
        if (first) {
            const Snapshot snapshot = history.at(position);
            const PredictorOptions options{
                .target = target, .processing = borrowedProcessing(history, *snapshot.model), .adjustable = true};
            predictor.emplace(*snapshot.model, options, Context{backends, progress});
        }
        const Harness& harness = predictor->harness();
        const bool plain = image.rank() == 3 && harness.sources().size() == 1 &&
                           harness.sources().front().format != PixelFormat::Gray16;
        Feeds given = plain ? harness.give(image) : harness.read(file);
        if (harness.processing() && harness.processing()->find<stage::Nms>() != nullptr)
            given.insert(thresholds.begin(), thresholds.end());
        // The first run packs weights, which is no part of the time that an image takes.
        if (first && !harness.hasState()) predictor->predict(given);
        return {
            toQImage(image), predictor->predict(given), {std::from_range, predictor->labels()}, predictor->target()};
    }

    const History history;
    const Backends& backends;
    const std::size_t position;
    const std::string target;
    std::mutex mutex;
    std::optional<Predictor> predictor;
};

ImagePage::ImagePage(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_main(document.jobs()), m_other(document.jobs()),
      m_lister(document.jobs()), m_pages(new QStackedWidget),
      m_empty(new EmptyState("image", tr("Try the model"),
                             tr("Drop or paste an image, or open a folder of them. A model without images takes .npy, "
                                ".npz or .pb files."))),
      m_needsProcessing(
          new EmptyState("processing", tr("The model has no processing yet"),
                         tr("Processing says how an image becomes the model's input, and its outputs an answer."))),
      m_panes(new QWidget), m_filmstrip(new Filmstrip) {
    m_empty->addButton(tr("Open Image…"), [this] { browse(); });
    m_needsProcessing->addButton(tr("Add Processing"), [this] { emit processingRequested(); });
    auto* panes = new QHBoxLayout(m_panes);
    panes->setContentsMargins({});
    for (Side* side : {&m_main, &m_other}) {
        panes->addWidget(side->pane = new AnswerPane, 1);
        connect(&side->runner, &JobRunner::failed, this,
                [side](const QString& message) { side->pane->setFailure(side->title, message); });
        connect(&side->runner, &JobRunner::cancelled, this,
                [side] { side->pane->setFailure(side->title, tr("Cancelled.")); });
    }
    m_main.pane->setObjectName("mainPane");
    m_other.pane->setObjectName("otherPane");
    m_main.pane->view().link(m_other.pane->view());
    for (QWidget* page : std::initializer_list<QWidget*>{m_empty, m_needsProcessing, m_panes})
        m_pages->addWidget(page);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addWidget(createToolBar());
    layout->addWidget(m_pages, 1);
    layout->addWidget(createThresholds());
    layout->addWidget(m_filmstrip);

    new QShortcut(QKeySequence::Paste, this, this, [this] { paste(); });
    connect(m_filmstrip, &Filmstrip::fileChosen, &document, &Document::setInput);
    connect(&document, &Document::changed, this, &ImagePage::modelChanged);
    connect(&document, &Document::targetChanged, this, &ImagePage::modelChanged);
    connect(&document, &Document::inputChanged, this, &ImagePage::runWhenShown);
    connect(&document, &Document::opened, this, [this] { m_samplesListed = false; });
    connect(&document, &Document::samplesChanged, this, [this] {
        m_samplesListed = false;
        m_stale = true;
        if (isVisible() && !m_document.samples().empty()) openFolder(m_document.samples());
    });
    modelChanged();
}

QWidget* ImagePage::createToolBar() {
    auto* open = new QPushButton(themedIcon("image"), tr("Image…"));
    connect(open, &QPushButton::clicked, this, &ImagePage::browse);
    auto* folder = new QPushButton(themedIcon("folder"), tr("Folder…"));
    connect(folder, &QPushButton::clicked, this,
            [this] { askFolder(this, tr("Open Folder"), [this](const fs::path& path) { openFolder(path); }); });

    auto* menu = new QMenu(this);
    const auto addSave = [&](const QString& text, const char* extension, const QString& filter, auto save) {
        menu->addAction(text, this, [=, this] {
            const fs::path suggestion =
                m_document.input().parent_path() / (m_document.input().stem().string() + "-result" + extension);
            askFileToSave(this, tr("Save Results"), suggestion, filter,
                          [this, save](const fs::path& file) { (this->*save)(file); });
        });
    };
    addSave(tr("Picture…"), ".png", tr("Pictures (*.png *.jpg)"), &ImagePage::saveShown);
    addSave(tr("Answer as JSON…"), ".json", tr("JSON (*.json)"), &ImagePage::saveShown);
    addSave(tr("Answer as CSV…"), ".csv", tr("CSV (*.csv)"), &ImagePage::saveShown);
    addSave(tr("Tensors as NumPy Files…"), ".npy", tr("NumPy (*.npy)"), &ImagePage::saveShown);
    menu->addSeparator();
    addSave(tr("Whole Folder as JSON…"), ".json", tr("JSON (*.json)"), &ImagePage::saveAll);
    addSave(tr("Whole Folder as CSV…"), ".csv", tr("CSV (*.csv)"), &ImagePage::saveAll);
    auto* save = new QPushButton(themedIcon("save"), tr("Save"));
    save->setMenu(menu);
    m_saveButton = save;

    m_comparison = new QComboBox;
    m_comparison->setObjectName("comparison");
    m_comparison->setAccessibleName(tr("Compare with"));
    m_comparison->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_comparison->setMinimumContentsLength(22);
    connect(m_comparison, &QComboBox::currentIndexChanged, this, &ImagePage::runWhenShown);

    auto* bar = new QWidget;
    auto* row = new QHBoxLayout(bar);
    row->setContentsMargins(8, 6, 8, 2);
    for (QWidget* button : {open, folder, save})
        row->addWidget(button);
    row->addStretch();
    row->addWidget(new QLabel(tr("Beside it")));
    row->addWidget(m_comparison);
    return bar;
}

QWidget* ImagePage::createThresholds() {
    m_thresholds = new QWidget;
    auto* row = new QHBoxLayout(m_thresholds);
    row->setContentsMargins(8, 2, 8, 2);
    const auto addSlider = [&](const char* name, const QString& title, QLabel*& text) {
        auto* slider = new QSlider(Qt::Horizontal);
        slider->setObjectName(name);
        slider->setAccessibleName(title);
        slider->setRange(1, static_cast<int>(sliderSteps) - 1);
        row->addWidget(text = new QLabel);
        row->addWidget(slider, 1);
        row->addSpacing(12);
        connect(slider, &QSlider::valueChanged, this, &ImagePage::showThresholds);
        return slider;
    };
    m_score = addSlider("score", tr("Score threshold"), m_scoreText);
    m_iou = addSlider("iou", tr("Overlap threshold"), m_iouText);
    connect(m_iou, &QSlider::valueChanged, this, &ImagePage::runWhenShown);
    return m_thresholds;
}

void ImagePage::showThresholds() {
    m_scoreText->setText(tr("Score above %1").arg(m_score->value() / sliderSteps, 0, 'f', 2));
    m_iouText->setText(tr("Overlap up to %1").arg(m_iou->value() / sliderSteps, 0, 'f', 2));
    for (const Side* side : {&m_main, &m_other})
        side->pane->setThreshold(m_shippedThresholds ? m_score->value() / sliderSteps
                                                     : -std::numeric_limits<double>::infinity());
}

void ImagePage::browse() {
    const QString filter =
        fileFilter(tr("Images"), imageExtensions()) + ";;" + tr("Tensors (*.npy *.npz *.pb);;All files (*)");
    askFileToOpen(this, tr("Open Image"), filter, [this](const fs::path& file) { m_document.setInput(file); });
}

void ImagePage::paste() {
    const QMimeData* data = QApplication::clipboard()->mimeData();
    if (data == nullptr) return;
    if (data->hasUrls() && data->urls().front().isLocalFile()) {
        m_document.setInput(toPath(data->urls().front().toLocalFile()));
    } else if (data->hasImage()) {
        if (!m_pasted) m_pasted.emplace();
        const auto write = [image = data->imageData().value<QImage>(),
                            file = toPath(m_pasted->filePath(tr("Pasted image") + ".bmp"))](Progress&) {
            writePicture(image, file);
            return file;
        };
        m_lister.start(tr("Pasting"), write, [this](const fs::path& file) { m_document.setInput(file); });
    }
}

void ImagePage::openFolder(const fs::path& folder) {
    m_samplesListed = true;
    listFolder(folder, true);
}

void ImagePage::listFolder(const fs::path& folder, bool chooseFirst) {
    const auto list = [folder](Progress&) {
        Filmstrip::Files files = fs::is_directory(folder) ? listFiles(folder, isSample) : Filmstrip::Files{folder};
        if (files.empty()) throw Error(msg("The folder '%1' holds no images, and no .npy, .npz or .pb files.", folder));
        return files;
    };
    m_lister.start(tr("Listing %1").arg(toQString(folder.filename())), list,
                   [this, chooseFirst](Filmstrip::Files files) {
                       m_filmstrip->setFiles(std::move(files));
                       if (chooseFirst || m_document.input().empty()) m_document.setInput(m_filmstrip->files().front());
                       m_filmstrip->mark(m_document.input());
                   });
}

void ImagePage::modelChanged() {
    for (Side* side : {&m_main, &m_other})
        side->engine.reset();
    listComparisons();
    runWhenShown();
}

void ImagePage::listComparisons() {
    const QSignalBlocker blocker(m_comparison);
    const QString chosen = m_comparison->currentText();
    m_comparison->clear();
    m_comparison->addItem(tr("Nothing"));
    if (!m_document.isOpen()) return;
    const History& history = m_document.history();
    for (std::size_t position = history.position(); position-- > 0;)
        m_comparison->addItem(
            tr("Before step %1: %2").arg(QString::number(position + 1), toQString(history[position].step.title())),
            static_cast<int>(position));
    for (const Target& target : m_document.backends().targets())
        if (target.name != m_document.target())
            m_comparison->addItem(tr("On %1").arg(toQString(target.title)), toQString(target.name));
    m_comparison->setCurrentIndex(std::max(0, m_comparison->findText(chosen)));
}

void ImagePage::showEvent(QShowEvent* /*event*/) {
    if (m_stale) run();
}

void ImagePage::runWhenShown() {
    m_stale = true;
    if (isVisible()) run();
}

void ImagePage::run() {
    m_stale = false;
    if (!m_document.isOpen()) return;
    if (!std::exchange(m_samplesListed, true)) {
        m_filmstrip->setFiles({});
        if (!m_document.samples().empty()) listFolder(m_document.samples(), false);
    }
    const fs::path& file = m_document.input();
    const bool lacksProcessing = !file.empty() && !isTensorFile(file) && !isEndToEnd(m_document.model());
    const bool runs = !file.empty() && !lacksProcessing;
    m_pages->setCurrentWidget(runs ? m_panes : (lacksProcessing ? m_needsProcessing : m_empty));
    m_saveButton->setEnabled(runs);
    m_filmstrip->mark(file);
    if (!m_main.engine) readThresholds();
    m_thresholds->setVisible(runs && m_shippedThresholds);
    if (!runs) return;

    const QVariant other = m_comparison->currentData();
    const std::size_t position = m_document.history().position();
    start(m_main, position, m_document.target(), toQString(file.filename()));
    m_other.pane->setVisible(other.isValid());
    for (const Side* side : {&m_main, &m_other})
        side->pane->setStacked(other.isValid());
    if (other.typeId() == QMetaType::Int)
        start(m_other, other.toInt(), m_document.target(), m_comparison->currentText());
    if (other.typeId() == QMetaType::QString)
        start(m_other, position, other.toString().toStdString(), m_comparison->currentText());
}

void ImagePage::readThresholds() {
    std::optional<std::pair<double, double>> shipped;
    try {
        const Processing processing = attachedProcessing(m_document.model()).value_or(Processing());
        if (const auto* nms = processing.find<stage::Nms>()) shipped = {nms->score, nms->iou};
    } catch (const Error&) {
        shipped.reset(); // The run reports the damage.
    }
    // The user's settings stay while the model's do.
    if (std::exchange(m_shippedThresholds, shipped) != shipped && shipped) {
        const QSignalBlocker blocker(m_iou);
        m_score->setValue(qRound(shipped->first * sliderSteps));
        m_iou->setValue(qRound(shipped->second * sliderSteps));
    }
    showThresholds();
}

void ImagePage::start(Side& side, std::size_t position, const std::string& target, const QString& title) {
    if (!side.engine || side.engine->position != position || side.engine->target != target)
        side.engine = std::make_shared<Engine>(m_document, position, target);
    side.title = title;
    side.runner.start(
        tr("Running %1").arg(toQString(m_document.input().filename())),
        [engine = side.engine, file = m_document.input(), thresholds = shownThresholds(lowestScore)](
            Progress& progress) { return engine->run(file, thresholds, progress); },
        [&side](Outcome outcome) { side.pane->setOutcome(side.title, std::move(outcome)); });
}

Feeds ImagePage::shownThresholds(double score) const {
    return m_shippedThresholds ? thresholdFeeds(score, m_iou->value() / sliderSteps) : Feeds();
}

void ImagePage::saveShown(const fs::path& file) {
    const auto save = [file, input = m_document.input(), outcome = m_main.pane->outcome(),
                       answer = m_main.pane->shownAnswer()](Progress&) {
        if (!outcome) throw Error(msg("There is no result to save."));
        const NamedResults& results = outcome->prediction.results;
        if (isImageFile(file)) {
            writePicture(Overlay(answer, outcome->labels).render(outcome->image, {QWIDGETSIZE_MAX, QWIDGETSIZE_MAX}),
                         file);
        } else if (isTensorFile(file)) {
            for (std::size_t i = 0; i < results.size(); ++i)
                saveTensor(results[i].second.tensor(),
                           i == 0 ? file
                                  : file.parent_path() / (file.stem().string() + "_" + std::to_string(i) + ".npy"));
        } else {
            AnswerFile answers(file);
            answers.add(input.string(), answer, outcome->labels);
            answers.commit();
        }
        return Report();
    };
    m_document.write(file, save);
}

void ImagePage::saveAll(const fs::path& file) {
    if (!m_main.engine) return;
    const auto save = [file, engine = m_main.engine, thresholds = shownThresholds(m_score->value() / sliderSteps),
                       inputs = m_filmstrip->files().empty() ? Filmstrip::Files{m_document.input()}
                                                             : m_filmstrip->files()](Progress& progress) {
        AnswerFile answers(file);
        Report report;
        for (const auto& [index, input] : std::views::enumerate(inputs)) {
            progress.report(msg("Running"), index, std::ssize(inputs));
            std::optional<Outcome> outcome;
            try {
                outcome = engine->run(input, thresholds, progress);
            } catch (const Error& error) {
                report.push_back({Note::Kind::Warning, aboutFile(input, error)});
            }
            if (outcome) answers.add(input.string(), outcome->prediction.answer, outcome->labels);
        }
        answers.commit();
        return report;
    };
    m_document.write(file, save);
}

} // namespace netsmith
