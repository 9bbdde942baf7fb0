#include "widgets/docks/CostFigures.h"

#include "core/Text.h"
#include "widgets/common/Text.h"

#include <QCoreApplication>

namespace netsmith {

QString CostFigure::text(const Cost& cost) const {
    const std::optional<std::int64_t> value = read(cost);
    return value ? toQString(write(static_cast<double>(*value))) : "?";
}

NodeFigure CostFigure::of(const Snapshot& snapshot) const {
    NodeFigure figure{.title = title, .format = [write = write](double value) { return toQString(write(value)); }};
    for (const NodeId node : snapshot.model->allNodes())
        if (const std::int64_t value = read(costOf(*snapshot.model, *snapshot.shapes, node)).value_or(0); value > 0)
            figure.values[node] = static_cast<double>(value);
    return figure;
}

std::vector<CostFigure> costFigures() {
    return {
        {QCoreApplication::translate("CostFigure", "Parameters"),
         [](const Cost& cost) { return std::optional(cost.parameters); }, toCountText},
        {QCoreApplication::translate("CostFigure", "MACs"), [](const Cost& cost) { return cost.macs; }, toCountText},
        {QCoreApplication::translate("CostFigure", "Activations"),
         [](const Cost& cost) { return cost.activationBytes; }, toByteText}};
}

} // namespace netsmith
