#include "tests/backends/Trial.h"

#include <cmath>

using namespace netsmith;
using namespace netsmith::test;
using enum DataType;

namespace {

/// Makes `name` an input of that shape whose axes lie in memory in a random order.
void addScrambled(Trial& trial, Dice& dice, const std::string& name, const Extents& shape, DataType type = Float32) {
    const Extents order = dice.permutation(static_cast<int>(shape.size()));
    Extents stored(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        stored[order[axis]] = shape[axis];
    trial.inputs[name + "0"] = type == Float32 ? dice.floats(stored) : dice.integers(type, stored, 0, 127);
    trial.body = name + " = Transpose<perm=" + listText(order) + ">(" + name + "0) " + trial.body;
}

Extents randomShape(Dice& dice, int rank) {
    Extents shape(rank);
    for (std::int64_t& size : shape)
        size = dice.among({1, 2, 3, 4, 9, 20});
    return shape;
}

/// Tries the trial that `make` gives for the shape of `x`, on many shapes and layouts.
void forManyInputs(int rank, const std::function<Trial(Dice&, const Extents&)>& make, DataType type = Float32) {
    Dice dice(rank);
    for (int turn = 0; turn < 20; ++turn) {
        const Extents shape = randomShape(dice, rank);
        Trial trial = make(dice, shape);
        addScrambled(trial, dice, "x", shape, type);
        const QString found = trial.nativeMismatch();
        QVERIFY2(found.isEmpty(), qPrintable(found));
    }
}

std::string number(std::int64_t value) {
    return std::to_string(value);
}

} // namespace

class OperatorTest : public QObject {
    Q_OBJECT

private slots:
    void arithmeticBroadcasts_data() { addInstructionSetRows(); }
    void arithmeticBroadcasts() {
        const InstructionSet chosen;
        forManyInputs(4, [](Dice& dice, Extents shape) {
            shape.erase(shape.begin(), shape.begin() + dice.between(0, 3));
            for (std::int64_t& size : shape)
                size = dice.flip() ? size : 1;
            Trial trial{dice.among(
                {"y = Add(x, b)", "y = Sub(b, x)", "m = Mul(x, b) y = Relu(m)", "y = Div(x, b)", "y = PRelu(x, b)"})};
            addScrambled(trial, dice, "b", shape);
            return trial;
        });
    }

    void activationsHoldAtTheExtremes_data() { addInstructionSetRows(); }
    void activationsHoldAtTheExtremes() {
        const InstructionSet chosen;
        std::vector<float> values{NAN, INFINITY, -INFINITY, 1e30F, -1e30F, 88.5F, 89, -100, 1e-20F, 0};
        for (int step = -500; step < 500; ++step)
            values.push_back(static_cast<float>(step) / 37);
        const std::map<std::string, double (*)(double)> definitions{{"Relu", [](double x) { return x < 0 ? 0 : x; }},
                                                                    {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
                                                                    {"Erf", [](double x) { return std::erf(x); }},
                                                                    {"Tanh", [](double x) { return std::tanh(x); }},
                                                                    {"Exp", [](double x) { return std::exp(x); }},
                                                                    {"Sqrt", [](double x) { return std::sqrt(x); }}};
        for (const auto& [op, definition] : definitions) {
            const auto results = Trial{"y = " + op + "(x)", {{"x", Tensor::list(values)}}}.run().toVector<float>();
            for (std::size_t at = 0; at < values.size(); ++at) {
                const auto expected = static_cast<float>(definition(values[at]));
                const bool same = results[at] == expected || (std::isnan(expected) && std::isnan(results[at]));
                QVERIFY2(
                    same || std::abs(results[at] - expected) <= 1e-6F * std::abs(expected) + 1e-30F,
                    qPrintable(QString("%1(%2) = %3").arg(op.c_str()).arg(values[at]).arg(results[at], 0, 'g', 9)));
            }
        }
    }

    void reductionsMatch_data() { addInstructionSetRows(); }
    void reductionsMatch() {
        const InstructionSet chosen;
        forManyInputs(4, [](Dice& dice, const Extents&) {
            Extents axes = dice.permutation(4);
            axes.resize(dice.between(1, 4));
            return Trial{.body = "y = ReduceMean<keepdims=" + number(dice.flip()) + ", axes=" + listText(axes) + ">(x)",
                         .opset = 13};
        });
        forManyInputs(3, [](Dice& dice, const Extents&) {
            return Trial{.body = "y = Softmax<axis=" + number(dice.between(-3, 2)) + ">(x)",
                         .opset = dice.among({11, 13})};
        });
        forManyInputs(3, [](Dice& dice, const Extents& shape) {
            const std::int64_t axis = dice.between(1, 2);
            const Extents row(shape.begin() + axis, shape.end());
            return Trial{"y = LayerNormalization<epsilon=0.1, axis=" + number(axis) + ">(x, s, b)",
                         {},
                         {{"s", dice.floats(row)}, {"b", dice.floats(row)}}};
        });
    }

    void poolsMatch_data() { addInstructionSetRows(); }
    void poolsMatch() {
        const InstructionSet chosen;
        const auto window = [](Dice& dice, const Extents& shape, bool roundsUp) {
            const Extents kernel{dice.between(1, shape[2]), dice.between(1, std::min<std::int64_t>(shape[3], 3))};
            const Extents pads{dice.between(0, kernel[0] - 1), dice.between(0, kernel[1] - 1),
                               dice.between(0, kernel[0] - 1), 0};
            return "kernel_shape=" + listText(kernel) + ", pads=" + listText(pads) + ", ceil_mode=" + number(roundsUp) +
                   ", strides=" + listText({dice.between(1, kernel[0]), dice.between(1, kernel[1])}) + ">(x)";
        };
        for (const DataType type : {Float32, UInt8, Int8})
            forManyInputs(
                4,
                [&](Dice& dice, const Extents& shape) {
                    return Trial{.body = "y = MaxPool<" + window(dice, shape, dice.flip()), .opset = 22};
                },
                type);
        forManyInputs(4, [&](Dice& dice, const Extents& shape) {
            // From opset 19 on, ONNX Runtime miscounts uneven padding.
            if (dice.flip())
                return Trial{.body = "y = AveragePool<count_include_pad=1, " + window(dice, shape, false), .opset = 18};
            return Trial{.body = "y = AveragePool<" + window(dice, shape, dice.flip()), .opset = 22};
        });
    }

    void quantizationMatches_data() { addInstructionSetRows(); }
    void quantizationMatches() {
        const InstructionSet chosen;
        forManyInputs(3, [](Dice& dice, const Extents&) {
            return Trial{"q = QuantizeLinear(x, s, z) y = DequantizeLinear(q, s, z)",
                         {},
                         {{"s", Tensor::scalar(dice.among({0.013F, 0.00005F}))},
                          {"z", dice.integers(dice.among({UInt8, Int8, UInt16, Int16}), {}, 0, 100)}},
                         21};
        });
    }

    void viewsAndCopiesMatchInEveryLayout() {
        forManyInputs(4, [](Dice& dice, Extents shape) {
            const std::int64_t axis = dice.between(0, 2);
            shape[axis] *= std::exchange(shape[axis + 1], 1);
            if (dice.flip()) std::swap(shape[0], shape[dice.between(1, 3)]);
            shape[dice.between(0, 3)] = -1;
            return Trial{"y = Reshape(x, s)", {}, {{"s", Tensor::list(shape)}}};
        });
        forManyInputs(3, [](Dice& dice, const Extents&) {
            return Trial{"s = Slice(x, from, to, axes, steps) y = Sigmoid(s)",
                         {},
                         {{"from", dice.integers(Int64, {2}, -5, 3)},
                          {"to", Tensor::list<std::int64_t>({dice.between(-3, 25), -100})},
                          {"axes", Tensor::list<std::int64_t>({dice.between(0, 1), -1})},
                          {"steps", Tensor::list<std::int64_t>({dice.between(1, 3), dice.between(-2, -1)})}}};
        });
        for (const DataType type : {Float32, UInt8, Int64}) {
            forManyInputs(
                4,
                [=](Dice& dice, Extents shape) {
                    const std::int64_t axis = dice.between(0, 3);
                    shape[axis] = dice.between(0, 5);
                    Trial trial{"y = Concat<axis=" + number(axis) + ">(x, b, x)"};
                    addScrambled(trial, dice, "b", shape, type);
                    return trial;
                },
                type);
        }
        forManyInputs(3, [](Dice& dice, const Extents& shape) {
            Extents pads(6);
            for (std::size_t side = 0; side < pads.size(); ++side)
                pads[side] = dice.between(shape[side % 3] > 2 ? -1 : 0, 2);
            return Trial{"y = Pad(x, p, v)", {}, {{"p", Tensor::list(pads)}, {"v", Tensor::scalar(7.F)}}};
        });
        forManyInputs(3, [](Dice& dice, const Extents& shape) {
            const std::int64_t axis = dice.between(0, 2);
            const Tensor indices =
                dice.integers(Int32, dice.among<Extents>({{}, {3}, {5, 4}, {0}}), -shape[axis], shape[axis] - 1);
            return Trial{"y = Gather<axis=" + number(axis) + ">(x, i)", {}, {{"i", indices}}};
        });
    }

    void featureMapsResize_data() { addInstructionSetRows(); }
    void featureMapsResize() {
        const InstructionSet chosen;
        forManyInputs(4, [](Dice& dice, const Extents&) {
            const std::string mode = dice.among({"nearest", "linear"});
            const std::string mapping = dice.among({"half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"});
            const std::string rounding = dice.among({"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
            return Trial{
                "y = Resize<mode=\"" + mode + "\", coordinate_transformation_mode=\"" + mapping +
                    "\", nearest_mode=\"" + rounding + "\">(x, , s)",
                {},
                {{"s", Tensor::list<float>({1, 1, dice.among({1.F, 2.F, 1.3F}), dice.among({1.F, 2.F, 3.5F})})}}};
        });
    }

    void picturesResizeToTheSameBytes_data() { addInstructionSetRows(); }
    void picturesResizeToTheSameBytes() {
        const InstructionSet chosen;
        Dice dice(3);
        for (int turn = 0; turn < 40; ++turn) {
            const Extents shape{dice.between(1, 2), 2 * dice.between(1, 60), dice.between(1, 120),
                                dice.among({1, 3, 3, 4})};
            const Extents sizes{shape[0], 2 * dice.between(3, 30) + 1, dice.between(6, 60), shape[3]};
            const std::string filter =
                dice.among({R"(mode="nearest")", R"(mode="linear")", R"(mode="linear", antialias=1)",
                            R"(mode="linear", antialias=1, exclude_outside=1)"});
            const Trial trial{"r = Resize<" + filter + ">(x, , , sizes) y = Slice(r, from, to, axes)",
                              {{"x", dice.integers(UInt8, shape, 0, 255)}},
                              {{"sizes", Tensor::list(sizes)},
                               {"from", dice.integers(Int64, {2}, 0, 3)},
                               {"to", dice.integers(Int64, {2}, 4, 70)},
                               {"axes", Tensor::list<std::int64_t>({1, 2})}}};
            QCOMPARE(trial.mismatch(0), "");
            QCOMPARE(trial.kernels(), QStringList{"Resize+Slice"});
        }
    }

    void picturesOfAnyDepthInterpolate_data() { addInstructionSetRows(); }
    void picturesOfAnyDepthInterpolate() {
        const InstructionSet chosen;
        Dice dice(4);
        for (int turn = 0; turn < 90; ++turn) {
            const Extents shape{dice.between(1, 2), 2 * dice.between(1, 20), dice.among({1, 2, 3, 5, 37, 200}),
                                1 + (turn % 9)};
            const Extents sizes{shape[0], (2 * dice.between(0, 30)) + 1, dice.among({1, 2, 3, 4, 9, 74, 301}),
                                shape[3]};
            const std::string mapping = dice.among({"half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"});
            const Trial trial{"y = Resize<mode=\"linear\", coordinate_transformation_mode=\"" + mapping +
                                  "\">(x, , , sizes)",
                              {{"x", dice.integers(UInt8, shape, 0, 255)}},
                              {{"sizes", Tensor::list(sizes)}}};
            QCOMPARE(trial.nativeMismatch(0), "");
        }
    }

    void picturesBecomeTheSameTensors_data() { addInstructionSetRows(); }
    void picturesBecomeTheSameTensors() {
        const InstructionSet chosen;
        Dice dice(5);
        for (int turn = 0; turn < 90; ++turn) {
            const std::int64_t channels = dice.among({1, 2, 3, 3, 4, 5, 7, 16, 17});
            const std::int64_t picked = dice.among({1, 2, 3, 3, 3, 4, 5, 7, 8, 16});
            const Extents shape{dice.between(1, 2), dice.among({1, 3, 8, 131}), dice.between(1, 140), channels};
            const std::string picks = dice.among(
                {"g = Gather<axis=1>(t, i) f = Cast<to=1>(g)", "c = Cast<to=1>(t) f = Gather<axis=1>(c, i)"});
            const std::string scales = dice.among({"s = Sub(f, a) y = Mul(s, b)", "s = Sub(a, f) y = Div(s, b)",
                                                   "m = Div(f, b) s = Add(a, m) y = Relu(s)"});
            const Trial trial{"p = Pad(x, pads, fill) t = Transpose<perm=[0,3,1,2]>(p) " + picks + " " + scales,
                              {{"x", dice.integers(UInt8, shape, 0, 255)}},
                              {{"pads", Tensor::list<std::int64_t>({0, dice.between(0, 2), dice.between(0, 9), 0, 0,
                                                                    dice.between(0, 2), dice.between(0, 9), 0})},
                               {"fill", dice.integers(UInt8, {}, 0, 255)},
                               {"i", dice.integers(Int64, {picked}, -channels, channels - 1)},
                               {"a", dice.floats({picked, 1, 1})},
                               {"b", dice.floats({1, picked, 1, 1})}}};
            QCOMPARE(trial.nativeMismatch(0), "");
        }
    }

    void emptyTensorsPassThrough() {
        Dice dice(1);
        const Trial network{"c = Conv(x, w) p = MaxPool<kernel_shape=[2,2]>(c) g = GlobalAveragePool(p) f = Flatten(g) "
                            "m = MatMul(f, v) y = Softmax(m)",
                            {{"x", dice.floats({0, 3, 8, 8})}},
                            {{"w", dice.floats({4, 3, 3, 3})}, {"v", dice.floats({4, 5})}}};
        QCOMPARE(network.run().shape(), (Extents{0, 5}));
        const Trial noTerms{"y = MatMul(a, b)", {{"a", dice.floats({2, 0})}, {"b", dice.floats({0, 3})}}};
        QCOMPARE(difference(noTerms.run(), filled(Float32, {2, 3}, 0)), "");
    }

    void oldOpsetsKeepTheirMeaning() {
        Dice dice(2);
        const Trial trial{R"(p = Pad<pads=[0,1,0,0,0,2], value=1.5>(x) s = Slice<starts=[1], ends=[-1], axes=[2]>(p)
                             a, b = Split<axis=1, split=[1,4]>(s) q = Squeeze<axes=[1]>(a) u = Unsqueeze<axes=[1]>(q)
                             c = Clip<min=-0.5>(b) m = Mul(c, u) y = Softmax(m))",
                          {{"x", dice.floats({2, 4, 6})}},
                          {},
                          9};
        QCOMPARE(trial.nativeMismatch(), "");
    }
};

NETSMITH_SUITE(OperatorTest)
#include "OperatorTest.moc"
