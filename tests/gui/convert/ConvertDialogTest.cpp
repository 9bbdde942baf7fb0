#include "tests/gui/window/Driver.h"
#include "widgets/common/ListTable.h"
#include "widgets/convert/SimplifyDialog.h"

#include <QLabel>
#include <QSpinBox>
#include <QTreeWidget>

using namespace netsmith;
using namespace netsmith::test;

namespace {

const char* const untidyModel = R"(g (float[1,1,6,6] x) => (float[1,1,6,6] y) <float[1,1,1,1] w = {2}, float k = {3}> {
    [copy] i = Identity(x)
    [conv] c = Conv(i, w)
    [scale] m = Mul(c, k)
    [last] y = Softmax(m) })";

QTreeWidgetItem* ruleItem(QTreeWidget* rules, const QString& name) {
    return rules->findItems(name, Qt::MatchExactly | Qt::MatchRecursive).value(0);
}

} // namespace

class ConvertDialogTest : public QObject {
    Q_OBJECT

private slots:
    void previewsSwitchesRulesAndJumpsToNodes() {
        Driver driver;
        driver.open(driver.save(untidyModel));
        driver.chooseFromMenuBar("Model", "Simplify…");
        const auto* headline = driver.find<QLabel>("simplifyHeadline");
        QTRY_COMPARE(headline->text(), "4 nodes become 2");

        auto* rules = driver.find<QTreeWidget>("simplifyRules");
        QCOMPARE(ruleItem(rules, "fuse-scale")->text(1), "1");
        rules->setCurrentItem(ruleItem(rules, "fuse-scale"));
        auto* places = driver.find<ListTable>("simplifyPlaces");
        QCOMPARE(columnOf(places), (QStringList{"conv", "scale"}));
        driver.clickRow(places, 1);
        QCOMPARE(driver.document.selection().nodes, std::vector{producerOf(driver.model(), "m")});

        QTest::keyClick(rules, Qt::Key_Space);
        QTRY_COMPARE(headline->text(), "4 nodes become 3");
        driver.find<SimplifyDialog>()->accept();
        QTRY_COMPARE(opTypes(driver.model()), (QStringList{"Conv", "Mul", "Softmax"}));
        const History::Entry& entry = driver.document.history()[0];
        QCOMPARE(entry.step.as<Simplify>()->disable, std::vector<std::string>{"fuse-scale"});
        QCOMPARE(entry.report.back().kind, Note::Kind::Verified);
    }

    void convertsOpsetLayoutAndPrecision() {
        Driver driver;
        driver.open(driver.save(untidyModel));
        const auto convert = [&] {
            driver.clickButton("Convert");
            driver.settle();
        };
        driver.chooseFromMenuBar("Model", "Convert the Opset…");
        driver.find<QSpinBox>("opset")->setValue(11);
        convert();
        QCOMPARE(driver.model().opset(), 11);

        driver.chooseFromMenuBar("Model", "Convert the Layout…");
        driver.choose("inputLayout", "NHWC: channels last");
        convert();
        QCOMPARE(toText(driver.document.shapes()[driver.model().inputs().front()]), "float32[1,6,6,1]");

        driver.chooseFromMenuBar("Model", "Convert the Precision…");
        driver.type("keepFloat", "nothing");
        convert();
        VERIFY_CONTAINS(driver.find<QLabel>("stepError")->text(), "'nothing'");
        driver.type("keepFloat", "last");
        convert();
        QCOMPARE(driver.document.shapes()[driver.model().findValue("c")].element, DataType::Float16);
    }
};

NETSMITH_SUITE(ConvertDialogTest)
#include "ConvertDialogTest.moc"
