#include "core/quantize/Sample.h"

#include "core/analysis/Verify.h"

namespace netsmith::quant {

std::vector<Sample> openSamples(const Model& model, const std::filesystem::path& path, const SampleOptions& options,
                                const Context& context) {
    std::vector<Sample> samples;
    if (!path.empty()) {
        const Samples files(model, path, context, options);
        for (std::size_t i = 0; i < files.size(); ++i)
            samples.push_back({files.path(i), [files, i] { return files.feeds(i); },
                               [files, i](const std::vector<Datum>& outputs) { return files.answer(i, outputs); }});
        return samples;
    }
    std::vector<Feeds> madeUp = feedsOfSeveralSizes(model, {}, context);
    if (madeUp.empty()) {
        const auto session = context.backends[Backends::referenceTarget].compile(model, {.threads = context.threads});
        const auto keepIfTaken = [&](const Feeds& feeds) {
            session->run(feeds);
            madeUp.push_back(feeds);
        };
        tryRandomFeeds(model, keepIfTaken, context.progress);
    }
    for (const Feeds& feeds : madeUp)
        samples.push_back({{}, [feeds] { return feeds; }, [](const std::vector<Datum>&) { return Answer(); }});
    return samples;
}

Feeds castFor(const Model& model, Feeds feeds) {
    for (const Port& port : model[mainGraph].inputs) {
        const auto feed = feeds.find(model[port.value].name);
        if (feed != feeds.end() && feed->second.isTensor() && isFloat(feed->second.tensor().type()) &&
            isFloat(port.type.element))
            feed->second = feed->second.tensor().cast(port.type.element);
    }
    return feeds;
}

} // namespace netsmith::quant
