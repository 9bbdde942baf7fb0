#include "core/project/History.h"
#include "core/rewrite/Opset.h"
#include "core/rewrite/Simplify.h"
#include "tests/support/Support.h"

#include <ranges>

using namespace netsmith;
using namespace netsmith::test;

namespace {

/// Rewrites the model with these rules and their proof, and returns the report's text.
QString rewrite(Model& model, const std::vector<Rule>& rules) {
    Editor editor(model);
    const Shapes shapes(model);
    QString text;
    for (const Note& note : rewriteWithProof({{standardBackends()}, editor, shapes}, rules).report())
        text += QString::fromStdString(note.message.text()) + '\n';
    editor.commit();
    return text;
}

/// Right only where the input cannot be negative.
Rule dropRelu() {
    const ValueCapture x;
    return {"drop-relu", msg("Remove Relu"), op("Relu", {x}),
            [=](const Match& m, Replacement& r) { return r.by(m[x]); }};
}

/// A large weight whose file is gone.
class UnreadableWeight final : public WeightSource {
public:
    UnreadableWeight() : WeightSource(DataType::Float32, {4, 100'000}) {}
    Tensor load() const override { throw Error(msg("The weight was read.")); }
};

const char* const convAndNormalization = R"(g (float[1,1,2,2] x) => (float[1,1,2,2] y)
    <float[1,1,1,1] w = {2}, float[1] s = {3}, float[1] b = {4}> {
    [conv] c = Conv(x, w)
    [norm] y = BatchNormalization(c, s, b, b, s) })";

} // namespace

class RewriteTest : public QObject {
    Q_OBJECT

private slots:
    void aUsersRuleMatchesADagInEitherOrder() {
        const ValueCapture x;
        const Rule rule{"square", msg("x times -x"), op("Mul", {x, op("Neg", {x})}),
                        [=](const Match& m, Replacement& r) {
                            return r.by(makeNode("Neg", {r.op("Pow", {m[x], r.scalar(2, DataType::Float32)})}));
                        }};
        Model model = parseModel(
            "g (float[4] x, float[4] z) => (float[4] y) { n = Neg(x) a = Mul(n, x) m = Neg(z) y = Mul(a, m) }");
        VERIFY_CONTAINS(rewrite(model, {rule}), "Verified on");
        QCOMPARE(opTypes(model), (QStringList{"Pow", "Neg", "Neg", "Mul"}));
    }

    void aWrongRewriteIsNamedAndLeftOut() {
        Model model = parseModel(R"(g (float[8] x) => (float[8] y) {
            i = Identity(x) s = Sigmoid(i) [harmless] a = Relu(s) l = Log(a) [needed] b = Relu(l) j = Identity(b) y = Add(j, x) })");
        std::vector<Rule> rules = rulesNamed({"remove-identity"});
        rules.push_back(dropRelu());
        const QString report = rewrite(model, rules);
        VERIFY_CONTAINS(report, "The rule 'drop-relu' was left out at 'needed'");
        VERIFY_CONTAINS(report, "Verified on");
        QCOMPARE(opTypes(model), (QStringList{"Sigmoid", "Log", "Relu", "Add"}));
    }

    void aThresholdDoesNotHideAWrongRewrite() {
        Model model = parseModel("g (float[8] x) => (bool[8] y) <float t = {0.5}> { r = Relu(x) y = Greater(r, t) }");
        VERIFY_CONTAINS(rewrite(model, {dropRelu()}), "'drop-relu' was left out");
        QCOMPARE(opTypes(model), (QStringList{"Relu", "Greater"}));
    }

    void aRuleThatKeepsFailingIsLeftOutEverywhere() {
        std::string nodes;
        for (int i = 0; i < 8; ++i)
            nodes += QString("r%1 = Relu(v%1) v%2 = Sub(x, r%1) ").arg(i).arg(i + 1).toStdString();
        Model model = parseModel("g (float[32] x, float[32] v0) => (float[32] v8) { " + nodes + "}");
        VERIFY_CONTAINS(rewrite(model, {dropRelu()}), "'drop-relu' was left out everywhere");
        QCOMPARE(opTypes(model).count("Relu"), 8);
    }

    void aRewriteThatBreaksTheModelIsLeftOut() {
        const Rule rule{"break", msg("Lose an input"), op("Add", {ValueCapture(), ValueCapture()}),
                        [](const Match& m, Replacement& r) { return r.by(makeNode("Add", {m.root().input(0)})); }};
        Model model = parseModel("g (float[8] x) => (float[8] y) { y = Add(x, x) }");
        VERIFY_CONTAINS(rewrite(model, {rule}), "no longer runs");
        QCOMPARE(model[producerOf(model, "y")].inputs.size(), 2U);
    }

    void aRuleThatNeverEndsIsNamed() {
        const Rule rule{"again", msg("Change nothing"), op("Relu"),
                        [](const Match& m, Replacement& r) { return r.by(m.root()); }};
        Model model = parseModel("g (float[8] x) => (float[8] y) { y = Relu(x) }");
        VERIFY_CONTAINS(errorOf([&] { rewrite(model, {rule}); }), "'again' keeps rewriting");
    }

    void aFusedNodeKeepsItsIdAndKnowsItsSources() {
        History history(parseModel(convAndNormalization));
        const NodeId conv = producerOf(history.model(), "c");
        const std::string bytes = serializeModel(history.model());
        history.apply(Simplify(), {standardBackends()});
        QCOMPARE(history.model().nodes(), std::vector{conv});
        const Node& fused = history.model()[conv];
        QCOMPARE(fused.name, "conv");
        QCOMPARE(std::vector(std::from_range, fused.origins | std::views::transform(&Origin::name)),
                 (std::vector<std::string>{"conv", "norm"}));
        history.moveTo(0);
        QCOMPARE(serializeModel(history.model()), bytes);
    }

    void convertingTheOpsetKeepsIdsAndReadsNoLargeWeight() {
        Model model = parseModel(
            "g (float[2,4] x) => (float[2,1] y) <float[1] w = {1}> { m = MatMul(x, w) y = ReduceMean<axes=[1]>(m) }");
        Editor editor(model);
        editor.change(model.findValue("w"),
                      [](Value& value) { value.weight = Weight(std::make_shared<UnreadableWeight>()); });
        const std::vector<NodeId> nodes = model.nodes();
        for (const std::int64_t opset : {27, 9}) {
            convertOpset(editor, opset);
            QCOMPARE(model.opset(), opset);
            QCOMPARE(model.nodes(), nodes);
        }
    }

    void notANumberMustBeInTheSamePlaces() {
        const float nan = std::numeric_limits<float>::quiet_NaN();
        const Tensor expected = Tensor::list<float>({1, nan, 100});
        QVERIFY(!differenceOf(Tensor::list<float>({1.005F, nan, 100}), expected, {}));
        QVERIFY(differenceOf(Tensor::list<float>({1.05F, nan, 100}), expected, {}));
        QVERIFY(differenceOf(Tensor::list<float>({1, 0, 100}), expected, {}));
        QVERIFY(differenceOf(Tensor::list<float>({nan, nan, 100}), expected, {}));
    }

    void aSizeThatWasWronglyFixedShows() {
        const Model before =
            parseModel("g (float[N,4] x) => (float[?,?] y) <int64[2] s = {0,-1}> { y = Reshape(x, s) }");
        const Model after =
            parseModel("g (float[N,4] x) => (float[?,?] y) <int64[2] s = {1,-1}> { y = Reshape(x, s) }");
        QCOMPARE(verify(before, before, {}, {standardBackends()}).kind, Verdict::Kind::Verified);
        QCOMPARE(verify(before, after, {}, {standardBackends()}).kind, Verdict::Kind::Mismatch);
    }
};

NETSMITH_SUITE(RewriteTest)
#include "RewriteTest.moc"
