#pragma once

#include "core/analysis/Verify.h"
#include "core/rewrite/Rewriter.h"

namespace netsmith {

/// What one rule did in a run.
struct RuleEffect {
    std::string rule;
    Message summary;
    int count = 0;
    /// The nodes that it matched in the model before, and those that stand at its places in the model after.
    std::vector<NodeId> sources;
    std::vector<NodeId> results;
    /// Nodes of the model before at which it came close, each with the reason.
    std::vector<std::pair<NodeId, Message>> nearMisses;
};

struct RewriteResult {
    /// Nodes in all graphs.
    std::size_t nodesBefore = 0;
    std::size_t nodesAfter = 0;
    /// One for each rule, in their order.
    std::vector<RuleEffect> effects;
    /// The rewrites that changed the results and were left out, then the verdict.
    Report proof;

    /// What each rule did, then the proof.
    Report report() const;
};

/// Brings the edited model into the form that rules expect, and returns its shapes. An opset that no runtime takes is
/// raised, and `report` says so. Throws if the model is broken.
Shapes prepareForRewriting(const StepContext& context, Report& report);

/// Applies the rules, and unless the context says otherwise proves that the outputs and the tensors at the rewrites'
/// boundaries stay the same. On a mismatch it finds the guilty rewrite by bisection, and starts again without it.
RewriteResult rewriteWithProof(const StepContext& context, std::span<const Rule> rules, RewriteOptions options = {});

} // namespace netsmith
