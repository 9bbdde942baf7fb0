#pragma once

#include "core/graph/Editor.h"

namespace netsmith {

/// Makes the model count how often each of these subgraphs runs. Returns a new value of the main graph: a list of
/// floats with one count for each. Only the subgraphs of If, Loop and Scan are counted.
ValueId traceBranches(Editor& editor, const std::vector<GraphId>& graphs);

} // namespace netsmith
