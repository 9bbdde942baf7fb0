#pragma once

#include <QIcon>
#include <QTableView>

#include <functional>

namespace netsmith {

struct Cell {
    QString text;
    QIcon icon;
    /// Plain text. The cell's own text if empty.
    QString toolTip;
    bool muted = false;
};

/// A read-only table of any length: it asks for a cell only when that is drawn.
class ListTable : public QTableView {
    Q_OBJECT

public:
    struct Column {
        QString title;
        /// In characters. Columns of 0 share the room that is left.
        int width = 0;
        bool numeric = false;
    };
    /// Must own all that it reads.
    using Cells = std::function<Cell(int row, int column)>;

    /// The header is hidden if the first column has no title.
    explicit ListTable(const std::vector<Column>& columns, QWidget* parent = nullptr);

    /// Keeps the place to which the user has scrolled.
    void setRows(std::size_t count, Cells cells);
    int rowCount() const { return model()->rowCount(); }
    /// Shown while there are no rows.
    void setPlaceholder(const QString& text);
    /// Selects and scrolls without `rowChosen`. -1 selects nothing.
    void markRow(int row);

signals:
    /// By a click or by the keyboard.
    void rowChosen(int row);

protected:
    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    class Rows;

    Rows* m_rows;
    QString m_placeholder;
};

} // namespace netsmith
