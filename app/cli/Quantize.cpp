#include "core/quantize/Quantize.h"

#include "app/cli/Inference.h"
#include "core/Text.h"

#include <utility>

namespace netsmith::cli {
namespace {

template <class Enum>
std::vector<std::string> choicesOf() {
    const std::span<const std::string_view> names = namesOf(Enum());
    return {names.begin(), names.end()};
}

template <class Enum>
Enum chosen(std::string_view option, const std::string& name) {
    const std::vector<std::string> names = choicesOf<Enum>();
    const auto found = std::ranges::find(names, toLower(name));
    if (found == names.end())
        throw UsageError(msg("%1 takes one of %2, but was given '%3'.", option, join(names), name));
    return static_cast<Enum>(found - names.begin());
}

Json describe(const BeforeAfter& figure) {
    return {{"float", figure.before}, {"quantized", figure.after}};
}

Json describe(const std::vector<std::filesystem::path>& files) {
    Json names = Json::array();
    for (const std::filesystem::path& file : files)
        names.push_back(file.string());
    return names;
}

Json describe(const QuantizeVerdict& verdict) {
    const Fidelity& fidelity = verdict.fidelity;
    return {{"outcome", toText(verdict.outcome)},
            {"summary", verdict.summary().text()},
            {"target", Backends::referenceTarget},
            {"execution", toText(Execution::Device)},
            {"timing", toText(Timing::Measured)},
            {"answers", toText(fidelity.answers)},
            {"agreement", fidelity.agreement ? Json(*fidelity.agreement) : Json()},
            {"agreement_error", fidelity.agreement ? Json(fidelity.agreementError) : Json()},
            {"sqnr_db", fidelity.sqnr ? Json(*fidelity.sqnr) : Json()},
            {"accuracy", fidelity.accuracy ? describe(*fidelity.accuracy) : Json()},
            {"macs_8bit", verdict.share8},
            {"macs_16bit", verdict.share16},
            {"quantized_layers", verdict.quantizedLayers.size()},
            {"raised_layers", verdict.raisedNames},
            {"weight_bytes", describe(verdict.weightBytes)},
            {"median_ms", describe(fidelity.ms)},
            {"method", choicesOf<Method>()[std::to_underlying(verdict.method)]},
            {"calibration", describe(verdict.calibrationFiles)},
            {"held_out", describe(verdict.heldOutFiles)},
            {"unusable", describe(verdict.unusableFiles)}};
}

class QuantizeCommand final : public Command {
public:
    std::string name() const override { return "quantize"; }
    std::string help() const override { return "Quantize a model, and say how good the result is"; }

    std::vector<Option> options() override {
        return {
            modelArgument(m_model),
            outputOption(m_output),
            {.names = "--calibration",
             .variable = &m_step.calibration,
             .help = "A folder of images, or of one .npy or .npz file a sample"},
            {.names = "--processing",
             .variable = &m_step.processing,
             .help = "A preset or YAML file that prepares the images and decodes the outputs; it is not attached"},
            {.names = "--samples",
             .variable = &m_step.samples,
             .help = "The most samples to use; a quarter of them is kept out of calibration for the verdict",
             .minimum = 1},
            {.names = "--seed",
             .variable = &m_step.seed,
             .help = "Chooses the samples from a larger folder",
             .minimum = 0},
            {.names = "--scheme", .variable = &m_step.scheme, .help = join(schemeNames()) + ", or a YAML file"},
            {.names = "--method",
             .variable = &m_method,
             .help = "How the ranges of activations are chosen",
             .choices = choicesOf<Method>()},
            {.names = "--percentile", .variable = &m_percentile, .help = "The share of values that 'percentile' keeps"},
            {.names = "--no-recovery",
             .variable = &m_noRecovery,
             .help = "No equalization, bias correction or raising of sensitive layers"},
            {.names = "--adaround",
             .variable = &m_step.adaRound,
             .help = "Round weights adaptively: slower, and more exact"},
            {.names = "--pin", .variable = &m_pins, .help = "NODE=int8, NODE=int16 or NODE=float"},
            {.names = "--min-agreement",
             .variable = &m_step.budget.minAgreement,
             .help = "Fail unless this percentage of the answers agrees with float"},
            {.names = "--validation", .variable = &m_step.validation, .help = "A folder of labelled images"},
            truthOption(m_step.truth),
            {.names = "--max-drop",
             .variable = &m_step.budget.maxDrop,
             .help = "Fail if accuracy on them falls by more than this many points"},
            targetOption(m_step.target),
        };
    }

    Result run(const Context& context) override {
        completeStep();
        std::optional<QuantizeVerdict> verdict;
        m_step.onVerdict = [&](const QuantizeVerdict& reached) { verdict = reached; };
        History history(m_model, context.progress);
        try {
            history.apply(m_step, context);
        } catch (const Error& error) {
            if (!verdict || !verdict->failed()) throw;
            return failure(*verdict, error);
        }
        Result result = exportResult(history, m_output, context);
        result.json["verdict"] = describe(verdict.value());
        return result;
    }

private:
    void completeStep() {
        m_step.method = chosen<Method>("--method", m_method);
        if (m_percentile && m_step.method != Method::Percentile && m_step.method != Method::Auto)
            throw UsageError(msg("--percentile has no effect with the method '%1'.", m_method));
        m_step.percentile = m_percentile.value_or(m_step.percentile);
        m_step.recovery = !m_noRecovery;
        for (const std::string& text : m_pins) {
            const auto [node, precision] = splitAssignment("--pin", text);
            m_step.pins.push_back({{{.name = node}}, chosen<LayerPrecision>("--pin", precision)});
        }
        try {
            m_step.validate();
            if (!loadScheme(m_step.scheme).dynamic && m_step.calibration.empty())
                throw Error(msg("--calibration is required, except with a dynamic scheme."));
        } catch (const Error& error) {
            throw UsageError(error.message());
        }
    }

    static Result failure(const QuantizeVerdict& verdict, const Error& error) {
        Result result{.json = {{"output", Json()}, {"error", error.what()}, {"verdict", describe(verdict)}},
                      .succeeded = false};
        for (const Note& note : verdict.notes())
            result.text += note.message.text() + "\n";
        std::fprintf(stderr, "%s\n", msg("Nothing was written. %1", error.message()).text().c_str());
        return result;
    }

    std::filesystem::path m_model;
    std::filesystem::path m_output;
    Quantize m_step;
    std::string m_method = "auto";
    std::optional<double> m_percentile;
    bool m_noRecovery = false;
    std::vector<std::string> m_pins;
};

} // namespace

std::unique_ptr<Command> quantizeCommand() {
    return std::make_unique<QuantizeCommand>();
}

} // namespace netsmith::cli
