#include "app/cli/Common.h"
#include "core/Text.h"
#include "core/analysis/Cost.h"

namespace netsmith::cli {
namespace {

class Inspect final : public Command {
public:
    std::string name() const override { return "inspect"; }
    std::string help() const override { return "Describe a model and list its problems"; }
    std::vector<Option> options() override { return {modelArgument(m_model)}; }

    Result run(const Context& context) override {
        const History history(m_model, context.progress);
        Result result{.json = Json::object()};
        describeModel(history.model(), result);
        describePorts("inputs", history.model()[mainGraph].inputs, history, result);
        describePorts("outputs", history.model()[mainGraph].outputs, history, result);
        describeCost(costOf(history.model(), history.shapes()), result);
        describeOperators(history.model(), result);
        describeProblems(*history.current().problems, result);
        return result;
    }

private:
    static void addLine(Result& result, std::string label, const std::string& text) {
        label.resize(12, ' ');
        result.text += label + text + "\n";
    }

    static void describeModel(const Model& model, Result& result) {
        const ModelInfo& info = model.info();
        const std::string producer(trimmed(info.producer + " " + info.producerVersion));
        result.json = {{"producer", producer},
                       {"ir_version", info.irVersion},
                       {"opsets", Json::object()},
                       {"metadata", Json::object()}};
        std::vector<std::string> opsets;
        for (const auto& [domain, version] : info.opsets) {
            const std::string shown = domain.empty() ? "ai.onnx" : domain;
            result.json["opsets"][shown] = version;
            opsets.push_back(shown + " " + std::to_string(version));
        }
        for (const auto& [key, value] : info.metadata)
            result.json["metadata"][key] = value;
        if (!producer.empty()) addLine(result, "producer", producer);
        addLine(result, "opsets", join(opsets) + " (IR " + std::to_string(info.irVersion) + ")");
    }

    static void describePorts(const std::string& side, const std::vector<Port>& ports, const History& history,
                              Result& result) {
        Json& list = result.json[side] = Json::array();
        for (const Port& port : ports) {
            if (side == "inputs" && !history.model().isInput(port.value)) continue;
            const Type& inferred = history.shapes()[port.value];
            const Type& type = port.type.shape || !inferred.known() ? port.type : inferred;
            const std::string& name = history.model()[port.value].name;
            addLine(result, list.empty() ? side : "", name + "  " + toText(type));
            list.push_back({{"name", name}});
            list.back().update(toJson(type));
        }
    }

    static void describeCost(const Cost& cost, Result& result) {
        result.json["parameters"] = cost.parameters;
        result.json["weight_bytes"] = cost.weightBytes;
        result.json["macs"] = cost.macs ? Json(*cost.macs) : Json();
        addLine(result, "parameters", toCountText(cost.parameters) + " (" + toByteText(cost.weightBytes) + ")");
        addLine(result, "MACs", cost.macs ? toCountText(*cost.macs) : "unknown: they depend on the inputs");
    }

    static void describeOperators(const Model& model, Result& result) {
        std::map<std::string, std::int64_t> counts;
        const std::vector<NodeId> nodes = model.nodes();
        for (const NodeId node : nodes)
            ++counts[model[node].op];
        const std::size_t nested = model.allNodes().size() - nodes.size();
        result.json["nodes"] = nodes.size();
        result.json["nested_nodes"] = nested;
        result.json["operators"] = counts;
        addLine(result, "nodes",
                std::to_string(nodes.size()) +
                    (nested > 0 ? msg(", and %1 in subgraphs and functions", nested).text() : ""));
        std::vector<std::pair<std::string, std::int64_t>> sorted(counts.begin(), counts.end());
        std::ranges::stable_sort(sorted, std::greater(), &decltype(sorted)::value_type::second);
        for (const auto& [op, count] : sorted)
            addLine(result, "", std::to_string(count) + " " + op);
    }

    static void describeProblems(const std::vector<Problem>& problems, Result& result) {
        Json& list = result.json["problems"] = Json::array();
        for (const Problem& problem : problems) {
            const std::string severity = problem.severity == Problem::Severity::Error ? "error" : "warning";
            list.push_back({{"severity", severity}, {"message", problem.message.text()}});
            addLine(result, severity, problem.message.text());
        }
    }

    std::filesystem::path m_model;
};

} // namespace

std::unique_ptr<Command> inspectCommand() {
    return std::make_unique<Inspect>();
}

} // namespace netsmith::cli
