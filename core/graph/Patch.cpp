#include "core/graph/Patch.h"

namespace netsmith {
namespace {

template <class Part>
std::vector<Change<Part>> invert(const std::vector<Change<Part>>& changes) {
    std::vector<Change<Part>> inverse(changes.rbegin(), changes.rend());
    for (Change<Part>& change : inverse)
        std::swap(change.before, change.after);
    return inverse;
}

} // namespace

Patch Patch::inverted() const {
    return {.nodes = invert(nodes), .values = invert(values), .graphs = invert(graphs), .infos = invert(infos)};
}

void Patch::append(const Patch& later) {
    nodes.append_range(later.nodes);
    values.append_range(later.values);
    graphs.append_range(later.graphs);
    infos.append_range(later.infos);
}

} // namespace netsmith
