#include "core/analysis/Evaluate.h"

#include "core/Text.h"
#include "core/io/Labels.h"
#include "core/processing/EndToEnd.h"
#include "core/processing/Frames.h"

namespace netsmith {
namespace {

namespace fs = std::filesystem;

std::string countsOf(const auto& boxes, std::span<const std::string> labels) {
    std::map<std::int64_t, int> counts;
    for (const auto& box : boxes)
        ++counts[box.classIndex];
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [index, count] : counts)
        parts.push_back(std::to_string(count) + "× " + labelOf(labels, index));
    return parts.empty() ? "-" : join(parts);
}

std::string summarize(const Truth& truth, Answer::Kind kind, std::span<const std::string> labels) {
    if (kind == Answer::Kind::Classes) return labelOf(labels, truth.classIndex);
    if (kind == Answer::Kind::Boxes) return countsOf(truth.boxes, labels);
    return kind == Answer::Kind::Mask ? truth.mask.filename().string() : truth.text;
}

PredictorOptions adjustable(PredictorOptions options) {
    options.adjustable = true;
    return options;
}

class Evaluator {
public:
    Evaluator(const Model& model, const EvaluationSettings& settings, const Context& context)
        : m_settings(settings), m_predictor(model, adjustable(settings.predictor), context),
          m_files(m_predictor.harness().list(settings.images)), m_result{m_predictor.target()} {
        if (!m_predictor.harness().processing() || m_predictor.harness().processing()->after.empty())
            throw Error(msg(
                "The model has no processing that decodes its outputs. Attach some, or name it with --processing."));
        m_processing = *m_predictor.harness().processing();
        m_processing.labels.assign_range(m_predictor.labels());
        if (settings.reference) {
            PredictorOptions options{std::string(Backends::referenceTarget), settings.predictor.processing};
            if (!options.processing && !isEndToEnd(*settings.reference))
                options.processing = settings.referenceProcessing.value_or(m_processing);
            m_reference.emplace(*settings.reference, options, context);
        }
        const bool inFolders = std::ranges::all_of(
            m_files, [&](const fs::path& file) { return file.lexically_relative(settings.images).has_parent_path(); });
        m_labelled = !settings.truth.empty() || inFolders;
        if (!m_labelled && !m_reference)
            throw Error(msg("There is nothing to judge the answers by. Sort the images into a folder for each class, "
                            "give their truth (--truth), or give the float model to compare with (--reference)."));
    }

    Evaluation run(Progress& progress) {
        const std::size_t count = m_settings.limit != 0 ? std::min(m_settings.limit, m_files.size()) : m_files.size();
        for (std::size_t i = 0; i < count; ++i) {
            progress.report(msg("Evaluating"), static_cast<std::int64_t>(i), static_cast<std::int64_t>(count));
            judge(i * m_files.size() / count);
        }
        if (m_result.images.empty())
            throw Error(m_result.failures.empty() ? msg("None of the chosen images has a truth.")
                                                  : m_result.failures.front());
        if (m_accuracy) m_result.metrics = m_accuracy->metrics();
        if (const std::optional<double> share = m_agreement.share())
            m_result.metrics.push_back({"agreement", msg("Agreement with the reference"), *share});
        else if (m_reference)
            m_result.notes.push_back(
                {Note::Kind::NotVerified, msg("Neither model found anything, so their agreement is not known.")});
        std::ranges::stable_sort(m_result.images, {}, &Evaluation::Image::quality);
        return std::move(m_result);
    }

private:
    /// Runs `work`, and notes its failure as that of the file.
    bool attempt(const fs::path& file, const std::function<void()>& work) {
        try {
            work();
            return true;
        } catch (const Error& error) {
            m_result.failures.push_back(aboutFile(file, error));
            return false;
        }
    }

    /// What the truth looks like depends on the kind of answer, which the first one shows.
    void begin(Answer::Kind kind) {
        if (kind == Answer::Kind::None)
            throw Error(msg("No result of the model has a role. Give it one with a stage 'role'."));
        m_result.kind = kind;
        if (!m_labelled) return;
        try {
            m_truth = GroundTruth::read(m_settings.truth, m_files, kind, m_processing);
        } catch (const Error&) {
            if (!m_reference || !m_settings.truth.empty()) throw;
            m_result.notes.push_back(
                {.message = msg("The folders do not name the model's classes, so only agreement is measured.")});
            m_labelled = false;
            return;
        }
        m_result.notes = m_truth.notes;
        m_accuracy = Accuracy::of(kind, m_processing);
        if (kind == Answer::Kind::Boxes && m_processing.find<stage::Nms>() == nullptr)
            m_result.notes.push_back(
                {Note::Kind::Warning,
                 msg("The network has its own threshold, so mAP counts only the boxes above it.")});
    }

    void judge(std::size_t index) {
        if (m_accuracy && !m_truth.images[index]) return;
        const fs::path& file = m_files[index];
        const auto* nms = m_processing.find<stage::Nms>();
        Feeds given;
        Answer answer;
        const auto predict = [&] {
            given = m_predictor.harness().read(file);
            if (nms != nullptr && m_labelled)
                given.merge(thresholdFeeds(std::min(nms->score, Accuracy::lowThreshold), nms->iou));
            answer = m_predictor.predict(given).answer;
        };
        if (!attempt(file, predict)) return;
        if (m_result.kind == Answer::Kind::None) begin(answer.kind);
        if (m_accuracy && !m_truth.images[index]) return;

        attempt(file, [&] {
            Evaluation::Image image{file};
            const Answer expected =
                m_reference ? m_reference->predict(m_reference->harness().read(file)).answer : Answer();
            if (m_accuracy) {
                image.quality = m_accuracy->add(answer, *m_truth.images[index], sizeOf(given));
                image.expected = summarize(*m_truth.images[index], answer.kind, m_processing.labels);
            }
            if (nms != nullptr) dropBelow(answer, nms->score);
            const Agreement agreed = m_reference ? agreement(expected, answer) : Agreement();
            m_agreement += agreed;
            if (!m_accuracy) {
                image.quality = agreed.share().value_or(1);
                image.expected = summarize(expected, m_processing.labels);
            }
            image.found = summarize(answer, m_processing.labels);
            m_result.images.push_back(std::move(image));
        });
    }

    Extents sizeOf(const Feeds& given) const {
        const auto frame = given.find(m_processing.before.image.name);
        return frame != given.end() ? frameSize(frame->second.tensor(), m_processing.before.image) : Extents{1, 1};
    }

    const EvaluationSettings& m_settings;
    Predictor m_predictor;
    std::optional<Predictor> m_reference;
    std::vector<fs::path> m_files;
    Processing m_processing;
    bool m_labelled = false;
    GroundTruth m_truth;
    std::unique_ptr<Accuracy> m_accuracy;
    Agreement m_agreement;
    Evaluation m_result;
};

} // namespace

Evaluation evaluate(const Model& model, const EvaluationSettings& settings, const Context& context) {
    return Evaluator(model, settings, context).run(context.progress);
}

std::string summarize(const Answer& answer, std::span<const std::string> labels) {
    switch (answer.kind) {
    case Answer::Kind::Classes:
        if (answer.classes.empty()) break;
        return labelOf(labels, answer.classes.front().index) + " (" + toFixedText(answer.classes.front().score, 2) +
               ")";
    case Answer::Kind::Boxes: return countsOf(answer.detections, labels);
    case Answer::Kind::Text: return spell(labels, answer.text);
    case Answer::Kind::Picture: return toText(Extents{answer.picture.shape()[1], answer.picture.shape()[0]});
    case Answer::Kind::Mask: {
        std::vector<std::string> parts;
        for (const ClassScore& share : maskShares(answer.mask))
            parts.push_back(labelOf(labels, share.index) + " " + toFixedText(100 * share.score, 0) + "%");
        return join(parts);
    }
    case Answer::Kind::None: break;
    }
    return "-";
}

} // namespace netsmith
