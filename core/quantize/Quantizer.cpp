#include "core/quantize/Quantizer.h"

#include "core/quantize/Writers.h"

namespace netsmith::quant {

Quantizer::Quantizer(const Network& network, const StatisticsMap& statistics, Options options)
    : m_network(network), m_statistics(statistics), m_options(std::move(options)) {}

void Quantizer::apply(Editor& editor, const Recipe& recipe, const Progress& progress) {
    const Plan plan(m_network, recipe.levels);
    if (m_network.scheme().dynamic)
        writeDynamic(editor, *this, plan, progress);
    else
        writeQdq(editor, *this, plan, recipe.rule, progress);
}

Range Quantizer::range(ValueId value, const Encoding& encoding, const RangeRule& rule) {
    const auto [entry, isNew] = m_ranges.try_emplace({value, encoding.bits, rule.method});
    if (!isNew) return entry->second;
    const Statistics& seen = m_statistics.at(value);
    const Range useful = usefulRange(m_network.model(), value, encoding.bits);
    if (seen.whole.range.empty()) return {};
    if (rule.method == Method::MinMax)
        entry->second = {useful.clamp(seen.whole.range.low), useful.clamp(seen.whole.range.high)};
    else
        entry->second = clippedRange(seen.histogram, useful, rule, encoding, m_network.scheme().powerOfTwo);
    return entry->second;
}

Grid Quantizer::grid(const Plan& plan, ValueId value, Level level, const RangeRule& rule) {
    const Encoding encoding = activationEncoding(m_network.scheme(), level);
    Range covered;
    for (const ValueId source : plan.sourcesOf(value))
        covered = covered.united(range(source, encoding, rule));
    return Grid::covering(covered, encoding, m_network.scheme().powerOfTwo);
}

const IntegerWeights& Quantizer::weights(NodeId layer, Level level, float inputScale) {
    const auto known = m_weights.find({layer, level});
    if (known != m_weights.end() && (inputScale == 0 || known->second.biasFits(inputScale))) return known->second;

    const Scheme& scheme = m_network.scheme();
    const Node& node = m_network.model()[layer];
    const auto input = m_statistics.find(node.input(0));
    const auto correlation = m_options.correlations.find(layer);
    return m_weights[{layer, level}] = quantizeWeights(
               m_network.model(), node,
               {.encoding = weightEncoding(scheme, level),
                .perChannel = scheme.perChannel,
                .powerOfTwo = scheme.powerOfTwo,
                .inputScale = inputScale,
                .input = m_options.correctsBias && input != m_statistics.end() ? &input->second : nullptr,
                .correlation = correlation != m_options.correlations.end() ? &correlation->second : nullptr,
                .threads = m_options.threads});
}

std::map<ValueId, int> tensorsToWatch(const Network& network, const Levels& pins) {
    Levels levels = normalLevels(network, pins);
    for (auto& [node, level] : levels)
        level = Level::Normal;
    const Plan plan(network, levels);
    std::map<ValueId, int> tensors;
    for (const ValueId tensor : plan.tensors())
        tensors[tensor] = 1;
    for (const NodeId layer : network.layers())
        tensors[network.model()[layer].input(0)] = channelAxisOf(network.model()[layer]);
    for (const Head& head : network.heads())
        tensors[head.value] = head.channelAxis;
    return tensors;
}

Levels normalLevels(const Network& network, const Levels& pins) {
    Levels levels = pins;
    for (const NodeId layer : network.layers())
        levels.try_emplace(layer, Level::Normal);
    return levels;
}

} // namespace netsmith::quant
