#pragma once

#include "widgets/document/DocumentPanel.h"

#include <QCoreApplication>

namespace netsmith {

class ListTable;

/// A sortable table of every node with its parameters, MACs, activation memory and whatever has been measured.
class LayersPanel : public DocumentPanel {
    Q_DECLARE_TR_FUNCTIONS(LayersPanel)

public:
    explicit LayersPanel(Document& document, QWidget* parent = nullptr);

private:
    class Layers;

    void refresh() override;
    void createTable(const std::vector<NodeFigure>& figures);
    void sort();
    void markSelection();

    ListTable* m_table = nullptr;
    QStringList m_figureTitles;
    int m_sortColumn = 0;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
    /// Null until it has been counted for the current model.
    std::shared_ptr<const Layers> m_layers;
    /// The node of each row.
    std::vector<NodeId> m_nodes;
    JobRunner m_runner;
};

} // namespace netsmith
