#include "core/project/Export.h"

#include "core/analysis/Verify.h"
#include "core/graph/Surgery.h"
#include "core/io/ModelFile.h"
#include "core/processing/Samples.h"

#include <ranges>

namespace netsmith {
namespace {

/// ONNX Runtime's optimizer takes time in the square of a graph's size, and cannot be cancelled.
constexpr std::size_t mostNodesToOptimize = 20'000;

Message passChecker(const Snapshot& snapshot) {
    requireSound(*snapshot.model, *snapshot.shapes);
    checkModel(*snapshot.model);
    return msg("It passes ONNX's checker.");
}

Message runAsUsersWill(const Model& model, const std::filesystem::path& samples, const Context& context) {
    context.progress.report(msg("Running the result in ONNX Runtime"));
    const auto session = context.backends[Backends::referenceTarget].compile(model, {.threads = context.threads});
    const std::vector<Feeds> images = feedsOfSeveralSizes(model, samples, context);
    for (const Feeds& feeds : images) {
        context.progress.check();
        session->run(feeds);
    }
    if (!images.empty()) return msg("It runs in ONNX Runtime with default options, on %1 images.", images.size());
    // Other values of the same sizes show nothing new, unless they choose a branch.
    std::vector<Type> lastRun;
    const auto runIfNew = [&](const Feeds& feeds) {
        std::vector types(std::from_range, feeds | std::views::values | std::views::transform(&Datum::type));
        if (feeds.empty() || types != lastRun || model.graphs().size() > 1) session->run(feeds);
        lastRun = std::move(types);
    };
    tryRandomFeeds(model, runIfNew, context.progress);
    return msg("It runs in ONNX Runtime with default options, on random inputs.");
}

/// A check that the source fails too says nothing about the steps.
Note check(const Snapshot& result, const History& history, const std::function<Message(const Snapshot&)>& attempt) {
    try {
        return {Note::Kind::Verified, attempt(result)};
    } catch (const Error& error) {
        try {
            attempt(history.at(0));
        } catch (const Error&) {
            return {Note::Kind::NotVerified,
                    msg("Not verified, since the source model fails this check too. %1", error.message())};
        }
        throw Error(msg("The model was not written. %1", error.message()), error.node());
    }
}

} // namespace

Report exportModel(const History& history, const std::filesystem::path& path, const Context& context, bool verify) {
    Report report;
    Snapshot result = history.current();
    if (history.position() > 0) {
        Model model = history.model();
        Editor editor(model);
        modernize(editor);
        result = result.patched(editor.commit());
    }
    if (history.position() > 0 && verify) {
        report.push_back(check(result, history, passChecker));
        const auto run = [&](const Snapshot& snapshot) {
            return runAsUsersWill(*snapshot.model, history.settings().samples, context);
        };
        if (result.model->allNodes().size() <= mostNodesToOptimize)
            report.push_back(check(result, history, run));
        else
            report.push_back(
                {Note::Kind::NotVerified,
                 msg("Not run with ONNX Runtime's default options: past %1 nodes, its optimizer can take minutes.",
                     mostNodesToOptimize)});
    } else if (!result.problems->empty() && result.problems->front().severity == Problem::Severity::Error) {
        report.push_back({Note::Kind::Warning, msg("The model is broken. %1", result.problems->front().message)});
    }
    saveModel(*result.model, path, context.progress);
    return report;
}

} // namespace netsmith
