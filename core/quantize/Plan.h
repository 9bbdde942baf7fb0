#pragma once

#include "core/quantize/Network.h"

namespace netsmith::quant {

/// How exactly a node computes, from least to most.
enum class Level : std::uint8_t {
    /// As the scheme says.
    Normal,
    /// With the scheme's fine weights.
    Fine,
    /// With 16 bits for activations and weights.
    Wide,
    Float,
};

/// A level for each layer that is quantized; the others stay float. Any other node in it is made to run on integers.
using Levels = std::map<NodeId, Level>;

Encoding activationEncoding(const Scheme& scheme, Level level);
Encoding weightEncoding(const Scheme& scheme, Level level);

/// Which nodes run on integers, and which tensors are quantized for that.
/// A node between layers does only if integers reach it and another integer node reads its result. So everything after
/// the last layers stays float, and so does what borders on a layer in float.
class Plan {
public:
    Plan(const Network& network, const Levels& levels);

    Level level(NodeId node) const { return m_levels[node.index]; }
    bool isInteger(NodeId node) const { return level(node) != Level::Float; }
    /// Whether the node that makes the value hands it to all its readers quantized.
    bool isMadeQuantized(ValueId value) const { return m_madeQuantized[value.index]; }
    /// Every tensor that is quantized, for all its readers or for some.
    const std::set<ValueId>& tensors() const { return m_tensors; }
    /// The tensors whose ranges the grid of `value` must cover. More than one where nodes share a scale.
    const std::vector<ValueId>& sourcesOf(ValueId value) const { return m_sources.at(groupOf(value)); }
    /// The same for all tensors that share a grid.
    ValueId groupOf(ValueId value) const;

private:
    void offerIntegers(const Network& network, const Levels& levels);
    void keepWanted(const Network& network, const Levels& levels);
    void shareScales(const Network& network);

    std::vector<Level> m_levels;
    std::vector<bool> m_madeQuantized;
    std::set<ValueId> m_tensors;
    std::unordered_map<ValueId, ValueId> m_groups;
    std::unordered_map<ValueId, std::vector<ValueId>> m_sources;
};

} // namespace netsmith::quant
