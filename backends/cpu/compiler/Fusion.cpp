#include "backends/cpu/compiler/Fusion.h"

#include <cmath>

namespace netsmith::cpu {

bool isByte(DataType type) {
    return type == DataType::UInt8 || type == DataType::Int8;
}

Index Site::size(std::size_t slot) const {
    const std::optional<Extents> extents = type(slot).extents();
    return extents ? elementCount(*extents) : -1;
}

std::optional<float> Site::scalar(std::size_t slot) const {
    const std::optional<Weight> weight = constant(slot);
    if (!weight || weight->type() != DataType::Float32 || weight->size() != 1) return std::nullopt;
    return weight->load().values<float>()[0];
}

std::optional<Site> Site::source(std::size_t slot, std::string_view op) const {
    const NodeId producer = has(slot) ? model().producer(node().input(slot)) : NodeId();
    if (!producer || !model()[producer].is(op)) return std::nullopt;
    return Site(model(), shapes(), producer);
}

std::optional<simd::Quantization> Site::quantization() const {
    const bool quantizes = node().is("QuantizeLinear");
    if (!quantizes && !node().is("DequantizeLinear")) return std::nullopt;
    const DataType stored = quantizes ? outputType().element : element(0);
    const DataType real = quantizes ? element(0) : outputType().element;
    const std::optional<float> scale = scalar(1);
    const std::optional<Weight> zero = constant(2);
    if (!isByte(stored) || real != DataType::Float32 || !scale || !std::isnormal(*scale) || *scale < 0 ||
        node().integer("block_size", 0) != 0 || (has(2) && (!zero || zero->size() != 1)))
        return std::nullopt;
    return simd::Quantization{stored, *scale, zero ? zero->load().toVector<std::int32_t>()[0] : 0};
}

Fusion::Fusion(const Site& site, Engine& engine, std::vector<bool>& available, bool optimizes)
    : Site(site), m_engine(engine), m_available(available), m_optimizes(optimizes),
      m_operation{.inputs = site->inputs, .outputs = site->outputs, .nodes = {site.id()}} {
    m_available[id().index] = false;
}

std::vector<Site> Fusion::readers(ValueId value) const {
    std::vector<Site> sites;
    if (!m_optimizes || model().isOutput(value)) return sites;
    for (const Use use : model().uses(value)) {
        if (!m_available[use.node.index]) return {};
        sites.emplace_back(model(), shapes(), use.node);
    }
    return sites;
}

std::optional<Site> Fusion::onlyReader(ValueId value) const {
    const std::vector<Site> sites = readers(value);
    return sites.size() == 1 ? std::optional(sites.front()) : std::nullopt;
}

void Fusion::absorb(const Site& site) {
    m_available[site.id().index] = false;
    m_operation.nodes.push_back(site.id());
    m_operation.outputs = {site->output()};
}

std::optional<simd::Quantization> Fusion::absorbQuantization() {
    const std::optional<Site> next = follower();
    if (!next || !(*next)->is("QuantizeLinear")) return std::nullopt;
    const std::optional<simd::Quantization> quantization = next->quantization();
    if (quantization) absorb(*next);
    return quantization;
}

void Fusion::passAttribute(std::string_view name, std::size_t slot) {
    if (const auto* values = node().find<std::vector<std::int64_t>>(name))
        m_operation.literals[slot] = Tensor::list(*values);
}

void keepQuantized(Fusion& fusion, std::size_t dataInputs) {
    const std::optional<Site> next = fusion->outputs.size() == 1 ? fusion.follower() : std::nullopt;
    const std::optional<simd::Quantization> quantization = next ? next->quantization() : std::nullopt;
    if (!quantization) return;
    std::vector<ValueId> inputs = fusion->inputs;
    for (std::size_t slot = 0; slot < dataInputs; ++slot) {
        const std::optional<Site> source = fusion.source(slot, "DequantizeLinear");
        if (!source || source->quantization() != quantization) return;
        inputs[slot] = (*source)->input(0);
    }
    fusion.operation().inputs = inputs;
    fusion.absorb(*next);
}

} // namespace netsmith::cpu
