#include "widgets/processing/ProcessingPanel.h"

#include "core/graph/Operators.h"
#include "core/io/ImageFile.h"
#include "core/processing/EndToEnd.h"
#include "core/processing/Frames.h"
#include "widgets/common/Buttons.h"
#include "widgets/common/JobProgress.h"
#include "widgets/common/Text.h"
#include "widgets/inference/Inputs.h"
#include "widgets/processing/StageEditor.h"
#include "widgets/theme/Theme.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFontDatabase>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QStandardItemModel>

#include <utility>

namespace netsmith {
namespace {

namespace fs = std::filesystem;

constexpr int previewDelayMs = 60;
constexpr std::size_t rankedImages = 32;

/// Attaching right after attaching takes the place of that step.
bool endsWithAttach(const History& history) {
    const auto [step, place] = lastAttach(history);
    return step != nullptr && place + 1 == history.position();
}

/// The input if it is an image, else the first sample, else a drawn pattern.
Tensor previewImage(const fs::path& input, const fs::path& samples) {
    if (isImageFile(input)) return readImage(input);
    const std::vector<fs::path> files = fs::is_directory(samples) ? listFiles(samples) : std::vector<fs::path>();
    return files.empty() ? drawnImage(480, 640) : readImage(files.front());
}

/// `accept` may throw an `Error`, which the dialog shows while it stays open.
void askWith(QWidget* parent, const QString& title, const QString& hint, QWidget* content,
             const std::function<void()>& accept) {
    auto* dialog = new QDialog(parent);
    dialog->setWindowTitle(title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setMinimumWidth(680);
    QLabel* problem = plainLabel();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* layout = new QVBoxLayout(dialog);
    for (QWidget* part : std::initializer_list<QWidget*>{hintLabel(hint), content, problem, buttons})
        layout->addWidget(part);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, [=] {
        try {
            accept();
            dialog->accept();
        } catch (const Error& error) {
            problem->setText(toQString(error.message()));
        }
    });
    dialog->open();
}

} // namespace

struct ProcessingPanel::Survey {
    Model network;
    std::vector<Recipe> suggestions;
    /// What is attached, and the step that did it.
    std::optional<Processing> processing;
    Attach step;
};

ProcessingPanel::ProcessingPanel(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_surveyor(document.jobs(), JobRunner::Errors::ByOwner),
      m_previewRunner(document.jobs(), JobRunner::Errors::ByOwner), m_worker(document.jobs()),
      m_editor(new StageEditor), m_recipeBox(new QComboBox), m_statusIcon(new QLabel), m_status(plainLabel()),
      m_labelsButton(new QPushButton), m_opset(new QSpinBox), m_attach(new QPushButton(tr("Attach"))) {
    m_status->setObjectName("processingStatus");
    m_status->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(createTopRow());
    layout->addWidget(new JobProgress(m_worker));
    layout->addWidget(m_editor, 1);
    layout->addLayout(createBottomRow());

    m_previewDelay.setSingleShot(true);
    m_previewDelay.setInterval(previewDelayMs);
    connect(&m_previewDelay, &QTimer::timeout, this, &ProcessingPanel::preview);
    connect(m_editor, &StageEditor::edited, this, &ProcessingPanel::edited);
    for (const JobRunner* runner : {&m_surveyor, &m_previewRunner})
        connect(runner, &JobRunner::failed, this, [this](const QString& message) { say(message, true); });
    connect(&document, &Document::opened, this, [this] {
        m_touched = false;
        m_worker.cancel();
        m_editor->setProcessing({});
    });
    connect(&document, &Document::changed, this, &ProcessingPanel::modelChanged);
    for (const auto signal : {&Document::inputChanged, &Document::samplesChanged})
        connect(&document, signal, this, &ProcessingPanel::preview);
    setLabels({});
}

QLayout* ProcessingPanel::createTopRow() {
    m_recipeBox->setObjectName("preset");
    m_recipeBox->setAccessibleName(tr("Preset"));
    m_recipeBox->setPlaceholderText(tr("Stages of your own"));
    m_recipeBox->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_recipeBox->setMinimumContentsLength(16);
    m_recipeBox->setMaxVisibleItems(30);
    connect(m_recipeBox, &QComboBox::currentIndexChanged, this, &ProcessingPanel::chooseRecipe);
    auto* find = new QPushButton(tr("Find the Best…"));
    find->setToolTip(tr("Ranks the common recipes by their accuracy on a few labelled images."));
    connect(find, &QPushButton::clicked, this, &ProcessingPanel::askToRank);
    connect(m_labelsButton, &QPushButton::clicked, this, [this] {
        askFileToOpen(this, tr("Labels"), tr("Labels (*.txt *.names *.csv *.tsv *.json *.yaml *.yml);;All files (*)"),
                      [this](const fs::path& file) {
                          m_touched = true;
                          setLabels(file);
                      });
    });

    const QString filter = tr("Processing (*.yaml *.yml)");
    auto* row = new QHBoxLayout;
    row->addWidget(new QLabel(tr("Preset")));
    row->addWidget(m_recipeBox, 1);
    row->addWidget(find);
    row->addWidget(m_labelsButton);
    row->addWidget(iconButton("edit", tr("Edit as YAML"), [this] { editAsText(); }));
    row->addWidget(iconButton("open", tr("Load processing"), [this, filter] {
        askFileToOpen(this, tr("Load Processing"), filter, [this](const fs::path& file) { loadFile(file); });
    }));
    row->addWidget(iconButton("save", tr("Save processing"), [this, filter] {
        askFileToSave(this, tr("Save Processing"), "processing.yaml", filter, [this](const fs::path& file) {
            m_document.write(file, [file, chosen = step()](Progress&) {
                saveProcessing(chosen.processing(), file);
                return Report();
            });
        });
    }));
    return row;
}

QLayout* ProcessingPanel::createBottomRow() {
    m_opset->setRange(static_cast<int>(StageBuilder::baseOpset) - 1, static_cast<int>(newestOpset()));
    m_opset->setSpecialValueText(tr("Any opset"));
    m_opset->setPrefix(tr("Opset up to "));
    m_opset->setAccessibleName(tr("Highest opset"));
    m_opset->setToolTip(tr("The most that the deployed runtime takes."));
    m_attach->setDefault(true);
    connect(m_attach, &QPushButton::clicked, this, &ProcessingPanel::attach);
    auto* row = new QHBoxLayout;
    row->addWidget(m_statusIcon);
    row->addWidget(m_status, 1);
    row->addWidget(m_opset);
    row->addWidget(m_attach);
    return row;
}

void ProcessingPanel::showEvent(QShowEvent* /*event*/) {
    m_stale ? survey() : preview();
}

void ProcessingPanel::modelChanged() {
    m_stale = true;
    m_previewer.reset();
    m_network.reset();
    m_previewRunner.cancel();
    m_surveyor.cancel();
    if (isVisible()) survey();
}

void ProcessingPanel::survey() {
    if (!m_document.isOpen()) return;
    m_stale = false;
    m_attach->setEnabled(false);
    const auto work = [history = m_document.history()](Progress&) {
        Survey found{endsWithAttach(history) ? *history.at(history.position() - 1).model : history.model()};
        found.network = withoutProcessing(found.network);
        found.suggestions = suggestRecipes(found.network);
        if (const Attach* attached = lastAttach(history).first) {
            found.step = *attached;
            found.processing = Attach{attached->preset, attached->file, attached->stages}.processing();
        } else {
            found.processing = attachedProcessing(history.model());
        }
        return found;
    };
    m_surveyor.start(tr("Looking for presets"), work, [this](const Survey& found) { take(found); });
}

void ProcessingPanel::take(const Survey& survey) {
    m_network = survey.network;
    m_previewer = std::make_shared<Previewer>(survey.network);
    m_attach->setEnabled(true);
    m_attach->setText(isEndToEnd(m_document.model()) ? tr("Replace") : tr("Attach"));
    if (m_touched) return preview();
    listRecipes(survey.suggestions, tr("These suit the model"));
    m_opset->setValue(survey.step.opset);
    setLabels(survey.step.labels);
    if (survey.processing)
        setProcessing(*survey.processing, {survey.step.preset, survey.step.file});
    else if (!survey.suggestions.empty())
        setProcessing(survey.suggestions.front().processing, {survey.suggestions.front().name});
    else
        setProcessing({}, {});
}

void ProcessingPanel::listRecipes(const std::vector<Recipe>& first, const QString& heading) {
    const QSignalBlocker blocker(m_recipeBox);
    m_recipeBox->clear();
    m_recipes.clear();
    const auto addHeading = [&](const QString& text) {
        m_recipeBox->addItem(text);
        static_cast<QStandardItemModel*>(m_recipeBox->model())->item(m_recipeBox->count() - 1)->setEnabled(false);
        m_recipes.emplace_back();
    };
    const auto add = [&](const Recipe& recipe) {
        const QString detail =
            recipe.metric.key.empty()
                ? toQString(recipe.processing.description)
                : tr("%1 %2%").arg(toQString(recipe.metric.title), QString::number(100 * recipe.metric.value, 'f', 1));
        m_recipeBox->addItem(toQString(recipe.name) + ": " + detail);
        m_recipes.push_back(recipe);
    };
    if (!first.empty()) addHeading(heading);
    std::ranges::for_each(first, add);
    if (!first.empty()) addHeading(tr("Others"));
    for (const std::string& name : presetNames())
        if (!std::ranges::contains(first, name, &Recipe::name)) add({name, loadProcessing(name)});
}

void ProcessingPanel::chooseRecipe(int index) {
    if (index < 0 || m_recipes[index].name.empty()) return;
    const Recipe recipe = m_recipes[index];
    m_touched = true;
    setProcessing(recipe.processing, {std::ranges::contains(presetNames(), recipe.name) ? recipe.name : ""});
    const QSignalBlocker blocker(m_recipeBox);
    m_recipeBox->setCurrentIndex(index);
}

void ProcessingPanel::setProcessing(Processing processing, Attach origin) {
    m_origin = std::move(origin);
    const auto found =
        m_origin.preset.empty() ? m_recipes.end() : std::ranges::find(m_recipes, m_origin.preset, &Recipe::name);
    const QSignalBlocker blocker(m_recipeBox);
    m_recipeBox->setCurrentIndex(found == m_recipes.end() ? -1 : static_cast<int>(found - m_recipes.begin()));
    m_editor->setProcessing(std::move(processing));
    preview();
}

void ProcessingPanel::setLabels(const fs::path& file) {
    m_labels = file;
    m_labelsButton->setText(
        file.empty() ? tr("Labels…")
                     : plainMenuText(fontMetrics().elidedText(toQString(file.filename()), Qt::ElideMiddle, 130)));
    m_labelsButton->setToolTip(
        plainToolTip(file.empty() ? tr("A file with the name of each class.") : toQString(file)));
    preview();
}

void ProcessingPanel::loadFile(const fs::path& file) {
    m_worker.start(
        tr("Loading %1").arg(toQString(file.filename())), [file](Progress&) { return loadProcessing(file.string()); },
        [this, file](Processing processing) {
            m_touched = true;
            setProcessing(std::move(processing), {.file = file});
        });
}

void ProcessingPanel::editAsText() {
    auto* text = new QPlainTextEdit(toQString(toYaml(m_editor->processing())));
    text->setObjectName("yaml");
    text->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    text->setMinimumHeight(400);
    askWith(this, tr("Edit as YAML"),
            tr("Here you can also bind further inputs to images, files, constants or state, under 'inputs'."), text,
            [this, text] {
                setProcessing(parseProcessing(text->toPlainText().toStdString()), {});
                m_touched = true;
            });
}

void ProcessingPanel::askToRank() {
    auto* form = new LabelledImagesForm;
    form->setImages(m_document.samples());
    askWith(this, tr("Find the Best Recipe"),
            tr("Each recipe that suits the model is tried on up to %1 labelled images.").arg(rankedImages), form,
            [this, form] {
                if (form->images().empty()) throw Error(msg("Choose a folder of images."));
                rank(form->images(), form->truth());
            });
}

void ProcessingPanel::rank(const fs::path& images, const fs::path& truth) {
    if (!m_network) return;
    m_worker.start(
        tr("Ranking recipes"),
        [network = *m_network, images, truth, chosen = step(), &backends = m_document.backends()](Progress& progress) {
            const EvaluationSettings settings{.images = images,
                                              .truth = truth,
                                              .predictor = {.labels = chosen.processing().labels},
                                              .limit = rankedImages};
            return rankRecipes(network, settings, {backends, progress});
        },
        [this](const std::vector<Recipe>& ranked) {
            if (ranked.empty()) return say(tr("No preset suits the model's inputs and outputs."), true);
            listRecipes(ranked, tr("By accuracy"));
            chooseRecipe(1);
        });
}

void ProcessingPanel::edited() {
    m_touched = true;
    m_origin = {};
    m_recipeBox->setCurrentIndex(-1);
    m_previewRunner.cancel();
    m_previewDelay.start();
}

void ProcessingPanel::preview() {
    m_previewDelay.stop();
    if (!m_previewer || !isVisible()) return;
    m_previewRunner.start(
        tr("Previewing the stages"),
        [previewer = m_previewer, chosen = step(), input = m_document.input(), samples = m_document.samples(),
         &backends = m_document.backends()](Progress& progress) {
            return previewer->preview(chosen.processing(), previewImage(input, samples), {backends, progress});
        },
        [this](Preview shown) {
            const bool attached = isEndToEnd(m_document.model()) && !m_touched;
            const QString fits = attached ? tr("These stages are attached.")
                                          : tr("The stages suit the model's shapes. Check the answer: shapes cannot "
                                               "tell wrong colours or scaling.");
            say(shown.problem.empty() ? fits : toQString(shown.problem), !shown.problem.empty());
            m_editor->setPreview(std::move(shown));
        });
}

void ProcessingPanel::say(const QString& text, bool problem) {
    m_statusIcon->setPixmap(
        (problem ? themedIcon("error", &ThemeColours::error) : themedIcon("verified", &ThemeColours::good)).pixmap(18));
    m_status->setText(text);
}

Attach ProcessingPanel::step() const {
    Attach result = m_origin;
    if (result.preset.empty() && result.file.empty()) result.stages = m_editor->processing();
    result.labels = m_labels;
    result.opset = m_opset->value() == m_opset->minimum() ? 0 : m_opset->value();
    return result;
}

void ProcessingPanel::attach() {
    History history = m_document.history();
    if (endsWithAttach(history)) history.moveTo(history.position() - 1);
    const Attach chosen = step();
    m_worker.start(
        toQString(chosen.title()),
        [history, chosen, &backends = m_document.backends()](Progress& progress) mutable {
            history.apply(chosen, {backends, progress});
            return history;
        },
        [this, revision = m_document.revision()](History result) {
            const bool touched = std::exchange(m_touched, false);
            if (!m_document.adopt(std::move(result), revision)) m_touched = touched;
        });
}

} // namespace netsmith
