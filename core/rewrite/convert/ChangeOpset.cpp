#include "core/analysis/Verify.h"
#include "core/graph/Surgery.h"
#include "core/rewrite/Conversions.h"
#include "core/rewrite/Opset.h"

namespace netsmith {

void ChangeOpset::fields(Archive& archive) {
    archive.required("version", version);
}

Message ChangeOpset::title() const {
    return msg("Convert to opset %1", version);
}

Report ChangeOpset::apply(const StepContext& context) const {
    const Model before = context.model();
    if (before.opset() == version) return {{.message = msg("The model has opset %1 already.", version)}};
    convertOpset(context.editor, version, context.progress);
    restateTypes(context.editor, context.shapes);

    std::vector<NodeId> added = context.model().allNodes();
    std::erase_if(added, [&](NodeId node) { return before.contains(node); });
    Report report{{.message = msg("Opset %1 became %2.", before.opset(), version)}};
    if (!added.empty())
        report.push_back(
            {.message = msg("%1 nodes were added to keep the meaning of others.", added.size()), .nodes = added});
    report.push_back(verifyStep(before, context));
    return report;
}

} // namespace netsmith
