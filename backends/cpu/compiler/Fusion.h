#pragma once

#include "backends/cpu/Plan.h"
#include "backends/cpu/simd/Integers.h"
#include "core/graph/Shapes.h"

namespace netsmith::cpu {

/// A node, with what is known of it before a run.
class Site {
public:
    Site(const Model& model, const Shapes& shapes, NodeId id) : m_model(&model), m_shapes(&shapes), m_id(id) {}

    const Model& model() const { return *m_model; }
    const Shapes& shapes() const { return *m_shapes; }
    NodeId id() const { return m_id; }
    const Node& node() const { return model()[m_id]; }
    const Node* operator->() const { return &node(); }
    std::int64_t opset() const { return versionOf(model().opsets(), node().isStandard() ? "" : node().domain); }

    /// These describe an input.
    bool has(std::size_t slot) const { return static_cast<bool>(node().input(slot)); }
    const Type& type(std::size_t slot) const { return shapes()[node().input(slot)]; }
    DataType element(std::size_t slot) const { return type(slot).element; }
    /// -1 if it is unknown.
    int rank(std::size_t slot) const { return type(slot).rank().value_or(-1); }
    /// -1 if it is unknown.
    Index size(std::size_t slot) const;
    std::optional<Weight> constant(std::size_t slot) const { return model().constant(node().input(slot)); }
    /// The value of a constant float32 with one element.
    std::optional<float> scalar(std::size_t slot) const;
    /// The node that makes the input, if it is that standard operator.
    std::optional<Site> source(std::size_t slot, std::string_view op) const;

    const Type& outputType() const { return shapes()[node().output()]; }
    /// Of a QuantizeLinear or DequantizeLinear of bytes that has one constant, positive scale.
    std::optional<simd::Quantization> quantization() const;

private:
    const Model* m_model;
    const Shapes* m_shapes;
    NodeId m_id;
};

bool isByte(DataType type);

/// Builds the operation for a node, which may take in the nodes after it. It starts with the node's own inputs and
/// outputs. Only nodes that nothing else observes are on offer, so kernels need no such checks.
class Fusion : public Site {
public:
    /// `available` marks the nodes that may be fused, and loses those that are.
    Fusion(const Site& site, Engine& engine, std::vector<bool>& available, bool optimizes);

    Engine& engine() const { return m_engine; }
    bool optimizes() const { return m_optimizes; }
    Operation& operation() { return m_operation; }
    /// The result so far.
    ValueId output() const { return m_operation.outputs.front(); }

    /// Every node that reads the value, or none unless all are available and the caller does not want the value.
    std::vector<Site> readers(ValueId value) const;
    std::optional<Site> onlyReader(ValueId value) const;
    std::optional<Site> follower() const { return onlyReader(output()); }
    /// The node's output becomes the operation's.
    void absorb(const Site& site);
    /// Takes in a QuantizeLinear that follows.
    std::optional<simd::Quantization> absorbQuantization();
    /// Lets the kernel read an attribute of old opsets as the input that it later became.
    void passAttribute(std::string_view name, std::size_t slot);

private:
    Engine& m_engine;
    std::vector<bool>& m_available;
    bool m_optimizes;
    Operation m_operation;
};

/// Between a DequantizeLinear and a QuantizeLinear that undoes it, a kernel that only picks values picks the bytes.
void keepQuantized(Fusion& fusion, std::size_t dataInputs);

} // namespace netsmith::cpu
