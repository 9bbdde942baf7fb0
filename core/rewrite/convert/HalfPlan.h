#pragma once

#include "core/project/Step.h"

#include <unordered_set>

namespace netsmith {

/// Which nodes of a float32 model can compute in fp16.
struct HalfPlan {
    std::unordered_set<NodeId> half;
    /// What stays float32 and why, and what the ranges were measured on.
    Report report;
};

/// `keep` names operators or nodes that must stay float32. Ranges are measured on `samples`, or on random inputs.
HalfPlan planHalves(const Model& model, const Shapes& shapes, const std::vector<std::string>& keep,
                    const std::vector<Feeds>& samples, const Context& context);

/// Whether that input of a node in the plan becomes fp16. Scales and sizes do not.
bool takesHalf(const Model& model, const Node& node, std::size_t slot);

} // namespace netsmith
