#include "core/Text.h"
#include "core/graph/Surgery.h"
#include "core/rewrite/Rewriter.h"
#include "core/rewrite/rules/Rules.h"

#include <unordered_set>
#include <utility>

// Small shape computations are known from inference. All other nodes with constant inputs wait in a batch, which the
// reference target runs as one model, since a session costs far more than most nodes do.

namespace netsmith::rules {
namespace {

constexpr std::int64_t mostBatchBytes = std::int64_t{128} << 20;
/// All folds together may grow the weights by this many times the limit for one.
constexpr std::int64_t growthsInAll = 64;
/// Tensors of up to this many elements may be shapes, pads or scales.
constexpr std::int64_t parameterElements = 16;

std::optional<std::int64_t> bytesOf(const Type& type) {
    const auto extents = type.extents();
    if (!extents) return std::nullopt;
    double bytes = std::max(1.0, bitsOf(type.element) / 8.0);
    for (const std::int64_t extent : *extents)
        bytes *= static_cast<double>(extent);
    return static_cast<std::int64_t>(std::min(bytes, 0x1p50));
}

/// The nodes as a model of their own, which gives `wanted`.
Model modelOf(const Model& source, std::span<const NodeId> nodes, const std::vector<ValueId>& wanted) {
    Model model;
    Editor editor(model);
    editor.replace(ModelInfo{.irVersion = source.info().irVersion, .opsets = {{"", source.opset()}}});
    ValueMap values;
    const auto translate = [&](ValueId& value, bool isInput) {
        if (!value) return;
        ValueId& copy = values[value];
        if (!copy)
            copy = editor.add(
                Value{.name = std::to_string(value.index), .weight = isInput ? source.constant(value) : std::nullopt});
        value = copy;
    };
    for (const NodeId id : nodes) {
        const Node& original = source[id];
        Node node{original.op, original.inputs, original.outputs, original.attributes};
        for (ValueId& input : node.inputs)
            translate(input, true);
        for (ValueId& output : node.outputs)
            translate(output, false);
        editor.add(std::move(node));
    }
    editor.change(mainGraph, [&](Graph& graph) {
        for (const ValueId value : wanted)
            graph.outputs.push_back({values.at(value)});
    });
    editor.commit();
    return model;
}

class Folder {
public:
    Folder(Rewriter& rewriter, const Rule& rule)
        : m_rewriter(rewriter), m_rule(rule), m_model(rewriter.model()), m_shapes(rewriter.shapes()) {}

    void run() {
        for (const NodeId id : m_rewriter.order()) {
            if (!m_rewriter.refresh(id)) continue;
            if (m_batchBytes > mostBatchBytes || waitsForBatch(m_model[id])) flush();
            if (m_rewriter.refresh(id) && !foldKnown(id) && canEvaluate(id) && mayGrow(id)) enqueue(id);
        }
        flush();
    }

private:
    /// Whether the node's shape may follow from a value in the batch.
    bool waitsForBatch(const Node& node) const {
        const auto isParameter = [&](ValueId input) {
            if (!m_pending.contains(input)) return false;
            const auto extents = m_shapes[input].extents();
            return !extents || elementCount(*extents) <= parameterElements;
        };
        return std::ranges::any_of(node.inputs, isParameter) && !m_shapes[node.output()].extents();
    }

    bool foldKnown(NodeId id) {
        const Node& node = m_model[id];
        if (node.outputs.size() != 1 || !node.output() || node.attribute("sparse_value") != nullptr) return false;
        std::optional<Weight> weight = m_model.constant(node.output());
        if (!weight) weight = m_shapes.tensor(node.output());
        return weight && m_rewriter.attempt(m_rule, {&id, 1}, [&](Replacement& r) { return r.byWeights({weight}); });
    }

    bool hasConstantInputs(const Node& node) const {
        return !node.inputs.empty() && std::ranges::all_of(node.inputs, [&](ValueId input) {
            return !input || m_pending.contains(input) || m_model.constant(input);
        });
    }

    bool canEvaluate(NodeId id) const {
        const Node& node = m_model[id];
        if (!hasConstantInputs(node) || !isPure(m_model, node) || m_shapes.failures().contains(id)) return false;
        // Runtimes find their integer kernels by DequantizeLinear.
        if (node.is("DequantizeLinear")) return false;
        const bool boundedByInput = isOneOf(node, {"NonZero", "Compress", "Unique", "NonMaxSuppression"});
        return std::ranges::all_of(node.outputs, [&](ValueId output) {
            return !output || (m_shapes[output].isTensor() && (boundedByInput || m_shapes[output].extents()));
        });
    }

    std::int64_t outputBytes(const Node& node) const {
        std::int64_t bytes = 0;
        for (const ValueId output : node.outputs)
            bytes += bytesOf(m_shapes[output]).value_or(0);
        return bytes;
    }

    bool mayGrow(NodeId id) {
        constexpr std::int64_t negligibleBytes = 4096;
        const Node& node = m_model[id];
        std::int64_t growth = outputBytes(node);
        for (const ValueId input : node.inputs)
            if (input && m_model.uses(input).size() == 1 && !m_model.isOutput(input))
                growth -= bytesOf(m_shapes[input]).value_or(0);
        const std::int64_t limit = m_rewriter.options().growthLimit;
        // Weights that are stored narrow and widened on loading are compressed on purpose.
        const bool decompresses = node.is("Cast") && !m_pending.contains(node.input(0));
        const bool exhausted = m_rewriter.grow(0) / growthsInAll > limit;
        if (growth > (decompresses || exhausted ? std::min(limit, negligibleBytes) : limit)) {
            m_rewriter.decline(m_rule, id,
                               msg("the weights would grow by %1", toByteText(static_cast<double>(growth))));
            return false;
        }
        m_rewriter.grow(growth);
        return true;
    }

    void enqueue(NodeId id) {
        m_batch.push_back(id);
        m_pending.insert_range(m_model[id].outputs);
        m_pending.erase(ValueId());
        m_batchBytes += outputBytes(m_model[id]);
    }

    void flush() {
        m_batchBytes = 0;
        evaluate(std::exchange(m_batch, {}));
        m_pending.clear();
    }

    /// If the target refuses the batch, its halves are tried, so that one bad node spoils nothing else.
    void evaluate(std::span<const NodeId> candidates) {
        m_pending.clear();
        std::vector<NodeId> nodes;
        for (const NodeId id : candidates) {
            if (!m_model.contains(id) || !hasConstantInputs(m_model[id])) continue;
            nodes.push_back(id);
            m_pending.insert_range(m_model[id].outputs);
        }
        const std::vector<ValueId> wanted = neededOutside(nodes);
        if (wanted.empty()) return;
        std::vector<Datum> results;
        try {
            const Backend& target = m_rewriter.context().backends[Backends::referenceTarget];
            results = target.compile(modelOf(m_model, nodes, wanted), {.threads = 1, .optimize = false})->run({});
        } catch (const Error& error) {
            if (nodes.size() == 1) {
                m_rewriter.decline(m_rule, nodes.front(), error.message());
                return;
            }
            evaluate(std::span(nodes).first(nodes.size() / 2));
            evaluate(std::span(nodes).subspan(nodes.size() / 2));
            return;
        }
        store(wanted, results);
    }

    /// All used outputs of the nodes that something outside the batch reads, in the order of the nodes.
    std::vector<ValueId> neededOutside(const std::vector<NodeId>& nodes) const {
        const std::unordered_set<NodeId> inside(nodes.begin(), nodes.end());
        const auto leaves = [&](ValueId value) {
            return value && (m_model.isOutput(value) || std::ranges::any_of(m_model.uses(value), [&](const Use& use) {
                                 return !inside.contains(use.node);
                             }));
        };
        std::vector<ValueId> wanted;
        for (const NodeId id : nodes)
            if (std::ranges::any_of(m_model[id].outputs, leaves))
                for (const ValueId output : m_model[id].outputs)
                    if (output && m_model.isUsed(output)) wanted.push_back(output);
        return wanted;
    }

    void store(const std::vector<ValueId>& wanted, const std::vector<Datum>& results) {
        for (std::size_t next = 0; next < wanted.size();) {
            const NodeId id = m_model.producer(wanted[next]);
            std::vector<std::optional<Weight>> weights;
            // A copy, since a result may hold on to all the session's memory.
            for (const ValueId output : m_model[id].outputs)
                if (weights.emplace_back(); next < wanted.size() && output == wanted[next])
                    weights.back() = results[next++].tensor().clone();
            m_rewriter.attempt(m_rule, {&id, 1}, [&](Replacement& r) { return r.byWeights(weights); });
        }
    }

    Rewriter& m_rewriter;
    const Rule& m_rule;
    const Model& m_model;
    const Shapes& m_shapes;
    std::vector<NodeId> m_batch;
    std::unordered_set<ValueId> m_pending;
    std::int64_t m_batchBytes = 0;
};

} // namespace

Rule foldConstants() {
    return {.name = "fold-constants",
            .summary = msg("Compute ahead what rests only on weights and known shapes"),
            .pass = [](Rewriter& rewriter, const Rule& rule) { Folder(rewriter, rule).run(); }};
}

} // namespace netsmith::rules
