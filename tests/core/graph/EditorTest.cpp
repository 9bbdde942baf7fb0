#include "core/graph/Editor.h"

#include "core/graph/Shapes.h"
#include "core/graph/Surgery.h"
#include "tests/support/Support.h"

using namespace netsmith;
using namespace netsmith::test;

namespace {

Model branching() {
    return parseModel(R"(g (float[2] x, bool c) => (float[2] y) {
        a = Relu(x)
        b = Neg(x)
        y = If(c) <then_branch = t () => (float[2] u) { u = Add(a, b) }, else_branch = e () => (float[2] v) { v = Abs(a) }> })");
}

} // namespace

class EditorTest : public QObject {
    Q_OBJECT

private slots:
    void anErrorTakesEveryChangeBack() {
        Model model = branching();
        const std::string before = serializeModel(model);
        const QString error = errorOf([&] {
            Editor editor(model);
            editor.remove(producerOf(model, "y"));
            editor.addOp({.op = "Sigmoid", .inputs = {model.findValue("x")}, .outputs = {model.findValue("a")}});
            editor.sweep();
            throw Error(msg("halfway"));
        });
        QCOMPARE(error, "halfway");
        QVERIFY(serializeModel(model) == before);
        QCOMPARE(model[model.producer(model.findValue("a"))].op, "Relu");
    }

    void aPatchReplaysOnASnapshotAndInverts() {
        Model model = branching();
        Model snapshot = model;
        const std::string before = serializeModel(model);
        Editor editor(model);
        editor.replaceValue(model.findValue("a"), model.findValue("b"));
        editor.sweep();
        const Patch patch = editor.commit();
        QCOMPARE(opTypes(model), QStringList({"Neg", "If"}));
        QVERIFY(serializeModel(snapshot) == before);

        snapshot.apply(patch);
        QVERIFY(serializeModel(snapshot) == serializeModel(model));
        snapshot.apply(patch.inverted());
        QVERIFY(serializeModel(snapshot) == before);
    }

    void anInnerEditorRollsBackAlone() {
        Model model = branching();
        Editor outer(model);
        outer.addOp({.op = "Exp", .inputs = {model.findValue("x")}});
        Editor(&outer).addOp({.op = "Log", .inputs = {model.findValue("x")}});
        QCOMPARE(opTypes(model), QStringList({"Relu", "Neg", "If", "Exp"}));
    }

    void whatOnlyASubgraphReadsIsNotSwept() {
        Model model = branching();
        Editor editor(model);
        editor.sweep();
        QVERIFY(editor.patch().empty());
    }

    void newNamesAvoidThoseInSubgraphs() {
        Model model = branching();
        Editor editor(model);
        QCOMPARE(editor.uniqueValueName("u"), "u_1");
        QCOMPARE(editor.uniqueValueName("u"), "u_2");
        QCOMPARE(editor.uniqueValueName("u_1"), "u_1_1");
    }

    void anOutputKeepsItsNameWhenItsSourceIsAnInput() {
        Model model = parseModel("g (float[2] x) => (float[2] y) { y = Relu(x) }");
        Editor editor(model);
        editor.replaceValue(model.findValue("y"), model.findValue("x"));
        editor.sweep();
        QCOMPARE(opTypes(model), QStringList({"Identity"}));
        QCOMPARE(model[model.outputs().front()].name, "y");
        QCOMPARE(model[model.inputs().front()].name, "x");
    }

    void aCopiedGraphComputesTheSame() {
        const Model source = branching();
        Model model = parseModel("g (float[2] x, bool c) => (float[2] a) { a = Identity(x) }");
        Editor editor(model);
        ValueMap values{{source.findValue("x"), model.findValue("a")}, {source.findValue("c"), model.findValue("c")}};
        copyNodes(editor, mainGraph, source, mainGraph, values);
        cutModel(editor, Shapes(model), {}, std::array{values.at(source.findValue("y"))});
        checkModel(model);
        const Feeds feeds{{"x", Tensor::list<float>({-1, 3})}, {"c", Tensor::scalar(true)}};
        QCOMPARE(runReference(model, feeds).front().toVector<float>(), std::vector<float>({1, 0}));
    }

    void aVeryLongChainNeedsNoRecursion() {
        Model model = parseModel("g (float[2] x) => (float[2] y) { y = Relu(x) }");
        Editor editor(model);
        ValueId last = model.findValue("x");
        for (int i = 0; i < 100'000; ++i)
            last = editor.addOp({.op = "Neg", .inputs = {last}});
        editor.setInput(producerOf(model, "y"), 0, last);
        QCOMPARE(model[model.nodes().back()].op, "Relu");
        editor.setInput(producerOf(model, "y"), 0, model.findValue("x"));
        editor.sweep({last});
        QCOMPARE(opTypes(model), QStringList({"Relu"}));
    }
};

NETSMITH_SUITE(EditorTest)
#include "EditorTest.moc"
