#include "core/processing/StageBuilder.h"

#include "core/graph/Problems.h"
#include "core/graph/Surgery.h"
#include "core/io/ModelFile.h"
#include "core/rewrite/Builder.h"
#include "core/rewrite/Opset.h"

#include <ranges>
#include <utility>

namespace netsmith {

StageError::StageError(Place place, std::string_view kind, const Message& reason)
    : Error(place.afterNetwork ? msg("Stage %1 after the network (%2): %3", place.index + 1, kind, reason)
                               : msg("Stage %1 before the network (%2): %3", place.index + 1, kind, reason)),
      m_place(place) {}

Shape StageBuilder::shapeOf(ValueId value) const {
    const Type& type = typeOf(value);
    if (!type.isTensor() || !type.shape)
        throw Error(msg("'%1' must be a tensor of known rank, but is %2.", model()[value].name, toText(type)));
    return *type.shape;
}

std::optional<Extents> StageBuilder::known(ValueId value) const {
    const std::optional<Tensor> tensor = m_shapes.tensor(value);
    return tensor ? std::optional(tensor->toVector<std::int64_t>()) : std::nullopt;
}

void StageBuilder::inStage(StageError::Place place, std::string_view kind, const std::function<void()>& emit) {
    m_prefix = std::string(place.afterNetwork ? afterPrefix : beforePrefix) + std::string(kind) + "/";
    try {
        emit();
    } catch (const Error& error) {
        throw StageError(place, kind, error.message());
    }
}

ValueId StageBuilder::input(const std::string& name, const Type& type) {
    for (const ValueId added : m_addedInputs) {
        if (model()[added].name != name) continue;
        if (typeOf(added).published() != type)
            throw Error(msg("The input '%1' is wanted both as %2 and as %3. Give one of them another name.", name,
                            toText(typeOf(added)), toText(type)));
        return added;
    }
    const ValueId value = m_editor.addValue(name);
    rename(value, name);
    m_editor.change(mainGraph, [&](Graph& graph) { graph.inputs.push_back({value, type}); });
    m_addedInputs.push_back(value);
    refresh();
    return value;
}

void StageBuilder::rename(ValueId value, const std::string& name) {
    for (const ValueId other : model().allValues()) {
        if (other == value || model()[other].name != name) continue;
        const std::string free = m_editor.uniqueValueName("network/" + name);
        m_editor.change(other, [&](Value& part) { part.name = free; });
    }
    m_editor.change(value, [&](Value& part) { part.name = name; });
}

void StageBuilder::sweep() {
    std::erase_if(m_added, [&](ValueId value) { return !model().contains(value); });
    m_editor.sweep(m_added);
    for (const ValueId added : std::exchange(m_addedInputs, {})) {
        if (model().isUsed(added)) continue;
        m_editor.change(mainGraph, [&](Graph& graph) {
            std::erase_if(graph.inputs, [&](const Port& port) { return port.value == added; });
        });
        m_editor.remove(added);
    }
}

std::vector<ValueId> StageBuilder::addNode(Node node, int outputs) {
    node.name = m_editor.uniqueNodeName(m_prefix + node.op);
    for (int i = 0; i < outputs; ++i)
        node.outputs.push_back(m_editor.addValue(node.name + ":" + std::to_string(i)));
    std::vector<ValueId> values = node.outputs;
    m_shapes.infer(model(), m_editor.add(std::move(node)));
    m_added.insert(m_added.end(), values.begin(), values.end());
    return values;
}

ValueId StageBuilder::op(std::string type, std::vector<ValueId> inputs, std::vector<Attribute> attributes) {
    const ValueId result =
        addNode({.op = std::move(type), .inputs = std::move(inputs), .attributes = std::move(attributes)}, 1).front();
    const std::optional<Tensor> value = m_shapes.tensor(result);
    return value ? constant(*value) : result;
}

std::pair<ValueId, ValueId> StageBuilder::topK(ValueId x, ValueId k) {
    const std::vector<ValueId> outputs = addNode({.op = "TopK", .inputs = {x, k}}, 2);
    return {outputs[0], outputs[1]};
}

std::vector<ValueId> StageBuilder::insert(Model other, const std::vector<ValueId>& inputs) {
    Editor converter(other);
    modernize(converter);
    if (other.opset() != model().opset()) convertOpset(converter, model().opset());
    converter.commit();
    for (const auto& [domain, version] : other.opsets())
        if (versionOf(model().opsets(), domain) == 0)
            m_editor.changeInfo([&](ModelInfo& info) { info.setOpset(domain, version); });

    ValueMap values;
    for (const auto& [formal, actual] : std::views::zip(other.inputs(), inputs))
        values[formal] = actual;
    const std::vector<NodeId> nodes = copyNodes(m_editor, mainGraph, other, mainGraph, values, m_prefix);
    for (const auto& [from, to] : values)
        if (model()[to].weight) m_shapes.noteWeight(model(), to);
    for (const NodeId node : nodes) {
        if (!model()[node].name.starts_with(m_prefix)) {
            const std::string name = m_editor.uniqueNodeName(m_prefix + model()[node].op);
            m_editor.change(node, [&](Node& part) { part.name = name; });
        }
        m_shapes.infer(model(), node);
        if (const auto failure = m_shapes.failures().find(node); failure != m_shapes.failures().end())
            throw Error(failure->second);
    }
    std::vector<ValueId> outputs;
    for (const ValueId output : other.outputs())
        outputs.push_back(op("Identity", {values.at(output)}));
    return outputs;
}

ValueId StageBuilder::constant(Tensor tensor) {
    const ValueId value = m_editor.addWeight(m_prefix + "constant", std::move(tensor));
    m_shapes.noteWeight(model(), value);
    m_added.push_back(value);
    return value;
}

ValueId StageBuilder::reals(const std::vector<double>& values, const Extents& shape) {
    return constant(Tensor::of(shape, values).cast(DataType::Float32));
}

// Min and Max take integers from opset 12 on.
ValueId StageBuilder::minimum(ValueId a, ValueId b) {
    if (model().opset() >= 12 || isFloat(typeOf(a).element)) return op("Min", {a, b});
    return op("Where", {op("Less", {a, b}), a, b});
}

ValueId StageBuilder::maximum(ValueId a, ValueId b) {
    if (model().opset() >= 12 || isFloat(typeOf(a).element)) return op("Max", {a, b});
    return op("Where", {op("Less", {a, b}), b, a});
}

ValueId StageBuilder::cast(ValueId x, DataType type) {
    if (typeOf(x).element == type) return x;
    return op("Cast", {x}, {{"to", static_cast<std::int64_t>(type)}});
}

ValueId StageBuilder::toBytes(ValueId x) {
    // A cast truncates, and is many times faster than Round.
    return cast(op("Clip", {add(x, real(0.5)), real(0), real(255)}), DataType::UInt8);
}

ValueId StageBuilder::slice(ValueId x, std::int64_t first, std::int64_t last, std::int64_t axis) {
    return op("Slice", {x, integers({first}), integers({last}), integers({axis})});
}

ValueId StageBuilder::gather(ValueId x, ValueId indices, std::int64_t axis) {
    return op("Gather", {x, indices}, {{"axis", axis}});
}

ValueId StageBuilder::concat(std::vector<ValueId> parts, std::int64_t axis) {
    if (parts.size() == 1) return parts.front();
    return op("Concat", std::move(parts), {{"axis", axis}});
}

ValueId StageBuilder::largest(ValueId x, std::int64_t axis) {
    return withAxes("ReduceMax", x, {axis}, {{"keepdims", std::int64_t{0}}});
}

ValueId StageBuilder::argMax(ValueId x, std::int64_t axis) {
    return op("ArgMax", {x}, {{"axis", axis}, {"keepdims", std::int64_t{0}}});
}

ValueId StageBuilder::sum(ValueId x, std::int64_t axis) {
    return withAxes("ReduceSum", x, {axis}, {{"keepdims", std::int64_t{0}}});
}

ValueId StageBuilder::range(ValueId count) {
    const auto scalar = [&](std::int64_t value) { return constant(Tensor::scalar(value)); };
    return op("Range", {scalar(0), squeeze(count, {0}), scalar(1)});
}

ValueId StageBuilder::resize(ValueId x, ValueId sizes, stage::Filter filter, bool likePillow, bool antialias) {
    using namespace std::string_literals;
    std::vector<Attribute> attributes;
    if (filter == stage::Filter::Nearest) {
        attributes = {{"mode", "nearest"s},
                      {"coordinate_transformation_mode", likePillow ? "half_pixel"s : "asymmetric"s},
                      {"nearest_mode", likePillow ? "round_prefer_ceil"s : "floor"s}};
    } else {
        const bool cubic = filter == stage::Filter::Bicubic;
        attributes = {{"mode", cubic ? "cubic"s : "linear"s}, {"coordinate_transformation_mode", "half_pixel"s}};
        if (cubic) attributes.push_back({"cubic_coeff_a", likePillow ? -0.5F : -0.75F});
        if (antialias) attributes.push_back({"antialias", std::int64_t{1}});
        if (antialias || (cubic && likePillow)) attributes.push_back({"exclude_outside", std::int64_t{1}});
    }
    // `axes` is never used: ONNX Runtime's optimizer fails on it in front of int8 models.
    const ValueId unused = model().opset() >= 13 ? ValueId() : constant(Tensor(DataType::Float32, {0}));
    return op("Resize", {x, unused, unused, sizes}, std::move(attributes));
}

ValueId StageBuilder::withAxes(std::string type, ValueId x, const Extents& axes, std::vector<Attribute> attributes) {
    if (model().opset() >= axesInputOpset(type)) return op(std::move(type), {x, integers(axes)}, std::move(attributes));
    attributes.push_back({"axes", axes});
    return op(std::move(type), {x}, std::move(attributes));
}

Model loadStageModel(const stage::Onnx& settings) {
    if (settings.file.empty() == settings.text.empty()) throw Error(msg("Give exactly one of 'file' and 'text'."));
    Model model = settings.file.empty() ? parseModel(settings.text) : loadModel(settings.file);
    requireSound(model, Shapes(model));
    for (const GraphId graph : model.graphs())
        if (model[graph].function)
            throw Error(msg("The graph has the local function '%1'. Simplify it first, which inlines functions.",
                            model[graph].name));
    return model;
}

} // namespace netsmith
