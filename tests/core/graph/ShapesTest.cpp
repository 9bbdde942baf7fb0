#include "core/graph/Problems.h"
#include "tests/support/Support.h"

#include <random>
#include <ranges>

using namespace netsmith;
using namespace netsmith::test;

namespace {

QString typeOf(const Model& model, std::string_view name) {
    return QString::fromStdString(toText(Shapes(model)[model.findValue(name)]));
}

QString problemsOf(const Model& model) {
    QString all;
    for (const Problem& problem : findProblems(model, Shapes(model)))
        all += QString::fromStdString(problem.message.text()) + "\n";
    return all;
}

/// A chain of random integer operators on the shape of x, each of which keeps a list of four.
std::string randomShapeComputation(std::mt19937& random) {
    const auto number = [&](int low, int high) {
        return std::to_string(std::uniform_int_distribution(low, high)(random));
    };
    const auto list = [&](int low, int high) {
        return "Constant<value_ints=[" + number(low, high) + "," + number(low, high) + "," + number(low, high) + "," +
               number(low, high) + "]>()";
    };
    QString text = "g (float[2,3,5,7] x) => (int64[4] v8) { v0 = Shape(x)\n";
    for (int i = 0; i < 8; ++i) {
        const std::array<std::string, 9> steps{
            "k@ = " + list(-9, 9) + " $ = " + std::array{"Add", "Sub", "Mul", "Min", "Max"}[random() % 5] + "(#, k@)",
            "k@ = " + list(1, 5) + " $ = " + std::array{"Div", "Mod"}[random() % 2] + "(#, k@)",
            "k@ = " + list(-4, 3) + " $ = Gather(#, k@)",
            "k@ = " + list(-9, 9) + " c@ = " + std::array{"Less", "Equal", "GreaterOrEqual"}[random() % 3] +
                "(#, k@) $ = Where(c@, v0, #)",
            "f@ = Cast<to=1>(#) h@ = Constant<value_float=0.3>() m@ = Mul(f@, h@) r@ = " +
                std::string(std::array{"Floor", "Ceil", "Neg"}[random() % 3]) + "(m@) $ = Cast<to=7>(r@)",
            "s@ = Constant<value_ints=[2,2]>() r@ = Reshape(#, s@) t@ = Transpose(r@) f@ = Constant<value_ints=[-1]>() "
            "$ = Reshape(t@, f@)",
            "b@ = Constant<value_ints=[9]>() e@ = Constant<value_ints=[-9]>() a@ = Constant<value_ints=[0]>() s@ = "
            "Constant<value_ints=[-1]>() $ = Slice(#, b@, e@, a@, s@)",
            "m@ = Constant<value_ints=[" + number(-3, 3) +
                "]>() z@ = Constant<value_ints=[0]>() e@ = Constant<value_ints=[99]>() p@ = Slice(#, m@, e@) q@ = "
                "Slice(#, z@, m@) $ = Concat<axis=0>(p@, q@)",
            "b@ = Constant<value_int=3>() e@ = Constant<value_int=-5>() s@ = Constant<value_int=-2>() r@ = Range(b@, "
            "e@, s@) $ = Add(#, r@)",
        };
        text += QString::fromStdString(steps[random() % steps.size()])
                    .replace('@', QString::number(i))
                    .replace('#', QString("v%1").arg(i))
                    .replace('$', QString("v%1").arg(i + 1)) +
                "\n";
    }
    return text.toStdString() + "}";
}

} // namespace

class ShapesTest : public QObject {
    Q_OBJECT

private slots:
    void shapeComputationsKeepTheBatchSymbol() {
        const Model model = parseModel(
            R"(g (float[batch,8,7,7] x) => (float[?,?] y) <int64 zero = {0}, int64[1] axes = {0}, int64[1] rest = {-1}, int64[2] rows = {-1, 7}> {
            shape = Shape(x)
            n = Gather(shape, zero)
            n1 = Unsqueeze(n, axes)
            flat = Concat<axis=0>(n1, rest)
            y = Reshape(x, flat)
            z = Reshape(x, rows) })");
        QCOMPARE(typeOf(model, "y"), "float32[batch,392]");
        QCOMPARE(typeOf(model, "z"), "float32[56*batch,7]");
    }

    void staleDeclarationsAreNotBelieved() {
        const Model model = parseModel("g (float[n,4] x) => (float[1,4] y) <float[1,5] t> { t = Relu(x) y = Neg(t) }");
        QCOMPARE(typeOf(model, "y"), "float32[n,4]");
        VERIFY_CONTAINS(problemsOf(model), "'t' is declared as float32[1,5], but it is float32[n,4]");
    }

    void aSymbolOnSeveralAxesProvesNothing() {
        const Model model = parseModel("g (float[None,None] x) => (float[?,?] y) { y = Relu(x) }");
        const Shape shape = *Shapes(model)[model.findValue("y")].shape;
        QVERIFY(!shape[0].provablyEquals(shape[1]));
    }

    void inferenceGoesOnAfterAnUnknownOperator() {
        const Model model = parseModel(R"(<ir_version: 8, opset_import: ["" : 17, "acme" : 1]>
            g (float[2,3] x) => (float[?,?] y) <float[2,9] t> { t = acme.Widen(x) y = Transpose(t) })");
        QCOMPARE(typeOf(model, "y"), "float32[9,2]");
        VERIFY_CONTAINS(problemsOf(model), "custom operator of the domain 'acme'");
    }

    void eachCallOfAFunctionHasItsOwnShapes() {
        const Model model = parseModel(R"(<ir_version: 8, opset_import: ["" : 17, "local" : 1]>
            g (float[2,3] x) => (float[?,?] a, float[?,?] b) { a = local.Twice<along=0>(x) b = local.Twice<along=1>(x) }
            <domain: "local", opset_import: ["" : 17]> Twice <along> (p) => (q) { q = Concat<axis: int = @along>(p, p) })");
        QCOMPARE(typeOf(model, "a"), "float32[4,3]");
        QCOMPARE(typeOf(model, "b"), "float32[2,6]");
    }

    void aFunctionThatCallsItselfIsAProblem() {
        const Model model = parseModel(R"(<ir_version: 8, opset_import: ["" : 17, "local" : 1]>
            g (float[2] x) => (float[2] y) { y = local.F(x) }
            <domain: "local", opset_import: ["" : 17, "local" : 1]> F (p) => (q) { q = local.F(p) })");
        VERIFY_CONTAINS(problemsOf(model), "calls itself");
    }

    void aWrongChannelCountNamesItsNode() {
        const Model model = parseModel(
            R"(g (float[1,4,8,8] x) => (float[?,?,?,?] y) <float[1,3,1,1] w = {1, 2, 3}> { [stem] y = Conv(x, w) })");
        VERIFY_CONTAINS(problemsOf(model), "Conv 'stem': Its weight expects 3 input channels, but the input has 4");
    }

    void absurdSettingsAreProblemsAndNoCrash_data() {
        QTest::addColumn<QString>("node");
        for (const char* node :
             {"y = GatherND<batch_dims=-7>(x, i)", "y, m, s = LayerNormalization<axis=2147483648>(x, x)",
              "y = Attention<kv_num_heads=0, q_num_heads=2>(x, x, x)", "y, z = Split<num_outputs=2147483648>(x)",
              "y = SplitToSequence(x, zero)", "y = Expand(x, endless)",
              "y = MaxPool<kernel_shape=[2], strides=[0]>(x)"})
            QTest::newRow(node) << node;
    }

    void absurdSettingsAreProblemsAndNoCrash() {
        QFETCH(const QString, node);
        const QString text = R"(<ir_version: 11, opset_import: ["" : 23]>
            g (float[2,2,2] x, int64[2,1] i, int64[1099511627776] endless) => (float[2,2,2] x) <int64 zero = {0}> { [odd] %1 })";
        VERIFY_CONTAINS(problemsOf(parseModel(text.arg(node).toStdString())), "'odd'");
    }

    void nodesOutOfOrderAreSorted() {
        const Model model = parseModel("g (float[2] x) => (float[2] y) { y = Neg(b) b = Abs(a) a = Relu(x) }");
        QCOMPARE(opTypes(model), QStringList({"Relu", "Abs", "Neg"}));
        QCOMPARE(problemsOf(model), "");
    }

    void aCycleNamesItsNodesAndNoOthers() {
        const Model model = parseModel("g (float[2] x) => (float[2] y) { [head] h = Abs(x) [p] a = Add(h, c) [q] b = "
                                       "Neg(a) [r] c = Relu(b) [tail] y = Abs(c) }");
        const QString problems = problemsOf(model);
        for (const char* part : {"cycle", "'p'", "'q'", "'r'"})
            VERIFY_CONTAINS(problems, part);
        QVERIFY(!problems.contains("head") && !problems.contains("tail"));
    }

    void contentsEqualWhatOnnxRuntimeComputes() {
        std::mt19937 random(1);
        for (int round = 0; round < 150; ++round) {
            const std::string text = randomShapeComputation(random);
            const Model model = parseModel(text);
            const std::optional<Tensor> inferred = Shapes(model).tensor(model.outputs().front());
            QVERIFY2(inferred && *inferred == runReference(model, randomFeeds(model)).front(), text.c_str());
        }
    }

    void everyEdgeOfTheRealModelsHasItsTrueShape() {
        REQUIRE_DATA();
        for (const auto& file : std::filesystem::directory_iterator(dataPath("models"))) {
            const Model model = loadModel(file.path());
            // One cannot run, one needs a valid sample rate, and one has outputs that are no tensors.
            if (model.opset() < 7 || model.inputs().size() > 1 || file.path().stem() == "mnist_logreg_sklearn")
                continue;
            const Feeds feeds = randomFeeds(model, {.size = 64});
            const Shapes shapes(model, {{model.inputs().front(), feeds.begin()->second.type()}});
            std::vector<ValueId> edges;
            for (const NodeId node : model.nodes())
                edges.append_range(model[node].outputs);
            std::erase_if(edges, [&](ValueId edge) { return !edge || !model.isUsed(edge); });
            const std::vector<Tensor> tensors =
                runOn("onnxruntime", model, feeds, {.threads = 1, .optimize = false, .outputs = edges});
            for (const auto [edge, tensor] : std::views::zip(edges, tensors))
                QVERIFY2(shapes[edge] == Datum(tensor).type(),
                         (file.path().string() + ": " + model[edge].name + " " + toText(shapes[edge])).c_str());
        }
    }
};

NETSMITH_SUITE(ShapesTest)
#include "ShapesTest.moc"
