#include "core/analysis/Compare.h"

#include "core/Text.h"
#include "core/analysis/ComparePoints.h"
#include "core/io/Table.h"
#include "core/quantize/Calibration.h"
#include "core/quantize/Equalize.h"
#include "core/runtime/Profile.h"

#include <cmath>
#include <ranges>
#include <set>

namespace netsmith {
namespace {

constexpr int timedRuns = 5;

/// One tensor in both models.
struct Match {
    ComparePoint first;
    ComparePoint second;
    std::string name;
    /// For each channel, what makes the first model's values the second's. Empty where they are the same.
    std::vector<float> factors;
};

std::vector<std::string> inputNames(const Model& model) {
    std::vector<std::string> names;
    for (const ValueId input : model.inputs())
        names.push_back(model[input].name);
    std::ranges::sort(names);
    return names;
}

std::vector<float> ratioOf(std::vector<float> second, const std::vector<float>& first) {
    second.resize(std::max(second.size(), first.size()), 1);
    for (std::size_t i = 0; i < first.size(); ++i)
        second[i] /= first[i];
    return second;
}

std::vector<Match> matchPoints(const Model& first, const Model& second, const Shapes& secondShapes) {
    if (inputNames(first) != inputNames(second))
        throw Error(
            msg("The models cannot be compared, since one takes %1 and the other %2. Attach the same processing "
                "to both, or to neither.",
                quotedList(inputNames(first)), quotedList(inputNames(second))));
    const std::vector<ComparePoint> candidates = comparePoints(first, Shapes(first));
    std::unordered_map<std::string, const ComparePoint*> byName;
    for (const ComparePoint& point : candidates)
        for (const std::string& name : point.names)
            byName.try_emplace(name, &point);
    auto firstFactors = quant::equalizationFactors(first);
    auto secondFactors = quant::equalizationFactors(second);

    std::vector<Match> matches;
    std::set<const ComparePoint*> taken;
    for (ComparePoint& point : comparePoints(second, secondShapes)) {
        const auto found =
            std::ranges::find_if(point.names, [&](const std::string& name) { return byName.contains(name); });
        if (found == point.names.end() || !taken.insert(byName[*found]).second) continue;
        Match match{*byName[*found], point, *found};
        for (const std::string& name : point.names)
            if (match.factors.empty()) match.factors = ratioOf(secondFactors[name], firstFactors[name]);
        matches.push_back(std::move(match));
    }
    return matches;
}

Tensor floatsOf(const Datum& datum, const std::vector<float>& factors = {}) {
    Tensor tensor = datum.tensor().cast(DataType::Float32);
    const quant::ChannelLayout layout(tensor.shape(), 1);
    if (std::ssize(factors) != layout.channels) return tensor;
    tensor = tensor.clone();
    float* value = tensor.mutableValues<float>().data();
    for (std::int64_t outer = 0; outer < layout.outer; ++outer)
        for (const float factor : factors)
            for (std::int64_t i = 0; i < layout.inner; ++i)
                *value++ *= factor;
    return tensor;
}

void measure(TensorError& error, const Tensor& expected, const Tensor& actual, quant::Range useful) {
    if (expected.shape() != actual.shape()) return;
    if (useful.low == -INFINITY && useful.high == INFINITY)
        return error.add(expected.values<float>(), actual.values<float>());
    const auto clamped = [&](const Tensor& tensor) {
        std::vector<float> values = tensor.toVector<float>();
        for (float& value : values)
            value = useful.clamp(value);
        return values;
    };
    error.add(clamped(expected), clamped(actual));
}

/// A model that gives its side of each match.
class Observer {
public:
    /// With `substituting`, each layer reads the given tensors in place of those of the layers before it.
    Observer(const Contender& contender, std::span<const Match> matches, ComparePoint Match::* side,
             const Context& context, const Shapes* substituting = nullptr)
        : m_model(contender.model) {
        SessionOptions options{.threads = context.threads, .sharesCores = true};
        Editor editor(m_model);
        for (const Match& match : matches) {
            if (substituting != nullptr) m_substitutes.push_back((match.*side).substitute(editor, *substituting));
            options.outputs.push_back((match.*side).observe(editor));
        }
        editor.commit();
        if (!matches.empty()) m_session = context.backends[contender.target].compile(m_model, options);
    }

    std::vector<Datum> run(Feeds feeds, std::span<const Tensor> substitutes = {}) {
        for (std::size_t i = 0; i < m_substitutes.size(); ++i)
            feeds[m_model[m_substitutes[i]].name] = substitutes[i];
        return m_session ? m_session->run(quant::castFor(m_model, std::move(feeds))) : std::vector<Datum>();
    }

private:
    Model m_model;
    std::vector<ValueId> m_substitutes;
    std::unique_ptr<Session> m_session;
};

class Comparer {
public:
    Comparer(const Contender& first, const Contender& second, std::span<const quant::Sample> samples,
             const Context& context)
        : m_first(first), m_second(second), m_samples(samples), m_context(context), m_shapes(second.model),
          m_matches(matchPoints(first.model, second.model, m_shapes)),
          m_result{context.backends[first.target].target(), context.backends[second.target].target(), samples.size()} {}

    ModelComparison run() {
        describeLayers();
        compareOutputs();
        compareLayers();
        std::erase_if(m_result.layers, [](const LayerComparison& layer) { return layer.accumulated.empty(); });
        if (m_result.layers.empty())
            m_result.notes.push_back(
                {Note::Kind::NotVerified, msg("No inner tensor has one name and shape in both models.")});
        if (m_samples.front().file.empty())
            m_result.notes.push_back({Note::Kind::Warning, msg("The inputs are made up, so they may lie outside the "
                                                               "ranges that a quantized model was calibrated for.")});
        return std::move(m_result);
    }

private:
    void describeLayers() {
        const Model& model = m_second.model;
        for (const Match& match : m_matches) {
            std::vector<std::string> ops;
            ops.reserve(match.second.nodes.size());
            for (const NodeId node : match.second.nodes)
                ops.push_back(model[node].op);
            m_result.layers.push_back({.nodes = match.second.nodes,
                                       .name = model[match.second.nodes.front()].name.empty()
                                                   ? match.name
                                                   : model[match.second.nodes.front()].name,
                                       .op = join(ops, "+"),
                                       .tensor = match.name,
                                       .clipping = match.second.range(model)});
        }
    }

    std::unique_ptr<Session> compile(const Contender& contender) const {
        return m_context.backends[contender.target].compile(contender.model,
                                                            {.threads = m_context.threads, .sharesCores = true});
    }

    void compareOutputs() {
        m_context.progress.report(msg("Comparing the outputs"));
        const std::unique_ptr<Session> first = compile(m_first);
        const std::unique_ptr<Session> second = compile(m_second);
        const bool correspond = m_first.model.outputs().size() == m_second.model.outputs().size();
        if (correspond)
            for (const ValueId output : m_second.model.outputs())
                m_result.outputs.push_back({m_second.model[output].name});
        for (const quant::Sample& sample : m_samples | std::views::take(correspond ? m_samples.size() : 0)) {
            m_context.progress.check();
            const Feeds feeds = sample.feeds();
            const std::vector<Datum> expected = first->run(feeds);
            const std::vector<Datum> actual = second->run(quant::castFor(m_second.model, feeds));
            for (std::size_t i = 0; i < actual.size(); ++i)
                if (expected[i].isTensor() && actual[i].isTensor() && isFloat(expected[i].tensor().type()))
                    measure(m_result.outputs[i].error, floatsOf(expected[i]), floatsOf(actual[i]),
                            quant::Range::everything());
            const Answer answer = sample.answer(expected);
            m_result.answers = answer.kind;
            m_result.agreement += agreement(answer, sample.answer(actual));
        }
        std::erase_if(m_result.outputs, [](const ModelComparison::Output& output) { return output.error.empty(); });
        addTimes(second->timeLayers(quant::castFor(m_second.model, m_samples.front().feeds()), timedRuns,
                                    m_context.progress));
    }

    void addTimes(const std::vector<Layer>& kernels) {
        std::unordered_map<NodeId, LayerComparison*> layers;
        for (LayerComparison& layer : m_result.layers)
            for (const NodeId node : layer.nodes)
                layers.try_emplace(node, &layer);
        for (const Layer& kernel : kernels)
            if (const auto node = std::ranges::find_if(kernel.nodes, [&](NodeId id) { return layers.contains(id); });
                node != kernel.nodes.end())
                layers[*node]->ms += median(kernel.ms);
    }

    void compareLayers() {
        const Message stage = msg("Comparing the layers");
        m_context.progress.report(stage);
        Observer first(m_first, m_matches, &Match::first, m_context);
        Observer second(m_second, m_matches, &Match::second, m_context);
        for (const quant::Sample& sample : m_samples) {
            m_context.progress.report(stage, &sample - m_samples.data(), m_samples.size());
            const Feeds feeds = sample.feeds();
            std::vector<Tensor> expected;
            for (const Datum& datum : first.run(feeds))
                expected.push_back(floatsOf(datum, m_matches[expected.size()].factors));
            add(&LayerComparison::accumulated, expected, second.run(feeds));
            addOwnErrors(feeds, expected);
        }
    }

    void addOwnErrors(const Feeds& feeds, const std::vector<Tensor>& expected) {
        if (m_ownErrorsFailed) return;
        try {
            if (!m_isolated) m_isolated.emplace(m_second, m_matches, &Match::second, m_context, &m_shapes);
            add(&LayerComparison::own, expected, m_isolated->run(feeds, expected));
        } catch (const Error& error) {
            m_ownErrorsFailed = true;
            for (LayerComparison& layer : m_result.layers)
                layer.own = {};
            m_result.notes.push_back(
                {Note::Kind::NotVerified,
                 msg("The layers cannot run alone, so their own errors are not known. %1", error.message())});
        }
    }

    /// Clipping that the layer's readers cannot notice is no error.
    void add(TensorError LayerComparison::* error, const std::vector<Tensor>& expected,
             const std::vector<Datum>& actual) {
        quant::forEachInParallel(m_matches.size(), m_context.threads, [&](std::size_t i) {
            const Match& match = m_matches[i];
            measure(m_result.layers[i].*error, expected[i], floatsOf(actual[i]),
                    match.second.scale ? quant::usefulRange(m_first.model, match.first.value)
                                       : quant::Range::everything());
        });
    }

    const Contender& m_first;
    const Contender& m_second;
    std::span<const quant::Sample> m_samples;
    const Context& m_context;
    const Shapes m_shapes;
    const std::vector<Match> m_matches;
    std::optional<Observer> m_isolated;
    bool m_ownErrorsFailed = false;
    ModelComparison m_result;
};

} // namespace

ModelComparison compareModels(const Contender& first, const Contender& second, std::span<const quant::Sample> samples,
                              const Context& context) {
    if (samples.empty()) throw Error(msg("A comparison needs at least one sample."));
    return Comparer(first, second, samples, context).run();
}

TensorPair compareTensor(const Contender& first, const Contender& second, const std::string& tensor,
                         const quant::Sample& sample, const Context& context) {
    std::vector<Match> matches = matchPoints(first.model, second.model, Shapes(second.model));
    std::erase_if(matches, [&](const Match& match) { return match.name != tensor; });
    if (matches.empty()) throw Error(msg("The models have no tensor '%1' in common.", tensor));
    const Feeds feeds = sample.feeds();
    const Datum expected = Observer(first, matches, &Match::first, context).run(feeds).front();
    context.progress.check();
    TensorPair pair{floatsOf(expected, matches.front().factors),
                    floatsOf(Observer(second, matches, &Match::second, context).run(feeds).front())};
    if (pair.first.shape() != pair.second.shape())
        throw Error(msg("'%1' is %2 in one model and %3 in the other.", tensor, toText(pair.first.shape()),
                        toText(pair.second.shape())));
    return pair;
}

std::string toCsv(const ModelComparison& comparison) {
    std::string text =
        toCsvLine({"layer", "operator", "tensor", "sqnr_db", "cosine", "largest_error", "own_sqnr_db", "own_cosine",
                   "own_largest_error", "ms", "timing", "first_execution", "second_execution"});
    for (const LayerComparison& layer : comparison.layers) {
        std::vector<std::string> cells{layer.name, layer.op, layer.tensor};
        for (const TensorError* error : {&layer.accumulated, &layer.own})
            for (const double figure : {error->sqnr(), error->cosine(), error->largest()})
                cells.push_back(error->empty() ? "" : toText(figure, 7));
        cells.push_back(toText(layer.ms));
        for (const std::string_view label :
             {toText(comparison.secondTarget.timing), toText(comparison.firstTarget.execution),
              toText(comparison.secondTarget.execution)})
            cells.emplace_back(label);
        text += toCsvLine(cells);
    }
    return text;
}

} // namespace netsmith
