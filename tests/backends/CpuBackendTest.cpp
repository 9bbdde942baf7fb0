#include "tests/backends/Trial.h"

#include <thread>

using namespace netsmith;
using namespace netsmith::test;
using enum DataType;

namespace {

/// Convolutions that fuse, a Concat that they write into, a size that the model computes, and a node for the host.
Trial smallNetwork(std::int64_t height = 12, std::int64_t width = 10) {
    Dice dice(1);
    const Tensors weights{{"w", dice.floats({16, 3, 3, 3})},
                          {"u", dice.floats({9, 16, 3, 3})},
                          {"v", dice.floats({16, 1, 3, 3})},
                          {"rest", Tensor::list<std::int64_t>({-1})}};
    return {R"(c = Conv<pads=[1,1,1,1]>(x, w) r = Relu(c)
               left = Conv<pads=[1,1,1,1]>(r, u) right = Conv<group=16, auto_pad="SAME_UPPER">(r, v)
               joined = Concat<axis=1>(left, right, r) s = Softsign(joined)
               batch = Shape<end=1>(s) shape = Concat<axis=0>(batch, rest) y = Reshape(s, shape))",
            {{"x", dice.floats({2, 3, height, width})}},
            weights};
}

} // namespace

class CpuBackendTest : public QObject {
    Q_OBJECT

private slots:
    void oneSessionTakesManySizes() {
        Trial trial = smallNetwork();
        const Model model = trial.model(true);
        const auto session = standardBackends()["cpu"].compile(model);
        std::vector<std::pair<Tensor, Tensor>> results;
        for (const auto& [height, width] : {std::pair{12, 10}, {1, 1}, {61, 35}, {12, 10}, {3, 90}}) {
            trial = smallNetwork(height, width);
            results.emplace_back(session->run(trial.feeds())[0].tensor(), runReference(model, trial.feeds())[0]);
        }
        for (const auto& [actual, expected] : results)
            QCOMPARE(difference(actual, expected), "");
    }

    void anyTensorComesBackOnRequest() {
        const Trial trial = smallNetwork();
        const Model model = trial.model();
        SessionOptions options;
        for (const char* name : {"c", "left", "shape", "x", "w", "r", "c", "y"})
            options.outputs.push_back(model.findValue(name));
        const std::vector<Tensor> actual = runOn("cpu", model, trial.feeds(), options);
        options.optimize = false;
        const std::vector<Tensor> expected = runOn("onnxruntime", model, trial.feeds(), options);
        QCOMPARE(difference(actual, expected), "");
        QCOMPARE(difference(runOn("cpu", model, trial.feeds(), options), expected), "");
    }

    void everyNodeIsInOneLayer() {
        const Trial trial = smallNetwork();
        const Model model = trial.model();
        std::multiset<NodeId> seen;
        for (const Layer& layer : layersOf(model, trial.feeds())) {
            QCOMPARE(layer.ms.size(), 1);
            QCOMPARE(layer.device,
                     model[layer.nodes.front()].is("Softsign") && layer.kernel != "Reorder" ? "onnxruntime" : "cpu");
            if (layer.kernel != "Reorder" && layer.kernel != "Output")
                seen.insert(layer.nodes.begin(), layer.nodes.end());
        }
        QVERIFY(std::ranges::equal(seen, model.allNodes()));
        QCOMPARE(trial.kernels(), (QStringList{"Conv+Relu", "Conv", "Conv", "Concat", "host", "Reshape"}));
    }

    void sizesMayDependOnValues() {
        Dice dice(2);
        Trial trial{R"(places = NonZero(mask) rows = Squeeze(places, zero) chosen = Gather(x, rows)
                       m = MatMul(chosen, w) y = Relu(m))",
                    {{"x", dice.floats({6, 4})}, {"mask", filled(Int32, {6}, 0)}},
                    {{"w", dice.floats({4, 3})}, {"zero", Tensor::list<std::int64_t>({0})}}};
        const auto session = standardBackends()["cpu"].compile(trial.model());
        for (const int ones : {2, 0, 6}) {
            trial.inputs["mask"] = filled(Int32, {6}, 0);
            std::ranges::fill(trial.inputs["mask"].mutableValues<std::int32_t>().first(ones), 1);
            QCOMPARE(difference(session->run(trial.feeds())[0].tensor(), runReference(trial.model(), trial.feeds())[0]),
                     "");
        }
    }

    void typesThatOnlyARunRevealsWork() {
        Dice dice(3);
        const Trial trial{"g = com.microsoft.Gelu(x) c = Conv(g, w) r = Relu(c) y = Softsign(r)",
                          {{"x", dice.floats({1, 3, 4, 4})}},
                          {{"w", dice.floats({2, 3, 1, 1})}}};
        QCOMPARE(trial.mismatch(), "");
    }

    void constantsFoldButRandomNumbersDoNot() {
        Dice dice(4);
        const Trial folded{
            "t = Transpose(w) a = Abs(t) y = MatMul(x, a)", {{"x", dice.floats({2, 3})}}, {{"w", dice.floats({5, 3})}}};
        QCOMPARE(folded.mismatch(), "");
        QCOMPARE(folded.kernels(), QStringList{"MatMul"});
        const auto session =
            standardBackends()["cpu"].compile(Trial{"r = RandomNormal<shape=[8]>() y = Sigmoid(r)"}.model());
        QVERIFY(session->run({})[0].tensor() != session->run({})[0].tensor());
    }

    void anOperatorThatNobodyHasIsNamed() {
        const Model model =
            Trial{R"(r = Relu(x) ["odd one"] y = local.Frobnicate(r))", {{"x", filled(Float32, {2}, 1)}}}.model();
        try {
            standardBackends()["cpu"].compile(model);
            QFAIL("It compiled");
        } catch (const Error& error) {
            VERIFY_CONTAINS(error.what(), "Frobnicate 'odd one'");
            QVERIFY(error.node() == producerOf(model, "y"));
        }
    }

    void aRunThatFailsNamesTheNodeAndLeavesTheSessionUsable() {
        const Trial trial = smallNetwork();
        const auto session = standardBackends()["cpu"].compile(trial.model(true));
        VERIFY_CONTAINS(errorOf([&] { session->run({{"x", filled(Float32, {1, 4, 8, 8}, 0)}}); }),
                        "Conv 'c': Its weights expect 3 inputs on axis 1");
        QCOMPARE(difference(session->run(trial.feeds())[0].tensor(), runReference(trial.model(), trial.feeds())[0]),
                 "");
        const Trial gather{"y = Gather(x, i)", {{"x", filled(Float32, {4, 5000}, 0)}, {"i", filled(Int64, {40}, 4)}}};
        VERIFY_CONTAINS(errorOf([&] { gather.run(); }), "index 4 is outside");
    }

    void sessionsRunSideBySide() {
        const Trial trial = smallNetwork(40, 40);
        const Model model = trial.model();
        const Tensor expected = trial.run();
        std::atomic<int> right = 0;
        {
            std::vector<std::jthread> threads(3);
            for (std::jthread& thread : threads)
                thread = std::jthread([&] {
                    const auto session = standardBackends()["cpu"].compile(model);
                    for (int run = 0; run < 10; ++run)
                        right += session->run(trial.feeds())[0].tensor() == expected ? 1 : 0;
                });
        }
        QCOMPARE(right, 30);
    }

    void realModelsMatchOnnxRuntime_data() {
        QTest::addColumn<Extents>("shape");
        for (const char* name : {"mnist_cntk", "mnist_pytorch", "selfie_segmentation", "squeezenet_fp16",
                                 "super_resolution_x3", "ultraface_rfb_320", "yolox_nano"})
            QTest::newRow(name) << Extents();
        QTest::newRow("ppocr_v3_det_en") << Extents{1, 3, 96, 160};
        QTest::newRow("yunet_n_dynamic") << Extents{2, 3, 128, 96};
    }
    void realModelsMatchOnnxRuntime() {
        REQUIRE_DATA();
        QFETCH(const Extents, shape);
        const Model model = loadModel(dataPath("models") / (std::string(QTest::currentDataTag()) + ".onnx"));
        RandomInputs inputs;
        if (!shape.empty()) inputs.shapes[model[model.inputs()[0]].name] = shape;
        Feeds feeds = randomFeeds(model, inputs);
        // On values near zero, YOLOX amplifies rounding until ONNX Runtime itself is 1e-4 from the exact result.
        if (feeds.contains("images")) feeds["images"] = Dice(1).integers(Float32, {1, 3, 416, 416}, 0, 255);
        const std::vector<Tensor> expected = runReference(model, feeds);
        QCOMPARE(difference(runOn("cpu", model, feeds), expected, expected[0].type() == Float16 ? 5e-3 : 1e-4), "");
    }

    void realModelsWithBranchesAndMapsMatch() {
        REQUIRE_DATA();
        Dice dice(5);
        const Model voice = loadModel(dataPath("models/silero_vad.onnx"));
        const Feeds feeds{{"input", dice.floats({1, 576})},
                          {"state", filled(Float32, {2, 1, 128}, 0)},
                          {"sr", filled(Int64, {}, 16000)}};
        QCOMPARE(difference(runOn("cpu", voice, feeds), runReference(voice, feeds)), "");

        const Model linear = loadModel(dataPath("models/mnist_logreg_sklearn.onnx"));
        const auto probabilities = [&](const char* target) {
            return standardBackends()[target]
                .compile(linear)
                ->run(randomFeeds(linear))[1]
                .items()[0]
                .items()[1]
                .tensor();
        };
        QCOMPARE(difference(probabilities("cpu"), probabilities("onnxruntime")), "");
    }
};

NETSMITH_SUITE(CpuBackendTest)
#include "CpuBackendTest.moc"
