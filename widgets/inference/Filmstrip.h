#pragma once

#include <QListView>

#include <filesystem>

namespace netsmith {

/// A row of thumbnails, of any length. Only those on screen are read, off the GUI thread.
class Filmstrip : public QListView {
    Q_OBJECT

public:
    using Files = std::vector<std::filesystem::path>;

    explicit Filmstrip(QWidget* parent = nullptr);

    /// Hidden while there are fewer than two.
    void setFiles(Files files);
    const Files& files() const;
    /// Selects the file if it is listed, without `fileChosen`.
    void mark(const std::filesystem::path& file);

signals:
    void fileChosen(const std::filesystem::path& file);

private:
    class Thumbnails;

    Thumbnails* m_thumbnails;
    bool m_marking = false;
};

} // namespace netsmith
