#include "core/analysis/Evaluate.h"

#include "app/cli/Inference.h"
#include "core/Text.h"
#include "core/io/ModelFile.h"
#include "core/processing/EndToEnd.h"
#include "core/processing/Presets.h"
#include "core/processing/Suggest.h"

#include <ranges>

// The commands that judge processing and answers: evaluate, suggest and presets.

namespace netsmith::cli {
namespace {

namespace fs = std::filesystem;

std::string describe(const Metric& metric) {
    return metric.title.text() + ": " + toFixedText(100 * metric.value, 2) + "%";
}

Option samplesOption(int& samples) {
    return {.names = "--samples", .variable = &samples, .help = "The most images to take", .minimum = 1};
}

class Evaluate final : public Command {
public:
    std::string name() const override { return "evaluate"; }
    std::string help() const override {
        return "Measure accuracy on labelled images, or agreement with the float model";
    }

    std::vector<Option> options() override {
        return {
            modelArgument(m_model),
            {.names = "DIR",
             .variable = &m_settings.images,
             .help = "Images; without --truth, in a folder for each class",
             .required = true},
            truthOption(m_settings.truth),
            {.names = "--reference", .variable = &m_reference, .help = "The float model, to measure agreement with"},
            targetOption(m_arguments.target),
            processingOption(m_arguments.processing),
            labelsOption(m_arguments.labels),
            samplesOption(m_samples),
            {.names = "--worst", .variable = &m_worst, .help = "How many of the worst images to list", .minimum = 0},
        };
    }

    Result run(const Context& context) override {
        m_settings.predictor = m_arguments.read();
        m_settings.limit = m_samples;
        if (!m_reference.empty()) m_settings.reference = loadModel(m_reference, context.progress);
        const Evaluation evaluation = evaluate(loadModel(m_model, context.progress), m_settings, context);

        Result result{.json = {{"target", evaluation.target.name},
                               {"execution", toText(evaluation.target.execution)},
                               {"answer", toText(evaluation.kind)},
                               {"images", evaluation.images.size()},
                               {"metrics", Json::object()},
                               {"worst", Json::array()},
                               {"notes", Json::array()},
                               {"errors", Json::array()}},
                      .text = msg("%1 images on %2 (%3)\n", evaluation.images.size(), evaluation.target.name,
                                  toText(evaluation.target.execution))
                                  .text(),
                      .succeeded = evaluation.failures.empty()};
        for (const Metric& metric : evaluation.metrics) {
            result.json["metrics"][metric.key] = metric.value;
            result.text += "  " + describe(metric) + "\n";
        }
        if (m_worst > 0) result.text += msg("The worst images:\n").text();
        for (const Evaluation::Image& image : evaluation.images | std::views::take(m_worst)) {
            result.json["worst"].push_back({{"file", image.file.string()},
                                            {"quality", image.quality},
                                            {"expected", image.expected},
                                            {"found", image.found}});
            result.text +=
                msg("  %1\n    expected %2\n    found    %3\n", image.file, image.expected, image.found).text();
        }
        const auto addLine = [&](const char* key, const Message& message) {
            result.json[key].push_back(message.text());
            result.text += message.text() + "\n";
        };
        for (const Note& note : evaluation.notes)
            addLine("notes", note.message);
        for (const Message& failure : evaluation.failures)
            addLine("errors", failure);
        return result;
    }

private:
    fs::path m_model;
    fs::path m_reference;
    PredictorArguments m_arguments;
    EvaluationSettings m_settings;
    int m_samples = 0;
    int m_worst = 5;
};

class Suggest final : public Command {
public:
    std::string name() const override { return "suggest"; }
    std::string help() const override { return "Find the presets that suit a model; with labelled images, rank them"; }

    std::vector<Option> options() override {
        return {
            modelArgument(m_model),
            {.names = "DIR",
             .variable = &m_settings.images,
             .help = "Images; without --truth, in a folder for each class"},
            truthOption(m_settings.truth),
            labelsOption(m_arguments.labels),
            targetOption(m_arguments.target),
            samplesOption(m_samples),
            {.names = "-o,--output", .variable = &m_output, .help = "A YAML file for the best processing"},
        };
    }

    Result run(const Context& context) override {
        const Model network = withoutProcessing(loadModel(m_model, context.progress));
        m_settings.predictor = m_arguments.read();
        m_settings.limit = m_samples;
        Result result{.json = {{"recipes", Json::array()}}};
        const bool ranked = !m_settings.images.empty();
        const std::vector<Recipe> recipes =
            ranked ? rankRecipes(network, m_settings, context) : suggestRecipes(network);
        if (recipes.empty())
            throw Error(msg("No preset suits the model's inputs and outputs. Write its processing as a file."));
        for (const Recipe& recipe : recipes) {
            result.json["recipes"].push_back({{"name", recipe.name}});
            if (ranked) result.json["recipes"].back()[recipe.metric.key] = recipe.metric.value;
            result.text += (ranked ? describe(recipe.metric) + "  " + recipe.name
                                   : recipe.name + ": " + recipe.processing.description) +
                           "\n";
        }
        if (!ranked)
            result.text +=
                msg("These suit the model's shapes. To learn which is right, give a few labelled images.\n").text();
        if (!m_output.empty()) saveProcessing(recipes.front().processing, m_output);
        return result;
    }

private:
    fs::path m_model;
    fs::path m_output;
    PredictorArguments m_arguments;
    EvaluationSettings m_settings;
    int m_samples = 32;
};

class Presets final : public Command {
public:
    std::string name() const override { return "presets"; }
    std::string help() const override { return "List the processing presets, or print one to edit"; }

    std::vector<Option> options() override {
        return {
            {.names = "NAME", .variable = &m_name, .help = "The preset to print as YAML", .choices = presetNames()}};
    }

    Result run(const Context& /*context*/) override {
        Result result{.json = {{"presets", Json::array()}}};
        for (const Preset& preset : presets()) {
            if (!m_name.empty() && preset.name != m_name) continue;
            const std::string description = parseProcessing(std::string(preset.yaml)).description;
            result.json["presets"].push_back(
                {{"name", preset.name}, {"description", description}, {"yaml", preset.yaml}});
            result.text +=
                m_name.empty() ? std::string(preset.name) + ": " + description + "\n" : std::string(preset.yaml);
        }
        return result;
    }

private:
    std::string m_name;
};

} // namespace

std::unique_ptr<Command> evaluateCommand() {
    return std::make_unique<Evaluate>();
}

std::unique_ptr<Command> suggestCommand() {
    return std::make_unique<Suggest>();
}

std::unique_ptr<Command> presetsCommand() {
    return std::make_unique<Presets>();
}

} // namespace netsmith::cli
