#include "core/processing/Samples.h"

#include "core/io/ImageFile.h"
#include "core/processing/EndToEnd.h"
#include "core/processing/Frames.h"
#include "core/processing/Harness.h"

#include <random>
#include <ranges>

namespace netsmith {
namespace {

namespace fs = std::filesystem;

} // namespace

struct Samples::State {
    State(const Model& model, const Context& context, const SampleOptions& options)
        : harness(model, options.processing, Backends::referenceTarget, context) {}

    Feeds feeds(std::size_t index, const Feeds& state) {
        Feeds given = harness.read(files[index]);
        given.insert(state.begin(), state.end());
        try {
            const Feeds kept = harness.keptForFinish(given);
            if (std::ranges::all_of(kept, [](const auto& entry) { return entry.second.type().rank() == 1; })) {
                const std::scoped_lock lock(keptMutex);
                keptForFinish[index] = kept;
            }
            return harness.prepare(given);
        } catch (const Error& error) {
            throw Error(aboutFile(files[index], error));
        }
    }

    /// Runs the model over the samples before this one, as far as it has not yet. A bad one leaves the state as it is.
    Feeds stateAt(std::size_t index) {
        if (!session) return {};
        const std::scoped_lock lock(stateMutex);
        if (index < statePlace) std::tie(statePlace, currentState) = std::pair(0, Feeds());
        for (; statePlace < index; ++statePlace) {
            try {
                currentState = harness.nextState(session->run(feeds(statePlace, currentState)));
            } catch (const Error&) {
                continue;
            }
        }
        return currentState;
    }

    Harness harness;
    std::vector<fs::path> files;

    /// Image sizes, so that decoding an answer does not read the file again.
    std::map<std::size_t, Feeds> keptForFinish;
    std::mutex keptMutex;

    /// Only for a model with state.
    std::unique_ptr<Session> session;
    std::size_t statePlace = 0;
    Feeds currentState;
    std::mutex stateMutex;
};

Samples::Samples(const Model& model, const fs::path& path, const Context& context, const SampleOptions& options)
    : m_state(std::make_shared<State>(model, context, options)) {
    std::vector<fs::path>& files = m_state->files;
    files = m_state->harness.list(path);
    if (options.limit != 0 && options.limit < files.size()) {
        // The standard fixes the generator's numbers, but not what std::shuffle makes of them.
        std::mt19937 random(options.seed);
        for (std::size_t i = 0; i < options.limit; ++i)
            std::swap(files[i], files[i + random() % (files.size() - i)]);
        files.resize(options.limit);
        std::ranges::sort(files, {}, [](const fs::path& file) { return file.string(); });
    }
    if (m_state->harness.hasState())
        m_state->session = context.backends[Backends::referenceTarget].compile(
            model, {.threads = context.threads, .sharesCores = true});
}

std::size_t Samples::size() const {
    return m_state->files.size();
}

const fs::path& Samples::path(std::size_t index) const {
    return m_state->files.at(index);
}

Feeds Samples::feeds(std::size_t index) const {
    return m_state->feeds(index, m_state->stateAt(index));
}

Answer Samples::answer(std::size_t index, const std::vector<Datum>& outputs) const {
    const Harness& harness = m_state->harness;
    if (!harness.processing()) return {};
    std::optional<Feeds> given;
    {
        const std::scoped_lock lock(m_state->keptMutex);
        if (const auto kept = m_state->keptForFinish.find(index); kept != m_state->keptForFinish.end())
            given = kept->second;
    }
    return harness.decode(harness.finish(given ? *given : harness.read(path(index)), outputs));
}

std::vector<Feeds> feedsOfSeveralSizes(const Model& model, const fs::path& samples, const Context& context) {
    if (!isEndToEnd(model)) return {};
    const Harness harness(model, std::nullopt, Backends::referenceTarget, context);
    if (harness.sources().empty()) return {};
    constexpr std::array<std::array<std::int64_t, 2>, 4> sizes{{{480, 640}, {720, 406}, {333, 517}, {48, 64}}};

    std::vector<Tensor> images;
    for (const fs::path& file : fs::is_directory(samples) ? listFiles(samples) : std::vector{samples}) {
        if (images.size() == sizes.size() || !isImageFile(file)) break;
        try {
            images.push_back(readImage(file));
        } catch (const Error&) {
            continue; // Runs over the folder report its bad files; any good ones serve here.
        }
    }
    if (images.empty()) images.push_back(drawnImage(sizes[0][0], sizes[0][1]));

    Feeds others;
    const Feeds random = randomFeeds(model, {.size = 32});
    for (const auto& [name, value] : random)
        if (harness.isOpen(name)) others.emplace(name, value);
    std::vector<Feeds> feeds;
    for (const auto& [i, size] : std::views::enumerate(sizes)) {
        Feeds given = others;
        for (const ImageSource& source : harness.sources()) {
            const bool fixed = source.width != 0;
            given[source.name] = toFrame(
                scaledImage(images[i % images.size()], fixed ? source.height : size[0], fixed ? source.width : size[1]),
                source);
        }
        feeds.push_back(harness.prepare(given));
    }
    return feeds;
}

} // namespace netsmith
