#pragma once

#include "core/graph/Editor.h"
#include "core/processing/Processing.h"

#include <unordered_set>

// What can be told of a model that has processing attached. All of it survives a save, a rewrite and quantization:
// the processing is in the model's metadata, and the names of stage nodes start with "before/" or "after/".

namespace netsmith {

/// Whether processing is attached.
bool isEndToEnd(const Model& model);
/// As it was fitted to the network, with its labels.
std::optional<Processing> attachedProcessing(const Model& model);

/// Where the network lies among the stages. Without stages it is the whole main graph.
struct NetworkBounds {
    /// The nodes of the main graph that belong to stages.
    std::unordered_set<NodeId> stageNodes;
    /// What the network reads from stages and from the model's inputs.
    std::vector<ValueId> inputs;
    /// What stages and the model's outputs read from the network.
    std::vector<ValueId> outputs;
};

NetworkBounds networkBounds(const Model& model);

/// The network's inputs and outputs as they were before processing was attached.
struct NetworkPorts {
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    /// The name that each of these values had.
    std::map<ValueId, std::string> names;

    static NetworkPorts of(const Model& model);
};

/// Stores the processing in the model's metadata, and with `ports` what `detachProcessing` needs.
void recordProcessing(Editor& editor, const Processing& fitted, const std::optional<NetworkPorts>& ports);

/// False once stages have been merged into the network.
bool canDetach(const Model& model);
/// Takes the stages off, and gives the network its own inputs and outputs back. Throws unless `canDetach`.
void detachProcessing(Editor& editor);
/// The network alone. A model without processing is returned as it is.
Model withoutProcessing(Model model);

} // namespace netsmith
