#pragma once

#include "core/graph/Editor.h"

namespace netsmith {

/// Puts the nodes of `source`'s graph `body` in the place of `caller`: a function that it calls, or one of its own
/// branches. They make the caller's outputs and have it as their origin. `source` may be the edited model.
void inlineBody(Editor& editor, NodeId caller, const Model& source, GraphId body);

} // namespace netsmith
