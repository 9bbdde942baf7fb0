#include "core/project/History.h"

#include "core/io/Files.h"
#include "core/project/edits/ModelEdits.h"
#include "core/project/edits/NodeEdits.h"
#include "core/project/edits/TensorEdits.h"
#include "tests/support/Support.h"

#include <random>
#include <set>

using namespace netsmith;
using namespace netsmith::test;

namespace {

/// Has a function, subgraphs that read outer names, stored shapes, unnamed nodes and two nodes of one name.
constexpr auto everything = R"(<ir_version: 8, opset_import: ["" : 17, "local" : 1]>
    g (float[n,2,4,4] x, bool c) => (float[n,8] y, float[n,2,4,4] z) <float[2,2,1,1] w = {1, 2, 3, 4}, float[n,2,2,2] p> {
        [twin] a = Conv(x, w)
        [twin] b = Relu(a)
        k = Constant<value_float=2.0>()
        m = Mul(b, k)
        z = local.Square(m)
        p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(m)
        [choice] q = If(c) <then_branch = t () => (float[n,2,2,2] u) { s = Neg(p) u = Add(s, p) },
                            else_branch = e () => (float[n,2,2,2] v) { s = Abs(p) v = Sigmoid(s) }>
        y = Flatten(q) }
    <domain: "local", opset_import: ["" : 17]> Square (i) => (o) { j = Identity(i) o = Mul(j, i) })";

Step randomEdit(const Model& model, std::mt19937& random) {
    const auto pick = [&](const auto& items) { return items[random() % items.size()]; };
    const std::string name =
        pick(std::array{"a", "null", "two words: #1", "名前", "line\nbreak", "- [x]", "true", "007", " ~"});
    if (model.allNodes().empty() || model.inputs().empty()) return SetMetadata{.doc = name};
    const NodeRef node = NodeRef::to(model, pick(model.allNodes()));
    const ValueRef tensor = ValueRef::to(model, pick(model.allValues()));
    const TensorLiteral values = TensorLiteral::of(randomTensor(DataType::Float32, {2, 2, 1, 1}, random()));
    switch (random() % 14) {
    case 0: return AddNode{{.op = "Add", .name = name, .inputs = {{tensor}, {.constant = values}}}, node.scope};
    case 1: return InsertNode{.tensor = tensor, .node = {.op = "LeakyRelu", .attributes = {{"alpha", {0.1F}}}}};
    case 2: return DeleteNodes{{node}};
    case 3: return BypassNode{node};
    case 4: return Rewire{.node = node, .input = static_cast<int>(random() % 2), .to = {tensor}};
    case 5: return SetAttribute{node, "strides", AttributeLiteral{std::vector<std::int64_t>{1, 2}}};
    case 6: return RenameNode{node, name};
    case 7: return RenameTensors{{{tensor, name}}};
    case 8: return ReplaceWeight{tensor, values};
    case 9: return ChangeOutputs{.add = {tensor}};
    case 10: return random() % 2 == 0 ? Cut{.inputs = {tensor}} : Cut{.outputs = {tensor}};
    case 11:
        return ChangeInput{.input = ValueRef::to(model, pick(model.inputs())), .shape = "3x2x8x8", .type = "float16"};
    case 12: return Rewire{.node = node};
    default: return SetMetadata{.producer = "", .set = {{name, name}}};
    }
}

QString replayError(const Step& step, const std::string& retrained) {
    History history(parseModel(retrained));
    return errorOf([&] { history.replay({&step, 1}, {standardBackends()}); });
}

} // namespace

class HistoryTest : public QObject {
    Q_OBJECT

private slots:
    void anyEditsUndoToTheOriginalAndReplayToTheResult() {
        const Scratch scratch;
        const Context context{standardBackends()};
        saveModel(parseModel(everything), scratch / "source.onnx");
        const std::string original = readFile(scratch / "source.onnx");
        std::set<std::string_view> kindsTaken;
        for (std::uint32_t seed = 0; seed < 150; ++seed) {
            std::mt19937 random(seed);
            History history(scratch / "source.onnx");
            for (int i = 0; i < 20; ++i) {
                if (random() % 10 == 0) history.moveTo(random() % (history.size() + 1));
                const Step step = randomEdit(history.model(), random);
                if (errorOf([&] { history.apply(step, context); }) == "no error") kindsTaken.insert(step.kind());
            }
            const std::string edited = serializeModel(history.model());
            saveProject(history.project(), scratch / "p.netsmith");
            const std::string story = "seed " + std::to_string(seed) + "\n" + readFile(scratch / "p.netsmith");

            const Shapes afresh(history.model());
            for (const ValueId value : history.model().allValues())
                if (history.model()[value].graph == mainGraph)
                    QVERIFY2(history.shapes()[value].published() == afresh[value].published(),
                             (history.model()[value].name + " " + story).c_str());

            const Project project = loadProject(scratch / "p.netsmith");
            History replayed(project);
            replayed.replay(project.steps, context);
            QVERIFY2(serializeModel(replayed.model()) == edited, story.c_str());

            const std::size_t last = history.position();
            history.moveTo(0);
            QVERIFY2(serializeModel(history.model()) == original, story.c_str());
            history.moveTo(last);
            QVERIFY2(serializeModel(history.model()) == edited, story.c_str());
        }
        QCOMPARE(kindsTaken.size(), 13U);
    }

    void everyKindOfStepSurvivesYaml() {
        for (const Step& step : stepKinds()) {
            const std::string text = toYaml(Archive::write(std::vector{step}));
            std::vector<Step> read;
            Archive::read(parseYaml(text), read);
            QCOMPARE(read.at(0).kind(), step.kind());
            QCOMPARE(toYaml(Archive::write(read)), text);
        }
    }

    void aStepFindsItsNodeUnderAnotherName() {
        const Model first = parseModel(
            "g (float[2] x) => (float[2] y) { [Relu_0] a = Relu(x) [Neg_1] b = Neg(a) [Relu_2] y = Relu(b) }");
        const Step step = BypassNode{NodeRef::to(first, producerOf(first, "y"))};
        History history(
            parseModel("g (float[2] x) => (float[2] y) { [r] p = Relu(x) [n] q = Neg(p) [last] y = Relu(q) }"));
        history.replay({&step, 1}, {standardBackends()});
        QCOMPARE(opTypes(history.model()), QStringList({"Relu", "Neg"}));
    }

    void aStepStopsRatherThanGuess() {
        const Model first = parseModel("g (float[2] x) => (float[2] y) { a = Neg(x) [act] b = Relu(a) y = Neg(b) }");
        const Step step = BypassNode{NodeRef::to(first, producerOf(first, "b"))};
        const QString gone =
            replayError(step, "g (float[2] x) => (float[2] y) { a = Neg(x) [act] b = Tanh(a) y = Neg(b) }");
        VERIFY_CONTAINS(gone, "Step 1 (bypass: Bypass act)");
        VERIFY_CONTAINS(gone, "no Relu node 'act'");
        VERIFY_CONTAINS(
            replayError(step,
                        "g (float[2] x) => (float[2] y) { p = Neg(x) q = Relu(p) r = Neg(q) s = Relu(r) y = Neg(s) }"),
            "ambiguous");
        VERIFY_CONTAINS(
            replayError(step, "g (float[2] x) => (float[2] y) { [act] p = Relu(x) q = Neg(p) r = Relu(q) y = Neg(r) }"),
            "now comes after");
    }
};

NETSMITH_SUITE(HistoryTest)
#include "HistoryTest.moc"
