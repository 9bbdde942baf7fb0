#pragma once

#include "core/rewrite/Proof.h"

namespace netsmith {

struct RuleGroup {
    Message title;
    /// False for rules that only some targets want.
    bool byDefault = true;
    std::vector<Rule> rules;
};

/// All our rules, in the order in which they are tried. docs/convert.md lists them.
const std::vector<RuleGroup>& ruleGroups();
/// In the order of `ruleGroups`. Throws for an unknown name, listing the known ones.
std::vector<Rule> rulesNamed(const std::vector<std::string>& names);

/// Applies the named rules with no proof, for a step that checks its own result. Returns the number of rewrites.
std::size_t applyRules(Editor& editor, const std::vector<std::string>& names, const Context& context);

/// Removes what a model does not need, fuses what it can, and proves that its results stay the same.
struct Simplify {
    static constexpr std::string_view kind = "simplify";

    /// The rules to start from. If empty, those that are on by default.
    std::vector<std::string> only;
    std::vector<std::string> enable;
    std::vector<std::string> disable;
    std::int64_t growthLimit = RewriteOptions::usualGrowthLimit;

    std::vector<Rule> rules() const;
    RewriteResult run(const StepContext& context) const;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

} // namespace netsmith
