#include "core/project/edits/TensorEdits.h"

#include "core/Text.h"
#include "core/graph/Surgery.h"
#include "core/project/edits/Scopes.h"
#include "core/rewrite/Conversions.h"

namespace netsmith {
namespace {

/// Finds tensors that are to be inputs or outputs of the model.
std::vector<ValueId> findPorts(const StepContext& context, const std::vector<ValueRef>& references) {
    const Model& model = context.model();
    std::vector<ValueId> values;
    for (const ValueRef& reference : references) {
        const ValueId value = reference.find(model);
        if (model[value].graph != mainGraph)
            throw Error(msg("'%1' is inside a subgraph, so it cannot be an input or an output of the model.",
                            model[value].name));
        if (!context.shapes[value].known() && !model.isOutput(value))
            throw Error(msg("The type of '%1' is not known, so it cannot be an input or an output.", model[value].name),
                        model.producer(value));
        if (!std::ranges::contains(values, value)) values.push_back(value);
    }
    return values;
}

std::string labelsOf(const std::vector<ValueRef>& references) {
    std::vector<std::string> labels;
    std::ranges::transform(references, std::back_inserter(labels), &ValueRef::label);
    return quotedList(labels);
}

/// A fixed batch size is often written into Reshape nodes too, which would then mix the samples of a larger batch.
Report followBatch(const StepContext& context, ValueId input, const Shape& wanted) {
    const Model& model = context.model();
    const std::optional<Shape>& old = context.shapes[input].shape;
    const auto reshapes = [&](NodeId node) { return model[node].is("Reshape"); };
    if (!old || old->size() < 2 || old->size() != wanted.size() || !old->front().known() ||
        old->front() == wanted.front() || model.inputs().size() > 1 || std::ranges::none_of(model.allNodes(), reshapes))
        return {};
    try {
        Editor editor(&context.editor);
        const ChangeBatch step{.size =
                                   wanted.front().known() || wanted.front().named() ? toText(wanted.front()) : "batch"};
        Report report = step.apply({context, editor, context.shapes, context.samples, context.verify});
        editor.commit();
        return report;
    } catch (const Error& error) {
        return {{Note::Kind::Warning,
                 msg("Only the input changed, since its first axis does not act as a batch. %1", error.message())}};
    }
}

} // namespace

void RenameTensors::Renaming::fields(Archive& archive) {
    archive.required("tensor", tensor);
    archive.required("to", to);
}

void RenameTensors::fields(Archive& archive) {
    archive.required("names", names);
}

Message RenameTensors::title() const {
    return names.size() == 1 ? msg("Rename %1 to %2", names[0].tensor.label(), names[0].to)
                             : msg("Rename %1 tensors", names.size());
}

Report RenameTensors::apply(const StepContext& context) const {
    const Model& model = context.model();
    std::vector<ValueId> values;
    for (const Renaming& renaming : names) {
        if (renaming.to.empty()) throw Error(msg("A tensor needs a name."));
        const ValueId value = renaming.tensor.find(model);
        if (std::ranges::contains(values, value)) throw Error(msg("'%1' is renamed twice.", model[value].name));
        values.push_back(value);
    }
    std::unordered_multimap<std::string_view, ValueId> renamed;
    for (std::size_t i = 0; i < values.size(); ++i) {
        context.editor.change(values[i], [&](Value& value) { value.name = names[i].to; });
        renamed.emplace(names[i].to, values[i]);
    }
    for (const ValueId other : model.allValues()) {
        const Value& held = model[other];
        const auto [first, last] = renamed.equal_range(held.name);
        const bool clashes = std::any_of(first, last, [&](const auto& entry) {
            const GraphId graph = model[entry.second].graph;
            return entry.second != other && (isWithin(model, graph, held.graph) || isWithin(model, held.graph, graph));
        });
        if (!clashes) continue;
        // A declaration that is left over from a tensor that is gone may give way.
        if (model.producer(other) || model.isUsed(other) || model.isInput(other) || held.weight)
            throw Error(msg("Another tensor is named '%1' already.", held.name), model.producer(other));
        context.editor.remove(other);
    }
    return {};
}

void ReplaceWeight::fields(Archive& archive) {
    archive.required("tensor", tensor);
    archive.required("with", with);
}

Message ReplaceWeight::title() const {
    return msg("Replace %1", tensor.label());
}

Report ReplaceWeight::apply(const StepContext& context) const {
    const Model& model = context.model();
    const ValueId value = tensor.find(model);
    const Type old = context.shapes[value];
    const bool isModelInput = model.isInput(value) && model[value].graph == mainGraph;
    if (!model.constant(value) && !isModelInput)
        throw Error(msg("'%1' is computed, so it has no values to replace.", model[value].name), model.producer(value));
    Tensor values = with.load();
    if (old.isTensor()) values = convertExactly(values, old.element);

    if (const NodeId constant = model.producer(value))
        context.editor.change(constant, [&](Node& node) { node.attributes = {{"value", Weight(values)}}; });
    else
        context.editor.change(value, [&](Value& part) { part.weight = values; });
    if (isModelInput)
        context.editor.change(mainGraph, [&](Graph& graph) {
            std::erase_if(graph.inputs, [&](const Port& port) { return port.value == value; });
        });
    if (!old.extents() || old.extents() == values.shape()) return {};
    return {{Note::Kind::Warning,
             msg("Its shape changed from [%1] to [%2].", toText(*old.shape, ","), toText(values.shape(), ","))}};
}

void ChangeOutputs::fields(Archive& archive) {
    archive.field("add", add);
    archive.field("remove", remove);
}

Message ChangeOutputs::title() const {
    if (remove.empty()) return msg("Add output %1", labelsOf(add));
    return add.empty() ? msg("Remove output %1", labelsOf(remove)) : msg("Change outputs");
}

Report ChangeOutputs::apply(const StepContext& context) const {
    const Model& model = context.model();
    Graph graph = model[mainGraph];
    for (const ValueId value : findPorts(context, remove))
        if (std::erase_if(graph.outputs, [&](const Port& port) { return port.value == value; }) == 0)
            throw Error(msg("'%1' is not an output of the model.", model[value].name));
    for (const ValueId value : findPorts(context, add))
        if (!std::ranges::contains(graph.outputs, value, &Port::value))
            graph.outputs.push_back({value, context.shapes[value].published()});
    context.editor.replace(mainGraph, std::move(graph));
    return {};
}

void Cut::fields(Archive& archive) {
    archive.field("inputs", inputs);
    archive.field("outputs", outputs);
}

Message Cut::title() const {
    if (inputs.empty()) return msg("Cut after %1", labelsOf(outputs));
    return outputs.empty() ? msg("Cut before %1", labelsOf(inputs))
                           : msg("Cut from %1 to %2", labelsOf(inputs), labelsOf(outputs));
}

Report Cut::apply(const StepContext& context) const {
    const Model& model = context.model();
    const std::vector<ValueId> newInputs = findPorts(context, inputs);
    const std::vector<ValueId> newOutputs = outputs.empty() ? model.outputs() : findPorts(context, outputs);
    const std::size_t nodesBefore = model.nodes().size();
    cutModel(context.editor, context.shapes, newInputs, newOutputs);

    Report report{{.message = msg("Kept %1 of %2 nodes.", model.nodes().size(), nodesBefore)}};
    for (const ValueId input : model.inputs()) {
        const std::string& name = model[input].name;
        if (!model.isUsed(input))
            throw Error(msg("The outputs do not depend on '%1', so it cannot be an input.", name));
        if (!newInputs.empty() && !std::ranges::contains(newInputs, input))
            report.push_back({Note::Kind::Warning, msg("The outputs still need the input '%1', so it stays.", name)});
    }
    return report;
}

void ChangeInput::fields(Archive& archive) {
    archive.required("input", input);
    archive.field("shape", shape);
    archive.field("type", type);
}

Message ChangeInput::title() const {
    return msg("Change %1 to %2", input.label(), trimmed(type + " " + shape));
}

Report ChangeInput::apply(const StepContext& context) const {
    const Model& model = context.model();
    const ValueId value = input.find(model);
    if (!model.isInput(value) || model[value].graph != mainGraph)
        throw Error(msg("'%1' is not an input of the model.", model[value].name));
    Report report = shape.empty() ? Report() : followBatch(context, value, parseShape(shape));
    Graph graph = model[mainGraph];
    Type& declared = std::ranges::find(graph.inputs, value, &Port::value)->type;
    if (declared.known() && !declared.isTensor()) throw Error(msg("'%1' is not a tensor.", model[value].name));
    const DataType oldElement = declared.element;
    const std::optional<DataType> element = type.empty() ? oldElement : parseDataType(type);
    if (!element || element == DataType::Undefined)
        throw Error(msg("'%1' is no element type, such as float32 or uint8.", type));
    declared = Type::tensor(*element, shape.empty() ? declared.shape : parseShape(shape));
    context.editor.replace(mainGraph, std::move(graph));

    const auto casts = [&](const Use& use) { return model[use.node].is("Cast"); };
    if (element == oldElement || oldElement == DataType::Undefined || std::ranges::all_of(model.uses(value), casts))
        return report;
    const ValueId cast = context.editor.addOp({.op = "Cast",
                                               .inputs = {value},
                                               .attributes = {{"to", static_cast<std::int64_t>(oldElement)}},
                                               .name = model[value].name + "_cast"});
    context.editor.redirectUses(value, cast, model.producer(cast));
    report.push_back(
        {.message = msg("A Cast to %1 follows the input.", toText(oldElement)), .nodes = {model.producer(cast)}});
    return report;
}

} // namespace netsmith
