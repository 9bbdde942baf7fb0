#pragma once

#include "widgets/document/DocumentPanel.h"

#include <QCoreApplication>

class QComboBox;
class QLabel;
class QStackedWidget;

namespace netsmith {

class EmptyState;
class GraphView;
class ListTable;

/// What differs between two models: points of the history or other files, side by side or overlaid, with a list.
class DiffPage : public DocumentPanel {
    Q_DECLARE_TR_FUNCTIONS(DiffPage)

public:
    explicit DiffPage(Document& document, QWidget* parent = nullptr);

    /// Positions of the history.
    void showPositions(std::size_t before, std::size_t after);

private:
    struct Comparison;

    /// One of the two models: another file if it has one, else a position, else whatever is current.
    struct Side {
        QComboBox* chooser = nullptr;
        GraphView* view = nullptr;
        std::filesystem::path file;
        std::optional<std::size_t> position;
    };

    void refresh() override;
    QLayout* createControls();
    void setUp(Side& side, const char* name);
    void listChoices(Side& side);
    void choose(Side& side, int index);
    void chooseFile(Side& side);
    void showComparison(Comparison comparison);
    void showGraphs();
    void showChange(int row);
    void followSelection(const Side& from, const std::vector<NodeId>& nodes);

    Side m_before;
    Side m_after;
    QComboBox* m_mode;
    QStackedWidget* m_pages;
    EmptyState* m_empty;
    QLabel* m_summary;
    ListTable* m_list;
    std::shared_ptr<const Comparison> m_comparison;
    JobRunner m_runner;
};

} // namespace netsmith
