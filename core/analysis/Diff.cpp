#include "core/analysis/Diff.h"

#include "core/Text.h"
#include "core/analysis/NodeMatching.h"
#include "core/graph/Operators.h"

#include <cmath>
#include <ranges>
#include <set>

namespace netsmith {
namespace {

using Kind = NodeDifference::Kind;

std::string typeText(const Weight& weight) {
    return toText(Type::tensor(weight.type(), weight.shape()));
}

/// Empty if the weights are equal. Reads them a piece at a time.
Message weightChange(const Weight& first, const Weight& second, Progress& progress) {
    if (&first.source() == &second.source()) return {};
    if (first.type() != second.type() || first.shape() != second.shape())
        return msg("%1 → %2", typeText(first), typeText(second));
    if (!isFloat(first.type()) && !isInteger(first.type()))
        return first == second ? Message() : msg("its values differ");

    const std::int64_t chunk = bitsOf(first.type()) >= 8 ? 1 << 20 : first.size();
    bool equal = true;
    std::int64_t changed = 0;
    double largest = 0;
    for (std::int64_t done = 0; done < first.size(); done += chunk) {
        progress.check();
        const std::int64_t count = std::min(chunk, first.size() - done);
        const Tensor a = first.loadRange(done, count);
        const Tensor b = second.loadRange(done, count);
        if (a == b) continue;
        equal = false;
        const Tensor from = a.cast(DataType::Float64);
        const Tensor to = b.cast(DataType::Float64);
        for (const auto [x, y] : std::views::zip(from.values<double>(), to.values<double>())) {
            changed += x == y || (std::isnan(x) && std::isnan(y)) ? 0 : 1;
            largest = std::fmax(largest, std::abs(x - y));
        }
    }
    if (equal) return {};
    if (first.size() == 1)
        return msg("%1 → %2", first.load().toVector<double>().front(), second.load().toVector<double>().front());
    return msg("%1 of %2 values differ, by up to %3", changed, first.size(), largest);
}

/// Named things of two models, as text.
using Properties = std::map<std::string, std::string>;

void compareProperties(const Message& what, const Properties& first, const Properties& second,
                       std::vector<Message>& changes) {
    const auto brief = [](const std::string& text) {
        return text.size() > 200 ? "(" + toByteText(static_cast<double>(text.size())) + ")" : text;
    };
    for (const auto& [name, value] : first) {
        const auto other = second.find(name);
        if (other == second.end())
            changes.push_back(msg("%1 '%2' was removed", what, name));
        else if (other->second != value)
            changes.push_back(msg("%1 '%2': %3 → %4", what, name, brief(value), brief(other->second)));
    }
    for (const auto& [name, value] : second)
        if (!first.contains(name)) changes.push_back(msg("%1 '%2' was added: %3", what, name, brief(value)));
}

Properties portsOf(const Model& model, std::vector<Port> Graph::* side) {
    Properties ports;
    for (const Port& port : model[mainGraph].*side)
        if (side == &Graph::outputs || model.isInput(port.value)) ports[model[port.value].name] = toText(port.type);
    return ports;
}

Properties opsetsOf(const Model& model) {
    Properties opsets;
    for (const auto& [domain, version] : model.info().opsets)
        opsets[domain.empty() ? "ai.onnx" : domain] = std::to_string(version);
    return opsets;
}

Properties metadataOf(const Model& model) {
    const ModelInfo& info = model.info();
    Properties entries(info.metadata.begin(), info.metadata.end());
    entries.insert({{"producer", std::string(trimmed(info.producer + " " + info.producerVersion))},
                    {"doc", info.doc},
                    {"domain", info.domain},
                    {"version", std::to_string(info.version)},
                    {"graph name", model[mainGraph].name}});
    return entries;
}

class Differ {
public:
    Differ(const Model& first, const Model& second, Progress& progress)
        : m_first(first), m_second(second), m_progress(progress), m_matching(matchNodes(first, second, progress)) {}

    ModelDiff run() {
        compareProperties(msg("Input"), portsOf(m_first, &Graph::inputs), portsOf(m_second, &Graph::inputs),
                          m_diff.model);
        compareProperties(msg("Output"), portsOf(m_first, &Graph::outputs), portsOf(m_second, &Graph::outputs),
                          m_diff.model);
        compareProperties(msg("Opset"), opsetsOf(m_first), opsetsOf(m_second), m_diff.model);
        compareProperties(msg("Metadata"), metadataOf(m_first), metadataOf(m_second), m_diff.model);
        for (const auto& [first, second] : m_matching.graphs)
            compareOutputs(first, second);

        for (const NodeId node : nodesOf(m_first))
            if (!m_matching.partnerOfFirst[node.index]) m_diff.nodes.push_back({.kind = Kind::Removed, .first = node});
        const std::vector<NodeId> nodes = nodesOf(m_second);
        for (std::int64_t i = 0; i < std::ssize(nodes); ++i) {
            if (i % 64 == 0) m_progress.report(msg("Comparing nodes"), i, std::ssize(nodes));
            if (const NodeId partner = m_matching.partnerOfSecond[nodes[i].index])
                compareNodes(partner, nodes[i]);
            else
                m_diff.nodes.push_back({.kind = Kind::Added, .second = nodes[i]});
        }
        return std::move(m_diff);
    }

private:
    static std::vector<NodeId> nodesOf(const Model& model) {
        std::vector<NodeId> nodes;
        for (const GraphId graph : model.graphs())
            nodes.append_range(comparedNodes(model, graph));
        return nodes;
    }

    static Message sourceOf(const Model& model, ValueId value) {
        if (!value) return msg("nothing");
        if (const std::optional<Weight> weight = model.constant(value)) return msg("a weight %1", typeText(*weight));
        const NodeId producer = model.producer(value);
        if (!producer) return msg("'%1'", model[value].name);
        return msg("%1 '%2'", model[producer].op,
                   model[producer].outputs.size() > 1 ? model[value].name : model.displayName(producer));
    }

    /// Empty if both values come from the same place, or are equal weights.
    Message sourceChange(ValueId first, ValueId second) const {
        const std::optional<Weight> a = m_first.constant(first);
        const std::optional<Weight> b = m_second.constant(second);
        if (a && b) return weightChange(*a, *b, m_progress);
        if (first && second ? m_matching.partnerOf(first, m_first, m_second) == second : !first && !second) return {};
        const Message from = sourceOf(m_first, first);
        const Message to = sourceOf(m_second, second);
        const bool unconnected = first && second && !m_first.producer(first) && !m_second.producer(second);
        return unconnected && from == to ? Message() : msg("%1 → %2", from, to);
    }

    void compareOutputs(GraphId first, GraphId second) {
        for (const auto [a, b] : std::views::zip(m_first.outputs(first), m_second.outputs(second)))
            if (const Message change = sourceChange(a, b); !change.empty())
                m_diff.model.push_back(msg("The source of output '%1': %2", m_second[b].name, change));
    }

    /// An attribute that is left out has its default.
    static std::optional<Attribute> effective(const Model& model, const Node& node, const std::string& name) {
        if (const Attribute* given = node.attribute(name)) return *given;
        const OperatorInfo* info = findOperator(model, node);
        const OperatorInfo::AttributeInfo* known = info != nullptr ? info->attribute(name) : nullptr;
        if (known == nullptr || !known->hasDefault) return std::nullopt;
        return Attribute{name, known->value};
    }

    Message attributeChange(const std::optional<Attribute>& a, const std::optional<Attribute>& b) const {
        const auto shown = [](const std::optional<Attribute>& attribute) {
            return attribute ? Message::literal(toText(*attribute)) : msg("not set");
        };
        if (a && b && a->reference == b->reference && a->value.index() == b->value.index()) {
            if (const auto* weight = std::get_if<Weight>(&a->value))
                return weightChange(*weight, std::get<Weight>(b->value), m_progress);
            const bool isGraph =
                std::holds_alternative<GraphId>(a->value) || std::holds_alternative<std::vector<GraphId>>(a->value);
            if (isGraph || a->value == b->value) return {};
        }
        return msg("%1 → %2", shown(a), shown(b));
    }

    void compareNodes(NodeId first, NodeId second) {
        const Node& a = m_first[first];
        const Node& b = m_second[second];
        m_diff.matches.emplace_back(first, second);
        m_diff.renamed += a.name != b.name ? 1 : 0;

        std::vector<Message> details;
        std::set<std::string> names;
        for (const Node* node : {&a, &b})
            names.insert_range(std::views::transform(node->attributes, &Attribute::name));
        for (const std::string& name : names)
            if (const Message change = attributeChange(effective(m_first, a, name), effective(m_second, b, name));
                !change.empty())
                details.push_back(msg("Attribute %1: %2", name, change));
        for (std::size_t slot = 0; slot < std::max(a.inputs.size(), b.inputs.size()); ++slot) {
            const Message change = sourceChange(a.input(slot), b.input(slot));
            if (change.empty()) continue;
            const bool isWeight = m_first.constant(a.input(slot)) && m_second.constant(b.input(slot));
            details.push_back(isWeight ? msg("Weight '%1': %2", m_second[b.input(slot)].name, change)
                                       : msg("Input %1: %2", slot, change));
        }
        if (a.outputs.size() != b.outputs.size())
            details.push_back(msg("Outputs: %1 → %2", a.outputs.size(), b.outputs.size()));
        if (!details.empty()) m_diff.nodes.push_back({Kind::Changed, first, second, std::move(details)});
    }

    const Model& m_first;
    const Model& m_second;
    Progress& m_progress;
    NodeMatching m_matching;
    ModelDiff m_diff;
};

} // namespace

std::string_view toText(Kind kind) {
    constexpr std::array<std::string_view, 3> names{"added", "removed", "changed"};
    return names[static_cast<std::size_t>(kind)];
}

ModelDiff diffModels(const Model& first, const Model& second, Progress& progress) {
    progress.report(msg("Matching nodes"));
    return Differ(first, second, progress).run();
}

} // namespace netsmith
