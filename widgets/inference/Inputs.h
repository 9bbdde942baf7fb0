#pragma once

#include "core/processing/Attach.h"
#include "core/project/History.h"
#include "widgets/common/Dialogs.h"

#include <QCoreApplication>

class QLineEdit;

// What the views that run a model on files share.

namespace netsmith {

/// The last applied step that attached processing, and its place in the history. Null if there is none.
std::pair<const Attach*, std::size_t> lastAttach(const History& history);

/// The processing with which an earlier point of the history can run images: nothing if it has its own, or if none has
/// been attached since. Reads files.
std::optional<Processing> borrowedProcessing(const History& history, const Model& earlier);

/// The target, and where its outputs come from: "cpu (device)".
QString describeTarget(const Target& target);

/// A filter for file dialogs.
QString fileFilter(const QString& name, std::span<const std::string_view> extensions);

/// A folder of images and where their truth is, as rows of a form.
class LabelledImagesForm : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(LabelledImagesForm)

public:
    explicit LabelledImagesForm(QWidget* parent = nullptr);

    std::filesystem::path images() const;
    std::filesystem::path truth() const;
    void setImages(const std::filesystem::path& folder);

private:
    QLineEdit* m_images;
    QLineEdit* m_truth;
};

} // namespace netsmith
