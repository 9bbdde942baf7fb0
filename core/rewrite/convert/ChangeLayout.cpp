#include "core/graph/Surgery.h"
#include "core/rewrite/Conversions.h"
#include "core/rewrite/Simplify.h"

#include <utility>

namespace netsmith {
namespace {

/// What turns a tensor of the other layout into this one.
Integers permutationTo(Layout layout) {
    return layout == Layout::Nchw ? Integers{0, 3, 1, 2} : Integers{0, 2, 3, 1};
}

Layout otherThan(Layout layout) {
    return layout == Layout::Nchw ? Layout::Nhwc : Layout::Nchw;
}

/// From the first node that cares: forwards for an input, backwards for an output.
std::optional<Layout> layoutByUse(const Model& model, ValueId value, bool forwards) {
    while (true) {
        const NodeId id = !forwards                   ? model.producer(value)
                          : model.uses(value).empty() ? NodeId()
                                                      : model.uses(value).front().node;
        if (!id) return std::nullopt;
        const Node& node = model[id];
        if (node.op.contains("Conv") || node.op.ends_with("Pool") ||
            isOneOf(node, {"BatchNormalization", "InstanceNormalization", "DepthToSpace"}))
            return Layout::Nchw;
        if (node.is("Transpose") && node.integers("perm") == permutationTo(forwards ? Layout::Nchw : Layout::Nhwc))
            return Layout::Nhwc;
        if (!isElementwise(node) && !isOneOf(node, {"QuantizeLinear", "DequantizeLinear"})) return std::nullopt;
        value = forwards ? node.output() : node.input(model.constant(node.input(0)) && node.input(1) ? 1 : 0);
    }
}

std::optional<Layout> layoutByShape(const Shape& shape) {
    const auto fewChannels = [](const Dim& dim) { return dim.known() && dim.size <= 4; };
    if (fewChannels(shape[1]) == fewChannels(shape[3])) return std::nullopt;
    return fewChannels(shape[1]) ? Layout::Nchw : Layout::Nhwc;
}

/// The port gets a new value under the old name, with a Transpose between the two.
void transposePort(Editor& editor, Port& port, const Shape& shape, Layout layout, bool isInput) {
    const ValueId inner = port.value;
    const std::string name = editor.model()[inner].name;
    editor.change(inner, [&](Value& value) {
        value.name =
            editor.uniqueValueName(name + "_" + std::string(namesOf(layout)[std::to_underlying(otherThan(layout))]));
    });
    port.value = editor.add(Value{.name = name});
    port.type.shape.emplace();
    for (const std::int64_t axis : permutationTo(layout))
        port.type.shape->push_back(shape[axis]);
    Node transpose = makeNode("Transpose", {isInput ? port.value : inner},
                              {{"perm", permutationTo(isInput ? otherThan(layout) : layout)}});
    transpose.outputs = {isInput ? inner : port.value};
    Builder(editor, mainGraph, name).add(std::move(transpose));
}

Report transposePorts(Editor& editor, const Shapes& shapes, Layout layout, bool inputs) {
    const Model& model = editor.model();
    const std::string_view wanted = layout == Layout::Nchw ? "NCHW" : "NHWC";
    Report report;
    Graph graph = model[mainGraph];
    for (Port& port : inputs ? graph.inputs : graph.outputs) {
        const Type type = port.type.rank() == 4 ? port.type : shapes[port.value].published();
        if (!type.isTensor() || type.rank() != 4) continue;
        const std::string name = model[port.value].name;
        if (model.isInput(port.value) && model.isOutput(port.value))
            throw Error(
                msg("'%1' is both an input and an output, so it cannot change its layout as one of them.", name));
        const auto present = layoutByUse(model, port.value, inputs).or_else([&] { return layoutByShape(*type.shape); });
        if (present == layout) {
            report.push_back({.message = msg("'%1' is %2 already.", name, wanted)});
            continue;
        }
        transposePort(editor, port, *type.shape, layout, inputs);
        report.push_back({.message = msg("'%1' is now %2: %3.", name, wanted, toText(port.type))});
        if (!present)
            report.push_back(
                {Note::Kind::Warning,
                 msg("Nothing shows where '%1' had its channels. It was taken not to be %2.", name, wanted)});
    }
    if (report.empty())
        throw Error(inputs ? msg("No input has four axes, so none can become %1.", wanted)
                           : msg("No output has four axes, so none can become %1.", wanted));
    editor.replace(mainGraph, std::move(graph));
    return report;
}

} // namespace

std::span<const std::string_view> namesOf(Layout /*layout*/) {
    static constexpr std::array<std::string_view, 2> names{"nchw", "nhwc"};
    return names;
}

void ChangeLayout::fields(Archive& archive) {
    archive.field("inputs", inputs);
    archive.field("outputs", outputs);
}

Message ChangeLayout::title() const {
    return msg("Change the layout");
}

Report ChangeLayout::apply(const StepContext& context) const {
    if (!inputs && !outputs) throw Error(msg("The step names no layout. Give one for 'inputs', 'outputs' or both."));
    Report report;
    const Shapes shapes = prepareForRewriting(context, report);
    if (inputs) report.append_range(transposePorts(context.editor, shapes, *inputs, true));
    if (outputs) report.append_range(transposePorts(context.editor, shapes, *outputs, false));
    report.append_range(
        rewriteWithProof(context, rulesNamed({"fold-constants", "merge-transposes", "sink-transposes"})).report());
    return report;
}

} // namespace netsmith
