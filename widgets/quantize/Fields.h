#pragma once

#include <QCoreApplication>
#include <QWidget>

#include <filesystem>

class QComboBox;
class QLineEdit;

// The fields that say where samples are, and how they are prepared.

namespace netsmith {

/// A path to type, or to choose with a button.
class PathField : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(PathField)

public:
    enum class Kind : std::uint8_t { Folder, File };

    /// `name` is the object name of the line of text.
    PathField(const char* name, const QString& placeholder, Kind kind);

    /// Absolute, or empty.
    std::filesystem::path path() const;
    void setPath(const std::filesystem::path& path);

private:
    QLineEdit* m_text;
};

/// Offers the presets, and takes the path of a YAML file.
QComboBox* processingBox(const char* name);
/// Empty for none.
std::string processingOf(const QComboBox& box);
void setProcessing(QComboBox& box, const std::string& presetOrFile);

} // namespace netsmith
