#include "app/cli/Inference.h"
#include "core/Text.h"
#include "core/io/ImageFile.h"
#include "core/io/TensorFile.h"
#include "core/io/Video.h"
#include "core/processing/AnswerFile.h"
#include "core/processing/Frames.h"
#include "core/runtime/Pipeline.h"

#include <cstdio>
#include <ranges>
#include <set>

namespace netsmith::cli {
namespace {

namespace fs = std::filesystem;

/// A sequence's items get a number each; a map is its keys, then its values.
void saveDatum(const Datum& datum, const fs::path& folder, const std::string& stem) {
    if (datum.isTensor()) saveTensor(datum.tensor(), folder / (stem + ".npy"));
    for (std::size_t i = 0; i < datum.items().size(); ++i)
        saveDatum(datum.items()[i], folder, stem + "_" + std::to_string(i));
}

void save(const Prediction& prediction, const fs::path& folder) {
    for (std::size_t i = 0; i < prediction.results.size(); ++i)
        saveDatum(prediction.results[i].second, folder, "output_" + std::to_string(i));
    const Answer& answer = prediction.answer;
    if (answer.kind == Answer::Kind::Mask) writeImage(answer.mask.cast(DataType::UInt8), folder / "mask.png");
    if (answer.kind == Answer::Kind::Picture) writeImage(answer.picture, folder / "picture.png");
}

std::string describe(const Prediction& prediction, std::span<const std::string> labels) {
    std::string text;
    if (prediction.answer.kind == Answer::Kind::None) {
        for (const auto& [name, value] : prediction.results)
            text += "  " + name + "  " + toText(value.type()) + "\n";
        return text;
    }
    for (std::vector<std::string> row : answerRows(prediction.answer, labels)) {
        std::erase(row, "");
        text += "  " + join(row, "  ") + "\n";
    }
    return text.empty() ? msg("  Nothing found\n").text() : text;
}

class Run final : public Command {
public:
    std::string name() const override { return "run"; }
    std::string help() const override { return "Run a model on images, folders, videos, cameras or tensors"; }

    std::vector<Option> options() override {
        return {
            modelArgument(m_model),
            {.names = "FILES", .variable = &m_paths, .help = "Images, videos, tensor files, or folders of them"},
            {.names = "--input", .variable = &m_inputs, .help = "NAME=FILE: an input from .npy, .pb or an image"},
            {.names = "--save",
             .variable = &m_save,
             .help = "A folder for output_<i>.npy; with several files, a folder in it for each"},
            {.names = "--results",
             .variable = &m_resultsPath,
             .help = "A .json or .csv file for the answers, those of every video frame too"},
            targetOption(m_arguments.target),
            processingOption(m_arguments.processing),
            labelsOption(m_arguments.labels),
            {.names = "--score", .variable = &m_score, .help = "Another score threshold for boxes"},
            {.names = "--iou", .variable = &m_iou, .help = "Another overlap above which a box is suppressed"},
            {.names = "--camera",
             .variable = &m_camera,
             .help = "The number of a camera; needs --frames",
             .minimum = 0},
            {.names = "--frames",
             .variable = &m_frames,
             .help = "Stop each video or camera after this many frames",
             .minimum = 1},
            {.names = "--back-to-back", .variable = &m_backToBack, .help = "Finish each frame before the next starts"},
        };
    }

    Result run(const Context& context) override {
        if (m_camera && !m_frames) throw UsageError(msg("A camera never ends: give --frames too."));
        const History history(m_model, context.progress);
        requireSound(history.model(), history.shapes());
        PredictorOptions options = m_arguments.read();
        options.adjustable = m_score || m_iou;
        if (!m_resultsPath.empty()) m_results.emplace(m_resultsPath);
        const Target target = context.backends[options.target].target();
        m_result.json = {{"target", target.name},
                         {"execution", toText(target.execution)},
                         {"results", Json::array()},
                         {"errors", Json::array()}};

        std::vector<fs::path> videos;
        std::vector<fs::path> stills;
        for (const fs::path& path : m_paths)
            (isVideoFile(path) && !fs::is_directory(path) ? videos : stills).push_back(path);
        if (!videos.empty() || m_camera) runVideos(history.model(), options, videos, context);
        if (!stills.empty() || (videos.empty() && !m_camera)) runStills(history.model(), options, stills, context);
        if (m_results) m_results->commit();
        return std::move(m_result);
    }

private:
    /// What `--input`, `--score` and `--iou` give to every run.
    Feeds sharedFeeds(const Harness& harness) const {
        Feeds given;
        for (const std::string& assignment : m_inputs) {
            const auto [input, file] = splitAssignment("--input", assignment);
            if (given.contains(input)) throw UsageError(msg("--input names '%1' twice.", input));
            const auto source = std::ranges::find(harness.sources(), input, &ImageSource::name);
            if (source == harness.sources().end())
                given[input] = loadDatum(file, harness.inputs()[input].type);
            else
                given[input] = isTensorFile(file) ? loadTensor(file) : readFrame(file, *source);
        }
        if (m_score || m_iou) {
            const auto* nms = harness.processing() ? harness.processing()->find<stage::Nms>() : nullptr;
            if (nms == nullptr) throw UsageError(msg("--score and --iou need processing with a stage 'nms'."));
            const auto isFraction = [](double value) { return value >= 0 && value <= 1; };
            if (!isFraction(m_score.value_or(0)) || !isFraction(m_iou.value_or(0)))
                throw UsageError(msg("--score and --iou take numbers from 0 to 1."));
            given.merge(thresholdFeeds(m_score.value_or(nms->score), m_iou.value_or(nms->iou)));
        }
        return given;
    }

    void runStills(const Model& model, const PredictorOptions& options, const std::vector<fs::path>& paths,
                   const Context& context) {
        if (paths.empty() && m_inputs.empty() && !model.inputs().empty())
            throw UsageError(
                msg("Give the model something to run on: images, a folder, a video, or --input NAME=FILE."));
        Predictor predictor(model, options, context);
        const Feeds shared = sharedFeeds(predictor.harness());
        if (paths.empty()) report({}, predictor.predict(shared), predictor.labels(), m_save);

        std::vector<std::pair<fs::path, fs::path>> files;
        std::set<fs::path> folders;
        for (const fs::path& path : paths) {
            for (const fs::path& file : predictor.harness().list(path)) {
                fs::path folder = file == path ? file.filename() : file.lexically_relative(path);
                while (!folders.insert(folder).second)
                    folder += "_";
                files.emplace_back(file, folder);
            }
        }
        for (const auto& [index, entry] : std::views::enumerate(files)) {
            const auto& [file, folder] = entry;
            if (files.size() > 1) context.progress.report(msg("Running"), index, std::ssize(files));
            std::optional<Prediction> prediction;
            try {
                Feeds given = shared;
                given.merge(predictor.harness().read(file));
                prediction = predictor.predict(given);
            } catch (const Error& error) {
                if (files.size() == 1) throw;
                fail(file.string(), aboutFile(file, error));
            }
            if (prediction) report(file, *prediction, predictor.labels(), files.size() > 1 ? m_save / folder : m_save);
        }
    }

    void fail(const std::string& file, const Message& message) {
        std::fputs((message.text() + "\n").c_str(), stderr);
        m_result.json["errors"].push_back({{"file", file}, {"message", message.text()}});
        m_result.succeeded = false;
    }

    void report(const fs::path& file, const Prediction& prediction, std::span<const std::string> labels,
                const fs::path& folder) {
        Json entry = file.empty() ? Json::object() : Json{{"file", file.string()}};
        addAnswer(entry, prediction.answer, labels);
        for (const auto& [output, value] : prediction.results) {
            entry["outputs"].push_back({{"name", output}});
            entry["outputs"].back().update(toJson(value.type()));
        }
        entry["ms"] = prediction.ms;
        m_result.json["results"].push_back(std::move(entry));
        m_result.text += (file.empty() ? m_model : file).string() + "\n" + describe(prediction, labels);
        if (!m_save.empty()) save(prediction, folder);
        if (m_results) m_results->add(file.string(), prediction.answer, labels);
    }

    void runVideos(const Model& model, PredictorOptions options, const std::vector<fs::path>& videos,
                   const Context& context) {
        if (!m_save.empty())
            throw UsageError(msg("--save is for images and tensors. For the frames of a video, use --results."));
        options.separateStages = true;
        std::vector<Stream> streams;
        streams.reserve(videos.size() + 1);
        for (const fs::path& video : videos)
            streams.push_back({video.string(), openVideo(video)});
        if (m_camera) streams.push_back({"camera " + std::to_string(*m_camera), openCamera(*m_camera)});
        for (Stream& stream : streams) {
            stream.predictor = std::make_unique<Predictor>(model, options, context);
            stream.extraFeeds = sharedFeeds(stream.predictor->harness());
            stream.frameLimit = m_frames.value_or(0);
        }
        const std::vector<std::string> names(std::from_range, streams | std::views::transform(&Stream::name));
        const std::vector<std::string> labels(std::from_range, streams.front().predictor->labels());

        Pipeline pipeline;
        pipeline.setPipelined(!m_backToBack);
        std::mutex writing;
        const auto write = [&](std::size_t stream, const StreamFrame& frame) {
            const std::scoped_lock lock(writing);
            if (m_results) m_results->add(names[stream] + "#" + std::to_string(frame.index), frame.answer, labels);
        };
        pipeline.run(std::move(streams), write, context.progress);
        for (const auto& [name, statistics] : std::views::zip(names, pipeline.statistics()))
            reportStream(name, statistics);
    }

    void reportStream(const std::string& stream, const StreamStatistics& statistics) {
        Json stages;
        for (const auto& [stage, ms] : std::views::zip(streamStageNames, statistics.stageMs))
            stages[std::string(stage)] = ms;
        m_result.json["streams"].push_back({{"source", stream},
                                            {"frames", statistics.frames},
                                            {"dropped", statistics.dropped},
                                            {"fps", statistics.fps},
                                            {"latency_ms", statistics.latencyMs},
                                            {"stage_ms", stages}});
        m_result.text +=
            msg("%1\n  %2 frames, %3 dropped; %4 frames a second; latency %5 ms\n", stream, statistics.frames,
                statistics.dropped, toFixedText(statistics.fps, 1), toFixedText(statistics.latencyMs, 1))
                .text();
        if (!statistics.failure.empty()) fail(stream, statistics.failure);
    }

    fs::path m_model;
    std::vector<fs::path> m_paths;
    std::vector<std::string> m_inputs;
    fs::path m_save;
    fs::path m_resultsPath;
    PredictorArguments m_arguments;
    std::optional<double> m_score;
    std::optional<double> m_iou;
    std::optional<int> m_camera;
    std::optional<int> m_frames;
    bool m_backToBack = false;

    std::optional<AnswerFile> m_results;
    Result m_result;
};

} // namespace

std::unique_ptr<Command> runCommand() {
    return std::make_unique<Run>();
}

} // namespace netsmith::cli
