#include "core/project/History.h"
#include "core/project/edits/ModelEdits.h"
#include "core/project/edits/NodeEdits.h"
#include "core/project/edits/TensorEdits.h"
#include "tests/support/Support.h"

using namespace netsmith;
using namespace netsmith::test;

namespace {

/// A history, with short ways to name its parts and to look at them.
struct Bench : History {
    explicit Bench(const std::string& text) : History(parseModel(text)) {}

    void take(const Step& step) { apply(step, {standardBackends()}); }
    QString refusal(const Step& step) {
        return errorOf([&] { take(step); });
    }
    NodeRef node(std::string_view output) const { return NodeRef::to(model(), producerOf(model(), output)); }
    ValueRef tensor(std::string_view name) const { return ValueRef::to(model(), model().findValue(name)); }

    QStringList ports(const std::vector<Port>& list) const {
        QStringList texts;
        for (const Port& port : list)
            texts << QString::fromStdString(model()[port.value].name + " " + toText(port.type));
        return texts;
    }
    QStringList inputs() const { return ports(model()[mainGraph].inputs); }
    QStringList outputs() const { return ports(model()[mainGraph].outputs); }

    std::vector<float> run(const Feeds& feeds) const {
        checkModel(model());
        return runReference(model(), feeds).front().toVector<float>();
    }
    std::vector<float> run(const std::vector<float>& x) const { return run({{"x", Tensor::list(x)}}); }
};

constexpr auto chain =
    "g (float[2] x) => (float[2] y) <float[2] w = {10, 20}> { a = Relu(x) b = Add(a, w) y = Neg(b) }";

using Floats = std::vector<float>;

} // namespace

class EditsTest : public QObject {
    Q_OBJECT

private slots:
    void theInputsOfADeletedConcatBecomeTypedOutputs_data() {
        QTest::addColumn<QString>("batch");
        QTest::newRow("fixed") << "1";
        QTest::newRow("symbolic") << "batch";
    }

    void theInputsOfADeletedConcatBecomeTypedOutputs() {
        QFETCH(const QString, batch);
        Bench bench(QString("g (float[%1,3] x) => (float[%1,9] y) { a = Relu(x) b = Concat<axis=1>(x, x) y = "
                            "Concat<axis=1>(a, b) }")
                        .arg(batch)
                        .toStdString());
        bench.take(DeleteNodes{{bench.node("y")}});
        bench.take(ChangeOutputs{.add = {bench.tensor("a"), bench.tensor("b")}});
        QCOMPARE(bench.outputs(), QStringList({"a float32[" + batch + ",3]", "b float32[" + batch + ",6]"}));
        checkModel(bench.model());
    }

    void bypassingAPoolRecomputesTheStoredShapes() {
        Bench bench(R"(g (float[1,1,8,8] x) => (float[1,16] y) <float[1,1,4,4] p, float[1,1,4,4] r> {
            p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x) r = Relu(p) y = Flatten(r) })");
        bench.take(BypassNode{bench.node("p")});
        QCOMPARE(toText(*bench.model()[bench.model().findValue("r")].declared), "float32[1,1,8,8]");
        QCOMPARE(bench.outputs(), QStringList({"y float32[1,64]"}));
        QCOMPARE(bench.run(randomFeeds(bench.model())).size(), 64U);
    }

    void aShapeStatedForACustomOperatorGoesWhenItsInputChanges() {
        Bench bench(R"(<ir_version: 8, opset_import: ["" : 17, "acme" : 1]>
            g (float[4] x) => (float[4] y) <float[4] t> { t = acme.Op(x) y = Relu(t) })");
        bench.take(ChangeInput{.input = bench.tensor("x"), .shape = "8"});
        QVERIFY(!bench.model()[mainGraph].outputs.front().type.extents());
    }

    void editsReachIntoSubgraphs() {
        Bench bench(R"(g (float[2] x, bool c) => (float[2] y) { a = Relu(x) b = Neg(a)
            y = If(c) <then_branch = t () => (float[2] u) { u = Add(a, b) }, else_branch = e () => (float[2] v) { v = Abs(b) }> })");
        const Feeds feeds{{"x", Tensor::list<float>({-1, 3})}, {"c", Tensor::scalar(true)}};
        bench.take(RenameTensors{{{bench.tensor("a"), "renamed"}}});
        QCOMPARE(bench.run(feeds), Floats({0, 0}));
        bench.take(BypassNode{bench.node("b")});
        QCOMPARE(bench.run(feeds), Floats({0, 6}));
        bench.take(Rewire{.node = bench.node("u"), .input = 1, .to = {bench.tensor("x")}});
        QCOMPARE(bench.run(feeds), Floats({-1, 6}));
        VERIFY_CONTAINS(bench.refusal(RenameTensors{{{bench.tensor("x"), "u"}}}), "named 'u' already");
        VERIFY_CONTAINS(bench.refusal(Rewire{.node = bench.node("u"), .to = {bench.tensor("y")}}), "cycle");
    }

    void aNodeInsertedBeforeAnOutputTakesItsName() {
        Bench bench(chain);
        bench.take(
            InsertNode{.tensor = bench.tensor("y"),
                       .node = {.op = "Mul", .inputs = {{.constant = TensorLiteral::of(Tensor::scalar(0.5F))}}}});
        QCOMPARE(bench.outputs(), QStringList({"y float32[2]"}));
        QCOMPARE(bench.run(Floats{-2, 2}), Floats({-5, -11}));
    }

    void aNodeCanBeAddedAndThenWiredIn() {
        Bench bench(chain);
        bench.take(AddNode{{.op = "LeakyRelu", .name = "leaky", .inputs = {{bench.tensor("x")}}}});
        bench.take(SetAttribute{bench.node("leaky_output"), "alpha", AttributeLiteral{0.5F}});
        bench.take(Rewire{.node = bench.node("b"), .to = {bench.tensor("leaky_output")}});
        QCOMPARE(bench.run(Floats{-2, 2}), Floats({-9, -22}));
    }

    void aDeletedNodeLeavesAProblemOnItsReader() {
        Bench bench(chain);
        bench.take(DeleteNodes{{bench.node("b")}});
        QVERIFY(!bench.model().findValue("w"));
        QCOMPARE(bench.current().problems->front().node, producerOf(bench.model(), "y"));
        bench.take(Rewire{.node = bench.node("y"), .to = {bench.tensor("a")}});
        QVERIFY(bench.current().problems->empty());
    }

    void aRefusedEditChangesNothing() {
        Bench bench(chain);
        const std::string before = serializeModel(bench.model());
        VERIFY_CONTAINS(bench.refusal(Rewire{.node = bench.node("a"), .to = {bench.tensor("y")}}), "cycle");
        VERIFY_CONTAINS(bench.refusal(AddNode{{.op = "Rleu"}}), "no operator 'Rleu'");
        VERIFY_CONTAINS(bench.refusal(Cut{.inputs = {bench.tensor("y")}, .outputs = {bench.tensor("a")}}),
                        "do not depend on 'y'");
        QCOMPARE(bench.size(), 0U);
        QVERIFY(serializeModel(bench.model()) == before);
    }

    void aNewWeightTakesTheOldOnesType() {
        Bench bench(chain);
        bench.take(ReplaceWeight{bench.tensor("w"), TensorLiteral::of(Tensor::list<double>({1, 2}))});
        QCOMPARE(bench.run(Floats{0, 1}), Floats({-1, -3}));
        VERIFY_CONTAINS(
            bench.refusal(ReplaceWeight{bench.tensor("w"), TensorLiteral::of(Tensor::list<double>({1e300, 2}))}),
            "does not fit");
    }

    void aCutKeepsWhatLiesBetween() {
        Bench bench(chain);
        bench.take(Cut{.inputs = {bench.tensor("a")}, .outputs = {bench.tensor("b")}});
        QCOMPARE(opTypes(bench.model()), QStringList({"Add"}));
        QCOMPARE(bench.inputs(), QStringList({"a float32[2]"}));
        QCOMPARE(bench.run({{"a", Tensor::list<float>({-1, 1})}}), Floats({9, 21}));
    }

    void anInputOfAnotherTypeIsCast() {
        Bench bench(chain);
        bench.take(ChangeInput{.input = bench.tensor("x"), .shape = "n,2", .type = "uint8"});
        QCOMPARE(bench.outputs(), QStringList({"y float32[n,2]"}));
        QCOMPARE(bench.run({{"x", Tensor::of<std::uint8_t>({1, 2}, {200, 1})}}), Floats({-210, -21}));
    }

    void chainedModelsRunOneAfterTheOther() {
        const Scratch scratch;
        saveModel(parseModel(R"(<ir_version: 6, opset_import: ["" : 11]>
            g (float[2] x) => (float[1] y) <float[2] w = {2, 3}> { a = Mul(x, w) y = ReduceSum<axes=[0]>(a) })"),
                  scratch / "next.onnx");
        Bench bench(chain);
        bench.take(Chain{.model = scratch / "next.onnx"});
        QCOMPARE(bench.outputs(), QStringList({"y float32[1]"}));
        QCOMPARE(bench.run(Floats{-1, 1}), Floats({-83}));
        VERIFY_CONTAINS(bench.refusal(Chain{.model = scratch / "next.onnx"}), "takes float32[2]");
    }
};

NETSMITH_SUITE(EditsTest)
#include "EditsTest.moc"
