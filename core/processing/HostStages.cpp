#include "core/processing/HostStages.h"

#include "core/graph/Operators.h"
#include "core/processing/Fit.h"
#include "core/processing/ResultStages.h"
#include "core/runtime/Inputs.h"

#include <numeric>
#include <ranges>

namespace netsmith {
namespace {

constexpr std::int64_t hostOpset = 18;

/// Returns the types that the deployed model's inputs get.
Shapes::InputTypes buildBefore(HostStages& host, const Model& deployed, const Processing& fitted) {
    Model model = blankModel();
    Editor editor(model);
    StageBuilder builder(editor);
    const InputList inputs(deployed);
    Shapes::InputTypes types;
    std::vector<Port> outputs;
    for (const auto& [name, chain] : fitted.chains()) {
        if (chain->onHost == 0) continue;
        const Canvas canvas = emitChain(builder, *chain)[chain->onHost];
        const bool whole = chain->onHost == std::ssize(chain->stages);
        const InputList::Input& input = inputs[whole ? name : pixelsInputName(name)];
        if (whole) requireFit(builder, canvas, name, input.type);
        host.prepared.push_back(input.name);
        outputs.push_back({canvas.pixels, portType(builder, canvas)});
        if (builder.known(canvas.size) || !input.type.extents()) types[input.value] = outputs.back().type;
    }
    if (outputs.empty()) return types;
    editor.change(mainGraph, [&](Graph& graph) { graph.outputs = outputs; });
    builder.sweep();
    editor.commit();
    host.before = model;
    return types;
}

void buildAfter(HostStages& host, const Model& deployed, const Shapes& shapes, Processing fitted) {
    Model model = blankModel();
    Editor editor(model);
    StageBuilder builder(editor);
    std::optional<Canvas> canvas;
    if (!fitted.before.stages.empty()) canvas = emitChain(builder, fitted.before, Handover()).back();

    Results results;
    std::map<ValueId, std::size_t> places;
    for (const auto& [index, output] : std::views::enumerate(deployed.outputs())) {
        const std::string& name = deployed[output].name;
        if (!shapes[output].isTensor() || fitted.isState(name)) {
            host.untouched.push_back(index);
            continue;
        }
        const ValueId input = builder.input(outputInputName(index), shapes[output].published());
        places[input] = index;
        results.put(name, input);
    }
    for (std::size_t i = fitted.after.size() - fitted.afterOnHost; i < fitted.after.size(); ++i) {
        if (auto* nms = std::get_if<stage::Nms>(&fitted.after[i])) nms->thresholdInputs = true;
        emitResultStage(builder, results, fitted, i, canvas ? &*canvas : nullptr);
    }
    for (const auto& [input, index] : places) {
        const std::string& name = deployed[deployed.outputs()[index]].name;
        const auto found = std::ranges::find(results.all(), input, &Results::Result::value);
        if (found == results.all().end() || found->name != name) continue;
        results.take(name);
        host.untouched.push_back(index);
    }
    std::ranges::sort(host.untouched);
    host.classCount = results.classCount;
    const std::vector<Port> outputs = toPorts(builder, results);
    if (outputs.empty()) return;
    editor.change(mainGraph, [&](Graph& graph) { graph.outputs = outputs; });
    builder.sweep();
    editor.commit();
    host.after = model;
}

} // namespace

HostStages HostStages::of(const Model& deployed, const Processing& fitted) {
    HostStages host;
    const Shapes::InputTypes types = buildBefore(host, deployed, fitted);
    if (fitted.afterOnHost > 0) {
        buildAfter(host, deployed, Shapes(deployed, types), fitted);
    } else {
        host.untouched.resize(deployed.outputs().size());
        std::ranges::iota(host.untouched, 0);
    }
    return host;
}

Model blankModel() {
    Model model;
    Editor editor(model);
    editor.changeInfo([](ModelInfo& info) {
        info.setOpset("", hostOpset);
        info.irVersion = irVersionFor(info.opsets);
    });
    editor.change(mainGraph, [](Graph& graph) { graph.name = "stages"; });
    editor.commit();
    return model;
}

std::string outputInputName(std::size_t index) {
    return "output_" + std::to_string(index);
}

std::string pixelsInputName(const std::string& name) {
    return name + "_pixels";
}

Processing fitOnHost(Processing processing, const Model& network, const Shapes& shapes) {
    constexpr int all = std::numeric_limits<int>::max();
    processing.before.onHost = processing.before.stages.empty() ? 0 : all;
    processing.afterOnHost = all;
    for (auto& [name, binding] : processing.inputs)
        binding.chain.onHost = binding.chain.stages.empty() ? 0 : all;
    return fitProcessing(std::move(processing), network, shapes);
}

void fitLabels(Processing& processing, std::int64_t classCount) {
    std::vector<std::string>& labels = processing.labels;
    if (classCount != 0) processing.classCount = classCount;
    if (labels.empty() || classCount == 0) return;
    if (const auto* ctc = processing.find<stage::Ctc>(); ctc != nullptr && std::ssize(labels) == classCount - 1)
        labels.insert(labels.begin() + (ctc->blank + classCount) % classCount, "");
    if (std::ssize(labels) != classCount)
        throw Error(msg("There are %1 labels, but the model tells %2 classes apart. Give one label for each class, a "
                        "background class too, and no heading.",
                        labels.size(), classCount));
}

} // namespace netsmith
