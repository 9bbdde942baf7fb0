#include "backends/cpu/compiler/Compiler.h"
#include "core/Limits.h"
#include "core/graph/Editor.h"
#include "core/graph/Problems.h"
#include "core/rewrite/Inline.h"

namespace netsmith::cpu {
namespace {

void inlineFunctions(Editor& editor, Sources& sources) {
    const Model& model = editor.model();
    for (int depth = 0;; ++depth) {
        std::vector<NodeId> callers = model.allNodes();
        std::erase_if(callers,
                      [&](NodeId id) { return !model.function(model[id]) || !model.ancestorIn(mainGraph, id); });
        if (callers.empty()) return;
        for (const NodeId caller : callers) {
            if (!model.contains(caller)) continue;
            if (depth >= limits::graphNesting || model.nodeCapacity() > limits::nodes)
                throw Error(msg("The function '%1' calls itself, or expands past the limits of %2 levels and %3 nodes.",
                                model[caller].op, limits::graphNesting, limits::nodes),
                            caller);
            sources.track(model, model.ancestorIn(mainGraph, caller),
                          [&] { inlineBody(editor, caller, model, model.function(model[caller])); });
        }
    }
}

/// Makes the wanted values the graph's outputs, so that no edit drops them, and drops what they do not need.
void keepOnlyWanted(Editor& editor, const std::vector<ValueId>& wanted) {
    const Model& model = editor.model();
    std::unordered_map<ValueId, Port> old;
    for (const Port& port : model[mainGraph].outputs)
        old.emplace(port.value, port);
    editor.change(mainGraph, [&](Graph& graph) {
        graph.outputs.clear();
        for (const ValueId value : wanted) {
            if (!model.contains(value) || model[value].graph != mainGraph)
                throw Error(msg("Only tensors of the main graph can be returned."));
            graph.outputs.push_back(old.contains(value) ? old[value] : Port{value});
        }
    });
    editor.sweep();
}

/// Leaves what inference refuses for the host to judge.
void requireRunnable(const Model& model, const Shapes& shapes) {
    for (const Problem& problem : findProblems(model, shapes))
        if (problem.severity == Problem::Severity::Error &&
            (problem.value || !shapes.failures().contains(problem.node)))
            throw Error(problem.message, problem.node);
}

} // namespace

NodeId Sources::operator[](NodeId node) const {
    const auto found = m_sources.find(node);
    return found != m_sources.end() ? found->second : node;
}

void Sources::track(const Model& model, NodeId source, Callback<> edit) {
    const NodeId origin = (*this)[source];
    const std::int32_t first = model.nodeCapacity();
    edit();
    for (std::int32_t index = first; index < model.nodeCapacity(); ++index)
        m_sources.emplace(NodeId(index), origin);
}

void prepare(Program& program, Sources& sources) {
    Editor editor(program.model);
    keepOnlyWanted(editor, program.options.outputs);
    inlineFunctions(editor, sources);
    declareQuantizedTypes(editor);
    editor.commit();

    program.shapes = Shapes(program.model);
    requireRunnable(program.model, program.shapes);
    makeHostProductsUnsigned(editor, program.shapes, sources);
    program.shapes.update(program.model, editor.commit());
    if (program.options.optimize) foldConstants(program);
}

} // namespace netsmith::cpu
