#include "core/quantize/Sample.h"

#include "core/analysis/Verify.h"

namespace netsmith::quant {
namespace {

void castFloats(Datum& datum, DataType type) {
    if (datum.isTensor() && isFloat(datum.tensor().type()) && isFloat(type)) datum = datum.tensor().cast(type);
}

} // namespace

std::vector<Sample> openSamples(const Model& model, const std::filesystem::path& path, const SampleOptions& options,
                                const Context& context) {
    std::vector<Sample> samples;
    if (!path.empty()) {
        const Samples files(model, path, context, options);
        const auto ports = std::make_shared<const std::vector<Port>>(model[mainGraph].outputs);
        for (std::size_t i = 0; i < files.size(); ++i) {
            // The decoder takes this model's types, and another form of it may give other floats.
            const auto answer = [files, i, ports](std::vector<Datum> outputs) {
                for (std::size_t k = 0; k < outputs.size(); ++k)
                    castFloats(outputs[k], ports->at(k).type.element);
                return files.answer(i, outputs);
            };
            samples.push_back({files.path(i), [files, i] { return files.feeds(i); }, answer});
        }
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
        if (feed != feeds.end()) castFloats(feed->second, port.type.element);
    }
    return feeds;
}

} // namespace netsmith::quant
