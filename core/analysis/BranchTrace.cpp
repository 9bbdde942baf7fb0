#include "core/analysis/BranchTrace.h"

#include "core/rewrite/Operands.h"

namespace netsmith {
namespace {

ValueId countsOf(Editor& editor, GraphId graph, const std::vector<GraphId>& traced);

/// Gives the node one more output, with the counts of its subgraphs.
ValueId countsInside(Editor& editor, Builder& builder, NodeId owner, const std::vector<GraphId>& traced) {
    const Type type = Type::tensor(DataType::Float32, Extents{static_cast<std::int64_t>(traced.size())});
    std::size_t place = 0;
    for (const GraphId subgraph : editor.model()[owner].subgraphs()) {
        const ValueId counts = countsOf(editor, subgraph, traced);
        place = editor.model()[subgraph].outputs.size();
        editor.change(subgraph, [&](Graph& graph) { graph.outputs.push_back({counts, type}); });
    }
    const ValueId counts = editor.addValue("branch_counts", editor.model()[owner].graph);
    editor.change(owner, [&](Node& node) {
        node.outputs.resize(node.is("Loop") ? place - 1 : place); // A Loop's body gives its condition first.
        node.outputs.push_back(counts);
        for (Attribute& attribute : node.attributes)
            if (auto* list = std::get_if<Integers>(&attribute.value); list && attribute.name.starts_with("scan_output"))
                list->push_back(0);
    });
    if (editor.model()[owner].is("If")) return counts;
    Node sum = builder.withAxes("ReduceSum", counts, {0});
    sum.set("keepdims", 0);
    return builder.add(std::move(sum));
}

ValueId countsOf(Editor& editor, GraphId graph, const std::vector<GraphId>& traced) {
    Builder builder(editor, graph, "branch_counts");
    std::vector<float> own;
    own.reserve(traced.size());
    for (const GraphId other : traced)
        own.push_back(other == graph ? 1 : 0);
    std::vector<ValueId> terms{builder.constant(Tensor::list(own))};
    for (const NodeId id : editor.model().nodes(graph))
        if (isOneOf(editor.model()[id], {"If", "Loop", "Scan"}))
            terms.push_back(countsInside(editor, builder, id, traced));
    return builder.op("Sum", terms);
}

} // namespace

ValueId traceBranches(Editor& editor, const std::vector<GraphId>& graphs) {
    return countsOf(editor, mainGraph, graphs);
}

} // namespace netsmith
