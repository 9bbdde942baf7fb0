#include "core/analysis/Verify.h"
#include "core/processing/EndToEnd.h"
#include "core/processing/Samples.h"
#include "core/rewrite/Operands.h"
#include "core/runtime/Inputs.h"

#include <set>

namespace netsmith {
namespace {

constexpr std::size_t samplesToCheck = 3;

/// One choice of sizes for the axes that a model leaves open.
struct Sizes {
    std::int64_t batch;
    std::int64_t other;
    /// Added for every second symbol, so that a height that is taken for a width shows.
    std::int64_t skew;

    auto operator<=>(const Sizes&) const = default;
};

/// The preferred sizes first. Networks want multiples of their strides, or a window of audio, or a few channels.
std::vector<Sizes> sizesToTry(bool varied) {
    std::vector<Sizes> sizes;
    for (const std::int64_t size : {224, 256, 512, 64, 3, 1}) {
        if (varied) sizes.append_range(std::array<Sizes, 3>{{{2, size, 32}, {2, size, 0}, {1, size, 32}}});
        sizes.append_range(std::array<Sizes, 2>{{{1, size, 0}, {size, size, 0}}});
    }
    return sizes;
}

/// Nothing if an input would be too large for a quick check.
std::optional<RandomInputs> settingsFor(const Model& model, const Sizes& sizes) {
    constexpr double mostElements = 1 << 23;
    RandomInputs settings{.batch = sizes.batch, .size = sizes.other};
    std::map<std::string, std::int64_t> symbols;
    std::int64_t others = 0;
    const InputList list(model);
    for (const InputList::Input& input : list.inputs()) {
        if (!input.type.shape || input.type.extents()) continue;
        Extents extents;
        double elements = 1;
        for (const Dim& dim : *input.type.shape) {
            std::int64_t size = dim.size;
            if (!dim.known()) size = extents.empty() ? sizes.batch : sizes.other + (sizes.skew * (others++ % 2));
            if (!dim.known() && dim.named()) size = symbols.try_emplace(dim.symbol, size).first->second;
            extents.push_back(size);
            elements *= static_cast<double>(size);
        }
        if (elements > mostElements && sizes.other > 1) return std::nullopt;
        settings.shapes[input.name] = std::move(extents);
    }
    return settings;
}

/// An input with an axis that is open but not its first often holds the batch there, as a recurrent state does.
RandomInputs withBatchInside(const Model& model, RandomInputs settings) {
    const InputList list(model);
    for (auto& [name, extents] : settings.shapes) {
        const Shape& shape = *list[name].type.shape;
        for (std::size_t axis = 1; shape.front().known() && axis < shape.size(); ++axis)
            if (!shape[axis].known()) extents[axis] = settings.batch;
    }
    return settings;
}

/// Values that decide branches: both truth values, and the numbers that whole-number inputs are compared with.
std::vector<Feeds> switchSettings(const Model& model) {
    std::vector<Feeds> settings;
    const InputList list(model);
    for (const InputList::Input& input : list.inputs()) {
        const auto extents = input.type.extents();
        if (!extents || elementCount(*extents) != 1) continue;
        std::set<std::int64_t> values;
        if (input.type.element == DataType::Bool) values = {0, 1};
        for (const Use& use : model.uses(input.value)) {
            const Node& node = model[use.node];
            if (!isOneOf(node, {"Equal", "Greater", "Less", "GreaterOrEqual", "LessOrEqual"})) continue;
            if (const auto other = constantIntegers(model, node.input(1 - use.slot)); other && other->size() == 1)
                values.insert({other->front(), other->front() + (node.op.starts_with("Less") ? -1 : 1)});
        }
        for (const std::int64_t value : values)
            settings.push_back({{input.name, Tensor::scalar(value).cast(input.type.element).reshaped(*extents)}});
    }
    return settings;
}

class FeedSearch {
public:
    FeedSearch(const Model& model, const Trial& trial, Progress& progress)
        : m_model(model), m_trial(trial), m_progress(progress) {}

    /// Offers sizes until the model takes one.
    void add(const Feeds& fixed) {
        const std::uint32_t seed = m_seed++;
        std::set<std::map<std::string, Extents>> tried;
        for (const Sizes& sizes : sizesToTry(seed % 2 == 1)) {
            const auto plain = settingsFor(m_model, sizes);
            if (!plain) continue;
            for (RandomInputs settings : {*plain, withBatchInside(m_model, *plain)}) {
                if (!tried.insert(settings.shapes).second) continue;
                settings.seed = seed;
                Feeds feeds = randomFeeds(m_model, settings);
                for (const auto& [name, value] : fixed)
                    feeds[name] = value;
                if (accepts(feeds)) return;
            }
        }
    }

    void requireOne() const {
        if (!m_accepted) throw m_failure.value_or(Error(msg("Its inputs are too large to make up.")));
    }

private:
    bool accepts(const Feeds& feeds) {
        m_progress.check();
        try {
            m_trial(feeds);
        } catch (const Error& error) {
            if (!m_failure) m_failure = error;
            return false;
        }
        m_accepted = true;
        return true;
    }

    const Model& m_model;
    const Trial& m_trial;
    Progress& m_progress;
    std::uint32_t m_seed = 0;
    bool m_accepted = false;
    std::optional<Error> m_failure;
};

} // namespace

void tryRandomFeeds(const Model& model, const Trial& trial, Progress& progress) {
    const bool branches = std::ranges::any_of(model.graphs(), [&](GraphId graph) { return bool(model.owner(graph)); });
    FeedSearch search(model, trial, progress);
    for (int i = 0; i < (branches ? 6 : 2); ++i)
        search.add({});
    if (branches) {
        for (const Feeds& fixed : switchSettings(model)) {
            search.add(fixed);
            search.add(fixed);
        }
    }
    search.requireOne();
}

std::vector<Feeds> samplesFor(const Model& model, const StepContext& context) {
    if (isEndToEnd(model)) return feedsOfSeveralSizes(model, context.samples, context);
    if (context.samples.empty()) return {};
    std::vector<Feeds> feeds;
    try {
        const Samples samples(model, context.samples, context, {.limit = samplesToCheck});
        for (std::size_t i = 0; i < samples.size(); ++i)
            feeds.push_back(samples.feeds(i));
    } catch (const Error&) {
        // A project's images suit its model only once processing is attached. The verdict names the inputs it used.
        return {};
    }
    return feeds;
}

} // namespace netsmith
