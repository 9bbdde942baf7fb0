#include "widgets/inference/Inputs.h"

#include "core/processing/EndToEnd.h"
#include "widgets/common/Buttons.h"
#include "widgets/common/Text.h"

#include <QFormLayout>
#include <QLineEdit>

namespace netsmith {

std::pair<const Attach*, std::size_t> lastAttach(const History& history) {
    for (std::size_t i = history.position(); i-- > 0;)
        if (const auto* step = history[i].step.as<Attach>()) return {step, i};
    return {nullptr, 0};
}

std::optional<Processing> borrowedProcessing(const History& history, const Model& earlier) {
    const Attach* step = lastAttach(history).first;
    return step != nullptr && !isEndToEnd(earlier) ? std::optional(step->processing()) : std::nullopt;
}

QString describeTarget(const Target& target) {
    return toQString(target.name + " (" + std::string(toText(target.execution)) + ")");
}

QString fileFilter(const QString& name, std::span<const std::string_view> extensions) {
    QStringList patterns;
    for (const std::string_view extension : extensions)
        patterns << "*" + toQString(extension) << "*" + toQString(extension).toUpper();
    return name + " (" + patterns.join(' ') + ")";
}

LabelledImagesForm::LabelledImagesForm(QWidget* parent)
    : QWidget(parent), m_images(new QLineEdit), m_truth(new QLineEdit) {
    m_images->setObjectName("images");
    m_images->setAccessibleName(tr("Folder of images"));
    m_images->setPlaceholderText(tr("A folder of images"));
    m_truth->setObjectName("truth");
    m_truth->setAccessibleName(tr("Truth"));
    m_truth->setPlaceholderText(tr("CSV, TSV, COCO JSON, or a folder of YOLO text or masks; empty for class folders"));
    const auto into = [](QLineEdit* field) {
        return [field](const std::filesystem::path& path) { field->setText(toQString(path)); };
    };

    auto* images = new QHBoxLayout;
    images->addWidget(m_images);
    images->addWidget(iconButton("folder", tr("Choose the folder of images"),
                                 [=, this] { askFolder(this, tr("Images"), into(m_images)); }));
    auto* truth = new QHBoxLayout;
    truth->addWidget(m_truth);
    truth->addWidget(iconButton("table", tr("Choose a list or a COCO file"), [=, this] {
        askFileToOpen(this, tr("Truth"), tr("Lists and COCO files (*.csv *.tsv *.txt *.json);;All files (*)"),
                      into(m_truth));
    }));
    truth->addWidget(iconButton("folder", tr("Choose a folder of YOLO text files or of masks"),
                                [=, this] { askFolder(this, tr("Truth"), into(m_truth)); }));
    auto* form = new QFormLayout(this);
    form->setContentsMargins({});
    form->addRow(tr("Images"), images);
    form->addRow(tr("Truth"), truth);
}

std::filesystem::path LabelledImagesForm::images() const {
    return toPath(m_images->text().trimmed());
}

std::filesystem::path LabelledImagesForm::truth() const {
    return toPath(m_truth->text().trimmed());
}

void LabelledImagesForm::setImages(const std::filesystem::path& folder) {
    m_images->setText(toQString(folder));
}

} // namespace netsmith
