#include "tests/backends/Trial.h"

#include <cmath>

using namespace netsmith;
using namespace netsmith::test;
using enum DataType;

namespace {

/// The geometry of a two-dimensional convolution, and its definition in plain loops.
struct Convolution {
    Extents input;
    Extents weights;
    std::int64_t groups = 1;
    Extents strides{1, 1};
    Extents dilations{1, 1};
    Extents pads{0, 0, 0, 0};

    std::int64_t channels() const { return weights[0]; }
    std::int64_t outputSize(int axis) const {
        return (input[axis + 2] + pads[axis] + pads[axis + 2] - (weights[axis + 2] - 1) * dilations[axis] - 1) /
                   strides[axis] +
               1;
    }
    Extents output() const { return {input[0], channels(), outputSize(0), outputSize(1)}; }
    std::int64_t channelOf(std::size_t element) const { return element / (outputSize(0) * outputSize(1)) % channels(); }
    std::string attributes() const {
        return "<group=" + std::to_string(groups) + ", strides=" + listText(strides) +
               ", dilations=" + listText(dilations) + ", pads=" + listText(pads) + ">";
    }
    QString describe() const { return QString::fromStdString(listText(input) + listText(weights) + attributes()); }

    /// Doubles hold the integer sums exactly too.
    std::vector<double> sums(const std::vector<double>& x, const std::vector<double>& w) const {
        const Extents out = output();
        const std::int64_t depth = weights[1];
        const std::int64_t plane = input[2] * input[3];
        const std::int64_t taps = weights[2] * weights[3];
        std::vector<double> result(elementCount(out));
        for (std::int64_t at = 0; at < std::ssize(result); ++at) {
            const std::int64_t channel = at / (out[2] * out[3]) % out[1];
            const std::int64_t first = at / (out[1] * out[2] * out[3]) * input[1] + channel / (out[1] / groups) * depth;
            for (std::int64_t tap = 0; tap < taps; ++tap) {
                const std::int64_t row = at / out[3] % out[2] * strides[0] - pads[0] + tap / weights[3] * dilations[0];
                const std::int64_t column = at % out[3] * strides[1] - pads[1] + tap % weights[3] * dilations[1];
                if (row < 0 || row >= input[2] || column < 0 || column >= input[3]) continue;
                const double* pixel = &x[first * plane + row * input[3] + column];
                const double* weight = &w[channel * depth * taps + tap];
                double sum = 0;
                for (std::int64_t inner = 0; inner < depth; ++inner)
                    sum += pixel[inner * plane] * weight[inner * taps];
                result[at] += sum;
            }
        }
        return result;
    }
};

/// Takes turns among general, pointwise, depthwise and Winograd's shapes.
Convolution randomConvolution(Dice& dice, int turn) {
    Convolution c;
    Extents kernel{dice.between(1, 4), dice.between(1, 4)};
    std::int64_t inputs = dice.between(1, 9);
    std::int64_t outputs = dice.between(1, 40);
    if (turn % 4 == 0) {
        c.groups = dice.between(1, 3);
    } else if (turn % 4 == 1) {
        kernel = {1, 1};
        inputs = dice.between(1, 70);
        outputs = dice.between(1, 300);
    } else if (turn % 4 == 2) {
        kernel = Extents(2, dice.among({2, 3, 3, 5, 7}));
        c.groups = dice.between(2, 70);
        inputs = outputs = 1;
    } else {
        kernel = {3, 3};
        inputs = dice.between(16, 35);
        outputs = dice.between(8, 100);
    }
    const bool plain = turn % 4 == 3 || dice.flip();
    c.input = {dice.between(1, 2), inputs * c.groups, 0, 0};
    c.weights = {outputs * c.groups, inputs, kernel[0], kernel[1]};
    for (int axis = 0; axis < 2; ++axis) {
        c.strides[axis] = plain ? 1 : dice.between(1, 3);
        c.dilations[axis] = plain ? 1 : dice.among({1, 1, 2});
        for (const int side : {0, 2})
            c.pads[axis + side] = dice.between(0, plain ? kernel[axis] - 1 : 3);
        c.input[axis + 2] =
            (kernel[axis] - 1) * c.dilations[axis] + dice.between(1, turn % 8 == 2 ? 64 >> (1 - axis) : 14);
    }
    return c;
}

std::vector<double> lessZero(const Tensor& values, const Tensor& zeros) {
    std::vector<double> result = values.toVector<double>();
    const std::vector<double> zero = zeros.toVector<double>();
    for (std::size_t at = 0; at < result.size(); ++at)
        result[at] -= zero[at / (result.size() / zero.size())];
    return result;
}

Tensor anyBytes(Dice& dice, DataType type, const Extents& shape) {
    return type == Int8 ? dice.integers(type, shape, -128, 127) : dice.integers(type, shape, 0, 255);
}

} // namespace

class LayerTest : public QObject {
    Q_OBJECT

private slots:
    void floatConvolutionsMatchTheDefinition_data() { addInstructionSetRows(); }
    void floatConvolutionsMatchTheDefinition() {
        const InstructionSet chosen;
        Dice dice(1);
        std::set<std::string> ways;
        for (int turn = 0; turn < 60; ++turn) {
            const Convolution c = randomConvolution(dice, turn);
            Trial trial{"c = Conv" + c.attributes() + "(x, w, b) s = Add(c, r) y = Relu(s)",
                        {{"x", dice.floats(c.input)}, {"r", dice.floats(c.output())}},
                        {{"w", dice.floats(c.weights)}, {"b", dice.floats({c.channels()})}}};
            std::vector<double> expected =
                c.sums(trial.inputs["x"].toVector<double>(), trial.weights["w"].toVector<double>());
            const auto bias = trial.weights["b"].values<float>();
            const auto residual = trial.inputs["r"].values<float>();
            for (std::size_t at = 0; at < expected.size(); ++at)
                expected[at] = std::max(expected[at] + bias[c.channelOf(at)] + residual[at], 0.0);
            const QString found =
                difference(trial.run({.threads = turn % 3 + 1}), Tensor::of(c.output(), expected).cast(Float32), 1e-5);
            QVERIFY2(found.isEmpty(), qPrintable(found + c.describe()));
            for (const Layer& layer : layersOf(trial.model(), trial.feeds()))
                if (layer.kernel == "Conv+Add+Relu") ways.insert(layer.implementation);
        }
        QCOMPARE(ways.size(), 4);
    }

    void integerConvolutionsAreExact_data() { addInstructionSetRows(); }
    void integerConvolutionsAreExact() {
        const InstructionSet chosen;
        Dice dice(2);
        for (int turn = 0; turn < 40; ++turn) {
            const Convolution c = randomConvolution(dice, turn);
            const DataType type = dice.among({UInt8, Int8});
            const DataType weightType = dice.among({UInt8, Int8});
            const bool narrow = weightType == Int8 && dice.flip();
            const Tensor x = anyBytes(dice, type, c.input);
            Tensors p{{"w", narrow ? dice.integers(Int8, c.weights, -64, 64) : anyBytes(dice, weightType, c.weights)},
                      {"wz", narrow ? filled(Int8, {c.channels()}, 0) : anyBytes(dice, weightType, {c.channels()})},
                      {"ws", dice.integers(Float32, {c.channels()}, 1, 3)},
                      {"b", dice.integers(Int32, {c.channels()}, -9000, 9000)},
                      {"xs", Tensor::scalar(0.5F)},
                      {"xz", anyBytes(dice, type, {})},
                      {"ys", Tensor::scalar(512.F)},
                      {"yz", anyBytes(dice, type, {})}};
            std::vector<double> sums = c.sums(lessZero(x, p["xz"]), lessZero(p["w"], p["wz"]));
            const auto check = [&](const std::string& body, DataType result) {
                const QString found =
                    difference(Trial{body, {{"x", x}}, p}.run(), Tensor::of(c.output(), sums).cast(result), 0, 0);
                QVERIFY2(found.isEmpty(), qPrintable(found + c.describe() + body.c_str()));
            };
            check("y = ConvInteger" + c.attributes() + "(x, w, xz, wz)", Int32);

            const auto bias = p["b"].values<std::int32_t>();
            const auto scales = p["ws"].values<float>();
            const double zero = p["yz"].toVector<double>()[0];
            for (std::size_t at = 0; at < sums.size(); ++at)
                sums[at] = std::nearbyint((sums[at] + bias[c.channelOf(at)]) * scales[c.channelOf(at)] / 1024) + zero;
            check("y = QLinearConv" + c.attributes() + "(x, xs, xz, w, ws, wz, ys, yz, b)", type);
            for (double& sum : sums)
                sum = std::max(sum, zero);
            check("bs = Mul(ws, xs) fx = DequantizeLinear(x, xs, xz) fw = DequantizeLinear<axis=0>(w, ws, wz)"
                  " fb = DequantizeLinear<axis=0>(b, bs) c = Conv" +
                      c.attributes() + "(fx, fw, fb) r = Relu(c) y = QuantizeLinear(r, ys, yz)",
                  type);
        }
    }

    void productsOfLargeBytesDoNotSaturate_data() {
        QTest::addColumn<QString>("body");
        QTest::addColumn<int>("depth");
        QTest::addColumn<Extents>("batch");
        const char* product = "y = MatMulInteger(a, b)";
        QTest::newRow("64 terms") << product << 64 << Extents();
        QTest::newRow("an odd sum that no float holds") << product << 20001 << Extents();
        QTest::newRow("batched weights") << product << 64 << Extents{1};
        QTest::newRow("in a function") << "y = local.product(a, b)" << 64 << Extents();
        QTest::newRow("in a branch")
            << R"(y = If(yes) <then_branch = t () => (int32[8,8] u) { u = local.product(a, b) },
            else_branch = e () => (int32[8,8] v) { v = MatMulInteger(a, b) }>)"
            << 64 << Extents();
    }
    void productsOfLargeBytesDoNotSaturate() {
        QFETCH(const QString, body);
        QFETCH(const int, depth);
        QFETCH(Extents, batch);
        batch.insert(batch.end(), {depth, 8});
        const Trial trial{
            .body = body.toStdString(),
            .inputs{{"a", filled(UInt8, {8, depth}, 255)}, {"yes", Tensor::scalar(true)}},
            .weights{{"b", filled(Int8, batch, 127)}},
            .functions =
                R"(<domain: "local", opset_import: ["": 19]> product (p, q) => (r) { r = MatMulInteger(p, q) })"};
        for (const bool optimize : {true, false})
            QCOMPARE(trial.run({.optimize = optimize}).toVector<int>(), std::vector(64, depth * 255 * 127));
    }

    void signedActivationsKeepSmallWeights() {
        Trial trial{
            "y = ConvInteger(x, w)", {{"x", filled(Int8, {1, 1, 4, 4}, 100)}}, {{"w", filled(Int8, {8, 1, 1, 1}, 1)}}};
        QCOMPARE(trial.run().toVector<int>(), std::vector(128, 100));
        trial = {"y = QLinearMatMul(x, s, z, w, s, z, s, z)",
                 {{"x", filled(Int8, {2, 4, 1}, 100)}},
                 {{"w", filled(Int8, {2, 1, 8}, 1)}, {"s", Tensor::scalar(1.F)}, {"z", filled(Int8, {}, 0)}}};
        QCOMPARE(difference(trial.run(), filled(Int8, {2, 4, 8}, 100), 0, 0), "");
    }

    void microsoftOperatorsStayExactAndTyped() {
        const Trial trial{R"(q = com.microsoft.QLinearLeakyRelu<alpha=0.5>(a, one, z, one, z)
                             y = com.microsoft.QGemm<transB=1>(q, one, z, w, one, wz, c))",
                          {{"a", filled(UInt8, {3, 64}, 255)}},
                          {{"w", filled(Int8, {5, 64}, 127)},
                           {"c", filled(Int32, {5}, -40)},
                           {"one", Tensor::scalar(1.F)},
                           {"z", filled(UInt8, {}, 0)},
                           {"wz", filled(Int8, {}, 0)}}};
        QCOMPARE(difference(trial.run(), filled(Float32, {3, 5}, 2'072'600), 0, 0), "");
        QCOMPARE(trial.kernels(), (QStringList{"host", "QGemm"}));
    }

    void quantizedTensorsStayBytesBetweenLayers() {
        Dice dice(3);
        const Trial trial{R"(fx = DequantizeLinear(x, s, z) fw = DequantizeLinear(w, ws)
                             c = Conv<pads=[1,1,1,1]>(fx, fw) cq = QuantizeLinear(c, t, z) cf = DequantizeLinear(cq, t, z)
                             a = Add(cf, fx) r = Relu(a) rq = QuantizeLinear(r, t, z) rf = DequantizeLinear(rq, t, z)
                             p = MaxPool<kernel_shape=[2,2]>(rf) y = QuantizeLinear(p, t, z))",
                          {{"x", anyBytes(dice, UInt8, {1, 20, 9, 9})}},
                          {{"w", anyBytes(dice, Int8, {20, 20, 3, 3})},
                           {"s", Tensor::scalar(0.25F)},
                           {"t", Tensor::scalar(0.5F)},
                           {"ws", Tensor::scalar(1.F / 1024)},
                           {"z", filled(UInt8, {}, 121)}}};
        QCOMPARE(trial.mismatch(0), "");
        QCOMPARE(trial.kernels(),
                 (QStringList{"Conv+QuantizeLinear", "Add+Relu+QuantizeLinear", "MaxPool+QuantizeLinear"}));
    }

    void nanAndInfinityReachOnlyTheirOwnWindows() {
        Dice dice(4);
        const Convolution c{.input{1, 16, 16, 16}, .weights{24, 16, 3, 3}, .pads{1, 1, 1, 1}};
        for (const float odd : {NAN, INFINITY, -INFINITY}) {
            Trial trial{"c = Conv" + c.attributes() + "(x, w) y = Relu(c)",
                        {{"x", dice.floats(c.input)}},
                        {{"w", dice.floats(c.weights)}}};
            trial.inputs["x"].mutableValues<float>()[dice.between(0, 4095)] = odd;
            std::vector<double> expected =
                c.sums(trial.inputs["x"].toVector<double>(), trial.weights["w"].toVector<double>());
            for (double& value : expected)
                value = value < 0 ? 0 : value;
            QCOMPARE(difference(trial.run(), Tensor::of(c.output(), expected).cast(Float32)), "");
        }
    }

    void activationsFuseHoweverTheyAreSpelled_data() {
        QTest::addColumn<QString>("tail");
        QTest::newRow("normalization") << "n = BatchNormalization(c, v, v, v, positive) y = LeakyRelu<alpha=0.2>(n)";
        QTest::newRow("scale and shift") << "m = Mul(column, c) s = Sub(three, m) y = Clip(s, half, six)";
        QTest::newRow("SiLU and residual") << "s = Sigmoid(c) m = Mul(c, s) y = Add(x, m)";
        QTest::newRow("Relu before residual") << "r = Relu(c) a = Add(r, x) y = Clip(a, half, six)";
        QTest::newRow("hard-swish") << "y = HardSwish(c)";
        QTest::newRow("gated HardSigmoid") << "h = HardSigmoid<alpha=0.3>(c) y = Mul(h, c)";
        QTest::newRow("expanded hard-swish")
            << "a = Add(c, three) k = Clip(a, half, six) m = Mul(c, k) y = Div(m, six)";
        QTest::newRow("Gelu") << "y = Gelu(c)";
        QTest::newRow("expanded Gelu") << "d = Div(c, three) e = Erf(d) a = Add(e, six) m = Mul(c, a) y = Mul(m, half)";
        QTest::newRow("halved first") << "h = Mul(c, half) d = Mul(c, three) e = Erf(d) a = Add(six, e) y = Mul(h, a)";
    }
    void activationsFuseHoweverTheyAreSpelled() {
        QFETCH(const QString, tail);
        Dice dice(5);
        const Trial trial{"c = Conv(x, w, v) " + tail.toStdString(),
                          {{"x", dice.floats({2, 11, 5, 11})}},
                          {{"w", dice.floats({11, 11, 1, 1})},
                           {"v", dice.floats({11})},
                           {"column", dice.floats({11, 1, 1})},
                           {"positive", dice.integers(Float32, {11}, 1, 5)},
                           {"half", Tensor::scalar(0.5F)},
                           {"three", Tensor::scalar(3.F)},
                           {"six", Tensor::scalar(6.F)}},
                          20};
        QCOMPARE(trial.nativeMismatch(), "");
        QCOMPARE(trial.kernels().size(), 1);
    }

    void whatDoesNotActOnChannelsIsNotFused() {
        Dice dice(6);
        for (const Extents& shape : {Extents{6}, Extents{6, 1}, Extents{1, 1, 1, 1, 1}, Extents{2, 1, 1, 1}}) {
            const Trial trial{"c = Conv(x, w) y = Add(c, k)",
                              {{"x", dice.floats({1, 3, 6, 6})}},
                              {{"w", dice.floats({6, 3, 1, 1})}, {"k", dice.floats(shape)}}};
            QCOMPARE(trial.nativeMismatch(), "");
        }
    }

    void transposedConvolutionsMatch() {
        Dice dice(8);
        for (int turn = 0; turn < 10; ++turn) {
            const Extents kernel{dice.between(1, 3), dice.between(1, 3)};
            const std::int64_t channels = dice.between(1, 20);
            const Trial trial{
                "c = ConvTranspose<strides=" + listText(kernel) + ">(x, w, b) s = Sigmoid(c) y = Add(s, r)",
                {{"x", dice.floats({2, 5, 4, 7})}, {"r", dice.floats({2, channels, 4 * kernel[0], 7 * kernel[1]})}},
                {{"w", dice.floats({5, channels, kernel[0], kernel[1]})}, {"b", dice.floats({channels})}}};
            QCOMPARE(trial.nativeMismatch(), "");
        }
    }

    void invertedResidualsRunAsTwoKernels_data() { addInstructionSetRows(); }
    void invertedResidualsRunAsTwoKernels() {
        const InstructionSet chosen;
        Dice dice(9);
        for (int turn = 0; turn < 12; ++turn) {
            const std::int64_t wide = dice.between(2, 70);
            const std::int64_t side = dice.among({3, 5});
            const Convolution c{.groups = wide,
                                .strides = Extents(2, dice.between(1, 2)),
                                .pads{dice.between(0, 2), 1, 2, dice.between(0, 2)}};
            const Trial trial{"e = Conv(x, w, b) r = Relu(e) d = Conv" + c.attributes() +
                                  "(r, k, b) h = HardSwish(d)"
                                  " m = GlobalAveragePool(h) g = Sigmoid(m) s = Mul(g, h) y = Conv(s, v)",
                              {{"x", dice.floats({2, 6, dice.between(4, 50), dice.between(8, 130)})}},
                              {{"w", dice.floats({wide, 6, 1, 1})},
                               {"b", dice.floats({wide})},
                               {"k", dice.floats({wide, 1, side, side})},
                               {"v", dice.floats({7, wide, 1, 1})}}};
            QCOMPARE(trial.mismatch(), "");
            QCOMPARE(trial.kernels(),
                     (QStringList{"Conv+Relu+Conv+HardSwish", "GlobalAveragePool", "Sigmoid", "Conv+Mul"}));
        }
    }

    void winogradPoolsItsTiles() {
        Dice dice(10);
        for (int turn = 0; turn < 10; ++turn) {
            Trial trial{
                "c = Conv<pads=[1,0,1,1]>(x, w, b) r = Relu(c) y = MaxPool<kernel_shape=[2,2], strides=[2,2]>(r)",
                {{"x", dice.floats({dice.between(1, 2), 17, dice.between(7, 20), dice.between(8, 20)})}},
                {{"w", dice.floats({70, 17, 3, 3})}, {"b", dice.floats({70})}}};
            if (turn % 2 == 1) trial.inputs["x"].mutableValues<float>()[10] = INFINITY;
            QCOMPARE(trial.mismatch(), "");
            QCOMPARE(trial.kernels(), QStringList{"Conv+Relu+MaxPool"});
        }
    }

    void attentionIsOneKernel() {
        Dice dice(11);
        for (int turn = 0; turn < 12; ++turn) {
            const std::int64_t queries = dice.between(1, 130);
            const std::int64_t keys = dice.between(1, 80);
            const std::string scores = dice.among({"s = MatMul(q, t)", "p = MatMul(q, t) s = Add(bias, p)",
                                                   "p = MatMul(q, t) d = Div(p, four) s = Add(d, bias)"});
            const Trial trial{"t = Transpose<perm=[0,2,3,1]>(k) " + scores + " a = Softmax(s) y = MatMul(a, v)",
                              {{"q", dice.floats({2, 3, queries, 9})},
                               {"k", dice.floats({2, keys, 3, 9})},
                               {"v", dice.floats({2, 1, keys, 35})},
                               {"bias", dice.floats(dice.among<Extents>(
                                            {{}, {keys}, {queries, 1}, {3, queries, keys}, {2, 1, 1, keys}}))}},
                              {{"four", Tensor::scalar(4.F)}}};
            QCOMPARE(trial.mismatch(), "");
            QCOMPARE(trial.kernels().size(), 2);
        }
    }

    void quantizedActivationsMatchTheirFloatForm() {
        Dice dice(12);
        const Trial trial{
            R"(n = BitwiseNot(x) fx = DequantizeLinear(n, s, z) fw = DequantizeLinear(w, ws) c = Conv(fx, fw)
                             l = LeakyRelu<alpha=0.25>(c) lq = QuantizeLinear(l, s, z) lf = DequantizeLinear(lq, s, z)
                             g = Sigmoid(lf) gq = QuantizeLinear(g, ws) gf = DequantizeLinear(gq, ws)
                             m = Mul(lf, gf) y = QuantizeLinear(m, s, z))",
            {{"x", anyBytes(dice, Int8, {1, 5, 9, 9})}},
            {{"w", anyBytes(dice, Int8, {21, 5, 1, 1})},
             {"s", Tensor::scalar(0.0625F)},
             {"ws", Tensor::scalar(1.F / 256)},
             {"z", filled(Int8, {}, -3)}}};
        QCOMPARE(trial.mismatch(0), "");
        QCOMPARE(trial.kernels(), (QStringList{"host", "Conv+LeakyRelu+QuantizeLinear", "Sigmoid+QuantizeLinear",
                                               "Mul+QuantizeLinear"}));
    }

    void matrixProductsMatch() {
        Dice dice(7);
        for (int turn = 0; turn < 30; ++turn) {
            const std::int64_t m = dice.between(1, turn < 5 ? 300 : 20);
            const std::int64_t k = dice.between(1, 70);
            const std::int64_t n = dice.between(1, turn < 10 ? 300 : 20);
            const bool transA = dice.flip();
            const bool transB = dice.flip();
            const Trial gemm{"y = Gemm<alpha=0.5, beta=2.0, transA=" + std::to_string(transA) +
                                 ", transB=" + std::to_string(transB) + ">(a, b, c)",
                             {{"a", dice.floats(transA ? Extents{k, m} : Extents{m, k})}},
                             {{"b", dice.floats(transB ? Extents{n, k} : Extents{k, n})},
                              {"c", dice.floats(dice.among<Extents>({{}, {n}, {1, n}}))}}};
            QCOMPARE(gemm.nativeMismatch(), "");
            const Tensor a = dice.floats(dice.among<Extents>({{k}, {m, k}, {3, m, k}, {2, 1, m, k}}));
            const Tensor b = dice.floats(dice.among<Extents>({{k}, {k, n}, {3, k, n}}));
            QCOMPARE((Trial{"y = MatMul(a, b)", {{"a", a}}, {{"b", b}}}).nativeMismatch(), "");
            const Trial transposed{"t = Transpose<perm=[1,2,0]>(b) y = MatMul(a, t)",
                                   {{"a", a}, {"b", dice.floats({n, 3, k})}}};
            QCOMPARE(transposed.nativeMismatch(), "");
        }
    }
};

NETSMITH_SUITE(LayerTest)
#include "LayerTest.moc"
