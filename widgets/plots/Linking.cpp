#include "widgets/plots/Linking.h"

#include "widgets/common/Text.h"
#include "widgets/plots/Plot.h"

#include <QComboBox>

#include <utility>

namespace netsmith {
namespace {

struct Words {
    Q_DECLARE_TR_FUNCTIONS(Linking)
};

} // namespace

std::vector<NodeId> knownNodes(const Model& model, std::span<const NodeId> nodes) {
    std::vector<NodeId> known;
    std::unordered_set<NodeId> seen;
    for (const NodeId id : nodes) {
        if (!model.contains(id)) continue;
        const std::vector<Origin>& origins = model[id].origins;
        const auto served =
            std::ranges::find_if(origins, [&](const Origin& origin) { return model.contains(origin.node); });
        const bool isOwnOrigin = std::ranges::contains(origins, id, &Origin::node);
        const NodeId node = served != origins.end() && !isOwnOrigin ? served->node : id;
        if (seen.insert(node).second) known.push_back(node);
    }
    return known;
}

void linkPlot(Plot& plot, Document& document) {
    const auto follow = [&plot, &document] {
        const Selection& selection = document.selection();
        std::vector<NodeId> nodes = selection.nodes;
        if (selection.value && document.model().producer(selection.value))
            nodes.push_back(document.model().producer(selection.value));
        plot.setSelection(nodes.empty() ? nodes : knownNodes(document.model(), nodes));
    };
    follow();
    QObject::connect(&document, &Document::selectionChanged, &plot, follow);
    QObject::connect(&plot, &Plot::nodesChosen, &document, &Document::selectNodes);
    QObject::connect(&plot, &Plot::exportFailed, &document, [&document](const QString& message) {
        emit document.jobs().failed(Words::tr("Export the chart"), message, {});
    });
}

QString describeOutputs(const Target& target) {
    const std::array names{Words::tr("device"), Words::tr("vendor's emulator"), Words::tr("our emulation")};
    return QString("%1 (%2)").arg(toQString(target.name), names.at(std::to_underlying(target.execution)));
}

QString describeTimes(const Target& target) {
    return (target.timing == Timing::Measured ? Words::tr("measured on %1") : Words::tr("estimated for %1"))
        .arg(describeOutputs(target));
}

QString figureText(double value) {
    const double size = std::abs(value);
    return QLocale().toString(value, 'f', size >= 100 ? 0 : size >= 10 ? 1 : size >= 1 ? 2 : 3);
}

QComboBox* choiceBox(const char* name, const QString& toolTip, const QStringList& items) {
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setToolTip(toolTip);
    box->setAccessibleName(toolTip);
    box->addItems(items);
    return box;
}

} // namespace netsmith
