#pragma once

#include "core/quantize/Quantizer.h"

namespace netsmith::quant {

/// How much recovery may give for accuracy.
struct Allowance {
    /// The most of the model's MACs that may leave the scheme's precision.
    double share = 0;
    /// The share of MACs that taking one percent of relative error out of the heads is worth, in percent.
    double worth = 0;
};

/// Finds the recipe that gives the least error for its cost, by running trial models on a few samples.
class Recovery {
public:
    /// Trials run on `target`. Pinned nodes keep their levels. `quantizer` and `context` must outlive it.
    Recovery(Quantizer& quantizer, Levels pins, std::span<const Sample> samples, std::string target,
             const Context& context);

    /// The rule that leaves the least error with every layer quantized.
    RangeRule bestRule(const std::vector<RangeRule>& rules);
    /// About how much error is left once all of the allowance is spent.
    double predictedError(const RangeRule& rule, const Allowance& allowance);
    /// Raises the layers whose error is worth their cost.
    Recipe search(const RangeRule& rule, const Allowance& allowance);

private:
    /// Neighbouring layers that are judged as one; in all but very deep models, a single layer.
    struct Unit {
        std::vector<NodeId> layers;
        double share = 0;
        double price = 0;
        /// The square of the error with these layers alone quantized.
        double noise = 0;
    };

    /// The root mean square error of the heads, relative to how much their channels vary.
    double error(const Recipe& recipe);
    double score(const Recipe& recipe, const Allowance& allowance);
    double cost(const Levels& levels) const;
    const std::vector<Unit>& rankedUnits(const RangeRule& rule);
    std::vector<const Unit*> affordableUnits(const RangeRule& rule, const Allowance& allowance);
    bool isNegligible(const RangeRule& rule, const Allowance& allowance);
    Recipe raiseWorst(Recipe recipe, const Allowance& allowance);
    Recipe refineWorst(Recipe recipe, const Allowance& allowance);
    Recipe lowerNeedless(Recipe recipe, const Allowance& allowance);

    Quantizer& m_quantizer;
    const Network& m_network;
    Levels m_pins;
    std::string m_target;
    const Context& m_context;
    Level m_raised;
    SessionOptions m_options;
    std::vector<Feeds> m_probes;
    /// The heads of the float model, for each probe.
    std::vector<std::vector<Datum>> m_expected;
    /// What raising each layer costs.
    std::map<NodeId, double> m_prices;
    std::vector<Unit> m_units;
    std::map<std::pair<Method, Levels>, double> m_errors;
};

} // namespace netsmith::quant
