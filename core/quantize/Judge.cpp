#include "core/quantize/Judge.h"

#include "core/analysis/TensorError.h"
#include "core/processing/EndToEnd.h"
#include "core/runtime/Profile.h"

#include <chrono>
#include <cmath>
#include <ranges>
#include <set>

namespace netsmith::quant {
namespace {

/// A model on the reference target that gives its outputs, and then the `inner` values.
class TimedSession {
public:
    TimedSession(const Model& model, const std::vector<ValueId>& inner, const Context& context) : m_model(model) {
        SessionOptions options{.threads = context.threads, .outputs = model.outputs(), .sharesCores = true};
        options.outputs.insert(options.outputs.end(), inner.begin(), inner.end());
        m_session = context.backends[Backends::referenceTarget].compile(model, options);
    }

    std::vector<Datum> run(const Feeds& given) {
        const Feeds feeds = castFor(m_model, given);
        const auto start = std::chrono::steady_clock::now();
        std::vector<Datum> results = m_session->run(feeds);
        m_ms.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
        return results;
    }
    double medianMs() const { return median(m_ms); }

private:
    const Model& m_model;
    std::unique_ptr<Session> m_session;
    std::vector<double> m_ms;
};

std::vector<float> floatsOf(const Datum& datum) {
    return datum.isTensor() && isFloat(datum.tensor().type()) ? datum.tensor().toVector<float>() : std::vector<float>();
}

/// Minus infinity is a usual way to mask a score.
bool isBroken(const Datum& datum) {
    return std::ranges::any_of(floatsOf(datum), [](float value) { return !(value < INFINITY); });
}

/// The outputs of the network inside an end-to-end model, if the quantized one has them too.
std::vector<ValueId> innerOutputs(const Model& original, const Model& quantized) {
    std::vector<ValueId> values = networkBounds(original).outputs;
    std::erase_if(values, [&](ValueId value) { return original.isOutput(value) || !quantized.contains(value); });
    return values;
}

void summarize(const std::vector<Agreement>& agreements, Fidelity& fidelity) {
    Agreement sum;
    for (const Agreement& one : agreements)
        sum += one;
    fidelity.agreement = sum.share();
    if (!fidelity.agreement) return;
    double squares = 0;
    for (const Agreement& one : agreements)
        squares += std::pow(one.matched - *fidelity.agreement * one.total, 2);
    fidelity.agreementError = std::sqrt(squares) / sum.total;
}

} // namespace

Judge::Judge(Model original, std::vector<Sample> samples, std::optional<EvaluationSettings> labelled,
             const Context& context)
    : m_original(std::move(original)), m_samples(std::move(samples)), m_labelled(std::move(labelled)),
      m_context(context) {
    if (m_labelled) m_originalAccuracy = evaluate(m_original, *m_labelled, context).metrics.at(0);
}

Fidelity Judge::measure(const Model& quantized) {
    const Message stage = msg("Comparing with the float model");
    m_context.progress.report(stage);
    const std::vector<ValueId> inner = innerOutputs(m_original, quantized);
    TimedSession before(m_original, inner, m_context);
    TimedSession after(quantized, inner, m_context);
    const std::size_t outputs = m_original.outputs().size();
    const std::size_t firstCompared = inner.empty() ? 0 : outputs;

    Fidelity fidelity;
    std::vector<Agreement> agreements;
    std::map<std::size_t, TensorError> errors;
    std::set<std::size_t> withSignal;
    for (const Sample& sample : m_samples) {
        m_context.progress.report(stage, &sample - m_samples.data(), m_samples.size());
        const Feeds feeds = sample.feeds();
        std::vector<Datum> expected = before.run(feeds);
        if (std::ranges::any_of(expected, isBroken) || std::ranges::any_of(feeds | std::views::values, isBroken)) {
            fidelity.unusable.push_back(sample.file);
            continue;
        }
        std::vector<Datum> actual = after.run(feeds);
        for (std::size_t i = firstCompared; i < expected.size(); ++i) {
            const std::vector<float> wanted = floatsOf(expected[i]);
            const std::vector<float> got = floatsOf(actual[i]);
            if (wanted.size() == got.size()) errors[i].add(wanted, got);
            if (std::ranges::any_of(wanted, [](float value) { return value != 0; })) withSignal.insert(i);
        }
        expected.resize(outputs);
        actual.resize(outputs);
        const Answer answer = sample.answer(expected);
        fidelity.answers = answer.kind;
        agreements.push_back(agreement(answer, sample.answer(actual)));
    }
    fidelity.samples = agreements.size();
    summarize(agreements, fidelity);
    for (const auto& [output, error] : errors)
        if (withSignal.contains(output)) fidelity.sqnr = std::min(fidelity.sqnr.value_or(error.sqnr()), error.sqnr());
    fidelity.ms = {before.medianMs(), after.medianMs()};
    if (m_labelled) measureAccuracy(quantized, fidelity);
    return fidelity;
}

void Judge::measureAccuracy(const Model& quantized, Fidelity& fidelity) {
    const Metric& before = m_originalAccuracy.value();
    const double after = evaluate(quantized, m_labelled.value(), m_context).metrics.at(0).value;
    fidelity.metric = before.title;
    fidelity.accuracy = {before.value, after};
    fidelity.accuracyDrop = before.key == "cer" ? after - before.value : before.value - after;
}

} // namespace netsmith::quant
