#include "core/rewrite/Conversions.h"
#include "core/rewrite/DerivedWeight.h"
#include "core/rewrite/Simplify.h"
#include "core/rewrite/convert/HalfPlan.h"

#include <ranges>
#include <set>
#include <utility>

namespace netsmith {
namespace {

bool isHalf(DataType type) {
    return type == DataType::Float16 || type == DataType::BFloat16;
}

/// Each of these returns whether it changed anything.
bool widen(Type& type) {
    bool changed = isHalf(type.element);
    if (changed) type.element = DataType::Float32;
    for (Type& inner : type.inner)
        changed = widen(inner) || changed;
    return changed;
}

bool widen(Weight& weight) {
    if (!isHalf(weight.type())) return false;
    weight = castWeight(weight, DataType::Float32);
    return true;
}

bool widen(Node& node) {
    bool changed = false;
    for (Attribute& attribute : node.attributes) {
        if (auto* weight = std::get_if<Weight>(&attribute.value)) changed = widen(*weight) || changed;
        if (auto* type = std::get_if<Type>(&attribute.value)) changed = widen(*type) || changed;
        auto* code = std::get_if<std::int64_t>(&attribute.value);
        const bool namesType =
            attribute.name == "to" || attribute.name.ends_with("dtype") || attribute.name == "output_datatype";
        if (code != nullptr && namesType && isHalf(static_cast<DataType>(*code))) {
            *code = static_cast<std::int64_t>(DataType::Float32);
            changed = true;
        }
    }
    return changed;
}

bool widen(Value& value) {
    const bool changed = value.weight && widen(*value.weight);
    return (value.declared && widen(*value.declared)) || changed;
}

bool widen(Graph& graph) {
    bool changed = false;
    for (std::vector<Port>* ports : {&graph.inputs, &graph.outputs})
        for (Port& port : *ports)
            changed = widen(port.type) || changed;
    return changed;
}

bool widenAll(Editor& editor) {
    const Model& model = editor.model();
    bool changed = false;
    const auto widenEach = [&](const auto& ids) {
        for (const auto id : ids) {
            auto part = model[id];
            if (!widen(part)) continue;
            editor.replace(id, std::move(part));
            changed = true;
        }
    };
    widenEach(model.allValues());
    widenEach(model.allNodes());
    widenEach(model.graphs());
    return changed;
}

Node castNode(ValueId input, DataType type, ValueId output) {
    Node cast = makeNode("Cast", {input}, {{"to", static_cast<std::int64_t>(type)}});
    cast.outputs = {output};
    return cast;
}

/// Builds beside whatever makes the value.
Builder builderAt(Editor& editor, ValueId value) {
    const NodeId producer = editor.model().producer(value);
    return producer ? Builder(editor, {&producer, 1})
                    : Builder(editor, editor.model()[value].graph, editor.model()[value].name);
}

/// Gives each float32 value an fp16 twin where one is needed. The float32 value stays for as long as something reads
/// it.
class Narrower {
public:
    Narrower(Editor& editor, const Shapes& shapes) : m_editor(editor), m_model(editor.model()), m_shapes(shapes) {}

    void narrowInputs() {
        Graph graph = m_model[mainGraph];
        for (Port& port : graph.inputs) {
            if (!isFloat32(port.value)) continue;
            port.value = takeName(port.value, addTwin(port.value));
            port.type.element = DataType::Float16;
        }
        const std::vector<Port> old = m_model[mainGraph].inputs;
        m_editor.replace(mainGraph, graph);
        for (const Port& port : old)
            if (isFloat32(port.value)) castBack(port.value);
    }

    void narrow(NodeId id, bool inPlan) {
        Node node = m_model[id];
        if (!inPlan) {
            // These take either type.
            if (isOneOf(node, {"Shape", "Size", "Cast"}) && m_widened.contains(node.input(0)))
                m_editor.setInput(id, 0, m_twins.at(node.input(0)));
            return;
        }
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
            if (isFloat32(node.inputs[slot]) && takesHalf(m_model, node, slot))
                node.inputs[slot] = twinOf(node.inputs[slot]);
        const std::vector<ValueId> outputs = node.outputs;
        for (ValueId& output : node.outputs)
            if (isFloat32(output)) output = addTwin(output);
        m_editor.replace(id, std::move(node));
        for (const ValueId output : outputs)
            if (isFloat32(output)) castBack(output);
    }

    void narrowOutputs() {
        Graph graph = m_model[mainGraph];
        for (Port& port : graph.outputs) {
            if (!isFloat32(port.value)) continue;
            const ValueId twin = twinOf(port.value);
            port.value = m_named.contains(twin) ? twin : takeName(port.value, twin);
            port.type.element = DataType::Float16;
        }
        m_editor.replace(mainGraph, std::move(graph));
    }

    /// Removes the float32 values that nothing reads, and gives their names to their twins.
    void finish() {
        std::vector<std::pair<ValueId, std::string>> names;
        names.reserve(m_twins.size());
        for (const auto& [value, twin] : m_twins)
            names.emplace_back(value, m_model[value].name);
        m_editor.sweep(std::vector(std::from_range, std::views::keys(names)));
        for (const auto& entry : names)
            if (const ValueId twin = m_twins.at(entry.first);
                !m_model.contains(entry.first) && m_model.contains(twin) && !m_named.contains(twin))
                m_editor.change(twin, [&](Value& part) { part.name = entry.second; });
    }

    /// What now stands for a value of the float32 model. The default id if nothing does.
    ValueId successor(ValueId value) const {
        if (m_model.contains(value)) return value;
        return m_twins.contains(value) && m_model.contains(m_twins.at(value)) ? m_twins.at(value) : ValueId();
    }

private:
    bool isFloat32(ValueId value) const {
        return m_shapes[value].isTensor() && m_shapes[value].element == DataType::Float32;
    }

    ValueId addTwin(ValueId value) {
        return m_twins[value] = m_editor.addValue(m_model[value].name + "_fp16", m_model[value].graph);
    }

    void castBack(ValueId value) {
        builderAt(m_editor, m_twins.at(value)).add(castNode(m_twins.at(value), DataType::Float32, value));
        m_widened.insert(value);
    }

    ValueId twinOf(ValueId value) {
        if (m_twins.contains(value)) return m_twins.at(value);
        const ValueId twin = addTwin(value);
        if (const auto weight = m_model.constant(value))
            m_editor.change(twin, [&](Value& part) { part.weight = castWeight(*weight, DataType::Float16); });
        else
            builderAt(m_editor, value).add(castNode(value, DataType::Float16, twin));
        return twin;
    }

    ValueId takeName(ValueId value, ValueId twin) {
        const std::string name = m_model[value].name;
        m_editor.change(value, [&](Value& part) { part.name = m_editor.uniqueValueName(name + "_fp32"); });
        m_editor.change(twin, [&](Value& part) { part.name = name; });
        m_named.insert(twin);
        return twin;
    }

    Editor& m_editor;
    const Model& m_model;
    const Shapes& m_shapes;
    std::map<ValueId, ValueId> m_twins;
    /// The values that are now cast from their twins.
    std::unordered_set<ValueId> m_widened;
    /// The twins that have taken the name of an input or an output.
    std::unordered_set<ValueId> m_named;
};

/// The model in float32 with every fp16 tensor rounded, as a device that has fp16 computes it. ONNX Runtime would run
/// chains of fp16 nodes in float32, and hide their overflows.
Model withEveryRounding(Model model) {
    const Shapes shapes(model);
    Editor editor(model);
    widenAll(editor);
    for (const NodeId id : nodesInOrder(model)) {
        for (const ValueId output : std::vector(model[id].outputs)) {
            if (!shapes[output].isTensor() || shapes[output].element != DataType::Float16) continue;
            const ValueId exact = editor.addValue("exact", model[id].graph);
            editor.change(id, [&](Node& node) { std::ranges::replace(node.outputs, output, exact); });
            Builder builder(editor, model[id].graph, "rounding");
            builder.add(castNode(builder.cast(exact, DataType::Float16), DataType::Float32, output));
        }
    }
    editor.commit();
    return model;
}

/// Rounding may rightly swap two scores that are nearly equal. So where the model ranks or selects, its outputs give
/// way to the floats that it does that by.
std::vector<ValueId> valuesBeforeDecisions(const Model& model, const Shapes& shapes) {
    std::unordered_set<ValueId> decided;
    std::set<ValueId> values;
    for (const NodeId id : model.nodes()) {
        const Node& node = model[id];
        const bool decides = isOneOf(node, {"ArgMax", "ArgMin", "TopK", "NonMaxSuppression", "NonZero", "Greater",
                                            "Less", "GreaterOrEqual", "LessOrEqual"}) &&
                             isFloat(shapes[node.input(0)].element);
        const std::vector<ValueId> inputs = model.dependencies(id);
        if (!decides && std::ranges::none_of(inputs, [&](ValueId input) { return decided.contains(input); })) continue;
        for (const ValueId input : inputs)
            if (!decided.contains(input) && isFloat(shapes[input].element) && !model.constant(input))
                values.insert(input);
        decided.insert_range(node.outputs);
    }
    for (const ValueId output : model.outputs())
        if (!decided.contains(output)) values.insert(output);
    return {values.begin(), values.end()};
}

Model givingOnly(Model model, const std::vector<ValueId>& values) {
    Editor editor(model);
    editor.change(mainGraph, [&](Graph& graph) {
        graph.outputs.clear();
        for (const ValueId value : values)
            graph.outputs.push_back({value});
    });
    editor.commit();
    return model;
}

Verdict verifyHalves(const Model& before, const Shapes& shapes, const Narrower& narrower,
                     const std::vector<Feeds>& samples, const StepContext& context) {
    if (!context.verify) return Verdict::skipped();
    std::vector<ValueId> expected = valuesBeforeDecisions(before, shapes);
    std::erase_if(expected, [&](ValueId value) { return !narrower.successor(value); });
    std::vector<ValueId> actual;
    actual.reserve(expected.size());
    for (const ValueId value : expected)
        actual.push_back(narrower.successor(value));
    const VerifyOptions options{
        .samples = samples, .tolerance = Tolerance::half(), .changedGraphs = changedSubgraphs(before, context.model())};
    Verdict verdict =
        verify(givingOnly(before, expected), givingOnly(withEveryRounding(context.model()), actual), options, context);
    if (verdict.kind == Verdict::Kind::Verified)
        verdict.message = msg("%1 Every fp16 tensor was rounded for this.", verdict.message);
    return verdict;
}

Report convertToHalves(const ChangePrecision& step, const StepContext& context) {
    Report report;
    const Shapes shapes = prepareForRewriting(context, report);
    const Model before = context.model();
    const std::vector<Feeds> samples = samplesFor(before, context);
    const HalfPlan plan = planHalves(before, shapes, step.keep, samples, context);
    report.append_range(plan.report);
    if (plan.half.empty()) {
        report.push_back({Note::Kind::Warning, msg("No node computes in float32 and could do so in fp16.")});
        return report;
    }
    const std::vector<NodeId> order = nodesInOrder(before);
    std::vector<NodeId> planned = order;
    std::erase_if(planned, [&](NodeId id) { return !plan.half.contains(id); });

    // Errors of the first layers are amplified by all the others, and those layers hold few of the weights.
    Verdict verdict;
    for (const std::size_t sixteenths : {0, 1, 2, 4, 8, 12}) {
        const auto firstHalf = planned.begin() + static_cast<std::ptrdiff_t>(planned.size() * sixteenths / 16);
        const std::unordered_set<NodeId> half(firstHalf, planned.end());
        Editor attempt(&context.editor);
        Narrower narrower(attempt, shapes);
        if (step.halfInterface) narrower.narrowInputs();
        for (const NodeId id : order)
            narrower.narrow(id, half.contains(id));
        if (step.halfInterface) narrower.narrowOutputs();
        narrower.finish();
        const Message earlier =
            std::exchange(verdict, verifyHalves(before, shapes, narrower, samples, context)).message;
        if (verdict.kind == Verdict::Kind::Mismatch) continue;

        attempt.commit();
        report.insert(report.begin(), {.message = msg("%1 nodes compute in fp16.", half.size())});
        if (firstHalf != planned.begin())
            report.push_back({.message = msg("The first %1 nodes stay float32 too. With fewer, %2",
                                             planned.size() - half.size(), earlier),
                              .nodes = {planned.begin(), firstHalf}});
        report.push_back(verdict.note());
        return report;
    }
    throw Error(msg("The model loses too much in fp16, so it was not converted. %1 Name the nodes that must stay "
                    "float32, or check with samples.",
                    verdict.message));
}

} // namespace

bool convertToFloat32(Editor& editor, const Context& context) {
    if (!widenAll(editor)) return false;
    applyRules(editor, {"remove-idle-cast"}, context);
    return true;
}

std::span<const std::string_view> namesOf(Precision /*precision*/) {
    static constexpr std::array<std::string_view, 2> names{"fp32", "fp16"};
    return names;
}

void ChangePrecision::fields(Archive& archive) {
    archive.required("to", to);
    archive.field("fp16_interface", halfInterface, false);
    archive.field("keep", keep);
}

Message ChangePrecision::title() const {
    return to == Precision::Float16 ? msg("Convert to fp16") : msg("Convert to float32");
}

Report ChangePrecision::apply(const StepContext& context) const {
    if (to == Precision::Float16) return convertToHalves(*this, context);
    const Model before = context.model();
    if (!convertToFloat32(context.editor, context)) return {{.message = msg("The model has no 16-bit floats.")}};
    return {{.message = msg("All 16-bit floats became float32, inputs and outputs too.")}, verifyStep(before, context)};
}

} // namespace netsmith
