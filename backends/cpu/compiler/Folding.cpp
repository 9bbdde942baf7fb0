#include "backends/cpu/compiler/Compiler.h"
#include "backends/cpu/compiler/Registry.h"
#include "backends/cpu/kernels/Layers.h"
#include "core/graph/Editor.h"

namespace netsmith::cpu {
namespace {

/// Each round may settle sizes that the next one folds. What is left after these still runs, only every time.
constexpr int mostRounds = 32;

bool isRandom(const Node& node) {
    return node.op.starts_with("Random") || node.op == "Multinomial" || node.op == "Bernoulli" ||
           (node.op == "Dropout" && node.input(2));
}

/// Replaces the node by the weights that it would compute, one for each output that is read.
void replaceByWeights(Editor& editor, NodeId id, const std::function<Weight(ValueId)>& weightOf) {
    const Model& model = editor.model();
    const std::vector<ValueId> outputs = model[id].outputs;
    editor.remove(id);
    for (const ValueId output : outputs)
        if (output && model.isUsed(output))
            editor.change(output, [&](Value& value) { value.weight = weightOf(output); });
}

/// Folds what takes no arithmetic: copies of weights, and the shape computations that inference has followed.
void foldKnown(Editor& editor, const Shapes& shapes) {
    const Model& model = editor.model();
    for (const NodeId id : model.nodes()) {
        const Node& node = model[id];
        if (node.outputs.size() != 1 || !node.isStandard() || node.is("Constant")) continue;
        std::optional<Weight> known;
        if (node.is("Identity")) known = model.constant(node.input(0));
        if (!known && shapes[node.output()].element == DataType::Int64) known = shapes.tensor(node.output());
        if (known) replaceByWeights(editor, id, [&](ValueId) { return *known; });
    }
    editor.sweep();
}

/// Integer kernels read their weights from before the DequantizeLinear.
bool feedsIntegerKernel(const Program& program, const Node& node) {
    return node.is("DequantizeLinear") && std::ranges::any_of(program.model.uses(node.output()), [&](Use use) {
               return use.slot > 0 && isQuantizedLayer(Site(program.model, program.shapes, use.node));
           });
}

bool isFoldable(const Program& program, const Node& node, const std::vector<bool>& foldable) {
    const Model& model = program.model;
    const auto isConstant = [&](ValueId value) {
        return !value || model.constant(value) || (model.producer(value) && foldable[model.producer(value).index]);
    };
    const auto isTensor = [&](ValueId value) { return !value || program.shapes[value].isTensor(); };
    return node.isStandard() && !model.constant(node.output()) && !isRandom(node) &&
           std::ranges::all_of(node.inputs, isConstant) && std::ranges::all_of(node.outputs, isTensor) &&
           node.subgraphs().empty() && !feedsIntegerKernel(program, node);
}

/// Runs the nodes that read only constants. Returns whether there were any.
bool foldComputed(Editor& editor, const Program& program) {
    const Model& model = program.model;
    std::vector<bool> foldable(model.nodeCapacity());
    std::vector<NodeId> nodes = model.nodes();
    for (const NodeId id : nodes)
        foldable[id.index] = isFoldable(program, model[id], foldable);
    std::erase_if(nodes, [&](NodeId id) { return !foldable[id.index]; });
    if (nodes.empty()) return false;

    std::vector<ValueId> wanted;
    const auto stays = [&](Use use) { return !foldable[use.node.index]; };
    for (const NodeId id : nodes)
        for (const ValueId value : model[id].outputs)
            if (value && (model.isOutput(value) || std::ranges::any_of(model.uses(value), stays)))
                wanted.push_back(value);
    const std::vector<Datum> results = makePlan(program, wanted)->run({});
    std::unordered_map<ValueId, Tensor> tensors;
    for (std::size_t index = 0; index < wanted.size(); ++index)
        tensors.emplace(wanted[index], results[index].tensor());
    for (auto id = nodes.rbegin(); id != nodes.rend(); ++id)
        replaceByWeights(editor, *id, [&](ValueId value) { return tensors.at(value); });
    editor.sweep();
    return true;
}

} // namespace

void foldConstants(Program& program) {
    const Shapes unfolded = program.shapes;
    Patch changes;
    Editor editor(program.model);
    for (int round = 0; round < mostRounds && !failsInference(program.model, program.shapes); ++round) {
        foldKnown(editor, program.shapes);
        const bool computed = foldComputed(editor, program);
        const Patch patch = editor.commit();
        if (!computed) return;
        program.shapes.update(program.model, patch);
        changes.append(patch);
    }
    if (!failsInference(program.model, program.shapes)) return;
    program.model.apply(changes.inverted());
    program.shapes = unfolded;
}

} // namespace netsmith::cpu
