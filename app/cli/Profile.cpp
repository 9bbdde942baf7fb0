#include "core/runtime/Profile.h"

#include "app/cli/Common.h"
#include "core/Text.h"
#include "core/io/ModelFile.h"
#include "core/io/TensorFile.h"
#include "core/runtime/Inputs.h"

#include <chrono>

namespace netsmith::cli {
namespace {

constexpr std::size_t layersShown = 20;

std::string padded(std::string text, std::size_t width) {
    const auto shown = static_cast<std::size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
    return text.append(shown < width ? width - shown : 1, ' ');
}

Json describeLayers(const Model& model, const std::vector<Layer>& layers) {
    Json list = Json::array();
    for (const Layer& layer : layers) {
        Json names = Json::array();
        for (const NodeId node : layer.nodes)
            names.push_back(model.displayName(node));
        list.push_back({{"nodes", names},
                        {"device", layer.device},
                        {"ms", median(layer.ms)},
                        {"kernel", layer.kernel},
                        {"implementation", layer.implementation}});
    }
    return list;
}

std::string slowestLayers(const Model& model, std::vector<Layer> layers) {
    std::ranges::stable_sort(layers, std::greater(), [](const Layer& layer) { return median(layer.ms); });
    std::string text =
        padded("ms", 10) + padded("Device", 13) + padded("Kernel", 28) + padded("Implementation", 22) + "Node\n";
    for (const Layer& layer : std::span(layers).first(std::min(layers.size(), layersShown)))
        text += padded(toFixedText(median(layer.ms), 3), 10) + padded(layer.device, 13) + padded(layer.kernel, 28) +
                padded(layer.implementation, 22) + (layer.nodes.empty() ? "" : model.displayName(layer.nodes[0])) +
                "\n";
    if (layers.size() > layersShown)
        text += msg("And %1 faster layers; --json lists all.\n", layers.size() - layersShown).text();
    return text;
}

class ProfileCommand final : public Command {
public:
    std::string name() const override { return "profile"; }
    std::string help() const override { return "Time a model, whole and layer by layer"; }

    std::vector<Option> options() override {
        return {
            modelArgument(m_model),
            targetOption(m_target),
            {.names = "--runs", .variable = &m_runs, .help = "How many runs to time", .minimum = 1},
            {.names = "--input",
             .variable = &m_inputs,
             .help = "Feed a .npy or .pb file, not random values: NAME=FILE"},
            {.names = "--shape", .variable = &m_shapes, .help = "Size a random input: NAME=1x3x224x224"},
        };
    }

    Result run(const Context& context) override {
        const RandomInputs settings = parseShapes();
        const auto start = std::chrono::steady_clock::now();
        const Model model = loadModel(m_model, context.progress);
        const std::chrono::duration<double, std::milli> opening = std::chrono::steady_clock::now() - start;
        const Feeds feeds = feedsFor(model, settings);
        const Profile profile = profileModel(model, m_target, feeds, m_runs, context);

        const double loadMs = opening.count() + profile.loadMs;
        const auto [fastest, slowest] = std::ranges::minmax(profile.runMs);
        Json inputs = Json::object();
        for (const auto& [name, datum] : feeds)
            inputs[name] = toJson(datum.type());
        return {.json = {{"target", profile.target.name},
                         {"execution", toText(profile.target.execution)},
                         {"timing", toText(profile.target.timing)},
                         {"runs", m_runs},
                         {"median_ms", median(profile.runMs)},
                         {"min_ms", fastest},
                         {"max_ms", slowest},
                         {"load_ms", loadMs},
                         {"inputs", inputs},
                         {"layers", describeLayers(model, profile.layers)}},
                .text = msg("%1 ms on %2 (%3; median of %4 runs, from %5 to %6 ms). Loading took %7 ms.\n\n",
                            median(profile.runMs), profile.target.name, toText(profile.target.timing), m_runs, fastest,
                            slowest, loadMs)
                            .text() +
                        slowestLayers(model, profile.layers)};
    }

private:
    RandomInputs parseShapes() const {
        RandomInputs settings;
        for (const std::string& argument : m_shapes) {
            const auto [name, text] = splitAssignment("--shape", argument);
            try {
                settings.shapes[name] = Type::tensor(DataType::Float32, parseShape(text)).extents().value();
            } catch (const std::exception&) {
                throw UsageError(msg("--shape takes sizes such as 1x3x224x224, but was given '%1'.", text));
            }
        }
        return settings;
    }

    /// Random values for the inputs that no file supplies.
    Feeds feedsFor(Model model, const RandomInputs& settings) const {
        const InputList inputs(model);
        Feeds feeds;
        Editor editor(model);
        for (const std::string& argument : m_inputs) {
            const auto [name, file] = splitAssignment("--input", argument);
            const InputList::Input& input = inputs[name];
            feeds[name] = loadDatum(file, input.type);
            editor.change(mainGraph, [&](Graph& graph) {
                std::erase_if(graph.inputs, [&](const Port& port) { return port.value == input.value; });
            });
        }
        feeds.merge(randomFeeds(model, settings));
        return feeds;
    }

    std::filesystem::path m_model;
    std::string m_target;
    int m_runs = 20;
    std::vector<std::string> m_inputs;
    std::vector<std::string> m_shapes;
};

} // namespace

std::unique_ptr<Command> profileCommand() {
    return std::make_unique<ProfileCommand>();
}

} // namespace netsmith::cli
