#include "widgets/quantize/Fields.h"

#include "core/processing/Processing.h"
#include "widgets/common/Buttons.h"
#include "widgets/common/Dialogs.h"
#include "widgets/common/Text.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>

namespace netsmith {

PathField::PathField(const char* name, const QString& placeholder, Kind kind) : m_text(new QLineEdit) {
    m_text->setObjectName(name);
    m_text->setPlaceholderText(placeholder);
    setFocusProxy(m_text);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addWidget(m_text);
    layout->addWidget(iconButton("folder", tr("Choose…"), [this, kind] {
        const auto take = [this](const std::filesystem::path& chosen) { setPath(chosen); };
        if (kind == Kind::Folder)
            askFolder(this, tr("Choose a folder"), take);
        else
            askFileToOpen(this, tr("Choose a file"), {}, take);
    }));
}

std::filesystem::path PathField::path() const {
    const QString text = m_text->text().trimmed();
    return text.isEmpty() ? std::filesystem::path() : std::filesystem::absolute(toPath(text));
}

void PathField::setPath(const std::filesystem::path& path) {
    m_text->setText(toQString(path));
}

QComboBox* processingBox(const char* name) {
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setEditable(true);
    box->addItem({});
    for (const std::string& preset : presetNames())
        box->addItem(toQString(preset));
    box->lineEdit()->setPlaceholderText(PathField::tr("No processing"));
    box->setToolTip(
        PathField::tr("A preset or a YAML file that prepares images and decodes outputs. It is not attached."));
    return box;
}

std::string processingOf(const QComboBox& box) {
    const std::string text = box.currentText().trimmed().toStdString();
    return text.empty() || std::ranges::contains(presetNames(), text) ? text : std::filesystem::absolute(text).string();
}

void setProcessing(QComboBox& box, const std::string& presetOrFile) {
    box.setCurrentText(toQString(presetOrFile));
}

} // namespace netsmith
