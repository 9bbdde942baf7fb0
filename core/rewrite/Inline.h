#pragma once

#include "core/graph/Editor.h"

namespace netsmith {

/// Puts copies of the nodes of `source`'s function `body` in the place of `caller`.
/// They make the caller's outputs and have it as their origin. `source` may be the edited model.
void inlineBody(Editor& editor, NodeId caller, const Model& source, GraphId body);

/// Moves the nodes of one of its branches into the place of an If. They keep their ids.
void hoistBranch(Editor& editor, NodeId owner, GraphId branch);

} // namespace netsmith
