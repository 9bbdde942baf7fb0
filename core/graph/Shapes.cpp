#include "core/graph/Shapes.h"

#include "core/Limits.h"
#include "core/graph/Inference.h"

#include <utility>

namespace netsmith {
namespace {

using Facts = Shapes::Facts;

Facts factsOf(const Weight& weight) {
    return {.type = Type::tensor(weight.type(), weight.shape()), .contents = contentsOf(weight)};
}

/// Of a value that is neither computed nor fed.
Facts givenFacts(const Value& value) {
    return value.weight ? factsOf(*value.weight) : Facts();
}

/// Files reuse one symbol for sizes that differ, such as "None" for every open one.
Type withoutRepeatedSymbols(Type type) {
    if (!type.shape) return type;
    const Shape declared = *type.shape;
    for (Dim& dim : *type.shape)
        if (!dim.named() || std::ranges::count(declared, dim) > 1) dim.symbol.clear();
    return type;
}

/// What the file says of a value that cannot be inferred. Its symbols prove nothing.
Type declaredType(const Model& model, ValueId value) {
    Type type = model[value].declared.value_or(Type());
    if (!type.known() && model.isOutput(value))
        for (const Port& port : model[model[value].graph].outputs)
            if (port.value == value) type = port.type;
    if (type.shape)
        for (Dim& dim : *type.shape)
            dim.symbol.clear();
    return type;
}

/// The node of a function's body, with the attributes that the call gives it.
Node withAttributesOf(const Node& call, Node node) {
    std::vector<Attribute> attributes;
    for (Attribute& attribute : node.attributes) {
        if (attribute.reference.empty())
            attributes.push_back(std::move(attribute));
        else if (const Attribute* given = call.attribute(attribute.reference))
            attributes.push_back({attribute.name, given->value});
    }
    node.attributes = std::move(attributes);
    return node;
}

} // namespace

Shapes::Shapes(const Model& model, InputTypes inputs, Progress& progress) : m_inputs(std::move(inputs)) {
    m_facts.resize(model.valueCapacity());
    inferGraph(model, mainGraph, mainInputs(model), progress);
}

const Facts& Shapes::facts(ValueId value) const {
    static const Facts nothing;
    return value && std::cmp_less(value.index, m_facts.size()) && m_facts[value.index] ? *m_facts[value.index]
                                                                                       : nothing;
}

const Type& Shapes::operator[](ValueId value) const {
    return facts(value).type;
}

const Contents* Shapes::contents(ValueId value) const {
    const std::optional<Contents>& contents = facts(value).contents;
    return contents ? &*contents : nullptr;
}

std::optional<Tensor> Shapes::tensor(ValueId value) const {
    const Facts& known = facts(value);
    return known.contents ? toTensor(*known.contents, known.type) : std::nullopt;
}

bool Shapes::set(ValueId value, Facts newFacts) {
    if (std::optional<Shape>& shape = newFacts.type.shape)
        for (std::size_t axis = 0; axis < shape->size(); ++axis)
            if (Dim& dim = (*shape)[axis]; !dim.known() && dim.symbol.empty())
                dim = "?" + std::to_string(value.index) + "." + std::to_string(axis);
    if (facts(value) == newFacts) return false;
    if (std::cmp_greater_equal(value.index, m_facts.size())) m_facts.resize(value.index + 1);
    m_facts[value.index] = std::make_shared<const Facts>(std::move(newFacts));
    return true;
}

void Shapes::noteWeight(const Model& model, ValueId value) {
    if (const std::optional<Weight>& weight = model[value].weight) set(value, factsOf(*weight));
}

std::vector<Facts> Shapes::mainInputs(const Model& model) const {
    std::vector<Facts> inputs;
    for (const Port& port : model[mainGraph].inputs) {
        if (!model.isInput(port.value)) continue;
        const auto given = m_inputs.find(port.value);
        inputs.push_back({given != m_inputs.end() ? given->second : withoutRepeatedSymbols(port.type)});
    }
    return inputs;
}

std::vector<Facts> Shapes::inferGraph(const Model& model, GraphId graph, const std::vector<Facts>& inputs,
                                      Progress& progress) {
    std::size_t next = 0;
    for (const Port& port : model[graph].inputs) {
        if (!model.isInput(port.value)) continue;
        Facts given = next < inputs.size() ? inputs[next] : Facts();
        ++next;
        if (!given.type.known() || (!given.type.shape && given.type.kind == port.type.kind && port.type.shape))
            given.type = withoutRepeatedSymbols(port.type);
        set(port.value, std::move(given));
    }
    for (const ValueId value : model.values(graph))
        if (!model.producer(value) && !model.isInput(value)) set(value, givenFacts(model[value]));
    for (const NodeId node : model.nodes(graph)) {
        progress.check();
        infer(model, node);
    }
    std::vector<Facts> outputs;
    for (const ValueId value : model.outputs(graph))
        outputs.push_back(facts(value));
    return outputs;
}

std::vector<Facts> Shapes::inferCall(const Model& model, const Node& caller, GraphId function) {
    const auto callsIt = [&](const Node& call) { return model.function(call) == function; };
    if (std::ranges::any_of(m_calls, callsIt)) throw Error(msg("The function '%1' calls itself.", caller.op));
    if (m_calls.size() >= limits::graphNesting)
        throw Error(msg("Functions are nested more than %1 deep.", limits::graphNesting));

    std::vector<Facts> inputs;
    inputs.reserve(caller.inputs.size());
    for (const ValueId input : caller.inputs)
        inputs.push_back(facts(input));
    m_calls.push_back(caller);
    m_calls.back().attributes.append_range(model[function].function->defaultAttributes);
    std::vector<Facts> outputs = inferGraph(model, function, inputs);
    m_calls.pop_back();

    // A size that was named inside the body may differ from call to call.
    const auto isPassedIn = [&](const Dim& dim) {
        return std::ranges::any_of(inputs, [&](const Facts& input) {
            return input.type.shape && std::ranges::contains(*input.type.shape, dim);
        });
    };
    for (Facts& output : outputs) {
        if (output.type.shape)
            for (Dim& dim : *output.type.shape)
                if (!dim.named() && !isPassedIn(dim)) dim.symbol.clear();
        if (output.contents)
            for (Term& term : *output.contents)
                if (!term.real() && !term.toDim().named() && !isPassedIn(term.toDim())) term = {};
    }
    return outputs;
}

std::vector<Facts> Shapes::inferOutputs(const Model& model, const Node& node) {
    if (const GraphId function = model.function(node)) return inferCall(model, node, function);

    std::vector<GraphId> unvisited = node.subgraphs();
    const BodyInference inferBody = [&](GraphId body, const std::vector<Type>& inputs) {
        std::erase(unvisited, body);
        std::vector<Facts> given;
        given.reserve(inputs.size());
        for (const Type& type : inputs)
            given.push_back({type});
        std::vector<Type> outputs;
        for (Facts& output : inferGraph(model, body, given))
            outputs.push_back(std::move(output.type));
        return outputs;
    };
    const onnx::OpSchema* schema = findSchema(node.op, versionOf(model.opsets(node.graph), node.domain), node.domain);
    std::vector<Type> types =
        schema != nullptr ? inferWithSchema(*schema, model, node, *this, inferBody) : inferContribution(node, *this);
    while (!unvisited.empty())
        inferBody(unvisited.back(), {});

    std::vector<Facts> outputs;
    outputs.reserve(types.size());
    for (Type& type : types)
        outputs.push_back({std::move(type)});
    if (outputs.empty() || !node.isStandard()) return outputs;

    const std::optional<Tensor> condition = node.op == "If" ? tensor(node.input(0)) : std::nullopt;
    if (condition && condition->size() == 1) {
        const auto* taken =
            node.find<GraphId>(condition->toVector<std::int64_t>().front() != 0 ? "then_branch" : "else_branch");
        outputs.clear();
        for (const ValueId value : model.outputs(*taken))
            outputs.push_back(facts(value));
    } else if (node.op == "Constant") {
        const auto* given = node.find<Weight>("value");
        if (const auto* list = node.find<std::vector<std::int64_t>>("value_ints"))
            outputs.front() = factsOf(Tensor::list(*list));
        else if (const std::optional<Weight> weight = given != nullptr ? *given : model.constant(node.output()))
            outputs.front() = factsOf(*weight);
    } else {
        refineShape(node, *this, outputs.front().type);
        outputs.front().contents = inferContents(node, *this, outputs.front().type);
    }
    return outputs;
}

bool Shapes::infer(const Model& model, NodeId id) {
    const Node& node = model[id];
    std::vector<Facts> outputs;
    m_failures.erase(id);
    try {
        outputs =
            m_calls.empty() ? inferOutputs(model, node) : inferOutputs(model, withAttributesOf(m_calls.back(), node));
    } catch (const Error& error) {
        m_failures[id] = error.message();
    } catch (const std::out_of_range&) {
        m_failures[id] = msg("An axis or an index is out of range.");
    }
    outputs.resize(node.outputs.size());
    bool changed = false;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (!node.outputs[i]) continue;
        if (!outputs[i].type.known() && !m_failures.contains(id))
            outputs[i].type = declaredType(model, node.outputs[i]);
        changed = set(node.outputs[i], std::move(outputs[i])) || changed;
    }
    return changed;
}

void Shapes::update(const Model& model, const Patch& patch) {
    std::vector<bool> stale(model.nodeCapacity());
    bool reachesFunction = false;
    const auto markGraph = [&](GraphId graph) {
        if (graph == mainGraph || !model.contains(graph)) return;
        const NodeId outer = model.ancestorIn(mainGraph, model.owner(graph));
        if (outer) stale[outer.index] = true;
        reachesFunction = reachesFunction || !outer;
    };
    const auto markNode = [&](NodeId node) {
        stale[node.index] = true;
        markGraph(model[node].graph);
    };
    const auto markReaders = [&](ValueId value) {
        if (!model.contains(value)) return;
        for (const Use& use : model.uses(value))
            markNode(use.node);
    };
    const auto renew = [&](ValueId value) {
        if (!model.contains(value)) {
            if (value) set(value, {});
        } else if (model[value].graph != mainGraph) {
            markGraph(model[value].graph);
        } else if (const NodeId producer = model.producer(value)) {
            markNode(producer);
        } else if (!model.isInput(value) && set(value, givenFacts(model[value]))) {
            markReaders(value);
        }
    };

    for (const Change<Graph>& change : patch.graphs) {
        markGraph(change.id);
        reachesFunction = reachesFunction || (change.before && change.before->function);
        for (const Graph* graph : {change.before.get(), change.after.get()})
            for (const auto ports : {&Graph::inputs, &Graph::outputs})
                if (graph != nullptr) std::ranges::for_each(graph->*ports, renew, &Port::value);
    }
    for (const Change<Value>& change : patch.values)
        renew(change.id);
    for (const Change<Node>& change : patch.nodes) {
        if (model.contains(change.id))
            markNode(change.id);
        else
            m_failures.erase(change.id);
        if (!change.before) continue;
        markGraph(change.before->graph);
        std::ranges::for_each(change.before->outputs, renew);
    }
    const bool newOpsets = !patch.infos.empty() && patch.infos.front().before->opsets != model.info().opsets;
    if (reachesFunction || newOpsets) {
        *this = Shapes(model, m_inputs);
        return;
    }

    const std::vector<ValueId> inputs = model.inputs();
    std::vector<Facts> given = mainInputs(model);
    for (std::size_t i = 0; i < inputs.size(); ++i)
        if (set(inputs[i], std::move(given[i]))) markReaders(inputs[i]);
    for (const NodeId node : model.nodes())
        if (stale[node.index] && infer(model, node)) std::ranges::for_each(model[node].outputs, markReaders);
}

} // namespace netsmith
