#include "core/io/ImageFile.h"
#include "core/processing/Attach.h"
#include "core/processing/EndToEnd.h"
#include "core/processing/Frames.h"
#include "core/processing/Preview.h"
#include "core/processing/Samples.h"
#include "core/project/History.h"
#include "core/runtime/Pipeline.h"
#include "tests/support/Support.h"

#include <latch>
#include <set>

namespace netsmith::test {
namespace {

Context context() {
    return {standardBackends()};
}

History shapesWith(const Attach& step) {
    History history(sourcePath("resources/sample/shapes.onnx"));
    history.apply(step, context());
    return history;
}

/// Gives its frames as fast as it is asked, and says when it has ended.
class FakeSource final : public FrameSource {
public:
    FakeSource(int frames, bool live, std::function<void(int)> onRead)
        : m_frames(frames), m_live(live), m_onRead(std::move(onRead)) {}

    std::optional<Tensor> next() override {
        m_onRead(m_given);
        return m_given++ < m_frames ? std::optional(drawnImage(8, 8)) : std::nullopt;
    }
    bool isLive() const override { return m_live; }

private:
    int m_frames;
    bool m_live;
    std::function<void(int)> m_onRead;
    int m_given = 0;
};

std::vector<Stream> streamOf(int frames, bool live, std::function<void(int)> onRead) {
    std::vector<Stream> streams;
    streams.push_back({"fake", std::make_unique<FakeSource>(frames, live, std::move(onRead)),
                       std::make_unique<Predictor>(shapesWith(Attach::of("imagenet")).model(),
                                                   PredictorOptions{.separateStages = true}, context())});
    return streams;
}

} // namespace

class ProcessingTest : public QObject {
    Q_OBJECT

private slots:
    void everyPresetSurvivesYaml() {
        for (const std::string& name : presetNames()) {
            const std::string text = toYaml(loadProcessing(name));
            QCOMPARE(toYaml(parseProcessing(text)), text);
        }
    }

    void theNetworkIsFoundAgainAfterASave() {
        const Scratch scratch;
        const History history = shapesWith(Attach::of("imagenet"));
        saveModel(history.model(), scratch / "model.onnx");
        const Model model = loadModel(scratch / "model.onnx");
        const NetworkBounds bounds = networkBounds(model);
        QCOMPARE(bounds.inputs, std::vector{model.findValue("input")});
        QCOMPARE(bounds.outputs, std::vector{model.findValue("logits")});
        QCOMPARE(model.nodes().size() - bounds.stageNodes.size(), history.at(0).model->nodes().size());

        const Feeds feeds = randomFeeds(*history.at(0).model);
        QCOMPARE(difference(runReference(withoutProcessing(model), feeds), runReference(*history.at(0).model, feeds)),
                 "");
    }

    void previewCalibrationAndExportShareOneTensor() {
        const Scratch scratch;
        const Tensor image = drawnImage(150, 201);
        writeImage(image, scratch / "image.png");
        const History history = shapesWith(Attach::of("caffe"));
        const Model network = *history.at(0).model;
        const Tensor calibrated =
            Samples(network, scratch.path(), context(), {loadProcessing("caffe")}).feeds(0).at("input").tensor();
        const SessionOptions tap{.outputs = {history.model().findValue("input")}};
        QCOMPARE(difference(runOn("onnxruntime", history.model(), {{"image", image}}, tap).front(), calibrated, 0, 0),
                 "");

        const Preview preview = Previewer(network).preview(loadProcessing("caffe"), image, context());
        QVERIFY2(preview.problem.empty(), preview.problem.text().c_str());
        const Tensor shown = preview.before[2].picture.cast(DataType::Float32);
        constexpr std::array mean{104.0F, 117.0F, 123.0F};
        constexpr std::size_t area = std::size_t{96} * 96;
        for (std::size_t i = 0; i < 3 * area; ++i)
            QCOMPARE(shown.values<float>()[i] - mean[i % 3], calibrated.values<float>()[i % 3 * area + i / 3]);
    }

    void aSubsetDependsOnTheSeedAlone() {
        const History history = shapesWith(Attach::of("imagenet"));
        const auto subset = [&](std::uint32_t seed) {
            const Samples samples(history.model(), sourcePath("resources/sample/images"), context(),
                                  {.limit = 6, .seed = seed});
            std::set<std::filesystem::path> files;
            for (std::size_t i = 0; i < samples.size(); ++i)
                files.insert(samples.path(i));
            return files;
        };
        QCOMPARE(subset(1).size(), 6U);
        QVERIFY(subset(1) == subset(1));
        QVERIFY(subset(1) != subset(2));
    }

    void samplesCarryTheStateInAnyOrder() {
        const Scratch scratch;
        for (const char* name : {"1.png", "2.png", "3.png"})
            writeImage(drawnImage(4, 4), scratch / name);
        const Model model = parseModel(R"(g (float[1,3,2,2] x, float[1] seen) => (float[1,3,2,2] y, float[1] next) {
            one = Constant<value_floats=[1.0]>()  y = Add(x, seen)  next = Add(seen, one) })");
        const Samples samples(model, scratch.path(), context(),
                              {parseProcessing("{before: [resize], inputs: {seen: {state: next}}}")});
        for (const int index : {2, 0, 1})
            QCOMPARE(samples.feeds(index).at("seen").tensor().values<float>().front(), static_cast<float>(index));
    }

    void boxesAgreeByClassOverlapAndScore() {
        const auto boxes = [](std::vector<Detection> found) {
            return Answer{.kind = Answer::Kind::Boxes, .detections = std::move(found)};
        };
        const Answer reference = boxes({{{0, 0, 10, 10}, 0.75F, 1}, {{20, 20, 30, 30}, 0.5F, 1}});
        QCOMPARE(agreement(reference, reference).share(), 1);
        QCOMPARE(agreement(reference, boxes({{{1, 0, 11, 10}, 0.75F, 1}})).share(), 0.75);
        QCOMPARE(agreement(reference, boxes({{{0, 0, 10, 10}, 0.75F, 2}})).share(), 0);
        QVERIFY(!agreement(boxes({}), boxes({})).share());
    }

    void aFileLosesNoFrameAndFewAreUnderWay() {
        for (const bool pipelined : {true, false}) {
            std::atomic<int> drawn = 0;
            int furthestAhead = 0;
            bool inOrder = true;
            Pipeline pipeline;
            pipeline.setPipelined(pipelined);
            pipeline.run(
                streamOf(40, false, [&](int index) { furthestAhead = std::max(furthestAhead, index - drawn); }),
                [&](std::size_t, const StreamFrame& frame) { inOrder = frame.index == drawn++ && inOrder; },
                Progress::none());
            QCOMPARE(drawn, 40);
            QVERIFY(inOrder);
            QCOMPARE_LE(furthestAhead, pipelined ? 2 : 0);
        }
    }

    void aCameraDropsStaleFramesAndKeepsTheNewest() {
        std::latch ended(1);
        std::int64_t last = -1;
        Pipeline pipeline;
        pipeline.run(
            streamOf(50, true, [&](int index) { ended.count_down(index == 50 ? 1 : 0); }),
            [&](std::size_t, const StreamFrame& frame) {
                ended.wait();
                last = frame.index;
            },
            Progress::none());
        const StreamStatistics statistics = pipeline.statistics().front();
        QCOMPARE(last, 49);
        QCOMPARE_LE(statistics.frames, 4);
        QCOMPARE(statistics.frames + statistics.dropped, 50);
    }

    void aSourceThatBreaksOffKeepsItsFrames() {
        Pipeline pipeline;
        const auto breakOff = [](int index) {
            if (index == 5) throw Error(msg("Unplugged"));
        };
        pipeline.run(streamOf(9, false, breakOff), [](std::size_t, const StreamFrame&) {}, Progress::none());
        QCOMPARE(pipeline.statistics().front().frames, 5);
        QCOMPARE(pipeline.statistics().front().failure.text(), "Unplugged");
    }
};

NETSMITH_SUITE(ProcessingTest)

} // namespace netsmith::test

#include "ProcessingTest.moc"
