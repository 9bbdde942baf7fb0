#include "core/rewrite/Opset.h"

#include "core/graph/Operators.h"
#include "core/graph/Surgery.h"
#include "core/rewrite/Incremental.h"
#include "core/rewrite/opset/Conversion.h"

namespace netsmith {
namespace {

using opset::Adapter;
using opset::Conversion;
using opset::LazyShapes;

bool isKnown(const Model& model, const Node& node) {
    if (!node.isStandard() || model.function(node)) return false;
    // Upsample and Scatter were retired, and some exporters went on writing them.
    return findOperator(node.op, model.opset(node.graph)) != nullptr || isOneOf(node, {"Upsample", "Scatter"});
}

/// Whether `target` lacks the operator and no adapter stands in for it.
bool needsExpansion(const Model& model, const Node& node, std::int64_t target) {
    if (!isKnown(model, node) || target >= model.opset(node.graph)) return false;
    // The GroupNormalization of opset 18 is withdrawn, and has another meaning.
    if (node.is("GroupNormalization")) return target < 21;
    return findOperator(node.op, target) == nullptr && !isOneOf(node, {"Resize", "ScatterElements"});
}

void expandMissingOperators(Editor& editor, std::int64_t target, Progress& progress) {
    const Model& model = editor.model();
    while (true) {
        std::vector<NodeId> missing = model.allNodes();
        std::erase_if(missing, [&](NodeId id) { return !needsExpansion(model, model[id], target); });
        if (missing.empty()) return;
        LazyShapes shapes(model);
        for (const NodeId id : missing) {
            progress.check();
            opset::expand(editor, id, shapes, target);
        }
    }
}

void dropDefaultsThatAreNew(Conversion& c, const OperatorInfo& from, const OperatorInfo& to) {
    const bool dilates = !allEqual(c.node.integers("dilations"), 1);
    std::erase_if(c.node.attributes, [&](const Attribute& attribute) {
        if (to.attribute(attribute.name) != nullptr) return false;
        const auto* known = from.attribute(attribute.name);
        if (known == nullptr) return false;
        // These matter only to types and filters that the older form does not have.
        if (attribute.name == "saturate" || attribute.name == "round_mode" || attribute.name == "sorted") return true;
        if (attribute.name == "dilations") return !dilates;
        return attribute.reference.empty() && known->hasDefault && known->value == attribute.value;
    });
}

void requireFit(Conversion& c, std::span<const ValueId> values, std::span<const OperatorInfo::Parameter> parameters,
                bool checkTypes) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!values[i]) continue;
        const std::string& name = c.model()[values[i]].name;
        const bool variadic =
            !parameters.empty() && parameters.back().arity == OperatorInfo::Parameter::Arity::Variadic;
        if (i >= parameters.size() && !variadic) c.refuse(msg("it has no place for '%1'", name));
        if (!checkTypes) continue;
        const Type& type = c.type(values[i]);
        const auto& allowed = parameters[std::min(i, parameters.size() - 1)].types;
        const auto allows = [&](std::string_view kind) {
            return std::ranges::any_of(allowed, [&](const std::string& one) { return one.starts_with(kind); });
        };
        if ((type.isTensor() && type.element != DataType::Undefined && !allows(schemaName(type.element))) ||
            (type.kind == Type::Kind::Sequence && !allows("seq")) ||
            (type.kind == Type::Kind::Optional && !allows("optional")))
            c.refuse(msg("'%1' is %2, which it does not take there", name, toText(type)));
    }
}

/// Holds the converted node against the target's schema.
void requireExpressible(Conversion& c, const OperatorInfo* original, std::int64_t target, bool down) {
    const OperatorInfo* info = findOperator(c.node.op, target);
    if (info == nullptr) c.refuse(msg("it has no such operator, and no equivalent"));
    if (original != nullptr) dropDefaultsThatAreNew(c, *original, *info);
    for (const Attribute& attribute : c.node.attributes)
        if (info->attribute(attribute.name) == nullptr && original != nullptr &&
            original->attribute(attribute.name) != nullptr)
            c.refuse(msg("it has no attribute '%1', which is %2 here", attribute.name, toText(attribute)));
    while (c.node.outputs.size() > info->outputs.size() && !c.node.outputs.back())
        c.node.outputs.pop_back();
    while (c.node.inputs.size() > info->inputs.size() && !c.node.inputs.back())
        c.node.inputs.pop_back();
    // Before opset 9 a Constant was only declared to hold floats; every runtime takes the others too.
    const bool checkTypes = down && !c.node.is("Constant");
    requireFit(c, c.node.inputs, info->inputs, checkTypes);
    requireFit(c, c.node.outputs, info->outputs, checkTypes);
}

class Converter {
public:
    Converter(Editor& editor, std::int64_t target) : m_editor(editor), m_shapes(editor.model()), m_target(target) {}

    /// `from` is the opset that the node is written in.
    void convert(NodeId id, std::int64_t from) {
        const Node& node = m_editor.model()[id];
        const OperatorInfo* original = findOperator(node.op, from);
        if (original != nullptr && original == findOperator(node.op, m_target)) return;
        if (node.is("Upsample")) from = std::min<std::int64_t>(from, 9);
        if (node.is("Scatter")) from = std::min<std::int64_t>(from, 10);

        Conversion c(m_editor, id, m_shapes, m_target);
        const bool down = m_target < from;
        c.node.unset("consumed_inputs");
        std::vector<std::pair<NodeId, std::int64_t>> built;
        for (std::int64_t version = from; version != m_target; version += down ? -1 : 1) {
            const std::int64_t next = version + (down ? -1 : 1);
            const std::int32_t firstNew = m_editor.model().nodeCapacity();
            c.setOpset(next);
            adapt(c, std::max(version, next), down);
            for (std::int32_t index = firstNew; index < m_editor.model().nodeCapacity(); ++index)
                built.emplace_back(NodeId(index), next);
        }
        requireExpressible(c, original, m_target, down);
        store(id, std::move(c.node));
        for (const auto& [other, version] : built)
            convert(other, version);
    }

    /// As `convert`, where the model already declares the target, and the shapes of later nodes rest on this one's.
    void convertAndInfer(NodeId id, std::int64_t from) {
        const Model& model = m_editor.model();
        const std::int32_t firstNode = model.nodeCapacity();
        const std::int32_t firstValue = model.valueCapacity();
        convert(id, from);
        inferBuilt(m_shapes.get(), model, id, firstNode, firstValue);
    }

    void sweep() { m_editor.sweep(std::move(m_released)); }

private:
    static void adapt(Conversion& c, std::int64_t version, bool down) {
        for (const Adapter& adapter : std::ranges::equal_range(opset::adapters(), version, {}, &Adapter::version)) {
            const auto change = down ? adapter.down : adapter.up;
            if (change != nullptr && std::ranges::contains(adapter.ops, c.node.op)) change(c);
        }
    }

    void store(NodeId id, Node node) {
        const Node& old = m_editor.model()[id];
        for (const ValueId input : old.inputs)
            if (input && !std::ranges::contains(node.inputs, input)) m_released.push_back(input);
        const auto same = [](const Attribute& a, const Attribute& b) { return a.name == b.name && a.value == b.value; };
        if (node.op != old.op || node.inputs != old.inputs || node.outputs != old.outputs ||
            !std::ranges::equal(node.attributes, old.attributes, same))
            m_editor.replace(id, std::move(node));
    }

    Editor& m_editor;
    LazyShapes m_shapes;
    std::int64_t m_target;
    std::vector<ValueId> m_released;
};

void declareOpset(Editor& editor, std::int64_t target) {
    for (const GraphId id : editor.model().graphs()) {
        if (!editor.model()[id].function) continue;
        editor.change(id, [&](Graph& graph) {
            for (auto& [domain, version] : graph.function->opsets)
                if (domain.empty() || domain == "ai.onnx") version = target;
        });
    }
    editor.changeInfo([&](ModelInfo& info) { info.setOpset("", target); });
}

/// ONNX cannot infer shapes for its first operators, so each node is inferred once it has its new form.
void leaveEarlyOpsets(Editor& editor) {
    const Model before = editor.model();
    declareOpset(editor, oldestTargetOpset);
    Converter converter(editor, oldestTargetOpset);
    for (const NodeId id : nodesInOrder(before))
        if (isKnown(before, before[id])) converter.convertAndInfer(id, before.opset());
    converter.sweep();
}

} // namespace

void convertOpset(Editor& editor, std::int64_t opset, Progress& progress) {
    const Model& model = editor.model();
    if (opset == model.opset()) return;
    if (opset < oldestTargetOpset || opset > newestOpset())
        throw Error(msg("There is no converting to opset %1. Choose one from %2 to %3.", opset, oldestTargetOpset,
                        newestOpset()));
    if (model.opset() > newestOpset())
        throw Error(msg("The model has opset %1, and Netsmith knows the operators only up to opset %2. Export it again "
                        "with an older one.",
                        model.opset(), newestOpset()));

    if (model.opset() > 0 && model.opset() < oldestTargetOpset) leaveEarlyOpsets(editor);
    expandMissingOperators(editor, opset, progress);
    Converter converter(editor, opset);
    for (const NodeId id : model.allNodes()) {
        progress.check();
        if (isKnown(model, model[id])) converter.convert(id, model.opset(model[id].graph));
    }
    converter.sweep();
    declareOpset(editor, opset);
    modernize(editor);
}

} // namespace netsmith
