#include "widgets/graph/Breadcrumbs.h"

#include "widgets/common/Text.h"

#include <QAction>
#include <QLabel>

namespace netsmith {
namespace {

constexpr int widestCrumb = 260;

std::string crumbOf(const Model& model, GraphId graph, NodeId owner) {
    if (!owner) return "ƒ " + model[graph].name;
    for (const Attribute& attribute : model[owner].attributes)
        if (const auto* body = std::get_if<GraphId>(&attribute.value); body != nullptr && *body == graph)
            return model.displayName(owner) + ": " + attribute.name;
    return model.displayName(owner) + (model[graph].function ? ": ƒ " : ": ") + model[graph].name;
}

} // namespace

Breadcrumbs::Breadcrumbs(QWidget* parent) : QToolBar(parent) {
    setObjectName("breadcrumbs");
    setToolButtonStyle(Qt::ToolButtonTextOnly);
    hide();
}

void Breadcrumbs::setPath(const Model* model, const std::vector<GraphId>& path, const std::vector<NodeId>& entrances,
                          bool neighbourhood) {
    for (QAction* action : actions()) {
        removeAction(action);
        action->deleteLater();
    }
    setVisible(model != nullptr && (path.size() > 1 || neighbourhood));
    if (isHidden()) return;
    for (std::size_t place = 0; place < path.size(); ++place)
        addCrumb(place == 0 ? tr("Main graph") : toQString(crumbOf(*model, path[place], entrances[place])), place,
                 place + 1 == path.size() && !neighbourhood);
    if (neighbourhood) addCrumb(tr("Neighbourhood"), path.size(), true);
}

void Breadcrumbs::addCrumb(const QString& text, std::size_t place, bool current) {
    if (place > 0) addWidget(hintLabel(QStringLiteral("›")));
    QAction* crumb = addAction(plainMenuText(fontMetrics().elidedText(text, Qt::ElideMiddle, widestCrumb)));
    crumb->setToolTip(plainToolTip(text));
    QFont style = font();
    style.setBold(current);
    crumb->setFont(style);
    if (!current) connect(crumb, &QAction::triggered, this, [this, place] { emit chosen(place); });
}

} // namespace netsmith
