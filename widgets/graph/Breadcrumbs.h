#pragma once

#include "core/graph/Model.h"

#include <QToolBar>

namespace netsmith {

/// The way from the main graph to the one that is shown. Hidden while there is nowhere to go back to.
class Breadcrumbs : public QToolBar {
    Q_OBJECT

public:
    explicit Breadcrumbs(QWidget* parent);

    /// `entrances` has the node that leads to each graph. With `neighbourhood`, the last graph is shown only in part.
    /// `model` may be null.
    void setPath(const Model* model, const std::vector<GraphId>& path, const std::vector<NodeId>& entrances,
                 bool neighbourhood);

signals:
    /// The user wants the whole of the graph at this place in the path.
    void chosen(std::size_t place);

private:
    void addCrumb(const QString& text, std::size_t place, bool current);
};

} // namespace netsmith
