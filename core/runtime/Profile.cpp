#include "core/runtime/Profile.h"

#include <chrono>

namespace netsmith {
namespace {

template <class Work>
double millisecondsOf(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

} // namespace

double median(std::vector<double> values) {
    if (values.empty()) return 0;
    std::ranges::sort(values);
    return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

Profile profileModel(const Model& model, std::string_view target, const Feeds& feeds, int runs,
                     const Context& context) {
    const Backend& backend = context.backends[target];
    Profile profile{.target = backend.target()};
    context.progress.report(msg("Compiling for %1", target));
    std::unique_ptr<Session> session;
    const double firstResult = millisecondsOf([&] {
        session = backend.compile(model, {.threads = context.threads});
        session->run(feeds);
    });
    // Runtimes lay out their memory in the second run.
    session->run(feeds);
    for (int run = 0; run < runs; ++run) {
        context.progress.report(msg("Timing whole runs"), run, runs);
        profile.runMs.push_back(millisecondsOf([&] { session->run(feeds); }));
    }
    profile.loadMs = std::max(0.0, firstResult - median(profile.runMs));
    profile.layers = session->timeLayers(feeds, runs, context.progress);
    return profile;
}

} // namespace netsmith
