#pragma once

#include "core/graph/Editor.h"
#include "core/quantize/DisjointSets.h"
#include "core/quantize/Network.h"

namespace netsmith::quant {

/// Cross-layer equalization. Where a channel passes only through operators that commute with a positive factor, the
/// layers that make it can be scaled up and those that read it scaled down, and the model's outputs stay the same.
/// The factors even out what shares one grid. With a scale for each row of weights, that is the channels of the
/// activation against the columns of its readers; with one scale for all, the rows of its makers against those columns.
class Equalizer {
public:
    /// `network` must outlive it.
    explicit Equalizer(const Network& network);

    /// Those of `tensors` that have channels which can be scaled.
    std::map<ValueId, int> scalable(std::map<ValueId, int> tensors) const;
    /// Needs the statistics of the scalable tensors. Returns how many layers have changed.
    int apply(Editor& editor, const StatisticsMap& statistics, const Progress& progress) const;

private:
    using Channels = std::vector<int>;

    Channels channelsAfter(NodeId id, DisjointSets& sets, std::vector<ValueId>& blocked) const;
    std::vector<int> exponents(const StatisticsMap& statistics, const Progress& progress) const;
    bool rescale(Editor& editor, NodeId layer, const std::vector<float>& factors) const;
    const Channels& channelsOf(ValueId value) const;

    const Network& m_network;
    /// Channels that must be scaled alike have one number. Those that cannot be scaled have 0.
    std::unordered_map<ValueId, Channels> m_channels;
    int m_count = 0;
};

/// What equalization has multiplied the channels (axis 1) of inner tensors by, by the tensor's name.
std::map<std::string, std::vector<float>> equalizationFactors(const Model& model);

} // namespace netsmith::quant
