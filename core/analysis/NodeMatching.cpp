#include "core/analysis/NodeMatching.h"

#include <array>
#include <ranges>
#include <unordered_map>

namespace netsmith {
namespace {

/// 0 stands for no evidence.
using Hash = std::size_t;

Hash mix(Hash seed, Hash value) {
    const std::array pair{seed, value};
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(pair.data()), sizeof pair}) | 1U;
}

Hash mix(Hash seed, std::string_view text) {
    return mix(seed, std::hash<std::string_view>()(text));
}

/// What tells one node from others.
struct Evidence {
    Hash weights = 0;
    Hash namesInPlace = 0;
    Hash upstream = 0;
    Hash downstream = 0;
    Hash name = 0;
    Hash outputName = 0;
    Hash wholePlace = 0;
    Hash settings = 0;
};

/// One model, with the evidence on its nodes.
class Side {
public:
    Side(const Model& model, std::vector<NodeId>& partners)
        : m_model(model), m_partners(partners), m_evidence(model.nodeCapacity()) {
        m_partners.resize(model.nodeCapacity());
    }

    const Model& model() const { return m_model; }
    NodeId& partner(NodeId node) { return m_partners[node.index]; }
    bool isFree(NodeId node) const { return node && m_evidence[node.index].settings != 0 && !m_partners[node.index]; }
    Hash evidence(NodeId node, Hash Evidence::* kind) const { return m_evidence[node.index].*kind; }

    std::vector<NodeId> study(GraphId graph, Progress& progress) {
        std::vector<NodeId> nodes = comparedNodes(m_model, graph);
        for (const NodeId node : nodes) {
            progress.check();
            studyInputs(node);
        }
        for (const NodeId node : std::views::reverse(nodes))
            studyReaders(node);
        return nodes;
    }

private:
    /// Small weights are too often equal to tell nodes apart.
    static Hash sampleOf(const Weight& weight) {
        constexpr std::int64_t sampled = 16;
        if (!weight.source().fault().empty() || weight.size() < sampled / 2) return 0;
        const Tensor sample = weight.loadRange(0, std::min(sampled, weight.size()));
        return mix(0, {reinterpret_cast<const char*>(sample.bytes().data()), sample.bytes().size()});
    }

    void studyInputs(NodeId id) {
        const Node& node = m_model[id];
        Evidence& found = m_evidence[id.index];
        const Hash op = mix(0, node.op);
        const std::string_view output = node.output() ? std::string_view(m_model[node.output()].name) : "";
        found.name = node.name.empty() ? 0 : mix(op, node.name);
        found.outputName = mix(op, output);
        found.namesInPlace = mix(found.name, output);
        found.settings = op;
        for (const Attribute& attribute : node.attributes)
            found.settings ^= mix(mix(0, attribute.name), toText(attribute)) << 1U;
        for (const ValueId input : node.inputs) {
            if (const std::optional<Weight> weight = m_model.constant(input)) {
                found.settings = mix(found.settings, toText(weight->shape()));
                if (const Hash sample = sampleOf(*weight)) found.weights = mix(found.weights + op, sample);
            } else if (const NodeId producer = input ? m_model.producer(input) : NodeId()) {
                found.upstream = mix(found.upstream, m_evidence[producer.index].upstream);
                found.namesInPlace = mix(found.namesInPlace, m_model[producer].op);
            }
        }
        found.upstream = mix(found.upstream, found.settings);
    }

    void studyReaders(NodeId id) {
        Evidence& found = m_evidence[id.index];
        Hash readers = 0;
        for (const ValueId output : m_model[id].outputs)
            for (const Use& use : output ? m_model.uses(output) : std::span<const Use>())
                readers += mix(m_evidence[use.node.index].downstream, use.slot);
        found.downstream = mix(readers, found.settings);
        found.wholePlace = mix(found.upstream, found.downstream);
    }

    const Model& m_model;
    std::vector<NodeId>& m_partners;
    std::vector<Evidence> m_evidence;
};

/// Nodes of both models, sorted by some hash.
using Groups = std::unordered_map<Hash, std::pair<std::vector<NodeId>, std::vector<NodeId>>>;

class Matcher {
public:
    Matcher(const Model& first, const Model& second, Progress& progress)
        : m_first(first, m_result.partnerOfFirst), m_second(second, m_result.partnerOfSecond), m_progress(progress) {}

    NodeMatching run() {
        m_result.graphs.emplace_back(mainGraph, mainGraph);
        for (const GraphId graph : m_first.model().graphs()) {
            const Graph& part = m_first.model()[graph];
            if (!part.function) continue;
            const Node call{.op = part.name, .domain = part.function->domain, .overload = part.function->overload};
            if (const GraphId partner = m_second.model().function(call)) m_result.graphs.emplace_back(graph, partner);
        }
        // Matching nodes adds their subgraphs to the list.
        for (std::size_t next = 0; next < m_result.graphs.size();) {
            const auto [first, second] = m_result.graphs[next++];
            matchGraphs(first, second);
        }
        return std::move(m_result);
    }

private:
    void matchGraphs(GraphId first, GraphId second) {
        const std::vector<NodeId> firstNodes = m_first.study(first, m_progress);
        const std::vector<NodeId> secondNodes = m_second.study(second, m_progress);
        const auto matchBy = [&](Hash Evidence::* kind, bool inOrder = false) {
            Groups groups;
            for (const NodeId node : firstNodes)
                if (m_first.isFree(node)) groups[m_first.evidence(node, kind)].first.push_back(node);
            for (const NodeId node : secondNodes)
                if (m_second.isFree(node)) groups[m_second.evidence(node, kind)].second.push_back(node);
            groups.erase(0);
            matchGroups(groups, inOrder);
        };
        for (const auto kind : {&Evidence::weights, &Evidence::namesInPlace, &Evidence::wholePlace, &Evidence::upstream,
                                &Evidence::downstream, &Evidence::name, &Evidence::outputName}) {
            matchBy(kind);
            spread();
        }
        matchPorts(first, second);
        spread();
        matchBy(&Evidence::settings);
        spread();
        matchBy(&Evidence::wholePlace, true);
        spread();
    }

    void matchPorts(GraphId first, GraphId second) {
        for (const auto& [a, b] : pairUp(m_first.model().inputs(first), m_second.model().inputs(second))) {
            m_result.inputs[a] = b;
            matchReaders(a, b);
        }
        for (const auto& [a, b] : pairUp(m_first.model().outputs(first), m_second.model().outputs(second)))
            match(m_first.model().producer(a), m_second.model().producer(b));
    }

    /// By name, and what is left in order.
    std::vector<std::pair<ValueId, ValueId>> pairUp(std::vector<ValueId> first, std::vector<ValueId> second) const {
        std::vector<std::pair<ValueId, ValueId>> pairs;
        std::erase_if(first, [&](ValueId a) {
            const auto b = std::ranges::find_if(
                second, [&](ValueId other) { return m_second.model()[other].name == m_first.model()[a].name; });
            if (b == second.end()) return false;
            pairs.emplace_back(a, *b);
            second.erase(b);
            return true;
        });
        for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i)
            pairs.emplace_back(first[i], second[i]);
        return pairs;
    }

    void matchGroups(const Groups& groups, bool inOrder) {
        std::vector<std::pair<NodeId, NodeId>> pairs;
        for (const auto& [first, second] : std::views::values(groups))
            if (inOrder || (first.size() == 1 && second.size() == 1))
                for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i)
                    pairs.emplace_back(first[i], second[i]);
        std::ranges::sort(pairs);
        for (const auto& [first, second] : pairs)
            match(first, second);
    }

    void match(NodeId first, NodeId second) {
        if (!m_first.isFree(first) || !m_second.isFree(second)) return;
        const Node& a = m_first.model()[first];
        const Node& b = m_second.model()[second];
        if (a.op != b.op || (a.domain != b.domain && !(a.isStandard() && b.isStandard()))) return;
        m_first.partner(first) = second;
        m_second.partner(second) = first;
        m_fresh.push_back(first);
        for (const Attribute& attribute : a.attributes) {
            const auto* body = a.find<GraphId>(attribute.name);
            const auto* partner = b.find<GraphId>(attribute.name);
            if (body != nullptr && partner != nullptr && *body && *partner)
                m_result.graphs.emplace_back(*body, *partner);
        }
    }

    void matchReaders(ValueId first, ValueId second) {
        if (!first || !second) return;
        Groups groups;
        for (const Use& use : m_first.model().uses(first))
            if (m_first.isFree(use.node)) groups[mix(use.slot, m_first.model()[use.node].op)].first.push_back(use.node);
        for (const Use& use : m_second.model().uses(second))
            if (m_second.isFree(use.node))
                groups[mix(use.slot, m_second.model()[use.node].op)].second.push_back(use.node);
        matchGroups(groups, false);
    }

    void spread() {
        for (std::size_t next = 0; next < m_fresh.size();) {
            const NodeId first = m_fresh[next++];
            const Node& a = m_first.model()[first];
            const Node& b = m_second.model()[m_first.partner(first)];
            for (std::size_t slot = 0; slot < a.outputs.size(); ++slot)
                matchReaders(a.output(slot), b.output(slot));
            for (std::size_t slot = 0; slot < a.inputs.size(); ++slot)
                if (a.input(slot) && b.input(slot))
                    match(m_first.model().producer(a.input(slot)), m_second.model().producer(b.input(slot)));
        }
        m_fresh.clear();
    }

    NodeMatching m_result;
    Side m_first;
    Side m_second;
    Progress& m_progress;
    /// Matches whose neighbours have not been looked at.
    std::vector<NodeId> m_fresh;
};

} // namespace

ValueId NodeMatching::partnerOf(ValueId value, const Model& first, const Model& second) const {
    if (const auto input = inputs.find(value); input != inputs.end()) return input->second;
    const NodeId producer = first.producer(value);
    if (!producer || !partnerOfFirst[producer.index]) return {};
    const std::vector<ValueId>& outputs = first[producer].outputs;
    return second[partnerOfFirst[producer.index]].output(std::ranges::find(outputs, value) - outputs.begin());
}

NodeMatching matchNodes(const Model& first, const Model& second, Progress& progress) {
    return Matcher(first, second, progress).run();
}

std::vector<NodeId> comparedNodes(const Model& model, GraphId graph) {
    std::vector<NodeId> nodes = model.nodes(graph);
    std::erase_if(nodes, [&](NodeId node) {
        const ValueId output = model[node].output();
        return model[node].is("Constant") && model.constant(output) && !model.uses(output).empty();
    });
    return nodes;
}

} // namespace netsmith
