#include "core/analysis/Compare.h"

#include "app/cli/Common.h"
#include "core/Text.h"
#include "core/io/Files.h"
#include "core/io/ModelFile.h"

namespace netsmith::cli {
namespace {

Json describe(const TensorError& error) {
    if (error.empty()) return {};
    return {{"sqnr_db", error.sqnr()}, {"cosine", error.cosine()}, {"largest_error", error.largest()}};
}

Json describe(const std::filesystem::path& file, const Target& target) {
    return {{"model", file.string()}, {"target", target.name}, {"execution", toText(target.execution)}};
}

std::string column(const std::string& text) {
    constexpr std::size_t width = 11;
    return std::string(width - std::min(text.size(), width - 1), ' ') + text;
}

std::string columns(const TensorError& error) {
    if (error.empty()) return column("-") + column("-") + column("-");
    return column(toFixedText(error.sqnr(), 1)) + column(toFixedText(error.cosine(), 5)) +
           column(toText(error.largest(), 3));
}

std::string tableOf(const ModelComparison& comparison) {
    std::string text = msg("%1 samples. First on %2 (%3), second on %4 (%5).\n\n", comparison.samples,
                           comparison.firstTarget.name, toText(comparison.firstTarget.execution),
                           comparison.secondTarget.name, toText(comparison.secondTarget.execution))
                           .text();
    for (const char* title : {"SQNR dB", "Cosine", "Largest", "Own SQNR", "Own cosine", "Own large."})
        text += column(title);
    text += "  Layer\n";
    for (const LayerComparison& layer : comparison.layers)
        text += columns(layer.accumulated) + columns(layer.own) + "  " + layer.name + " (" + layer.op + ")\n";
    for (const ModelComparison::Output& output : comparison.outputs)
        text += columns(output.error) + columns({}) + msg("  Output '%1'\n", output.name).text();
    if (const std::optional<double> share = comparison.agreement.share())
        text += msg("\nAgreement of the answers (%1): %2%\n", toText(comparison.answers), toFixedText(100 * *share, 1))
                    .text();
    for (const Note& note : comparison.notes)
        text += note.message.text() + "\n";
    return text;
}

class Compare final : public Command {
public:
    std::string name() const override { return "compare"; }
    std::string help() const override {
        return "Measure the error per layer between two models, or between two targets";
    }

    std::vector<Option> options() override {
        Option firstTarget = targetOption(m_firstTarget);
        firstTarget.names = "--reference-target";
        firstTarget.help = "What runs A";
        m_firstTarget = Backends::referenceTarget;
        Option secondTarget = targetOption(m_secondTarget);
        secondTarget.help = "What runs B";
        return {
            {.names = "A", .variable = &m_first, .help = "The reference, such as the float model", .required = true},
            {.names = "B", .variable = &m_second, .help = "The model to measure; A itself if it is left out"},
            {.names = "--data",
             .variable = &m_data,
             .help = "An image, a .npy or .npz file, or a folder of them; made-up inputs if it is left out"},
            {.names = "--processing",
             .variable = &m_processing,
             .help = "A preset or YAML file that prepares the images and decodes the outputs"},
            {.names = "--samples", .variable = &m_samples, .help = "The most samples to use", .minimum = 1},
            {.names = "--seed", .variable = &m_seed, .help = "Chooses the samples from a larger folder", .minimum = 0},
            {.names = "--csv", .variable = &m_csv, .help = "Also write the layers to this file"},
            firstTarget,
            secondTarget,
        };
    }

    Result run(const Context& context) override {
        if (m_second.empty()) m_second = m_first;
        if (!m_processing.empty() && m_data.empty())
            throw UsageError(msg("--processing needs images. Name them with --data."));
        if (sameFile(m_csv, m_first) || sameFile(m_csv, m_second))
            throw UsageError(msg("--csv names one of the models."));
        const Contender first{loadModel(m_first, context.progress), m_firstTarget};
        const Contender second{loadModel(m_second, context.progress), m_secondTarget};
        SampleOptions options{.limit = static_cast<std::size_t>(m_samples), .seed = static_cast<std::uint32_t>(m_seed)};
        if (!m_processing.empty()) options.processing = loadProcessing(m_processing);
        const ModelComparison comparison =
            compareModels(first, second, quant::openSamples(first.model, m_data, options, context), context);
        if (!m_csv.empty()) writeFile(m_csv, toCsv(comparison));
        return {jsonOf(comparison), tableOf(comparison)};
    }

private:
    Json jsonOf(const ModelComparison& comparison) const {
        const std::optional<double> agreement = comparison.agreement.share();
        Json json{{"first", describe(m_first, comparison.firstTarget)},
                  {"second", describe(m_second, comparison.secondTarget)},
                  {"timing", toText(comparison.secondTarget.timing)},
                  {"samples", comparison.samples},
                  {"answers", toText(comparison.answers)},
                  {"agreement", agreement ? Json(*agreement) : Json()},
                  {"outputs", Json::array()},
                  {"layers", Json::array()},
                  {"notes", Json::array()}};
        for (const ModelComparison::Output& output : comparison.outputs)
            json["outputs"].push_back({{"name", output.name}, {"error", describe(output.error)}});
        for (const LayerComparison& layer : comparison.layers)
            json["layers"].push_back(
                {{"name", layer.name},
                 {"operator", layer.op},
                 {"tensor", layer.tensor},
                 {"accumulated", describe(layer.accumulated)},
                 {"own", describe(layer.own)},
                 {"range", layer.clipping ? Json{layer.clipping->low, layer.clipping->high} : Json()},
                 {"ms", layer.ms}});
        for (const Note& note : comparison.notes)
            json["notes"].push_back(note.message.text());
        return json;
    }

    std::filesystem::path m_first;
    std::filesystem::path m_second;
    std::filesystem::path m_data;
    std::filesystem::path m_csv;
    std::string m_processing;
    int m_samples = 8;
    int m_seed = 0;
    std::string m_firstTarget;
    std::string m_secondTarget;
};

} // namespace

std::unique_ptr<Command> compareCommand() {
    return std::make_unique<Compare>();
}

} // namespace netsmith::cli
