#include "core/runtime/Partitioner.h"

#include "core/graph/Shapes.h"
#include "tests/support/Support.h"

using namespace netsmith;
using namespace netsmith::test;

namespace {

/// The accelerator has Relu and Add.
std::vector<Part> partsOf(const Model& model, Side fewest) {
    const auto sideOf = [&](NodeId id) {
        return model[id].is("Relu") || model[id].is("Add") ? Side::Accelerator : Side::Host;
    };
    return partition(model, model.outputs(), sideOf, fewest);
}

QStringList namesIn(const Model& model, const std::vector<Part>& parts) {
    QStringList names;
    for (const Part& part : parts) {
        names << (part.side == Side::Host ? "host" : "accelerator");
        for (const NodeId node : part.nodes)
            names.back() += " " + model.displayName(node);
    }
    return names;
}

} // namespace

class PartitionerTest : public QObject {
    Q_OBJECT

private slots:
    void parallelBranchesShareTheirParts() {
        const Model model = parseModel(R"(g (float[2] x) => (float[2] y) {
            a = Neg(x) b = Relu(x) c = Abs(b) unused = Abs(a) d = Relu(a) y = Add(c, d) })");
        QCOMPARE(namesIn(model, partsOf(model, Side::Host)),
                 (QStringList{"accelerator b", "host a c", "accelerator d y"}));
        QCOMPARE(namesIn(model, partsOf(model, Side::Accelerator)),
                 (QStringList{"host a", "accelerator b d", "host c", "accelerator y"}));
    }

    void thePartsComputeTheModel() {
        const Model model = parseModel(R"(g (float[2] x, bool c) => (float[2] y, float[2] a) {
            k = Constant<value=float[2] {1, -2}>()
            a = Add(x, k)
            b = If(c) <then_branch = t () => (float[2] u) { u = Mul(a, k) }, else_branch = e () => (float[2] v) { v = Sub(x, a) }>
            y = Add(b, a) })");
        const Feeds feeds = randomFeeds(model);
        Feeds known = feeds;
        for (const Part& part : partsOf(model, Side::Host)) {
            Feeds inputs;
            for (const ValueId value : part.inputs)
                inputs[model[value].name] = known.at(model[value].name);
            const std::vector<Tensor> results = runReference(extractPart(model, Shapes(model), part), inputs);
            for (std::size_t index = 0; index < results.size(); ++index)
                known[model[part.outputs[index]].name] = results[index];
        }
        QCOMPARE(difference({known["y"].tensor(), known["a"].tensor()}, runReference(model, feeds)), "");
    }

    void aCycleIsRefused() {
        const Model model = parseModel("g (float[2] x) => (float[2] y) { a = Add(x, y) y = Neg(a) }");
        VERIFY_CONTAINS(errorOf([&] { partsOf(model, Side::Host); }), "cycle");
    }
};

NETSMITH_SUITE(PartitionerTest)
#include "PartitionerTest.moc"
