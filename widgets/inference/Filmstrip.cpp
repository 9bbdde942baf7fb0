#include "widgets/inference/Filmstrip.h"

#include "core/Error.h"
#include "core/io/ImageFile.h"
#include "widgets/common/Text.h"
#include "widgets/inference/Drawing.h"
#include "widgets/theme/Theme.h"

#include <QCache>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QThreadPool>

#include <deque>

namespace netsmith {
namespace {

constexpr QSize cellSize(92, 72);
constexpr int cachedThumbnails = 500;
/// Requests past this many are for cells that have scrolled away.
constexpr std::size_t mostWaiting = 40;

/// Asks for a thumbnail only when it paints.
class ThumbnailDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
        return cellSize;
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const bool selected = option.state.testFlag(QStyle::State_Selected);
        painter->fillRect(option.rect.adjusted(1, 1, -1, -1),
                          selected ? Theme::colours().accent : Theme::colours().hover);
        const QRect inner = option.rect.adjusted(4, 4, -4, -4);
        painter->fillRect(inner, Theme::colours().hover);
        const auto image = index.data(Qt::DecorationRole).value<QImage>();
        if (image.isNull()) {
            painter->setPen(Theme::colours().muted);
            painter->drawText(inner, Qt::AlignCenter | Qt::TextWrapAnywhere, index.data().toString());
            return;
        }
        QRect target({}, image.size().scaled(inner.size(), Qt::KeepAspectRatio));
        target.moveCenter(inner.center());
        painter->setRenderHint(QPainter::SmoothPixmapTransform);
        painter->drawImage(target, image);
    }
};

QImage readThumbnail(const std::filesystem::path& file) {
    try {
        return Overlay().render(toQImage(readImage(file)), cellSize * 2);
    } catch (const Error&) {
        return {}; // Its name is shown, and choosing it tells why.
    }
}

} // namespace

class Filmstrip::Thumbnails final : public QAbstractListModel {
public:
    explicit Thumbnails(QObject* parent) : QAbstractListModel(parent) { m_pool.setMaxThreadCount(1); }

    const Files& files() const { return m_files; }

    void reset(Files files) {
        beginResetModel();
        m_files = std::move(files);
        m_cache.clear();
        m_waiting.clear();
        ++m_generation;
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_files.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) return {};
        const std::filesystem::path& file = m_files[index.row()];
        if (role == Qt::DisplayRole) return toQString(file.filename());
        if (role == Qt::ToolTipRole) return plainToolTip(toQString(file));
        if (role != Qt::DecorationRole || !isImageFile(file)) return {};
        if (const QImage* image = m_cache[index.row()]) return *image;
        m_request(index.row());
        return {};
    }

private:
    void request(int row) {
        std::erase(m_waiting, row);
        m_waiting.push_back(row);
        if (m_waiting.size() > mostWaiting) m_waiting.pop_front();
        readNext();
    }

    void readNext() {
        if (m_reading || m_waiting.empty()) return;
        m_reading = true;
        const int row = m_waiting.front();
        // The pool is a member, and waits for this before the model goes.
        m_pool.start([this, row, file = m_files[row], generation = m_generation] {
            QMetaObject::invokeMethod(this, [this, row, generation, image = readThumbnail(file)] {
                m_reading = false;
                if (generation == m_generation) {
                    m_cache.insert(row, new QImage(image));
                    std::erase(m_waiting, row);
                    emit dataChanged(index(row), index(row), {Qt::DecorationRole});
                }
                readNext();
            });
        });
    }

    Files m_files;
    QCache<int, QImage> m_cache{cachedThumbnails};
    std::function<void(int)> m_request = [this](int row) { request(row); };
    std::deque<int> m_waiting;
    bool m_reading = false;
    int m_generation = 0;
    QThreadPool m_pool;
};

Filmstrip::Filmstrip(QWidget* parent) : QListView(parent), m_thumbnails(new Thumbnails(this)) {
    setObjectName("filmstrip");
    setAccessibleName(tr("Images in the folder"));
    setModel(m_thumbnails);
    setItemDelegate(new ThumbnailDelegate(this));
    setFlow(LeftToRight);
    setUniformItemSizes(true);
    setFrameShape(NoFrame);
    setHorizontalScrollMode(ScrollPerPixel);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFixedHeight(cellSize.height() + horizontalScrollBar()->sizeHint().height());
    hide();
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, [this](const QItemSelection& selected) {
        if (!selected.isEmpty() && !m_marking) emit fileChosen(files()[selected.front().top()]);
    });
}

void Filmstrip::setFiles(Files files) {
    m_thumbnails->reset(std::move(files));
    setVisible(this->files().size() > 1);
}

const Filmstrip::Files& Filmstrip::files() const {
    return m_thumbnails->files();
}

void Filmstrip::mark(const std::filesystem::path& file) {
    const QScopedValueRollback marking(m_marking, true);
    const auto found = std::ranges::find(files(), file.native(), &std::filesystem::path::native);
    setCurrentIndex(found == files().end() ? QModelIndex()
                                           : m_thumbnails->index(static_cast<int>(found - files().begin())));
}

} // namespace netsmith
