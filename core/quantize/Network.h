#pragma once

#include "core/graph/Shapes.h"
#include "core/quantize/Calibration.h"

#include <set>

namespace netsmith::quant {

/// What a scheme can make of a node.
enum class Role : std::uint8_t {
    Float,
    /// A Conv, Gemm or MatMul.
    Layer,
    /// These two are as in `Scheme`.
    Rescaling,
    Sharing,
    /// A Relu or a Clip that the quantizer of the node before it makes needless.
    Folded,
};

/// The result of one of the last layers, before any decoding. Its error stands for that of the model's answers, and
/// unlike them it changes smoothly.
struct Head {
    NodeId layer;
    ValueId value;
    int channelAxis = 1;
};

/// The main graph of a float model without processing, as a scheme sees it. What it is made from must outlive it.
class Network {
public:
    /// `shapes` should be those of a real sample, so that MACs can be counted.
    Network(const Model& model, const Shapes& shapes, const Scheme& scheme, const std::set<NodeId>& keptFloat);

    const Model& model() const { return m_model; }
    const Shapes& shapes() const { return m_shapes; }
    const Scheme& scheme() const { return m_scheme; }
    /// Producers before consumers.
    const std::vector<NodeId>& nodes() const { return m_nodes; }
    const std::vector<NodeId>& layers() const { return m_layers; }
    const std::vector<Head>& heads() const { return m_heads; }

    Role role(NodeId node) const { return m_roles[node.index]; }
    /// The node's share of the model's multiply-accumulates.
    double share(NodeId node) const { return m_shares[node.index]; }
    /// The slots of the inputs that are quantized as activations.
    std::vector<std::size_t> activationSlots(NodeId node) const;
    /// The node's outputs, or the output of the Relu or Clip that is folded into it.
    std::vector<ValueId> results(NodeId node) const;

private:
    Role roleOf(const Node& node) const;
    void foldRectifiers(const std::set<NodeId>& keptFloat);
    void countShares();
    void findHeads();

    const Model& m_model;
    const Shapes& m_shapes;
    const Scheme& m_scheme;
    std::vector<NodeId> m_nodes;
    std::vector<NodeId> m_layers;
    std::vector<Head> m_heads;
    std::vector<Role> m_roles;
    std::vector<double> m_shares;
};

/// Whether it is a Conv, Gemm or MatMul in a form that integer kernels take, with constant weights and bias.
bool hasPlainWeights(const Model& model, const Node& node);
/// The axis that holds the channels of a layer's input and output.
int channelAxisOf(const Node& layer);

/// Nodes to keep in float, because they would put values of unlike ranges, such as boxes and scores, on one grid.
std::set<NodeId> nodesMixingRanges(const Network& network, const StatisticsMap& statistics);

} // namespace netsmith::quant
