#include "core/quantize/Recovery.h"

#include <cmath>
#include <ranges>

namespace netsmith::quant {
namespace {

constexpr std::size_t mostUnits = 128;
/// Costs are in shares of the model's MACs. A raised layer also costs the conversions around it.
constexpr double costOfRaising = 0.001;
/// A layer with all of the model's weights costs this much more, for the size of the file.
constexpr double costOfSize = 0.25;
/// Fine weights slow a layer down by about this share of what raising it would.
constexpr double costOfFineWeights = 0.1;
/// Where all the error is worth less than this, a search does not pay.
constexpr double negligibleGain = 0.06;

/// The mean over channels of the squared error by the channel's variance. A lost channel counts as 1.
double relativeNoise(const Tensor& expected, const Tensor& actual, const Head& head, const Statistics& seen,
                     Range useful) {
    if (expected.shape() != actual.shape()) return 1;
    if (expected.size() == 0) return 0;
    const ChannelLayout layout(expected.shape(), head.channelAxis);
    std::vector<double> errors(layout.channels);
    const float* wanted = expected.values<float>().data();
    const float* got = actual.values<float>().data();
    for (std::int64_t outer = 0; outer < layout.outer; ++outer)
        for (double& error : errors)
            for (std::int64_t i = 0; i < layout.inner; ++i) {
                const double difference = useful.clamp(*got++) - useful.clamp(*wanted++);
                error += difference * difference;
            }

    // A channel that hardly varied in the samples must not outweigh all others.
    const double leastVariance = 1e-4 * seen.whole.variance() + std::numeric_limits<float>::min();
    constexpr double leastCount = 8;
    double sum = 0;
    for (std::size_t i = 0; i < errors.size(); ++i) {
        const bool isKnown = seen.channels.size() == errors.size() && seen.channels[i].count >= leastCount;
        const double variance = (isKnown ? seen.channels[i] : seen.whole).variance() + leastVariance;
        const double noise = errors[i] / static_cast<double>(layout.outer * layout.inner) / variance;
        sum += noise < 1 ? noise : 1;
    }
    return sum / static_cast<double>(errors.size());
}

} // namespace

Recovery::Recovery(Quantizer& quantizer, Levels pins, std::span<const Sample> samples, std::string target,
                   const Context& context)
    : m_quantizer(quantizer), m_network(quantizer.network()), m_pins(std::move(pins)), m_target(std::move(target)),
      m_context(context), m_raised(m_network.scheme().raiseTo == LayerPrecision::Int16 ? Level::Wide : Level::Float),
      m_options{.threads = context.threads} {
    const Model& model = m_network.model();
    const auto weightsOf = [&](NodeId layer) {
        return static_cast<double>(model.constant(model[layer].input(1)).transform(&Weight::size).value_or(0));
    };
    double weights = 1;
    for (const NodeId layer : m_network.layers())
        weights += weightsOf(layer);
    for (const NodeId layer : m_network.layers())
        m_prices[layer] = m_network.share(layer) + costOfRaising + costOfSize * weightsOf(layer) / weights;

    for (const Head& head : m_network.heads())
        m_options.outputs.push_back(head.value);
    const std::unique_ptr<Session> session = context.backends[m_target].compile(m_network.model(), m_options);
    for (const Sample& sample : samples) {
        context.progress.check();
        m_probes.push_back(sample.feeds());
        m_expected.push_back(session->run(m_probes.back()));
    }
}

double Recovery::error(const Recipe& recipe) {
    if (const auto known = m_errors.find({recipe.rule.method, recipe.levels}); known != m_errors.end())
        return known->second;
    Model trial = m_network.model();
    Editor editor(trial);
    m_quantizer.apply(editor, recipe, m_context.progress);
    const std::unique_ptr<Session> session = m_context.backends[m_target].compile(trial, m_options);

    double noise = 0;
    for (std::size_t probe = 0; probe < m_probes.size(); ++probe) {
        m_context.progress.check();
        const std::vector<Datum> actual = session->run(m_probes[probe]);
        for (std::size_t i = 0; i < actual.size(); ++i) {
            const Head& head = m_network.heads()[i];
            noise += relativeNoise(m_expected[probe][i].tensor(), actual[i].tensor(), head,
                                   m_quantizer.statistics().at(head.value), usefulRange(m_network.model(), head.value));
        }
    }
    const auto count = static_cast<double>(m_probes.size() * m_network.heads().size());
    return m_errors[{recipe.rule.method, recipe.levels}] = std::sqrt(noise / count);
}

double Recovery::cost(const Levels& levels) const {
    double sum = 0;
    for (const auto& [node, level] : levels) {
        if (level == Level::Fine) sum += costOfFineWeights * m_network.share(node);
        if (level > Level::Fine && !m_pins.contains(node)) sum += m_prices.at(node);
    }
    return sum;
}

double Recovery::score(const Recipe& recipe, const Allowance& allowance) {
    return allowance.worth * error(recipe) + cost(recipe.levels);
}

RangeRule Recovery::bestRule(const std::vector<RangeRule>& rules) {
    m_context.progress.report(msg("Choosing the calibration method"));
    const Levels levels = normalLevels(m_network, m_pins);
    return std::ranges::min(rules, {}, [&](const RangeRule& rule) { return error({levels, rule}); });
}

const std::vector<Recovery::Unit>& Recovery::rankedUnits(const RangeRule& rule) {
    if (!m_units.empty()) return m_units;
    std::vector<NodeId> free = m_network.layers();
    std::erase_if(free, [&](NodeId layer) { return m_pins.contains(layer); });
    m_units.resize(std::min(free.size(), mostUnits));
    for (std::size_t i = 0; i < free.size(); ++i) {
        Unit& unit = m_units[i * m_units.size() / free.size()];
        unit.layers.push_back(free[i]);
        unit.share += m_network.share(free[i]);
        unit.price += m_prices.at(free[i]);
    }
    for (std::size_t i = 0; i < m_units.size(); ++i) {
        m_context.progress.report(msg("Measuring each layer's error"), i, m_units.size());
        Recipe alone{.rule = rule};
        for (const NodeId layer : m_units[i].layers)
            alone.levels[layer] = Level::Normal;
        m_units[i].noise = std::pow(error(alone), 2);
    }
    std::ranges::stable_sort(m_units, std::greater(), [](const Unit& unit) { return unit.noise / unit.price; });
    return m_units;
}

std::vector<const Recovery::Unit*> Recovery::affordableUnits(const RangeRule& rule, const Allowance& allowance) {
    double left = allowance.share;
    std::vector<const Unit*> affordable;
    for (const Unit& unit : rankedUnits(rule)) {
        // One layer at least stays quantized.
        if (unit.share > left || affordable.size() + 1 == m_units.size()) continue;
        left -= unit.share;
        affordable.push_back(&unit);
    }
    return affordable;
}

bool Recovery::isNegligible(const RangeRule& rule, const Allowance& allowance) {
    return allowance.worth * error({normalLevels(m_network, m_pins), rule}) < negligibleGain;
}

double Recovery::predictedError(const RangeRule& rule, const Allowance& allowance) {
    if (isNegligible(rule, allowance)) return 0;
    const std::vector<const Unit*> affordable = affordableUnits(rule, allowance);
    double noise = 0;
    for (const Unit& unit : m_units)
        if (!std::ranges::contains(affordable, &unit)) noise += unit.noise;
    return std::sqrt(noise);
}

/// Errors of layers do not quite add up, so ever longer heads of the ranking are tried for real.
Recipe Recovery::raiseWorst(Recipe recipe, const Allowance& allowance) {
    const std::vector<const Unit*> affordable = affordableUnits(recipe.rule, allowance);
    double noiseLeft = 0;
    for (const Unit& unit : m_units)
        noiseLeft += unit.noise;

    Recipe best = recipe;
    double noiseAtLastTrial = noiseLeft;
    for (const Unit* unit : affordable) {
        for (const NodeId layer : unit->layers)
            recipe.levels[layer] = m_raised;
        noiseLeft -= unit->noise;
        if (noiseLeft > 0.85 * noiseAtLastTrial && unit != affordable.back()) continue;
        if (cost(recipe.levels) >= score(best, allowance)) break;
        noiseAtLastTrial = noiseLeft;
        if (score(recipe, allowance) < score(best, allowance)) best = recipe;
    }
    return best;
}

Recipe Recovery::lowerNeedless(Recipe recipe, const Allowance& allowance) {
    constexpr double leastPrice = 0.01;
    for (const Unit& unit : m_units | std::views::reverse) {
        if (unit.price < leastPrice || recipe.levels.at(unit.layers.front()) != m_raised) continue;
        Recipe lowered = recipe;
        for (const NodeId layer : unit.layers)
            lowered.levels[layer] = m_network.scheme().fineWeights ? Level::Fine : Level::Normal;
        if (score(lowered, allowance) < score(recipe, allowance)) recipe = lowered;
    }
    return recipe;
}

Recipe Recovery::refineWorst(Recipe recipe, const Allowance& allowance) {
    if (!m_network.scheme().fineWeights) return recipe;
    Recipe best = recipe;
    double share = 0;
    double nextTrial = 0.125;
    for (const Unit& unit : m_units) {
        for (const NodeId layer : unit.layers)
            recipe.levels[layer] = std::max(recipe.levels[layer], Level::Fine);
        share += unit.share;
        if (share < nextTrial && &unit != &m_units.back()) continue;
        nextTrial = 2 * share;
        if (score(recipe, allowance) < score(best, allowance)) best = recipe;
    }
    return best;
}

Recipe Recovery::search(const RangeRule& rule, const Allowance& allowance) {
    Recipe recipe{normalLevels(m_network, m_pins), rule};
    if (isNegligible(rule, allowance)) return recipe;
    rankedUnits(rule);
    m_context.progress.report(msg("Choosing the layers to raise"));
    return lowerNeedless(refineWorst(raiseWorst(std::move(recipe), allowance), allowance), allowance);
}

} // namespace netsmith::quant
