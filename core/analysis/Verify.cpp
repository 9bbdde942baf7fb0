#include "core/analysis/Verify.h"

#include "core/Text.h"
#include "core/analysis/BranchTrace.h"

#include <cmath>
#include <future>
#include <ranges>

namespace netsmith {
namespace {

struct Deviation {
    double largest = 0;
    double error = 0;
};

/// NaN and infinity must be in the same places, and do not count as the largest value.
template <class T>
Deviation deviationOf(std::span<const T> actual, std::span<const T> expected) {
    T largest = 0;
    T error = 0;
    T sum = 0;
#pragma omp simd reduction(max : largest, error) reduction(+ : sum)
    for (std::size_t i = 0; i < expected.size(); ++i) {
        const T magnitude = std::abs(expected[i]);
        const T distance = std::abs(actual[i] - expected[i]);
        largest = magnitude > largest ? magnitude : largest;
        error = distance > error ? distance : error;
        sum += distance;
    }
    if (std::isfinite(sum)) return {largest, error};

    largest = 0;
    error = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        if (std::isfinite(expected[i]) && std::isfinite(actual[i])) {
            largest = std::max(largest, std::abs(expected[i]));
            error = std::max(error, std::abs(actual[i] - expected[i]));
        } else if (actual[i] != expected[i] && !(std::isnan(actual[i]) && std::isnan(expected[i]))) {
            error = std::numeric_limits<T>::infinity();
        }
    }
    return {largest, error};
}

Deviation deviationOf(const Tensor& actual, const Tensor& expected) {
    if (expected.type() == DataType::Float64)
        return deviationOf(actual.cast(DataType::Float64).values<double>(), expected.values<double>());
    return deviationOf(actual.cast(DataType::Float32).values<float>(),
                       expected.cast(DataType::Float32).values<float>());
}

std::optional<Message> differenceOf(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
    if (actual.shape() != expected.shape())
        return msg("has shape [%1] in place of [%2]", toText(actual.shape(), ","), toText(expected.shape(), ","));
    if (!isFloat(expected.type()) || !isFloat(actual.type()))
        return actual == expected ? std::nullopt : std::optional(msg("has other values"));
    const auto [largest, error] = deviationOf(actual, expected);
    if (std::isinf(error)) return msg("has NaN or infinity in other places");
    if (error <= (tolerance.relative * largest) + tolerance.absolute) return std::nullopt;
    return msg("is off by %1, where its largest value is %2", error, largest);
}

bool usesHalves(const Model& model) {
    const auto isHalf = [](DataType type) { return type == DataType::Float16 || type == DataType::BFloat16; };
    const auto castsToHalf = [&](NodeId id) {
        return model[id].is("Cast") && isHalf(static_cast<DataType>(model[id].integer("to", 0)));
    };
    return std::ranges::any_of(model[mainGraph].inputs, [&](const Port& port) { return isHalf(port.type.element); }) ||
           std::ranges::any_of(model.allNodes(), castsToHalf);
}

bool computesAsBefore(const Model& before, const Model& after, GraphId graph) {
    if (!before.contains(graph)) return false;
    const auto sameValue = [&](ValueId old, ValueId now) {
        if (!old || !now) return old == now;
        const auto constant = before.constant(old);
        if (constant) return constant == after.constant(now);
        // What an outer value holds is checked in its own graph.
        return old == now || (before[old].graph != graph && after[now].graph != graph);
    };
    const auto sameAttribute = [](const Attribute& a, const Attribute& b) {
        return a.name == b.name && a.value == b.value;
    };
    const auto sameNode = [&](NodeId old, NodeId now) {
        return old == now && before[old].op == after[now].op && before[old].outputs == after[now].outputs &&
               std::ranges::equal(before[old].inputs, after[now].inputs, sameValue) &&
               std::ranges::equal(before[old].attributes, after[now].attributes, sameAttribute);
    };
    const auto working = [&](const Model& model) {
        std::vector<NodeId> nodes = model.nodes(graph);
        std::erase_if(nodes, [&](NodeId id) { return model[id].is("Constant"); });
        std::ranges::sort(nodes);
        return nodes;
    };
    return std::ranges::equal(working(before), working(after), sameNode) &&
           std::ranges::equal(before.outputs(graph), after.outputs(graph), sameValue);
}

/// Gives any values of a model's main graph, its inputs and weights among them.
class Probe {
public:
    Probe(const Model& model, std::vector<ValueId> values, const Context& context)
        : m_model(model), m_values(std::move(values)) {
        SessionOptions options{.threads = context.threads, .optimize = false, .sharesCores = true};
        for (const ValueId value : m_values)
            if ((model.producer(value) || model.isOutput(value)) &&
                m_places.try_emplace(value, options.outputs.size()).second)
                options.outputs.push_back(value);
        m_session = context.backends[Backends::referenceTarget].compile(model, options);
    }

    std::vector<Datum> run(const Feeds& given) {
        const Feeds feeds = typed(given);
        const std::vector<Datum> computed = m_session->run(feeds);
        std::vector<Datum> results;
        for (const ValueId value : m_values) {
            if (const auto place = m_places.find(value); place != m_places.end())
                results.push_back(computed[place->second]);
            else if (const auto& weight = m_model[value].weight)
                results.emplace_back(weight->load());
            else
                results.push_back(feeds.at(m_model[value].name));
        }
        return results;
    }

private:
    Feeds typed(Feeds feeds) const {
        for (const Port& port : m_model[mainGraph].inputs) {
            const auto feed = feeds.find(m_model[port.value].name);
            if (feed != feeds.end() && feed->second.isTensor() && isFloat(port.type.element))
                feed->second = feed->second.tensor().cast(port.type.element);
        }
        return feeds;
    }

    const Model& m_model;
    std::vector<ValueId> m_values;
    std::unordered_map<ValueId, std::size_t> m_places;
    std::unique_ptr<Session> m_session;
};

/// What the runs so far have shown of one compared value: whether a fault could have shown in it.
struct Witness {
    bool filled = false;
    bool varies = false;
    std::optional<Datum> first;

    void see(const Datum& datum, const Tolerance& tolerance) {
        filled = filled || (datum.isTensor() ? datum.tensor().size() > 0 : !datum.items().empty());
        if (varies) return;
        const Datum sample = beginningOf(datum);
        if (first) varies = differs(sample, *first, tolerance);
        if (!first || (first->isTensor() && first->tensor().size() == 0)) first = sample;
    }

    static Datum beginningOf(const Datum& datum) {
        constexpr std::int64_t kept = 1 << 14;
        if (!datum.isTensor() || bitsOf(datum.tensor().type()) < 8) return datum;
        return head(datum.tensor(), std::min(kept, datum.tensor().size()));
    }

    static Tensor head(const Tensor& tensor, std::int64_t count) {
        Tensor part = Tensor::uninitialized(tensor.type(), {count});
        std::ranges::copy(tensor.bytes().first(part.bytes().size()), part.mutableBytes().begin());
        return part;
    }

    static bool differs(const Datum& one, const Datum& other, const Tolerance& tolerance) {
        if (!one.isTensor() || !other.isTensor() || bitsOf(one.tensor().type()) < 8)
            return netsmith::differenceOf(one, other, tolerance).has_value();
        const std::int64_t count = std::min(one.tensor().size(), other.tensor().size());
        return differenceOf(head(one.tensor(), count), head(other.tensor(), count), tolerance).has_value();
    }
};

Verdict notVerified(const Message& reason) {
    return {Verdict::Kind::NotVerified, msg("Not verified: %1", reason)};
}

class Comparison {
public:
    Comparison(const Model& before, const Model& after, const VerifyOptions& options, const Context& context)
        : m_before(before), m_after(after), m_options(options), m_context(context),
          m_tolerance(
              options.tolerance.value_or(usesHalves(before) || usesHalves(after) ? Tolerance::half() : Tolerance())),
          m_pairs(options.boundaries), m_branchCounts(options.changedGraphs.size()) {
        const std::vector<ValueId> outputs = after.outputs();
        for (std::size_t i = 0; i < outputs.size(); ++i)
            m_pairs.push_back({before[mainGraph].outputs[i].value, outputs[i]});
        m_witnesses.resize(m_pairs.size());
    }

    Verdict run() {
        m_context.progress.report(msg("Comparing results before and after"));
        try {
            open();
            for (const Feeds& feeds : m_options.samples)
                compareOn(feeds);
            m_samples = m_runs;
            if (!m_mismatch && (m_runs == 0 || doubt())) compareOnRandomFeeds();
        } catch (const Error& error) {
            if (!m_mismatch) return notVerified(msg("the model did not run before the change. %1", error.message()));
        }
        if (m_random) return notVerified(msg("the model gives other results each time that it runs."));
        if (m_mismatch) return {Verdict::Kind::Mismatch, *m_mismatch};
        if (const auto reason = doubt()) return notVerified(*reason);
        return {Verdict::Kind::Verified, summary()};
    }

private:
    /// The two models load and run side by side, since much of that work takes one core.
    std::launch alongside() const { return m_context.threads == 1 ? std::launch::deferred : std::launch::async; }

    void open() {
        auto after = std::async(alongside(), [this] { openAfter(); });
        m_expected.emplace(m_before, std::vector(std::from_range, m_pairs | std::views::transform(&Boundary::before)),
                           m_context);
        after.get();
    }

    void openAfter() {
        std::vector values(std::from_range, m_pairs | std::views::transform(&Boundary::after));
        if (!m_options.changedGraphs.empty()) {
            Editor editor(m_after);
            values.push_back(traceBranches(editor, m_options.changedGraphs));
            editor.commit();
        }
        try {
            m_actual.emplace(m_after, std::move(values), m_context);
        } catch (const Error& error) {
            m_refusal = error.message();
        }
    }

    void compareOnRandomFeeds() {
        try {
            tryRandomFeeds(m_before, [&](const Feeds& feeds) { compareOn(feeds); }, m_context.progress);
        } catch (const Error&) {
            if (m_runs == 0) throw;
        }
    }

    /// Throws if the model before does not take the feeds.
    void compareOn(const Feeds& feeds) {
        if (m_mismatch) return;
        m_context.progress.check();
        auto after = std::async(alongside(), [&] {
            if (!m_actual) throw Error(m_refusal);
            return m_actual->run(feeds);
        });
        const std::vector<Datum> expected = m_expected->run(feeds);
        ++m_runs;
        for (std::size_t i = 0; i < m_pairs.size(); ++i)
            m_witnesses[i].see(expected[i], m_tolerance);
        try {
            const std::vector<Datum> actual = after.get();
            for (std::size_t i = 0; i < m_branchCounts.size(); ++i)
                m_branchCounts[i] += actual.back().tensor().values<float>()[i];
            m_mismatch = firstDifference(actual, expected);
        } catch (const Error& error) {
            m_mismatch = msg("The model no longer runs. %1", error.message());
        }
        m_random = m_mismatch && firstDifference(m_expected->run(feeds), expected);
    }

    std::optional<Message> firstDifference(const std::vector<Datum>& actual, const std::vector<Datum>& expected) const {
        for (std::size_t i = 0; i < m_pairs.size(); ++i)
            if (const auto difference = differenceOf(actual[i], expected[i], m_tolerance))
                return msg("'%1' %2.", m_before[m_pairs[i].before].name, *difference);
        return std::nullopt;
    }

    /// Why the comparison could not have failed, if that is so.
    std::optional<Message> doubt() const {
        for (std::size_t i = 0; i < m_branchCounts.size(); ++i) {
            if (m_branchCounts[i] > 0) continue;
            const GraphId graph = m_options.changedGraphs[i];
            return msg("no input took the branch '%1' of '%2', which has changed. All that ran agrees.",
                       m_after[graph].name, m_after.displayName(m_after.owner(graph)));
        }
        // Where the changes' own boundaries are compared, empty outputs further on hide nothing.
        const std::size_t decisive = m_options.boundaries.empty() ? m_pairs.size() : m_options.boundaries.size();
        for (std::size_t i = 0; i < decisive; ++i)
            if (!m_witnesses[i].filled && !m_after.constant(m_pairs[i].after))
                return msg("'%1' was empty for every input. Check with samples that give it values.",
                           m_before[m_pairs[i].before].name);
        if (!m_before.inputs().empty() && std::ranges::none_of(m_witnesses, &Witness::varies))
            return msg("the outputs were the same for every input. Check with samples that change them.");
        return std::nullopt;
    }

    Message summary() const {
        const Message inputs = m_samples == 0 ? msg("%1 random inputs", m_runs)
                               : m_samples == m_runs
                                   ? msg("%1 samples", m_runs)
                                   : msg("%1 samples and %2 random inputs", m_samples, m_runs - m_samples);
        const Message values = m_options.boundaries.empty()
                                   ? msg("the outputs")
                                   : msg("the outputs and %1 inner tensors", m_options.boundaries.size());
        return msg("Verified on %1: %2 agree within %3 of their largest value.", inputs, values, m_tolerance.relative);
    }

    const Model& m_before;
    Model m_after;
    const VerifyOptions& m_options;
    const Context& m_context;
    Tolerance m_tolerance;
    /// The boundaries, then the outputs.
    std::vector<Boundary> m_pairs;
    std::vector<Witness> m_witnesses;
    std::vector<float> m_branchCounts;
    std::optional<Probe> m_expected;
    std::optional<Probe> m_actual;
    /// Why the model after does not load.
    Message m_refusal;
    std::optional<Message> m_mismatch;
    bool m_random = false;
    int m_runs = 0;
    int m_samples = 0;
};

} // namespace

Note Verdict::note() const {
    if (kind == Kind::Mismatch)
        throw Error(msg("The change would alter the model's results, so it was not made. %1", message));
    return {kind == Kind::Verified ? Note::Kind::Verified : Note::Kind::NotVerified, message};
}

Verdict Verdict::skipped() {
    return notVerified(msg("the check is switched off."));
}

std::optional<Message> differenceOf(const Datum& actual, const Datum& expected, const Tolerance& tolerance) {
    if (actual.kind() != expected.kind() || actual.items().size() != expected.items().size())
        return msg("has another kind or number of items");
    if (expected.isTensor()) return differenceOf(actual.tensor(), expected.tensor(), tolerance);
    for (std::size_t i = 0; i < expected.items().size(); ++i)
        if (auto difference = differenceOf(actual.items()[i], expected.items()[i], tolerance)) return difference;
    return std::nullopt;
}

Verdict verify(const Model& before, const Model& after, const VerifyOptions& options, const Context& context) {
    if (before.outputs().size() != after.outputs().size())
        return {Verdict::Kind::Mismatch,
                msg("It has %1 outputs in place of %2.", after.outputs().size(), before.outputs().size())};
    return Comparison(before, after, options, context).run();
}

std::vector<GraphId> changedSubgraphs(const Model& before, const Model& after) {
    std::vector<GraphId> graphs = after.graphs();
    std::erase_if(graphs, [&](GraphId graph) { return !after.owner(graph) || computesAsBefore(before, after, graph); });
    return graphs;
}

Note verifyStep(const Model& before, const StepContext& context) {
    if (!context.verify) return Verdict::skipped().note();
    const VerifyOptions options{.samples = samplesFor(before, context),
                                .changedGraphs = changedSubgraphs(before, context.model())};
    return verify(before, context.model(), options, context).note();
}

} // namespace netsmith
