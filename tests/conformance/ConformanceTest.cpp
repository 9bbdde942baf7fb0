#include "backends/cpu/CpuBackend.h"
#include "backends/onnxruntime/OnnxRuntimeBackend.h"
#include "core/io/Files.h"
#include "core/io/TensorFile.h"
#include "tests/support/Support.h"

#include <QCoreApplication>

#include <cmath>
#include <set>

using namespace netsmith;
using namespace netsmith::test;
namespace fs = std::filesystem;

namespace {

/// ONNX Runtime, noting whether it was asked for anything.
class WatchedHost final : public Backend {
public:
    Target target() const override { return m_host.target(); }
    std::unique_ptr<Session> compile(const Model& model, const SessionOptions& options) const override {
        used = true;
        return m_host.compile(model, options);
    }

    mutable bool used = false;

private:
    OnnxRuntimeBackend m_host;
};

bool isClose(double actual, double expected) {
    return actual == expected || (std::isnan(actual) && std::isnan(expected)) ||
           (std::isfinite(expected) && std::abs(actual - expected) <= 1e-5 + 1e-3 * std::abs(expected));
}

bool matches(const Datum& actual, const Datum& expected) {
    if (actual.kind() != expected.kind()) return false;
    if (!actual.isTensor()) return std::ranges::equal(actual.items(), expected.items(), matches);
    const Tensor& found = actual.tensor();
    const Tensor& wanted = expected.tensor();
    if (found.type() != wanted.type() || found.shape() != wanted.shape()) return false;
    return found == wanted ||
           (isFloat(found.type()) && std::ranges::equal(found.toVector<double>(), wanted.toVector<double>(), isClose));
}

/// Empty if the backend passes the test in that folder.
std::string failureOf(const Backend& backend, const fs::path& folder) {
    try {
        const Model model = loadModel(folder / "model.onnx");
        const auto read = [&](const std::string& kind, std::size_t index, const Port& port) {
            return loadDatum(folder / "test_data_set_0" / (kind + std::to_string(index) + ".pb"), port.type);
        };
        const Graph& graph = model[mainGraph];
        Feeds feeds;
        for (std::size_t index = 0; index < graph.inputs.size(); ++index)
            feeds[model[graph.inputs[index].value].name] = read("input_", index, graph.inputs[index]);
        const std::vector<Datum> outputs = backend.compile(model, {.threads = 1})->run(feeds);
        for (std::size_t index = 0; index < outputs.size(); ++index)
            if (!matches(outputs[index], read("output_", index, graph.outputs[index])))
                return "output " + std::to_string(index) + " differs";
        return {};
    } catch (const Error& error) {
        return error.what();
    }
}

} // namespace

class ConformanceTest : public QObject {
    Q_OBJECT

private slots:
    void cpuPassesEveryNodeTestThatOnnxRuntimePasses() {
        const fs::path root = qEnvironmentVariable("NETSMITH_NODE_TESTS").toStdString();
        SKIP_WITHOUT(fs::is_directory(root), "NETSMITH_NODE_TESTS names no folder of ONNX's node tests");
        std::string report = "test\tresult\n";
        std::map<std::string, int> counts;
        QStringList failures;
        for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(root), {})) {
            const auto host = std::make_shared<WatchedHost>();
            const std::string failure = failureOf(CpuBackend(host), folder);
            std::string result = host->used ? "passed with onnxruntime" : "passed natively";
            if (!failure.empty())
                result = failureOf(OnnxRuntimeBackend(), folder).empty() ? "failed" : "failed in onnxruntime too";
            if (result == "failed") failures << QString::fromStdString(folder.filename().string() + ": " + failure);
            report += folder.filename().string() + "\t" + result + "\n";
            ++counts[result];
        }
        const fs::path file =
            fs::path(QCoreApplication::applicationDirPath().toStdString()).parent_path() / "conformance.tsv";
        writeFile(file, report);
        for (const auto& [result, count] : counts)
            qInfo("%d %s", count, result.c_str());
        qInfo("Each test's result is in %s", file.c_str());
        QVERIFY2(failures.isEmpty(), qPrintable(failures.join('\n')));
        QVERIFY(counts["passed natively"] > 0 && counts["passed with onnxruntime"] > 0);
    }
};

NETSMITH_SUITE(ConformanceTest)
#include "ConformanceTest.moc"
