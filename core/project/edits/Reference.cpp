#include "core/project/edits/Reference.h"

#include "core/Text.h"

namespace netsmith {
namespace {

/// A Constant node and an initializer are the same thing to us, since exporters differ in which they write.
std::string sourceKind(const Model& model, ValueId value) {
    if (!value) return "none";
    const NodeId producer = model.producer(value);
    if (producer) return model[producer].is("Constant") ? "weight" : model[producer].op;
    if (model[value].weight) return "weight";
    return model.isInput(value) ? "input" : "none";
}

std::vector<std::string> feeders(const Model& model, NodeId node) {
    std::vector<std::string> kinds;
    if (node)
        for (const ValueId input : model[node].inputs)
            if (std::string kind = sourceKind(model, input); kind != "weight" && kind != "none")
                kinds.push_back(std::move(kind));
    return kinds;
}

std::vector<std::string> readers(const Model& model, std::span<const ValueId> values) {
    std::vector<std::string> kinds;
    for (const ValueId value : values) {
        if (!value) continue;
        if (model.isOutput(value)) kinds.emplace_back("output");
        for (const Use& use : model.uses(value))
            if (!std::ranges::contains(kinds, model[use.node].op)) kinds.push_back(model[use.node].op);
    }
    std::ranges::sort(kinds);
    return kinds;
}

/// How one kind of part answers to a reference.
struct Nodes {
    using Part = NodeId;

    const Model& model;

    std::vector<NodeId> all(GraphId graph) const { return model.nodes(graph); }
    const std::string& name(NodeId id) const { return model[id].name; }
    const std::string& op(NodeId id) const { return model[id].op; }
    std::string_view output(NodeId id) const {
        return model[id].output() ? std::string_view(model[model[id].output()].name) : "";
    }
    std::vector<std::string> after(NodeId id) const { return feeders(model, id); }
    std::vector<std::string> before(NodeId id) const { return readers(model, model[id].outputs); }
    static Message describe(const Reference& wanted) {
        return wanted.op.empty() ? msg("node '%1'", wanted.label()) : msg("%1 node '%2'", wanted.op, wanted.label());
    }
};

struct Values {
    using Part = ValueId;

    const Model& model;

    std::vector<ValueId> all(GraphId graph) const { return model.values(graph); }
    const std::string& name(ValueId id) const { return model[id].name; }
    std::string op(ValueId id) const { return sourceKind(model, id); }
    static std::string_view output(ValueId /*id*/) { return {}; }
    std::vector<std::string> after(ValueId id) const { return feeders(model, model.producer(id)); }
    std::vector<std::string> before(ValueId id) const { return readers(model, {&id, 1}); }
    static Message describe(const Reference& wanted) { return msg("tensor '%1'", wanted.label()); }
};

/// The parts that fit a reference, by how well.
template <class Parts>
struct Candidates {
    /// By name, type and surroundings.
    std::vector<typename Parts::Part> exact;
    /// By type and surroundings only.
    std::vector<typename Parts::Part> renamed;
    /// By name only.
    std::vector<typename Parts::Part> moved;

    Candidates(const Parts& parts, const Reference& wanted) {
        const auto fits = [&](auto id) {
            return (wanted.op.empty() || parts.op(id) == wanted.op) &&
                   (!wanted.after || parts.after(id) == *wanted.after) &&
                   (!wanted.before || parts.before(id) == *wanted.before);
        };
        const auto all = parts.all(findScope(parts.model, wanted.scope));
        const auto hasOutput = [&](auto id) { return !wanted.output.empty() && parts.output(id) == wanted.output; };
        for (const auto id : all)
            if (wanted.name.empty() && !wanted.output.empty() ? hasOutput(id) : parts.name(id) == wanted.name)
                (fits(id) ? exact : moved).push_back(id);
        if (std::ranges::any_of(exact, hasOutput)) std::erase_if(exact, std::not_fn(hasOutput));
        if (!exact.empty() || wanted.op.empty() || (!wanted.after && !wanted.before)) return;
        std::ranges::copy_if(all, std::back_inserter(renamed), fits);
        if (std::ranges::any_of(renamed, hasOutput)) std::erase_if(renamed, std::not_fn(hasOutput));
    }
};

template <class Parts>
Reference referenceTo(const Parts& parts, typename Parts::Part id) {
    Reference reference{.name = parts.name(id),
                        .op = parts.op(id),
                        .output = std::string(parts.output(id)),
                        .scope = scopeOf(parts.model, parts.model[id].graph),
                        .after = parts.after(id),
                        .before = parts.before(id)};
    const auto alike = Candidates(parts, reference).exact;
    if (alike.size() > 1) reference.occurrence = static_cast<int>(std::ranges::find(alike, id) - alike.begin()) + 1;
    return reference;
}

template <class Parts>
Parts::Part resolve(const Parts& parts, const Reference& wanted) {
    const auto [exact, renamed, moved] = Candidates(parts, wanted);
    if (exact.size() == 1) return exact.front();
    if (wanted.occurrence > 0 && wanted.occurrence <= std::ssize(exact)) return exact[wanted.occurrence - 1];
    if (!exact.empty())
        throw Error(msg("The %1 is ambiguous: the model has %2 of that name.", Parts::describe(wanted), exact.size()));

    // A part of the same name and type in other surroundings is as likely to be meant as one that fits them.
    const auto rival = std::ranges::find_if(moved, [&](auto id) { return parts.op(id) == wanted.op; });
    if (rival != moved.end())
        throw Error(msg("The %1 now comes after [%2] and before [%3], which differs from when the step was taken. If "
                        "it is still the "
                        "one, remove 'after' and 'before' from the step.",
                        Parts::describe(wanted), join(parts.after(*rival)), join(parts.before(*rival))));
    if (renamed.size() == 1) return renamed.front();
    if (renamed.empty()) throw Error(msg("The model has no %1.", Parts::describe(wanted)));
    std::vector<std::string> names;
    names.reserve(renamed.size());
    for (const auto id : renamed)
        names.push_back(parts.name(id).empty() ? std::string(parts.output(id)) : parts.name(id));
    throw Error(msg("The model has no %1, and it is ambiguous which takes its place: %2.", Parts::describe(wanted),
                    quotedList(names)));
}

} // namespace

void Reference::fields(Archive& archive) {
    archive.field("name", name);
    archive.field("op", op);
    archive.field("output", output);
    archive.field("scope", scope);
    archive.field("after", after);
    archive.field("before", before);
    archive.field("occurrence", occurrence, 0);
}

void Reference::transfer(Archive& archive) {
    const bool isBareName = archive.reading() ? archive.tree().kind == Tree::Kind::Scalar
                                              : op.empty() && output.empty() && scope.empty() && !after && !before;
    if (isBareName) return archive.transfer(name);
    struct Whole {
        Reference& reference;
        void fields(Archive& inner) const { reference.fields(inner); }
    } whole{*this};
    archive.transfer(whole);
}

NodeRef NodeRef::to(const Model& model, NodeId node) {
    return {referenceTo(Nodes{model}, node)};
}

NodeId NodeRef::find(const Model& model) const {
    return resolve(Nodes{model}, *this);
}

ValueRef ValueRef::to(const Model& model, ValueId value) {
    return value ? ValueRef{referenceTo(Values{model}, value)} : ValueRef();
}

ValueRef ValueRef::named(std::string name) {
    return {{.name = std::move(name)}};
}

ValueId ValueRef::find(const Model& model) const {
    return resolve(Values{model}, *this);
}

std::string scopeOf(const Model& model, GraphId graph) {
    if (const std::optional<Function>& function = model[graph].function)
        return function->domain + "." + model[graph].name + "(" + function->overload + ")";
    const NodeId owner = model.owner(graph);
    if (!owner) return {};
    const Node& node = model[owner];
    std::string scope = scopeOf(model, node.graph);
    scope += (scope.empty() ? "" : "/") + model.displayName(owner) + "/";
    for (const Attribute& attribute : node.attributes)
        if (const auto* body = std::get_if<GraphId>(&attribute.value); body != nullptr && *body == graph)
            return scope + attribute.name;
    const std::vector<GraphId> bodies = node.subgraphs();
    return scope + std::to_string(std::ranges::find(bodies, graph) - bodies.begin());
}

GraphId findScope(const Model& model, std::string_view scope) {
    if (scope.empty()) return mainGraph;
    std::vector<GraphId> graphs = model.graphs();
    std::erase_if(graphs, [&](GraphId graph) { return scopeOf(model, graph) != scope; });
    if (graphs.empty()) throw Error(msg("The model has no subgraph '%1'.", scope));
    if (graphs.size() > 1)
        throw Error(
            msg("The subgraph '%1' is ambiguous, since several nodes have that name. Rename one of them.", scope));
    return graphs.front();
}

} // namespace netsmith
