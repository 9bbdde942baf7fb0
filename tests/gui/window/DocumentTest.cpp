#include "widgets/document/Document.h"

#include "core/project/edits/NodeEdits.h"
#include "tests/support/Support.h"
#include "widgets/common/ListTable.h"
#include "widgets/common/Text.h"
#include "widgets/docks/SearchIndex.h"
#include "widgets/inspector/WeightSummary.h"

#include <QAbstractItemModelTester>
#include <QSemaphore>
#include <QSignalSpy>
#include <QTextDocument>

#include <cmath>
#include <numeric>

namespace netsmith::test {
namespace {

const char* const chain = R"(g (float[2,3] x) => (float[2,3] y) {
    a = Relu(x)
    b = Neg(a)
    y = Abs(b) })";

/// Puts one new node in the place of the first two, as a rewrite would.
struct Fuse {
    static constexpr std::string_view kind = "fuse";
    void fields(Archive& /*archive*/) {}
    Message title() const { return Message::literal("Fuse"); }
    Report apply(const StepContext& context) const {
        const Model& model = context.model();
        const std::vector<NodeId> sources{producerOf(model, "a"), producerOf(model, "b")};
        const Node fused{.op = "Elu",
                         .inputs = model[sources[0]].inputs,
                         .outputs = model[sources[1]].outputs,
                         .origins = model.originsOf(sources)};
        context.editor.remove(sources[1]);
        context.editor.remove(sources[0]);
        context.editor.add(fused);
        context.editor.sweep();
        return {};
    }
};

Step bypass(const Model& model, std::string_view output) {
    return BypassNode{NodeRef::to(model, producerOf(model, output))};
}

/// Counts upwards, holds no memory, and notes how much was asked for at once.
struct Ramp final : WeightSource {
    explicit Ramp(std::int64_t size) : WeightSource(DataType::Int32, {size}) {}
    Tensor load() const override { return loadRange(0, shape()[0]); }
    Tensor loadRange(std::int64_t first, std::int64_t count) const override {
        largestRead = std::max(largestRead, count);
        Tensor values(DataType::Int32, {count});
        std::ranges::iota(values.mutableValues<std::int32_t>(), static_cast<std::int32_t>(first));
        return values;
    }
    mutable std::int64_t largestRead = 0;
};

} // namespace

class DocumentTest : public QObject {
    Q_OBJECT

private slots:
    void theLatestRequestWins() {
        Jobs jobs;
        JobRunner runner(jobs);
        QSemaphore gate;
        QList<int> results;
        const auto keep = [&](int result) { results << result; };
        runner.start(
            "slow",
            [&gate](Progress&) {
                gate.acquire();
                return 1;
            },
            keep);
        runner.start("quick", [](Progress&) { return 2; }, keep);
        QTRY_VERIFY(!runner.running());
        gate.release();
        QTRY_VERIFY(jobs.idle());
        QCOMPARE(results, QList{2});
    }

    void aJobOutlivesItsRunnerQuietly() {
        Jobs jobs;
        QSemaphore started;
        bool delivered = false;
        const auto work = [&started](Progress& progress) -> int {
            started.release();
            while (true)
                progress.check();
        };
        auto runner = std::make_unique<JobRunner>(jobs);
        runner->start("endless", work, [&](int) { delivered = true; });
        started.acquire();
        runner.reset();
        QTRY_VERIFY(jobs.idle());
        QVERIFY(!delivered);
    }

    void aFailureIsShownByTheWindowOrByTheOwner() {
        Jobs jobs;
        JobRunner loud(jobs);
        JobRunner quiet(jobs, JobRunner::Errors::ByOwner);
        const QSignalSpy shown(&jobs, &Jobs::failed);
        const QSignalSpy owned(&quiet, &JobRunner::failed);
        loud.start("loud", [](Progress&) -> int { throw Error(msg("Found %1.", 3)); }, [](int) {});
        quiet.start("quiet", [](Progress&) -> int { throw std::logic_error("other"); }, [](int) {});
        QTRY_VERIFY(jobs.idle());
        QCOMPARE(shown.size(), 1);
        QCOMPARE(shown[0][1].toString(), "Found 3.");
        QCOMPARE(owned[0][0].toString(), "other");
    }

    void stepsAreTakenInOrderAndUndoIsNoModification() {
        Document document(standardBackends());
        document.reset(History(parseModel(chain)));
        document.apply(bypass(document.model(), "a"));
        document.applyInTurn([](const Model& model) { return bypass(model, "b"); });
        QTRY_VERIFY(!document.busy());
        QCOMPARE(opTypes(document.model()), QStringList{"Abs"});
        QVERIFY(document.modified());
        document.moveTo(0);
        QVERIFY(!document.modified());
    }

    void aResultForAnOlderModelIsDropped() {
        Document document(standardBackends());
        document.reset(History(parseModel(chain)));
        const QSignalSpy failures(&document.jobs(), &Jobs::failed);
        History preview = document.history();
        const std::uint64_t revision = document.revision();
        preview.apply(bypass(document.model(), "a"), {standardBackends()});
        document.apply(bypass(document.model(), "b"));
        QTRY_VERIFY(!document.busy());
        QVERIFY(!document.adopt(preview, revision));
        QCOMPARE(opTypes(document.model()), (QStringList{"Relu", "Abs"}));
        QCOMPARE(failures.size(), 1);
    }

    void anEditWhileAFileOpensIsKept() {
        Document document(standardBackends());
        document.reset(History(parseModel(chain)));
        History edited = document.history();
        edited.apply(bypass(document.model(), "a"), {standardBackends()});
        document.open(sourcePath("resources/sample/shapes.onnx"));
        QVERIFY(document.adopt(edited, document.revision()));
        QTRY_VERIFY(!document.busy());
        QCOMPARE(opTypes(document.model()), (QStringList{"Neg", "Abs"}));
    }

    void theSelectionFollowsNodesThroughStepsAndUndo() {
        Document document(standardBackends());
        document.reset(History(parseModel(chain)));
        const std::vector<NodeId> sources{producerOf(document.model(), "a"), producerOf(document.model(), "b")};
        document.selectNodes({sources[0]});
        document.apply(Fuse());
        QTRY_VERIFY(!document.busy());
        QCOMPARE(document.selection().nodes, std::vector{producerOf(document.model(), "b")});
        document.moveTo(0);
        QCOMPARE(document.selection().nodes, sources);
    }

    void usersTextStaysTextInTooltips() {
        QTextDocument shown;
        shown.setHtml(plainToolTip("<b>a</b> & <img src=x>"));
        QCOMPARE(shown.toPlainText(), "<b>a</b> & <img src=x>");
    }

    void aTableAsksOnlyForTheCellsInView() {
        ListTable table({{"n"}});
        int highest = 0;
        table.setRows(100'000, [&](int row, int) {
            highest = std::max(highest, row);
            return Cell{QString::number(row)};
        });
        table.resize(200, 300);
        table.grab();
        QCOMPARE_GT(highest, 5);
        QCOMPARE_LT(highest, 50);

        const QAbstractItemModelTester tester(table.model());
        for (const int count : {3, 0, 40, 7}) {
            table.setRows(count,
                          [count](int row, int) { return Cell{QString::number(std::vector(count, row).at(row))}; });
            QCOMPARE(table.rowCount(), count);
        }
    }

    void findMatches_data() {
        QTest::addColumn<QString>("query");
        QTest::addColumn<QStringList>("names");
        QTest::newRow("operator") << "LEAKY" << QStringList{"outer", "inner"};
        QTest::newRow("all words") << "leaky inn" << QStringList{"inner"};
        QTest::newRow("attribute") << "alpha=0.25" << QStringList{"outer"};
        QTest::newRow("list") << "perm=1,0" << QStringList{"turned"};
        QTest::newRow("shape") << "7×2" << QStringList{"turned"};
        QTest::newRow("one size") << "\"17\"" << QStringList{"wide"};
        QTest::newRow("type") << "bool" << QStringList{"flag"};
        QTest::newRow("whole first") << "relu" << QStringList{"plain", "outer", "inner"};
        QTest::newRow("whole only") << "\"relu\"" << QStringList{"plain"};
        QTest::newRow("nothing") << "conv" << QStringList();
    }

    void findMatches() {
        QFETCH(QString, query);
        QFETCH(QStringList, names);
        const Snapshot snapshot = Snapshot::of(parseModel(R"(
            g (float[2,7] x, bool flag, float[17,170] wide) => (float[2,7] y, float[7,2] turned) {
                outer = LeakyRelu<alpha=0.25>(x)
                turned = Transpose<perm=[1,0]>(x)
                y = If<then_branch = t () => (float[2,7] inner) { inner = LeakyRelu(outer) },
                       else_branch = e () => (float[2,7] plain) { plain = Relu(outer) }>(flag) })"));
        QStringList found;
        for (const auto& item : SearchIndex(snapshot, Progress::none()).find(query.toStdString(), {true, true, true}))
            found << toQString(item.node ? snapshot.model->displayName(item.node) : (*snapshot.model)[item.value].name);
        QCOMPARE(found, names);
    }

    void statisticsLeaveOutWhatIsNotFinite() {
        const WeightSummary summary =
            summarize(Tensor::list<float>({2, 4, 4, 4, 5, 5, 7, 9, NAN, -INFINITY}), Progress::none());
        QCOMPARE(summary.finite, 8);
        QCOMPARE(summary.min, 2.0);
        QCOMPARE(summary.max, 9.0);
        QCOMPARE(summary.mean, 5.0);
        QCOMPARE(summary.deviation, 2.0);
        QCOMPARE(std::reduce(summary.histogram.begin(), summary.histogram.end()), 8);
        QCOMPARE(summarize(Tensor::list<float>({0, 0}), Progress::none()).histogram, std::vector<std::int64_t>{2});
        QCOMPARE(summarize(Tensor::list<double>({-1.7e308, 1.7e308}), Progress::none()).histogram.back(), 1);
    }

    void aLargeWeightIsReadInPieces() {
        constexpr std::int64_t size = 1 << 21;
        const auto ramp = std::make_shared<Ramp>(size);
        const WeightSummary summary = summarize(Weight(ramp), Progress::none());
        QCOMPARE_LT(ramp->largestRead, size / 4);
        QCOMPARE(summary.mean, (size - 1) / 2.0);
        QCOMPARE(summary.deviation, std::sqrt((double{size} * size - 1) / 12));
        QCOMPARE(summary.histogram, std::vector<std::int64_t>(64, size / 64));
    }

    void elementsKeepEveryDigit() {
        using Texts = std::vector<std::string>;
        QCOMPARE(elementTexts(Tensor::list<std::int64_t>({0, INT64_MAX}), 1, 1), Texts{"9223372036854775807"});
        QCOMPARE(elementTexts(Tensor::list<float>({0.1F, 1.0000001F}), 0, 2), (Texts{"0.1", "1.0000001"}));
    }
};

NETSMITH_SUITE(DocumentTest)

} // namespace netsmith::test

#include "DocumentTest.moc"
