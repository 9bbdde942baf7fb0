#include "core/io/TensorFile.h"
#include "tests/gui/window/Driver.h"
#include "widgets/common/ListTable.h"
#include "widgets/graph/GraphView.h"

#include <QApplication>
#include <QLabel>
#include <QLineEdit>

namespace netsmith::test {
namespace {

const char* const network = R"(g (float[1,2,4,4] x) => (float[1,2,2,2] y) <float[2,1,1] w = {2, 3}> {
    scaled = Mul(x, w)
    leaky = LeakyRelu<alpha=0.5>(scaled)
    pooled = MaxPool<kernel_shape=[2,2], strides=[2,2]>(leaky)
    y = Neg(pooled) })";

QStringList namesOf(const Model& model, const std::vector<ValueId>& values) {
    QStringList names;
    for (const ValueId value : values)
        names << QString::fromStdString(model[value].name);
    return names;
}

} // namespace

/// Each edit, made with the mouse and the keyboard. Whatever a test did must also survive undo and replay.
class EditingTest : public QObject {
    Q_OBJECT

    std::unique_ptr<Driver> m_user;

    const Model& model() const { return m_user->model(); }
    const Node& node(std::string_view output) const { return model()[producerOf(model(), output)]; }
    std::string typeOf(std::string_view name) const {
        return toText(m_user->document.shapes()[model().findValue(name)]);
    }
    void clickNode(std::string_view output) { m_user->clickGraph(m_user->nodePoint(output)); }
    void clickValue(std::string_view name) { m_user->clickGraph(m_user->valuePoint(name)); }

    void onValue(std::string_view name, const QString& item) {
        m_user->clickGraph(m_user->valuePoint(name), Qt::RightButton);
        m_user->chooseItem(item);
    }

    void drag(std::string_view from, const QPoint& to) {
        QWidget* canvas = m_user->graph().viewport();
        const QPoint start = m_user->graph().handleOf(model().findValue(from)).value();
        QTest::mouseMove(canvas, start);
        QTest::mousePress(canvas, Qt::LeftButton, {}, start);
        QTest::mouseMove(canvas, (start + to) / 2);
        QTest::mouseMove(canvas, to);
        QTest::mouseRelease(canvas, Qt::LeftButton, {}, to);
        m_user->settle();
    }

private slots:
    void init() {
        m_user = std::make_unique<Driver>();
        m_user->open(m_user->save(network));
    }

    void cleanup() {
        const std::unique_ptr<Driver> user = std::move(m_user);
        const History& history = user->document.history();
        QCOMPARE(serializeModel(*history.at(0).model), serializeModel(parseModel(network)));
        saveProject(history.project(), user->scratch / "replay.netsmith");
        const Project project = loadProject(user->scratch / "replay.netsmith");
        History replayed(project);
        replayed.replay(project.steps, {standardBackends()});
        QCOMPARE(serializeModel(replayed.model()), serializeModel(history.model()));
    }

    void attributesHaveEditorsOfTheirType() {
        clickNode("leaky");
        m_user->enter("attribute.alpha", "0.125");
        QCOMPARE(node("leaky").real("alpha", 0), 0.125F);
        m_user->enter("attribute.alpha", "");
        QVERIFY(node("leaky").attributes.empty());

        clickNode("pooled");
        m_user->enter("attribute.strides", "1, 2");
        QCOMPARE(typeOf("y"), "float32[1,2,3,2]");
        m_user->click(m_user->find("attribute.ceil_mode"));
        QCOMPARE(node("pooled").integer("ceil_mode", 0), 1);
        m_user->choose("attribute.auto_pad", "SAME_UPPER");
        QCOMPARE(typeOf("y"), "float32[1,2,4,2]");
    }

    void textOfTheWrongTypeIsRefusedInItsField() {
        clickNode("pooled");
        m_user->enter("attribute.strides", "1, two");
        auto* field = m_user->find<QLineEdit>("attribute.strides");
        VERIFY_CONTAINS(field->accessibleDescription(), "'two'");
        QCOMPARE(m_user->document.history().size(), 0U);
        QTest::keyClick(field, Qt::Key_Escape);
        QCOMPARE(field->text(), "2, 2");
    }

    void typingGoesOnWhileAnEditArrives() {
        clickNode("leaky");
        m_user->type("name", "gate");
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Tab);
        QTest::keyClicks(QApplication::focusWidget(), "0.7");
        m_user->settle();
        QCOMPARE(m_user->document.history().size(), 1U);
        QTest::keyClicks(QApplication::focusWidget(), "5");
        m_user->press(Qt::Key_Return);
        QCOMPARE(node("leaky").name, "gate");
        QCOMPARE(node("leaky").real("alpha", 0), 0.75F);
    }

    void aTakenNameIsRefusedAndTheFieldPutBack() {
        clickValue("x");
        m_user->enter("name", "pooled");
        VERIFY_CONTAINS(m_user->error(), "pooled");
        QCOMPARE(m_user->find<QLineEdit>("name")->text(), "x");
        clickValue("y");
        m_user->press(Qt::Key_F2);
        m_user->enter("newName", "<b>result</b>");
        QCOMPARE(namesOf(model(), model().outputs()), QStringList{"<b>result</b>"});
    }

    void bypassingRecomputesShapesAndKeepsThePlace() {
        const QPoint before = m_user->nodePoint("scaled");
        m_user->clickGraph(m_user->nodePoint("pooled"), Qt::RightButton);
        m_user->chooseItem("Bypass");
        QCOMPARE(typeOf("y"), "float32[1,2,4,4]");
        QVERIFY(m_user->graph().viewport()->rect().contains(
            m_user->graph().pointOf(producerOf(model(), "scaled")).value()));
        m_user->press(QKeySequence::Undo);
        QCOMPARE(typeOf("y"), "float32[1,2,2,2]");
        QCOMPARE(m_user->nodePoint("scaled").x(), before.x());
    }

    void deletingListsAProblemThatADragMends() {
        clickNode("leaky");
        m_user->press(Qt::Key_Delete);
        QCOMPARE(opTypes(model()).count("LeakyRelu"), 0);
        auto* problems = m_user->find<ListTable>("problems");
        m_user->clickRow(problems, 0);
        QCOMPARE(m_user->document.selection().nodes, std::vector{producerOf(model(), "pooled")});

        drag("scaled", m_user->nodePoint("pooled"));
        QCOMPARE(namesOf(model(), node("pooled").inputs), QStringList{"scaled"});
        QCOMPARE(problems->rowCount(), 0);
    }

    void aDragToANodeOfSeveralInputsAsksWhich() {
        drag("x", m_user->nodePoint("scaled"));
        m_user->chooseItem("As B");
        QCOMPARE(namesOf(model(), node("scaled").inputs), (QStringList{"x", "x"}));
    }

    void anInputIsRewiredFromTheInspector() {
        clickNode("pooled");
        m_user->click(m_user->find("input0.button"));
        m_user->enter("input.tensor", "y");
        QVERIFY(!m_user->find<QLabel>("stepError")->text().isEmpty());
        m_user->enter("input.tensor", "x");
        QCOMPARE(namesOf(model(), node("pooled").inputs), QStringList{"x"});
    }

    void aNodeWithAConstantIsInsertedOnAnEdge() {
        const Feeds feeds = randomFeeds(model());
        onValue("pooled", "Insert Node on This Edge");
        m_user->type("operator", "add");
        m_user->choose("input1.source", "Numbers");
        m_user->enter("input1.numbers", "1.5");
        QCOMPARE(model()[m_user->document.selection().nodes.at(0)].op, "Add");

        const Model expected = parseModel(R"(g (float[1,2,4,4] x) => (float[1,2,2,2] y)
                                             <float[2,1,1] w = {2, 3}, float c = {1.5}> {
            scaled = Mul(x, w)
            leaky = LeakyRelu<alpha=0.5>(scaled)
            pooled = MaxPool<kernel_shape=[2,2], strides=[2,2]>(leaky)
            sum = Add(pooled, c)
            y = Neg(sum) })");
        QCOMPARE(difference(runReference(model(), feeds), runReference(expected, feeds)), "");
    }

    void anAddedNodeNeedsItsRequiredAttributes() {
        clickNode("leaky");
        m_user->chooseFromMenuBar("Edit", "Add Node");
        m_user->enter("operator", "Cast");
        VERIFY_CONTAINS(m_user->find<QLabel>("stepError")->text(), "'to'");
        m_user->choose("attribute.to", "int8");
        m_user->clickButton("Add");
        m_user->chooseFromMenuBar("Edit", "Make an Output");
        QCOMPARE(toText(m_user->document.shapes()[model().outputs().at(1)]), "int8[1,2,4,4]");
    }

    void aWeightIsEditedExportedAndReplaced() {
        const auto weight = [this] { return model().constant(model().findValue("w"))->load(); };
        clickValue("w");
        QCOMPARE(columnOf(m_user->find<ListTable>("weightValues"), 1), (QStringList{"2", "3"}));
        m_user->clickButton("Export the Weight");
        m_user->chooseFile(m_user->scratch / "old");
        QCOMPARE(loadTensor(m_user->scratch / "old.npy"), weight());

        m_user->enter("values", "4, -0.5");
        QCOMPARE(weight(), Tensor::of<float>({2, 1, 1}, {4, -0.5}));
        m_user->clickButton("Replace with a Weight from a File");
        m_user->chooseFile(m_user->scratch / "old.npy");
        QCOMPARE(weight(), Tensor::of<float>({2, 1, 1}, {2, 3}));
    }

    void anyTensorBecomesAnInputOrAnOutput() {
        clickValue("leaky");
        m_user->click(m_user->find("isOutput"));
        QCOMPARE(namesOf(model(), model().outputs()), (QStringList{"y", "leaky"}));
        onValue("pooled", "Cut: End");
        onValue("scaled", "Cut: Start");
        QCOMPARE(namesOf(model(), model().inputs()), QStringList{"scaled"});
        QCOMPARE(namesOf(model(), model().outputs()), QStringList{"pooled"});
        QCOMPARE(opTypes(model()), (QStringList{"LeakyRelu", "MaxPool"}));
    }

    void selectedNodesAreCutOut() {
        clickNode("scaled");
        m_user->clickGraph(m_user->nodePoint("leaky"), Qt::LeftButton, Qt::ControlModifier);
        m_user->clickButton("More edits");
        m_user->chooseItem("Cut: Keep Only");
        QCOMPARE(opTypes(model()), (QStringList{"Mul", "LeakyRelu"}));
        QCOMPARE(namesOf(model(), model().inputs()), QStringList{"x"});
    }

    void inputsChangeShapeTypeAndBatch() {
        clickValue("x");
        m_user->enter("shape", "1, 2, 8, 6");
        QCOMPARE(typeOf("y"), "float32[1,2,4,3]");
        m_user->choose("type", "uint8");
        m_user->chooseFromMenuBar("Edit", "Change the Batch Size");
        m_user->enter("batchSize", "n");
        QCOMPARE(typeOf("x"), "uint8[n,2,8,6]");
        QCOMPARE(typeOf("y"), "float32[n,2,4,3]");
    }

    void metadataIsSetAndRemoved() {
        m_user->enter("description", "A test");
        m_user->clickButton("Add an entry");
        m_user->type("metadataKey", "licence");
        m_user->type("metadataValue", "MIT");
        m_user->clickButton("Set");
        QCOMPARE(model().info().doc, "A test");
        QCOMPARE(model().info().metadata, (Metadata{{"licence", "MIT"}}));
        m_user->clickButton("Remove licence");
        QVERIFY(model().info().metadata.empty());
    }

    void aSecondModelIsChained() {
        const auto next =
            m_user->save("g (float[1,2,2,2] in) => (float[1,8] flat) { flat = Flatten(in) }", "next.onnx");
        m_user->chooseFromMenuBar("Edit", "Chain Another Model");
        m_user->chooseFile(next);
        QCOMPARE(m_user->find<QLineEdit>("feed.in")->text(), "y");
        m_user->clickButton("Chain");
        QCOMPARE(namesOf(model(), model().outputs()), QStringList{"flat"});
    }

    void theHistoryJumpsToAnyPoint() {
        for (const char* output : {"leaky", "pooled"}) {
            clickNode(output);
            m_user->press(Qt::CTRL | Qt::Key_B);
        }
        auto* steps = m_user->find<ListTable>("history");
        QCOMPARE(steps->rowCount(), 3);
        m_user->clickRow(steps, 0);
        QCOMPARE(opTypes(model()).size(), 4);
        m_user->clickRow(steps, 2);
        QCOMPARE(opTypes(model()), (QStringList{"Mul", "Neg"}));
        QTest::keyClick(steps, Qt::Key_Up);
        QCOMPARE(opTypes(model()).size(), 3);
        m_user->press(Qt::CTRL | Qt::SHIFT | Qt::Key_Z);
        QCOMPARE(opTypes(model()).size(), 2);
    }
};

NETSMITH_SUITE(EditingTest)

} // namespace netsmith::test

#include "EditingTest.moc"
