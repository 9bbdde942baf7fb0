#include "core/rewrite/Simplify.h"

#include "core/Text.h"
#include "core/graph/Surgery.h"
#include "core/rewrite/Opset.h"
#include "core/rewrite/rules/Rules.h"

namespace netsmith {
namespace {

std::vector<std::string> ruleNames(bool onlyDefaults) {
    std::vector<std::string> names;
    for (const RuleGroup& group : ruleGroups())
        for (const Rule& rule : group.rules)
            if (group.byDefault || !onlyDefaults) names.push_back(rule.name);
    return names;
}

void requireKnown(const std::vector<std::string>& names) {
    const std::vector<std::string> known = ruleNames(false);
    for (const std::string& name : names)
        if (!std::ranges::contains(known, name))
            throw Error(msg("There is no rule '%1'. The rules are: %2.", name, join(known)));
}

} // namespace

const std::vector<RuleGroup>& ruleGroups() {
    static const std::vector<RuleGroup> groups{
        {msg("Constants and structure"), true, rules::structure()},
        {msg("Nodes that do nothing"), true, rules::noOps()},
        {msg("Chains"), true, rules::chains()},
        {msg("Expanded operators"), true, rules::compositions()},
        {msg("Fusions"), true, rules::fusions()},
        {msg("On request"), false, rules::onRequest()},
    };
    return groups;
}

std::vector<Rule> rulesNamed(const std::vector<std::string>& names) {
    requireKnown(names);
    std::vector<Rule> chosen;
    for (const RuleGroup& group : ruleGroups())
        for (const Rule& rule : group.rules)
            if (std::ranges::contains(names, rule.name)) chosen.push_back(rule);
    return chosen;
}

std::size_t applyRules(Editor& editor, const std::vector<std::string>& names, const Context& context) {
    const Model& model = editor.model();
    if (model.opset() > 0 && model.opset() < oldestTargetOpset)
        convertOpset(editor, oldestTargetOpset, context.progress);
    modernize(editor);
    Rewriter rewriter(editor, Shapes(model, {}, context.progress), context);
    rewriter.run(rulesNamed(names));
    return rewriter.rewrites().size();
}

std::vector<Rule> Simplify::rules() const {
    requireKnown(disable);
    std::vector<std::string> names = only.empty() ? ruleNames(true) : only;
    names.append_range(enable);
    std::erase_if(names, [&](const std::string& name) { return std::ranges::contains(disable, name); });
    return rulesNamed(names);
}

RewriteResult Simplify::run(const StepContext& context) const {
    if (growthLimit < 0) throw Error(msg("The growth limit must be 0 or more bytes, but is %1.", growthLimit));
    return rewriteWithProof(context, rules(), {.growthLimit = growthLimit});
}

void Simplify::fields(Archive& archive) {
    archive.field("only", only);
    archive.field("enable", enable);
    archive.field("disable", disable);
    archive.field("growth_limit", growthLimit, RewriteOptions::usualGrowthLimit);
}

Message Simplify::title() const {
    return msg("Simplify");
}

Report Simplify::apply(const StepContext& context) const {
    return run(context).report();
}

} // namespace netsmith
