#include "backends/cpu/compiler/Registry.h"

#include "core/Text.h"

namespace netsmith::cpu {
namespace {

/// Later opsets may change what an operator means.
constexpr std::int64_t lastKnownOpset = 27;

const std::multimap<std::string_view, KernelRule>& rules() {
    static const auto all = [] {
        std::multimap<std::string_view, KernelRule> byOperator;
        for (const auto group : {viewKernels, copyKernels, quantizeKernels, elementwiseKernels, poolingKernels,
                                 reductionKernels, layerKernels, matMulKernels, resizeKernels})
            for (const KernelRule& rule : group())
                byOperator.emplace(rule.op, rule);
        return byOperator;
    }();
    return all;
}

bool fitsViews(const Site& site) {
    const auto fits = [&](ValueId value) {
        const Type& type = site.shapes()[value];
        return type.isTensor() && View::holds(type.element) && type.rank().value_or(0) <= maxRank;
    };
    const auto isRead = [&](ValueId value) { return value && site.model().isUsed(value); };
    return site.has(0) && site->output() &&
           std::ranges::all_of(site->inputs, [&](ValueId v) { return !v || fits(v); }) &&
           std::ranges::all_of(site->outputs, [&](ValueId v) { return !isRead(v) || fits(v); });
}

bool takes(const KernelRule& rule, const Site& site) {
    if (site->isStandard() ? !rule.domain.empty() : site->domain != rule.domain) return false;
    if (site.opset() < rule.firstOpset || site.opset() > lastKnownOpset) return false;
    for (std::size_t slot = rule.outputs; rule.outputs > 0 && slot < site->outputs.size(); ++slot)
        if (site->output(slot) && site.model().isUsed(site->output(slot))) return false;
    const std::vector<std::string> known = split(rule.attributes, ' ');
    const auto isKnown = [&](const Attribute& attribute) { return std::ranges::contains(known, attribute.name); };
    return std::ranges::all_of(site->attributes, isKnown) && fitsViews(site) && rule.supports(site);
}

} // namespace

bool failsInference(const Model& model, const Shapes& shapes) {
    return std::ranges::any_of(shapes.failures(), [&](const auto& failure) {
        return model.contains(failure.first) && model[failure.first].graph == mainGraph;
    });
}

const KernelRule* findKernel(const Site& site) {
    if (failsInference(site.model(), site.shapes())) return nullptr;
    for (auto [entry, end] = rules().equal_range(site->op); entry != end; ++entry)
        if (takes(entry->second, site)) return &entry->second;
    return nullptr;
}

bool always(const Site& /*site*/) {
    return true;
}

bool allFloat(const Site& site) {
    return std::ranges::all_of(
        site->inputs, [&](ValueId value) { return !value || site.shapes()[value].element == DataType::Float32; });
}

} // namespace netsmith::cpu
