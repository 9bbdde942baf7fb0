#pragma once

#include "core/graph/Editor.h"

// Changes to a model as a whole, which steps and engines share.

namespace netsmith {

class Shapes;

/// Removes what keeps runtimes from loading or optimizing a model: initializers listed as inputs, node names that
/// occur twice, and an IR version below what its opsets need. Steps that rewrite a model end with this.
void modernize(Editor& editor);

/// Makes these values of the main graph its inputs and outputs, typed from `shapes`, and sweeps the rest away.
/// Old inputs that the outputs still need stay, after the new ones. Ids are kept.
void cutModel(Editor& editor, const Shapes& shapes, std::span<const ValueId> inputs, std::span<const ValueId> outputs);

/// Which value of one model stands for which of another.
using ValueMap = std::unordered_map<ValueId, ValueId>;

/// Copies the nodes and weights of `source`'s graph `from`, subgraphs included, into the edited model's graph `into`,
/// under unique names that start with `prefix`. `values` says what the graph's inputs and outer values stand for, and
/// gains every value that was copied. `source` may be a snapshot of the edited model. Returns the new nodes of `into`.
std::vector<NodeId> copyNodes(Editor& editor, GraphId into, const Model& source, GraphId from, ValueMap& values,
                              std::string_view prefix = {});

/// Brings the types that the model declares for its outputs and inner values in line with what inference finds.
/// `before` holds the shapes from before the editor's changes; the result, those after. `History` does this after
/// every step.
Shapes restateTypes(Editor& editor, const Shapes& before);

} // namespace netsmith
