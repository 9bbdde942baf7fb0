#include "core/graph/Editor.h"
#include "core/graph/Problems.h"
#include "core/io/Files.h"
#include "tests/support/Support.h"

#include <fstream>
#include <random>

using namespace netsmith;
using namespace netsmith::test;
namespace fs = std::filesystem;

namespace {

Tensor weightValues(std::uint32_t seed) {
    return randomTensor(DataType::Float32, {64, 64}, seed);
}

Model withWeight(std::uint32_t seed) {
    Model model = parseModel("g (float[1,64] x) => (float[1,64] y) <float[1] w = {0}> { y = MatMul(x, w) }");
    Editor editor(model);
    editor.change(model.findValue("w"), [&](Value& value) {
        value.weight = weightValues(seed);
        value.declared.reset();
    });
    editor.commit();
    return model;
}

Weight weightOf(const Model& model) {
    return *model.constant(model.findValue("w"));
}

struct CancelledWhileWriting : Progress {
    bool cancelled() const override { return stopped; }
    void show(const Message& /*stage*/, std::int64_t done, std::int64_t /*total*/) override { stopped = done > 0; }

    bool stopped = false;
};

std::ptrdiff_t filesIn(const fs::path& folder) {
    return std::distance(fs::directory_iterator(folder), {});
}

} // namespace

class ModelFileTest : public QObject {
    Q_OBJECT

private slots:
    void weightsSurviveTheirFileBeingReplacedOrDeleted() {
        const Scratch scratch;
        saveModel(withWeight(1), scratch / "m.onnx");
        const Model model = loadModel(scratch / "m.onnx");
        saveModel(withWeight(2), scratch / "m.onnx");
        QVERIFY(weightOf(model).load() == weightValues(1));
        fs::remove(scratch / "m.onnx");
        saveModel(model, scratch / "again.onnx");
        QVERIFY(weightOf(loadModel(scratch / "again.onnx")).load() == weightValues(1));
    }

    void aFileChangedInPlaceIsNoticed_data() {
        QTest::addColumn<bool>("truncated");
        QTest::newRow("truncated") << true;
        QTest::newRow("overwritten at the same size") << false;
    }

    void aFileChangedInPlaceIsNoticed() {
        QFETCH(const bool, truncated);
        const Scratch scratch;
        saveModel(withWeight(1), scratch / "m.onnx");
        saveModel(withWeight(3), scratch / "old.onnx");
        fs::last_write_time(scratch / "m.onnx", fs::file_time_type::clock::now() - std::chrono::seconds(5));
        const Model model = loadModel(scratch / "m.onnx");
        if (truncated)
            fs::resize_file(scratch / "m.onnx", 100);
        else
            std::ofstream(scratch / "m.onnx", std::ios::binary) << serializeModel(withWeight(2));

        VERIFY_CONTAINS(errorOf([&] { weightOf(model).load(); }), "has changed on disk");
        VERIFY_CONTAINS(errorOf([&] { saveModel(model, scratch / "old.onnx"); }), "has changed on disk");
        QVERIFY(weightOf(loadModel(scratch / "old.onnx")).load() == weightValues(3));
        QCOMPARE(filesIn(scratch.path()), 2);
    }

    void aCancelledSaveLeavesTheOldFile() {
        const Scratch scratch;
        saveModel(withWeight(1), scratch / "m.onnx");
        CancelledWhileWriting progress;
        QVERIFY_THROWS_EXCEPTION(Cancelled, saveModel(withWeight(2), scratch / "m.onnx", progress));
        QVERIFY(weightOf(loadModel(scratch / "m.onnx")).load() == weightValues(1));
        QCOMPARE(filesIn(scratch.path()), 1);
    }

    void aSaveKeepsLinksAndPermissions() {
        const Scratch scratch;
        saveModel(withWeight(1), scratch / "real.onnx");
        fs::permissions(scratch / "real.onnx", fs::perms::owner_read | fs::perms::owner_write);
        fs::create_symlink("real.onnx", scratch / "link.onnx");
        saveModel(withWeight(2), scratch / "link.onnx");
        QVERIFY(fs::is_symlink(scratch / "link.onnx"));
        QVERIFY(weightOf(loadModel(scratch / "real.onnx")).load() == weightValues(2));
        QCOMPARE(fs::status(scratch / "real.onnx").permissions(), fs::perms::owner_read | fs::perms::owner_write);
    }

    void partOfAWeightReadsLikeTheWhole() {
        const Scratch scratch;
        saveModel(withWeight(1), scratch / "m.onnx");
        const std::vector<float> whole = weightValues(1).toVector<float>();
        QCOMPARE(weightOf(loadModel(scratch / "m.onnx")).loadRange(100, 3).toVector<float>(),
                 std::vector(whole.begin() + 100, whole.begin() + 103));
    }

    void damagedFilesOpenOrAreRefused() {
        const Scratch scratch;
        const std::string original = readFile(sourcePath("resources/sample/shapes.onnx"));
        std::mt19937 random(7);
        int opened = 0;
        constexpr int rounds = 300;
        for (int round = 0; round < rounds; ++round) {
            std::string bytes = original;
            // The graph comes before the weights.
            for (int i = 0; i < 3; ++i)
                bytes[random() % 4000] = static_cast<char>(random() % 2 == 0 ? random() : random() % 8);
            if (round % 10 == 0) bytes.resize(random() % bytes.size());
            std::ofstream(scratch / "m.onnx", std::ios::binary) << bytes;
            const QString error = errorOf([&] {
                const Model model = loadModel(scratch / "m.onnx");
                findProblems(model, Shapes(model));
                serializeModel(model);
                ++opened;
            });
            if (error != "no error") VERIFY_CONTAINS(error, "m.onnx");
        }
        QVERIFY(opened > 0 && opened < rounds);
    }
};

NETSMITH_SUITE(ModelFileTest)
#include "ModelFileTest.moc"
