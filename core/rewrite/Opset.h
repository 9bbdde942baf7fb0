#pragma once

#include "core/Progress.h"
#include "core/graph/Editor.h"

namespace netsmith {

/// Today's runtimes load no older opset, so models are converted from those but not to them.
constexpr std::int64_t oldestTargetOpset = 7;

/// Moves the model's standard operators to another opset, up or down, keeping their meaning. Nodes keep their ids.
/// Throws, naming the node, for what the opset cannot express.
void convertOpset(Editor& editor, std::int64_t opset, Progress& progress = Progress::none());

} // namespace netsmith
