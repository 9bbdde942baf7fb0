#include "core/project/edits/ModelEdits.h"

#include "core/analysis/Verify.h"
#include "core/graph/Problems.h"
#include "core/graph/Surgery.h"
#include "core/io/ModelFile.h"
#include "core/project/edits/Reference.h"
#include "core/rewrite/Inline.h"
#include "core/rewrite/Opset.h"
#include "core/runtime/Inputs.h"

namespace netsmith {
namespace {

/// For each input of the second model that gets one, its source in the first.
ValueMap connections(const Model& first, const Model& second, const std::map<std::string, std::string>& wanted) {
    ValueMap sources;
    const InputList inputs(second);
    for (const auto& [input, tensor] : wanted)
        sources[inputs[input].value] = ValueRef::named(tensor).find(first);
    if (!wanted.empty()) return sources;

    const std::vector<ValueId> outputs = first.outputs();
    if (outputs.size() != inputs.inputs().size())
        throw Error(msg("This model has %1 outputs and the other has %2 inputs. Say which to connect.", outputs.size(),
                        inputs.inputs().size()));
    const auto namesake = [&](const InputList::Input& input) {
        return std::ranges::find_if(outputs, [&](ValueId output) { return first[output].name == input.name; });
    };
    const bool byName =
        std::ranges::all_of(inputs.inputs(), [&](const auto& input) { return namesake(input) != outputs.end(); });
    for (std::size_t i = 0; i < outputs.size(); ++i)
        sources[inputs.inputs()[i].value] = byName ? *namesake(inputs.inputs()[i]) : outputs[i];
    return sources;
}

/// Raises the edited model to at least that opset, and checks that it computes the same.
void raiseOpset(const StepContext& context, std::int64_t opset, Report& report) {
    if (context.model().opset() >= opset) return;
    const Model before = context.model();
    convertOpset(context.editor, opset, context.progress);
    report.push_back({.message = msg("Raised one of the models from opset %1 to %2.", before.opset(), opset)});
    report.push_back(verifyStep(before, context));
}

/// Both models may have a function of one name.
void inlineFunctions(Editor& editor) {
    const Model& model = editor.model();
    for (NodeId id(0); id.index < model.nodeCapacity(); ++id.index)
        if (const GraphId function = model.contains(id) ? model.function(model[id]) : GraphId())
            inlineBody(editor, id, model, function);
    for (const GraphId graph : model.graphs())
        if (model.contains(graph) && model[graph].function) editor.remove(graph);
}

void importOpsets(Editor& editor, const Model& other) {
    ModelInfo info = editor.model().info();
    for (const NodeId id : other.allNodes()) {
        const std::string& domain = other[id].domain;
        const std::int64_t ours = versionOf(info.opsets, domain);
        const std::int64_t theirs = versionOf(other.info().opsets, domain);
        if (ours == 0)
            info.setOpset(domain, theirs);
        else if (ours != theirs)
            throw Error(msg("The models use different versions of the domain '%1': %2 and %3.", domain, ours, theirs));
    }
    info.irVersion = std::max(info.irVersion, other.info().irVersion);
    editor.replace(std::move(info));
}

void append(Editor& editor, const Model& other, ValueMap values) {
    const Model& model = editor.model();
    const ValueMap connected = values;
    copyNodes(editor, mainGraph, other, mainGraph, values);
    Graph graph = model[mainGraph];
    for (const auto& [input, source] : connected)
        std::erase_if(graph.outputs, [&](const Port& port) { return port.value == source; });
    for (const Port& port : other[mainGraph].inputs)
        if (!connected.contains(port.value)) graph.inputs.push_back({values.at(port.value), port.type, port.extra});
    for (const Port& port : other[mainGraph].outputs) {
        const ValueId output = values.at(port.value);
        graph.outputs.push_back({output, port.type, port.extra});
        // An output keeps its name if only an inner tensor has it too.
        const std::string& name = other[port.value].name;
        const ValueId holder = model.findValue(name);
        if (!holder || holder == output || model.isInput(holder) ||
            std::ranges::contains(graph.outputs, holder, &Port::value))
            continue;
        editor.change(holder, [&](Value& value) { value.name = model[output].name; });
        editor.change(output, [&](Value& value) { value.name = name; });
    }
    editor.replace(mainGraph, std::move(graph));
}

} // namespace

void SetMetadata::fields(Archive& archive) {
    archive.field("name", name);
    archive.field("doc", doc);
    archive.field("producer", producer);
    archive.field("producer-version", producerVersion);
    archive.field("domain", domain);
    archive.field("version", version);
    archive.field("set", set);
    archive.field("remove", remove);
}

Message SetMetadata::title() const {
    return set.size() == 1 && remove.empty() ? msg("Set metadata %1", set.begin()->first) : msg("Edit metadata");
}

Report SetMetadata::apply(const StepContext& context) const {
    if (name == "") throw Error(msg("ONNX needs the graph to have a name."));
    if (name) context.editor.change(mainGraph, [&](Graph& graph) { graph.name = *name; });
    context.editor.changeInfo([&](ModelInfo& info) {
        info.doc = doc.value_or(info.doc);
        info.producer = producer.value_or(info.producer);
        info.producerVersion = producerVersion.value_or(info.producerVersion);
        info.domain = domain.value_or(info.domain);
        info.version = version.value_or(info.version);
        std::erase_if(info.metadata, [&](const auto& entry) { return std::ranges::contains(remove, entry.first); });
        for (const auto& [key, value] : set)
            info.setMetadata(key, value);
    });
    return {};
}

void Chain::fields(Archive& archive) {
    archive.required("model", model);
    archive.field("connect", connect);
}

Message Chain::title() const {
    return msg("Chain %1", model.filename());
}

Report Chain::apply(const StepContext& context) const {
    Model other = loadModel(model, context.progress);
    const Shapes otherShapes(other, {}, context.progress);
    requireSound(other, otherShapes);
    const ValueMap sources = connections(context.model(), other, connect);
    for (const Port& port : other[mainGraph].inputs) {
        const auto source = sources.find(port.value);
        if (source != sources.end() && contradicts(port.type, context.shapes[source->second]))
            throw Error(msg("'%1' is %2, but the other model's input '%3' takes %4.",
                            context.model()[source->second].name, toText(context.shapes[source->second]),
                            other[port.value].name, toText(port.type)));
    }

    Report report;
    Editor otherEditor(other);
    inlineFunctions(otherEditor);
    modernize(otherEditor);
    raiseOpset({context, otherEditor, otherShapes, {}, context.verify}, context.model().opset(), report);
    raiseOpset(context, other.opset(), report);
    importOpsets(context.editor, other);
    append(context.editor, other, sources);
    return report;
}

} // namespace netsmith
