#include "core/analysis/Diff.h"

#include "app/cli/Common.h"
#include "core/io/ModelFile.h"
#include "core/project/edits/Reference.h"

namespace netsmith::cli {
namespace {

class Diff final : public Command {
public:
    std::string name() const override { return "diff"; }
    std::string help() const override { return "List the nodes, attributes and weights in which two models differ"; }

    std::vector<Option> options() override {
        return {
            {.names = "A", .variable = &m_first, .help = "An ONNX file", .required = true},
            {.names = "B", .variable = &m_second, .help = "The ONNX file to compare it with", .required = true},
        };
    }

    Result run(const Context& context) override {
        const Model first = loadModel(m_first, context.progress);
        const Model second = loadModel(m_second, context.progress);
        const ModelDiff diff = diffModels(first, second, context.progress);

        Result result{
            .json = {{"identical", diff.empty()}, {"matched", diff.matches.size()}, {"renamed", diff.renamed}}};
        for (const char* list : {"model", "added", "removed", "changed"})
            result.json[list] = Json::array();
        for (const Message& change : diff.model) {
            result.json["model"].push_back(change.text());
            result.text += change.text() + "\n";
        }
        for (const NodeDifference& difference : diff.nodes)
            describe(difference, first, second, result);
        const Json& json = result.json;
        result.text += diff.empty() ? "The models are the same"
                                    : msg("%1 added, %2 removed, %3 changed", json["added"].size(),
                                          json["removed"].size(), json["changed"].size())
                                          .text();
        result.text += diff.renamed > 0 ? msg("; %1 nodes have another name.\n", diff.renamed).text() : ".\n";
        return result;
    }

private:
    static void describe(const NodeDifference& difference, const Model& first, const Model& second, Result& result) {
        const Model& model = difference.second ? second : first;
        const NodeId node = difference.second ? difference.second : difference.first;
        const std::string scope = scopeOf(model, model[node].graph);
        Json entry = {{"name", model.displayName(node)}, {"op", model[node].op}, {"scope", scope}};
        if (difference.first && difference.second) entry["old_name"] = first.displayName(difference.first);
        result.text += "+-~"[static_cast<int>(difference.kind)] + (" " + model[node].op) + " " +
                       model.displayName(node) + (scope.empty() ? "" : " in " + scope) + "\n";
        for (const Message& detail : difference.details) {
            entry["details"].push_back(detail.text());
            result.text += "    " + detail.text() + "\n";
        }
        result.json[toText(difference.kind)].push_back(std::move(entry));
    }

    std::filesystem::path m_first;
    std::filesystem::path m_second;
};

} // namespace

std::unique_ptr<Command> diffCommand() {
    return std::make_unique<Diff>();
}

} // namespace netsmith::cli
