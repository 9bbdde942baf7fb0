#include "core/processing/Suggest.h"

#include "core/graph/Shapes.h"
#include "core/processing/Fit.h"

#include <ranges>

namespace netsmith {
namespace {

using namespace stage;

/// What a preset's stages leave unchecked: the marks of its family on the network's outputs.
bool resembles(const std::string& preset, const Processing& fitted, const Model& network, const Shapes& shapes) {
    const Shape output = shapes[network.outputs().front()].shape.value_or(Shape());
    const auto rowsAt = [&](std::size_t axis, std::int64_t priors) {
        const auto& box = std::get<Letterbox>(fitted.before.stages.front());
        std::int64_t cells = 0;
        for (const int stride : {8, 16, 32})
            cells += std::int64_t{box.width / stride} * (box.height / stride);
        return output.size() == 3 && (!output[axis].known() || output[axis].size == cells * priors);
    };
    const auto hasOp = [&](std::string_view op) {
        return std::ranges::any_of(network.nodes(), [&](NodeId node) { return network[node].is(op); });
    };
    const NodeId last = network.producer(network.outputs().front());
    const bool probabilities = last && (network[last].is("Sigmoid") || network[last].is("Softmax"));
    if (preset == "yolov5") return rowsAt(1, 3);
    if (preset == "yolov8") return rowsAt(2, 1);
    if (preset == "yolov5_heads" || preset == "yolov8_heads") return !probabilities;
    if (preset == "ultraface") return network.outputs().size() == 2 && hasOp("Exp");
    if (preset == "ctc") return output.size() == 3 && !hasOp("Resize") && !hasOp("Upsample");
    if (preset == "super_resolution") return !probabilities;
    if (fitted.find<Mask>() == nullptr) return true;
    const bool oneChannel = output.size() == 4 && (output[1].size == 1 || output[3].size == 1);
    return output.size() == 4 && !isClassList(shapes[network.outputs().front()]) && oneChannel == (preset == "selfie");
}

Processing withOtherColorOrder(Processing processing) {
    std::vector<Before>& stages = processing.before.stages;
    const auto isColor = [](const Before& candidate) { return std::holds_alternative<Color>(candidate); };
    const bool wasBgr = std::erase_if(stages, isColor) > 0;
    // The statistics belong to the colours, so they are swapped with them.
    for (Before& candidate : stages) {
        if (auto* normalize = std::get_if<Normalize>(&candidate); normalize != nullptr && wasBgr) {
            std::ranges::reverse(normalize->mean);
            std::ranges::reverse(normalize->deviation);
        }
    }
    if (!wasBgr) stages.emplace_back(Color{ColorSpace::Bgr});
    return processing;
}

Processing withScaling(Processing processing, const std::optional<Normalize>& scaling) {
    std::erase_if(processing.before.stages,
                  [](const Before& candidate) { return std::holds_alternative<Normalize>(candidate); });
    if (scaling) processing.before.stages.emplace_back(*scaling);
    return processing;
}

std::vector<Recipe> recipesFor(const Model& network) {
    std::vector<Recipe> recipes;
    const auto add = [&](const std::string& name, Processing processing) {
        processing.description.clear();
        const auto same = [&](const Recipe& other) { return toYaml(other.processing) == toYaml(processing); };
        if (std::ranges::none_of(recipes, same)) recipes.push_back({name, std::move(processing)});
    };
    for (const Recipe& suggested : suggestRecipes(network)) {
        const std::string& name = suggested.name;
        const Processing& preset = suggested.processing;
        add(name, preset);
        const bool gray = std::ranges::any_of(preset.before.stages, [](const Before& candidate) {
            return std::holds_alternative<Color>(candidate) && std::get<Color>(candidate).to != ColorSpace::Bgr;
        });
        if (!gray) add(name + ", other colour order", withOtherColorOrder(preset));
        // The presets for colour classifiers cover the usual scalings among themselves.
        if (preset.find<TopK>() != nullptr && !gray) continue;
        add(name + ", 0 to 255", withScaling(preset, std::nullopt));
        add(name + ", 0 to 1", withScaling(preset, Normalize{.divide = 255}));
        add(name + ", -1 to 1", withScaling(preset, Normalize{.mean = {127.5}, .deviation = {127.5}}));
        if (!gray)
            add(name + ", ImageNet's statistics",
                withScaling(preset, std::get<Normalize>(loadProcessing("imagenet").before.stages.back())));
    }
    return recipes;
}

} // namespace

std::vector<Recipe> suggestRecipes(const Model& network) {
    if (network.inputs().size() != 1 || network.outputs().empty()) return {};
    const Shapes shapes(network);
    std::vector<std::pair<int, std::string>> found;
    for (const std::string& name : presetNames()) {
        try {
            const Processing fitted = fitOnHost(loadProcessing(name), network, shapes);
            if (!resembles(name, fitted, network, shapes)) continue;
            const HostStages host = HostStages::of(network, fitted);
            // TensorFlow's models have their channels last, and Caffe's usually their softmax inside.
            const bool channelsLast = !isChannelsFirst(std::get<ToTensor>(fitted.before.stages.back()).layout);
            const bool hasSoftmax = std::holds_alternative<Assign>(fitted.after.front());
            const std::string likeliest = channelsLast ? "inception" : (hasSoftmax ? "caffe" : "imagenet");
            if (host.untouched.empty()) found.emplace_back(name == likeliest ? 0 : (name == "imagenet" ? 1 : 2), name);
        } catch (const Error&) {
            continue; // The preset does not suit the network.
        }
    }
    std::ranges::sort(found);
    std::vector<Recipe> recipes;
    recipes.reserve(found.size());
    for (const auto& [rank, name] : found)
        recipes.push_back({name, loadProcessing(name)});
    return recipes;
}

std::vector<Recipe> rankRecipes(const Model& network, const EvaluationSettings& settings, const Context& context) {
    /// Passes on Cancel, and leaves the reports to the loop below.
    class Quiet final : public Progress {
    public:
        explicit Quiet(const Progress& outer) : m_outer(outer) {}
        bool cancelled() const override { return m_outer.cancelled(); }

    private:
        const Progress& m_outer;
    };

    std::vector<Recipe> recipes = recipesFor(network);
    Quiet quiet(context.progress);
    std::optional<Error> failure;
    for (auto [index, recipe] : std::views::enumerate(recipes)) {
        context.progress.report(msg("Trying '%1'", recipe.name), index, std::ssize(recipes));
        EvaluationSettings trial = settings;
        trial.predictor.processing = recipe.processing;
        try {
            const Evaluation result = evaluate(network, trial, {context.backends, quiet, context.threads});
            if (result.metrics.empty()) throw Error(msg("The truth holds nothing to find."));
            recipe.metric = result.metrics.front();
            for (const Evaluation::Image& image : result.images)
                recipe.quality += image.quality / static_cast<double>(result.images.size());
        } catch (const Error& error) {
            // Its answers may be of another kind than the truth.
            if (!failure) failure = error;
        }
    }
    std::erase_if(recipes, [](const Recipe& recipe) { return recipe.metric.key.empty(); });
    if (recipes.empty() && failure) throw Error(*failure);
    std::ranges::stable_sort(recipes, std::greater(), [](const Recipe& recipe) {
        return std::pair(recipe.metric.key == "cer" ? -recipe.metric.value : recipe.metric.value, recipe.quality);
    });
    return recipes;
}

} // namespace netsmith
