#include "core/quantize/Flow.h"

#include "core/Text.h"
#include "core/analysis/Cost.h"
#include "core/graph/Problems.h"
#include "core/graph/Surgery.h"
#include "core/quantize/Equalize.h"
#include "core/quantize/Judge.h"
#include "core/quantize/Prepare.h"
#include "core/quantize/Recovery.h"

#include <ranges>
#include <set>
#include <utility>

namespace netsmith::quant {
namespace {

using Outcome = QuantizeVerdict::Outcome;

constexpr std::size_t heldOutEvery = 4;
constexpr std::size_t mostHeldOut = 128;
constexpr std::size_t mostForEqualizing = 32;
/// Trials take as many samples as fit into this many MACs, within the bounds below.
constexpr double macsOfProbes = 5e9;
constexpr std::size_t fewestProbes = 4;
constexpr std::size_t mostProbes = 16;
constexpr double largeError = 0.15;

/// Each is tried only while the answers do not hold up; the last one only for a failure.
constexpr std::array<Allowance, 4> allowances{{{0.1, 3}, {0.2, 6}, {0.35, 12}, {0.5, 1000}}};

/// Up to `count` samples, spread evenly.
std::vector<Sample> spread(const std::vector<Sample>& samples, std::size_t count) {
    std::vector<Sample> chosen;
    count = std::min(count, samples.size());
    chosen.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
        chosen.push_back(samples[(2 * i + 1) * samples.size() / (2 * count)]);
    return chosen;
}

std::vector<std::filesystem::path> filesOf(const std::vector<Sample>& samples) {
    std::vector<std::filesystem::path> files;
    for (const Sample& sample : samples)
        if (!sample.file.empty()) files.push_back(sample.file);
    return files;
}

double weightBytesOf(const Model& model) {
    return static_cast<double>(costOf(model, Shapes(model)).weightBytes);
}

class Flow {
public:
    Flow(const Quantize& settings, const StepContext& context, Report& remarks)
        : m_settings(settings), m_context(context), m_remarks(remarks), m_scheme(loadScheme(settings.scheme)),
          m_original(context.model()), m_verdict{.budget = settings.budget} {
        if (!settings.processing.empty()) m_processing = loadProcessing(settings.processing);
    }

    QuantizeVerdict run() {
        requireSound(m_original, m_context.shapes);
        splitSamples();
        Judge judge(m_original, m_heldOut.empty() ? m_calibration : m_heldOut, labelledImages(), m_context);
        prepare(m_context, neededOpset(), m_scheme.maxOpset, m_remarks);
        followPins();
        analyze();
        const bool recovers = m_settings.recovery && !m_verdict.calibrationFiles.empty();
        if (recovers && !m_scheme.dynamic) equalize();
        Correlations correlations = calibrateNetwork(recovers);
        keepUnlikeRangesInFloat();

        Quantizer quantizer(*m_network, m_statistics, {recovers, std::move(correlations), m_context.threads});
        const RangeRule rule{m_settings.method == Method::Auto ? Method::MinMax : m_settings.method,
                             m_settings.percentile};
        if (recovers)
            recover(quantizer, judge, rule);
        else
            attempt(quantizer, judge, {normalLevels(*m_network, m_pins), rule}, true);
        conclude();
        return std::move(m_verdict);
    }

private:
    void splitSamples() {
        const std::filesystem::path& folder =
            m_settings.calibration.empty() ? m_context.samples : m_settings.calibration;
        if (folder.empty() && (!m_scheme.dynamic || m_settings.adaRound))
            throw Error(msg("Calibration needs samples. Name a folder of images, or of .npy or .npz files."));
        const std::vector<Sample> samples = openSamples(
            m_original, folder,
            {m_processing, static_cast<std::size_t>(m_settings.samples), static_cast<std::uint32_t>(m_settings.seed)},
            m_context);
        const std::size_t every = std::max(heldOutEvery, samples.size() / mostHeldOut);
        for (std::size_t i = 0; i < samples.size(); ++i)
            (!folder.empty() && i % every == every - 1 ? m_heldOut : m_calibration).push_back(samples[i]);
        m_verdict.heldOut = !m_heldOut.empty();
        m_verdict.calibrationFiles = filesOf(m_calibration);
        m_verdict.heldOutFiles = filesOf(m_heldOut);
    }

    std::optional<EvaluationSettings> labelledImages() const {
        if (m_settings.validation.empty()) return std::nullopt;
        return EvaluationSettings{
            m_settings.validation, m_settings.truth, {std::string(Backends::referenceTarget), m_processing}};
    }

    std::int64_t neededOpset() const {
        const bool isWide = m_scheme.activations.bits == 16 || m_scheme.weights.bits == 16 ||
                            m_scheme.fineWeights.value_or(m_scheme.weights).bits == 16 ||
                            (m_settings.recovery && m_scheme.raiseTo == LayerPrecision::Int16) ||
                            std::ranges::contains(m_settings.pins, LayerPrecision::Int16, &Pin::precision);
        return isWide ? 21 : m_scheme.perChannel && !m_scheme.dynamic ? 13 : 11;
    }

    Level levelOf(const Pin& pin) const {
        const bool isWide = m_scheme.activations.bits == 16;
        if (pin.precision == LayerPrecision::Float) return Level::Float;
        if ((pin.precision == LayerPrecision::Int16) == isWide) return Level::Normal;
        if (isWide || m_scheme.dynamic)
            throw Error(
                msg("'%1' is pinned to a precision that the scheme '%2' lacks.", pin.node.label(), m_settings.scheme));
        return Level::Wide;
    }

    /// Pins name nodes of the original, which preparation may have merged into others.
    void followPins() {
        std::map<NodeId, Level> pinned;
        for (const Pin& pin : m_settings.pins)
            pinned[pin.node.find(m_original)] = levelOf(pin);
        const Model& model = m_context.model();
        std::set<NodeId> followed;
        for (const NodeId id : model.nodes()) {
            std::vector<NodeId> sources{id};
            for (const Origin& origin : model[id].origins)
                if (!m_original.contains(id) || !model.contains(origin.node)) sources.push_back(origin.node);
            for (const NodeId source : sources)
                if (pinned.contains(source)) {
                    m_pins[id] = std::max(m_pins[id], pinned[source]);
                    followed.insert(source);
                }
        }
        for (const auto& [node, level] : pinned)
            if (level != Level::Float && !followed.contains(node)) refusePin(m_original, node);
        for (const auto& [node, level] : m_pins)
            if (level == Level::Float) m_keptFloat.insert(node);
        std::erase_if(m_pins, [](const auto& pin) { return pin.second == Level::Float; });
    }

    [[noreturn]] void refusePin(const Model& model, NodeId node) const {
        throw Error(msg("%1 '%2' is pinned to integers, but the scheme '%3' cannot quantize it. Remove the pin.",
                        model[node].op, model.displayName(node), m_settings.scheme),
                    node);
    }

    void analyze() {
        m_network.reset();
        m_bare.emplace(m_context.model(), m_calibration.front(), m_context);
        m_network.emplace(m_bare->model(), m_bare->shapes(), m_scheme, m_keptFloat);
        for (const auto& [node, level] : m_pins)
            if (!m_bare->model().contains(node) || m_network->role(node) == Role::Float)
                refusePin(m_context.model(), node);
        if (m_network->layers().empty())
            throw Error(msg("There is nothing to quantize. The scheme '%1' takes %2 with constant float weights in the "
                            "main graph, unless they are pinned to float or mix values of unlike ranges.",
                            m_settings.scheme, join(m_scheme.layers)));
    }

    /// Drops the samples that turn out to be unusable.
    StatisticsMap observe(const std::vector<Sample>& samples, const CalibrationRequest& request) {
        Calibration found = calibrate(m_bare->model(), m_bare->adapted(samples), request, m_settings.target, m_context);
        std::set<std::filesystem::path> unusable;
        for (const std::size_t index : found.unusable)
            unusable.insert(samples[index].file);
        m_verdict.unusableFiles.insert(m_verdict.unusableFiles.end(), unusable.begin(), unusable.end());
        std::erase_if(m_calibration, [&](const Sample& sample) { return unusable.contains(sample.file); });
        m_verdict.calibrationFiles = filesOf(m_calibration);
        return std::move(found.statistics);
    }

    void equalize() {
        const Equalizer equalizer(*m_network);
        const CalibrationRequest request{.tensors = equalizer.scalable(tensorsToWatch(*m_network, m_pins)),
                                         .stage = msg("Measuring channels")};
        if (request.tensors.empty()) return;
        const StatisticsMap statistics =
            m_scheme.perChannel ? observe(spread(m_calibration, mostForEqualizing), request) : StatisticsMap();
        const int changed = equalizer.apply(m_context.editor, statistics, m_context.progress);
        m_remarks.push_back({Note::Kind::Info, msg("Equalized the channels of %1 layers.", changed)});
        analyze();
    }

    Correlations calibrateNetwork(bool recovers) {
        Correlations correlations;
        if (m_scheme.dynamic && !recovers && !m_settings.adaRound) return correlations;
        const Model& model = m_bare->model();
        const RoundingEffort effort = m_settings.adaRound ? RoundingEffort::full() : RoundingEffort::quick();
        std::multimap<ValueId, InputCorrelation*> readers;
        for (const NodeId layer : m_network->layers())
            if ((recovers || m_settings.adaRound) && model.constant(model[layer].input(1)))
                readers.emplace(model[layer].input(0),
                                &correlations.try_emplace(layer, model, model[layer], effort).first->second);
        const bool needsHistograms = m_settings.method == Method::Auto ? recovers : m_settings.method != Method::MinMax;
        const auto correlate = [&](ValueId value, const Tensor& tensor) {
            for (auto [reader, end] = readers.equal_range(value); reader != end; ++reader)
                reader->second->add(tensor, m_calibration.size());
        };
        m_statistics = observe(m_calibration, {.tensors = tensorsToWatch(*m_network, m_pins),
                                               .histograms = needsHistograms && !m_scheme.dynamic,
                                               .observer = correlate,
                                               .stage = msg("Calibrating")});
        for (auto& [layer, correlation] : correlations) {
            m_context.progress.check();
            correlation.finish();
        }
        return correlations;
    }

    void keepUnlikeRangesInFloat() {
        if (m_scheme.dynamic) return;
        const Plan plan(*m_network, normalLevels(*m_network, m_pins));
        std::vector<NodeId> mixing;
        std::vector<std::string> names;
        for (const NodeId node : nodesMixingRanges(*m_network, m_statistics))
            if (!m_pins.contains(node) && plan.isInteger(node)) {
                mixing.push_back(node);
                names.push_back(m_bare->model().displayName(node));
            }
        if (mixing.empty()) return;
        m_keptFloat.insert(mixing.begin(), mixing.end());
        m_remarks.push_back({Note::Kind::Info,
                             msg("Kept in float, since they mix values of unlike ranges: %1.", quotedList(names)),
                             mixing});
        analyze();
    }

    void recover(Quantizer& quantizer, Judge& judge, RangeRule rule) {
        const auto macs = static_cast<double>(costOf(m_bare->model(), m_bare->shapes()).macs.value_or(0));
        const std::size_t probes =
            std::clamp(static_cast<std::size_t>(macsOfProbes / (macs + 1)), fewestProbes, mostProbes);
        Recovery recovery(quantizer, m_pins, m_bare->adapted(spread(m_calibration, probes)), m_settings.target,
                          m_context);
        if (m_settings.method == Method::Auto && !m_scheme.dynamic)
            rule = recovery.bestRule({rule, {Method::Percentile, rule.percentile}, {Method::Mse}});
        // Where one dear layer causes most of a large error, a few held-out samples are not left to decide.
        const double leftByFirst = recovery.predictedError(rule, allowances[0]);
        const bool skipsFirst =
            leftByFirst > largeError && leftByFirst > 2 * recovery.predictedError(rule, allowances[1]);
        for (const Allowance& allowance : allowances | std::views::drop(skipsFirst ? 1 : 0)) {
            const bool isLast = &allowance == &allowances.back();
            const bool acceptsLoss = &allowance == &allowances.back() - 1;
            if (attempt(quantizer, judge, recovery.search(rule, allowance), isLast, acceptsLoss)) return;
        }
    }

    /// Writes the recipe into the model and judges it. Returns whether it stays; if not, the model is as before.
    bool attempt(Quantizer& quantizer, Judge& judge, const Recipe& recipe, bool isLast, bool acceptsLoss = false) {
        m_context.progress.report(msg("Quantizing the weights"));
        Editor editor(&m_context.editor);
        quantizer.apply(editor, recipe, m_context.progress);
        modernize(editor);
        if (recipe.levels != m_judged) m_verdict.fidelity = judge.measure(editor.model());
        m_judged = recipe.levels;
        if (m_settings.budget.minAgreement && m_verdict.fidelity.answers == Answer::Kind::None)
            throw Error(
                msg("A budget of agreement needs processing that decodes the outputs. Attach some, or name it."));
        m_verdict.outcome = outcomeOf(m_verdict.fidelity, m_settings.budget);
        if (!isLast && m_verdict.outcome > (acceptsLoss ? Outcome::Degraded : Outcome::NotVerified)) return false;
        editor.commit();
        m_verdict.method = recipe.rule.method;
        return true;
    }

    void conclude() {
        for (const NodeId layer : m_network->layers()) {
            const Level level = m_judged.at(layer);
            if (level > Level::Fine && !m_pins.contains(layer)) {
                m_verdict.raisedLayers.push_back(layer);
                m_verdict.raisedNames.push_back(m_bare->model().displayName(layer));
            }
            if (level == Level::Float) continue;
            m_verdict.quantizedLayers.push_back(layer);
            const int bits = std::max(activationEncoding(m_scheme, level).bits, weightEncoding(m_scheme, level).bits);
            (bits == 8 ? m_verdict.share8 : m_verdict.share16) += m_network->share(layer);
        }
        m_verdict.weightBytes = {weightBytesOf(m_original), weightBytesOf(m_context.model())};
        for (const std::filesystem::path& file : m_verdict.fidelity.unusable)
            if (!file.empty()) m_verdict.unusableFiles.push_back(file);
        const bool couldFail = m_verdict.heldOut && m_verdict.fidelity.samples > 0;
        if (m_verdict.outcome == Outcome::Good && !couldFail) m_verdict.outcome = Outcome::NotVerified;
        if (!m_scheme.dynamic)
            m_remarks.push_back(
                {Note::Kind::Info, msg("Calibrated on %1 samples, by the method '%2'.", m_calibration.size(),
                                       namesOf(m_verdict.method)[std::to_underlying(m_verdict.method)])});
        if (m_scheme.maySaturate())
            m_remarks.push_back({Note::Kind::Warning, msg("This scheme's signed weights can overflow ONNX Runtime's "
                                                          "kernels on x86 CPUs without VNNI.")});
    }

    const Quantize& m_settings;
    const StepContext& m_context;
    Report& m_remarks;
    const Scheme m_scheme;
    const Model m_original;
    std::optional<Processing> m_processing;
    std::vector<Sample> m_calibration;
    std::vector<Sample> m_heldOut;
    /// Those to integers; `m_keptFloat` has the rest.
    Levels m_pins;
    std::set<NodeId> m_keptFloat;
    std::optional<BareNetwork> m_bare;
    std::optional<Network> m_network;
    StatisticsMap m_statistics;
    /// The levels that the verdict's fidelity was measured with.
    Levels m_judged;
    QuantizeVerdict m_verdict;
};

} // namespace

QuantizeVerdict runFlow(const Quantize& settings, const StepContext& context, Report& remarks) {
    return Flow(settings, context, remarks).run();
}

} // namespace netsmith::quant
