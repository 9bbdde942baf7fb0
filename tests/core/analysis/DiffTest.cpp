#include "core/analysis/Diff.h"

#include "core/graph/Editor.h"
#include "tests/support/Support.h"

#include <random>

using namespace netsmith;
using namespace netsmith::test;

namespace {

QStringList describe(const Model& first, const Model& second) {
    QStringList lines;
    for (const NodeDifference& node : diffModels(first, second).nodes) {
        std::string line =
            std::string(toText(node.kind)) + " " + (node.second ? second[node.second].op : first[node.first].op);
        for (const Message& detail : node.details)
            line += "; " + detail.text();
        lines << QString::fromStdString(line);
    }
    return lines;
}

/// Hands the names of nodes and of inner tensors round at random.
Model withShuffledNames(Model model, std::uint32_t seed) {
    std::mt19937 random(seed);
    Editor editor(model);
    const auto shuffle = [&](const auto& ids) {
        std::vector<std::string> names;
        names.reserve(ids.size());
        for (const auto id : ids)
            names.push_back(model[id].name);
        std::ranges::shuffle(names, random);
        for (std::size_t i = 0; i < ids.size(); ++i)
            editor.change(ids[i], [&](auto& part) { part.name = names[i]; });
    };
    std::vector<ValueId> inner = model.values();
    std::erase_if(inner, [&](ValueId value) { return model.isInput(value) || model.isOutput(value); });
    shuffle(inner);
    shuffle(model.allNodes());
    editor.commit();
    return model;
}

} // namespace

class DiffTest : public QObject {
    Q_OBJECT

private slots:
    void attributesAndWeightsAreComparedAcrossRenaming() {
        const Model first =
            parseModel("g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> { a = Mul(x, w) y = LeakyRelu(a) }");
        const Model second = parseModel("g (float[2] x) => (float[2] y) { k = Constant<value_floats=[1.0, 2.5]>() t = "
                                        "Mul(x, k) y = LeakyRelu<alpha=0.2>(t) }");
        QCOMPARE(describe(first, second), QStringList({"changed Mul; Weight 'k': 1 of 2 values differ, by up to 0.5",
                                                       "changed LeakyRelu; Attribute alpha: 0.01 → 0.2"}));
    }

    void aDefaultSpelledOutIsNoChange() {
        QVERIFY(diffModels(parseModel("g (float[2] x) => (float[2] y) { y = Softmax(x) }"),
                           parseModel("g (float[2] x) => (float[2] y) { y = Softmax<axis=-1>(x) }"))
                    .empty());
    }

    void anInsertedNodeShiftsNoMatch() {
        const Model first = parseModel("g (float[2] x) => (float[2] y) { [n0] t0 = Relu(x) [n1] t1 = Neg(t0) [n2] t2 = "
                                       "Relu(t1) [n3] y = Abs(t2) }");
        const Model second = parseModel("g (float[2] x) => (float[2] y) { [n0] t0 = Relu(x) [n1] t1 = Exp(t0) [n2] t2 "
                                        "= Neg(t1) [n3] t3 = Relu(t2) [n4] y = Abs(t3) }");
        QCOMPARE(describe(first, second), QStringList({"added Exp", "changed Neg; Input 0: Relu 'n0' → Exp 'n1'"}));

        const ModelDiff removal = diffModels(second, first);
        const Overlay overlay = overlayModels(second, first, removal);
        QCOMPARE(opTypes(overlay.model), QStringList({"Relu", "Exp", "Neg", "Relu", "Abs"}));
        QCOMPARE(overlay.model[overlay.nodes.front()].op, "Exp");
    }

    void aChangeInsideABranchIsFound() {
        const QString text = "g (float[2] x, bool c) => (float[2] y) { y = If(c) <then_branch = t () => (float[2] u) { "
                             "u = Elu<alpha=%1>(x) }, else_branch = e () => (float[2] v) { v = Abs(x) }> }";
        QCOMPARE(describe(parseModel(text.arg("1.0").toStdString()), parseModel(text.arg("2.0").toStdString())),
                 QStringList({"changed Elu; Attribute alpha: 1 → 2"}));
    }

    void realModelsEqualThemselvesUnderOtherNames() {
        REQUIRE_DATA();
        for (const auto& file : std::filesystem::directory_iterator(dataPath("models"))) {
            const Model model = loadModel(file.path());
            const QStringList lines = describe(model, withShuffledNames(loadModel(file.path()), 1));
            QVERIFY2(lines.isEmpty(), qPrintable(file.path().c_str() + lines.join('\n')));
        }
    }
};

NETSMITH_SUITE(DiffTest)
#include "DiffTest.moc"
