#include "core/rewrite/convert/HalfPlan.h"

#include "core/analysis/Verify.h"
#include "core/graph/Operators.h"
#include "core/processing/EndToEnd.h"
#include "core/rewrite/Operands.h"

#include <cmath>
#include <ranges>

namespace netsmith {
namespace {

constexpr float largestHalf = 65504;
constexpr float smallestNormalHalf = 6.1e-5F;
/// Other inputs than the measured ones may give larger values.
constexpr float headroom = 4;

bool allowsHalf(std::span<const OperatorInfo::Parameter> parameters, std::size_t slot) {
    return !parameters.empty() &&
           std::ranges::contains(parameters[std::min(slot, parameters.size() - 1)].types, "tensor(float16)");
}

/// The largest magnitude that each float32 tensor of the main graph has in some runs.
std::unordered_map<ValueId, float> measureRanges(Model model, const Shapes& shapes, const std::vector<Feeds>& samples,
                                                 const Context& context) {
    std::vector<ValueId> values = model.values();
    std::erase_if(values, [&](ValueId value) {
        return !shapes[value].isTensor() || shapes[value].element != DataType::Float32 || model.constant(value) ||
               !model.isUsed(value);
    });
    if (values.empty()) return {};
    SessionOptions options{.threads = context.threads, .optimize = false};
    Editor editor(model);
    Builder builder(editor, mainGraph, "range");
    for (const ValueId value : values)
        options.outputs.push_back(builder.op("ReduceMax", {builder.op("Abs", {value})}));
    const auto session = context.backends[Backends::referenceTarget].compile(model, options);

    std::unordered_map<ValueId, float> ranges;
    const auto measure = [&](const Feeds& feeds) {
        context.progress.report(msg("Measuring ranges"));
        for (const auto& [value, result] : std::views::zip(values, session->run(feeds)))
            for (const float largest : result.tensor().values<float>())
                ranges[value] = std::max(ranges[value], largest);
    };
    std::ranges::for_each(samples, measure);
    if (samples.empty()) tryRandomFeeds(model, measure, context.progress);
    return ranges;
}

class Planner {
public:
    Planner(const Model& model, const Shapes& shapes, const std::vector<std::string>& keep)
        : m_model(model), m_shapes(shapes), m_keep(keep), m_stages(networkBounds(model).stageNodes) {}

    void noteRanges(std::unordered_map<ValueId, float> ranges) { m_ranges = std::move(ranges); }

    HalfPlan plan(Progress& progress) {
        for (const NodeId id : nodesInOrder(m_model)) {
            progress.check();
            consider(id);
        }
        HalfPlan result{.half = std::move(m_half)};
        const auto tell = [&](const std::vector<NodeId>& nodes, const Message& why) {
            if (!nodes.empty())
                result.report.push_back(
                    {.message = msg("%1 nodes stay float32: %2.", nodes.size(), why), .nodes = nodes});
        };
        tell(m_measured, msg("their values came close to the largest fp16 number, or passed it"));
        tell(m_prone, msg("they square, sum or exponentiate, or hold a constant that fp16 cannot"));
        tell(m_unable, msg("they have no fp16 form, or compute sizes or positions"));
        tell(m_kept, msg("they were asked to, or belong to the attached processing"));
        return result;
    }

private:
    bool isFloat32(ValueId value) const {
        return m_shapes[value].isTensor() && m_shapes[value].element == DataType::Float32;
    }

    void consider(NodeId id) {
        const Node& node = m_model[id];
        const auto isSize = [&](ValueId value) { return m_sizes.contains(value); };
        const bool onSizes =
            isOneOf(node, {"Shape", "Size"}) ||
            (std::ranges::any_of(node.inputs, isSize) && std::ranges::all_of(node.inputs, [&](ValueId input) {
                 return !input || isSize(input) || m_model.constant(input);
             }));
        if (onSizes) m_sizes.insert_range(node.outputs);
        const auto floats = [&](ValueId value) { return isFloat32(value); };
        if (isOneOf(node, {"Shape", "Size", "Cast", "Constant"}) || std::ranges::none_of(node.inputs, floats)) return;

        const auto large = [&](ValueId value) {
            return m_ranges.contains(value) && m_ranges.at(value) > largestHalf / headroom;
        };
        const bool prone = isProne(node);
        if (m_stages.contains(id) || std::ranges::contains(m_keep, node.op) ||
            std::ranges::contains(m_keep, m_model.displayName(id)))
            m_kept.push_back(id);
        else if (onSizes || !hasHalfForm(node))
            m_unable.push_back(id);
        else if (prone)
            m_prone.push_back(id);
        else if (std::ranges::any_of(node.inputs, large) || std::ranges::any_of(node.outputs, large))
            m_measured.push_back(id);
        else
            m_half.insert(id);
        if (isSquare(node)) keepCentring(node.input(0));
    }

    bool hasHalfForm(const Node& node) const {
        // For these, an attribute or a scale sets the type of the result, or the floats are positions.
        if (!isPure(m_model, node) && !node.is("Dropout")) return false;
        if (node.op.contains("Quantize") || node.op.starts_with("Dequantize") || node.op.starts_with("QLinear") ||
            isOneOf(node, {"CastLike", "BitCast", "EyeLike", "Range", "OneHot", "RoiAlign", "MaxRoiPool", "GridSample",
                           "AffineGrid"}))
            return false;
        const auto isPlain = [&](ValueId value) { return !value || m_shapes[value].isTensor(); };
        if (!std::ranges::all_of(node.inputs, isPlain) || !std::ranges::all_of(node.outputs, isPlain)) return false;
        for (std::size_t slot = 0; slot < node.outputs.size(); ++slot)
            if (isFloat32(node.outputs[slot]) && !allowsHalf(findOperator(m_model, node)->outputs, slot)) return false;
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
            if (isFloat32(node.inputs[slot])) return takesHalf(m_model, node, slot);
        return false;
    }

    bool isSquare(const Node& node) const {
        return (node.is("Pow") && constantScalar(m_model, node.input(1)).value_or(2) > 1) ||
               (node.is("Mul") && node.input(0) == node.input(1));
    }

    /// Wide values start at squares, sums and huge constants, and last until something brings them back into range.
    bool isProne(const Node& node) {
        float largest = 0;
        bool tiny = false;
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            const float magnitude = magnitudeOf(node.inputs[slot]);
            largest = std::max(largest, magnitude);
            tiny = tiny || (slot < 2 && magnitude > 0 && magnitude < smallestNormalHalf);
        }
        const bool starts = isSquare(node) || (largest > largestHalf && !node.is("Clip")) ||
                            isOneOf(node, {"Exp", "ReduceSum", "ReduceSumSquare", "ReduceL1", "ReduceL2", "ReduceProd",
                                           "ReduceLogSum", "ReduceLogSumExp", "CumSum", "CumProd"});
        const bool readsWide = std::ranges::any_of(node.inputs, [&](ValueId input) { return m_wide.contains(input); });
        const bool scales =
            isOneOf(node, {"Mul", "Div"}) && (m_model.constant(node.input(0)) || m_model.constant(node.input(1)));
        const bool carries =
            scales || isReduction(node) ||
            isOneOf(node, {"Add", "Sub", "Sqrt", "Reciprocal", "Pow", "Clip", "Max", "Neg", "Where", "Expand",
                           "Reshape", "Unsqueeze", "Squeeze", "Transpose", "AveragePool", "GlobalAveragePool"});
        if (starts || (readsWide && carries)) m_wide.insert_range(node.outputs);
        const bool ends = isOneOf(node, {"Div", "Mul", "Log", "Tanh", "Sigmoid", "Softmax", "LogSoftmax"});
        return starts || tiny || (readsWide && (carries || ends));
    }

    /// Of a float32 constant, without its infinities, which fp16 has too. 0 for other values.
    float magnitudeOf(ValueId value) {
        const auto weight = m_model.constant(value);
        if (!weight || weight->type() != DataType::Float32) return 0;
        const auto [entry, isNew] = m_magnitudes.try_emplace(value, 0.0F);
        if (!isNew) return entry->second;
        const Tensor tensor = weight->load();
        float largest = 0;
        for (const float element : tensor.values<float>())
            if (std::isfinite(element)) largest = std::max(largest, std::abs(element));
        return entry->second = largest;
    }

    /// A normalization's `x - mean(x)` belongs with the square that follows it.
    void keepCentring(ValueId squared) {
        const NodeId difference = m_model.producer(squared);
        if (!difference || !m_model[difference].is("Sub")) return;
        const NodeId mean = m_model.producer(m_model[difference].input(1));
        if (!mean || !m_model[mean].is("ReduceMean")) return;
        for (const NodeId id : {mean, difference})
            if (m_half.erase(id) > 0) m_prone.push_back(id);
    }

    const Model& m_model;
    const Shapes& m_shapes;
    const std::vector<std::string>& m_keep;
    std::unordered_set<NodeId> m_stages;
    std::unordered_map<ValueId, float> m_ranges;
    std::unordered_map<ValueId, float> m_magnitudes;
    /// Values that rest only on shapes and constants.
    std::unordered_set<ValueId> m_sizes;
    std::unordered_set<ValueId> m_wide;
    std::unordered_set<NodeId> m_half;
    std::vector<NodeId> m_measured;
    std::vector<NodeId> m_prone;
    std::vector<NodeId> m_unable;
    std::vector<NodeId> m_kept;
};

} // namespace

bool takesHalf(const Model& model, const Node& node, std::size_t slot) {
    return allowsHalf(findOperator(model, node)->inputs, slot) && (slot == 0 || !isOneOf(node, {"Resize", "Upsample"}));
}

HalfPlan planHalves(const Model& model, const Shapes& shapes, const std::vector<std::string>& keep,
                    const std::vector<Feeds>& samples, const Context& context) {
    for (const std::string& name : keep) {
        const auto fits = [&](NodeId id) { return model[id].op == name || model.displayName(id) == name; };
        if (std::ranges::none_of(model.allNodes(), fits))
            throw Error(msg("'%1' is to stay float32, but the model has no such node or operator.", name));
    }
    Planner planner(model, shapes, keep);
    Note basis{.message = samples.empty() ? msg("Ranges were measured on random inputs near 0. If real inputs are much "
                                                "larger, convert with samples.")
                                          : msg("Ranges were measured on %1 samples.", samples.size())};
    try {
        planner.noteRanges(measureRanges(model, shapes, samples, context));
    } catch (const Error& error) {
        basis = {Note::Kind::Warning, msg("Ranges could not be measured, so values may overflow. %1", error.message())};
    }
    HalfPlan plan = planner.plan(context.progress);
    plan.report.push_back(std::move(basis));
    return plan;
}

} // namespace netsmith
