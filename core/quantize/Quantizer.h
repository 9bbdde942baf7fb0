#pragma once

#include "core/graph/Editor.h"
#include "core/quantize/AdaRound.h"
#include "core/quantize/Plan.h"
#include "core/quantize/Ranges.h"
#include "core/quantize/Weights.h"

namespace netsmith::quant {

/// One way to quantize a network.
struct Recipe {
    Levels levels;
    RangeRule rule;
};

using Correlations = std::map<NodeId, InputCorrelation>;

/// Turns what calibration found into grids and integer weights, and remembers them, since recovery tries many recipes.
class Quantizer {
public:
    struct Options {
        bool correctsBias = false;
        /// Layers that are in here are rounded adaptively.
        Correlations correlations;
        int threads = 0;
    };

    /// `network` and `statistics` must outlive it.
    Quantizer(const Network& network, const StatisticsMap& statistics, Options options);

    const Network& network() const { return m_network; }
    const StatisticsMap& statistics() const { return m_statistics; }

    /// The edited model must be the network's, with or without processing around it.
    void apply(Editor& editor, const Recipe& recipe, const Progress& progress);

    Grid grid(const Plan& plan, ValueId value, Level level, const RangeRule& rule);
    /// `inputScale` is 0 where the bias stays float.
    const IntegerWeights& weights(NodeId layer, Level level, float inputScale);

private:
    Range range(ValueId value, const Encoding& encoding, const RangeRule& rule);

    const Network& m_network;
    const StatisticsMap& m_statistics;
    Options m_options;
    std::map<std::tuple<ValueId, int, Method>, Range> m_ranges;
    std::map<std::pair<NodeId, Level>, IntegerWeights> m_weights;
};

/// What calibration must watch so that any recipe for the network can be applied.
std::map<ValueId, int> tensorsToWatch(const Network& network, const Levels& pins);

/// Every layer as the scheme says, unless it is pinned.
Levels normalLevels(const Network& network, const Levels& pins);

} // namespace netsmith::quant
