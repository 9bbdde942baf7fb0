#pragma once

#include "widgets/docks/SearchIndex.h"
#include "widgets/document/DocumentPanel.h"

#include <QCoreApplication>

class QLabel;
class QLineEdit;
class QToolButton;

namespace netsmith {

class ListTable;

/// Searches nodes, tensors and weights on each keystroke. The arrow keys walk the results and show them in the graph.
class FindPanel : public DocumentPanel {
    Q_DECLARE_TR_FUNCTIONS(FindPanel)

public:
    explicit FindPanel(Document& document, QWidget* parent = nullptr);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void refresh() override;
    void search();
    void showResults(std::vector<SearchIndex::Item> results);

    QLineEdit* m_query;
    std::array<QToolButton*, 3> m_kinds{};
    QLabel* m_count;
    ListTable* m_table;
    JobRunner m_runner;
    /// Null while it is being built.
    std::shared_ptr<const SearchIndex> m_index;
    std::shared_ptr<const std::vector<SearchIndex::Item>> m_results;
};

} // namespace netsmith
