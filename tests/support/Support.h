#pragma once

#include "backends/StandardBackends.h"
#include "core/io/ModelFile.h"
#include "core/runtime/Inputs.h"
#include "tests/support/Suite.h"

#include <QTemporaryDir>

namespace netsmith::test {

/// A path inside the source tree, such as "resources/sample/shapes.onnx".
std::filesystem::path sourcePath(std::string_view relative);
/// A path inside the folder of real models and images. Use `REQUIRE_DATA()` first.
std::filesystem::path dataPath(std::string_view relative = {});
bool hasData();

/// A folder that goes when the test ends.
class Scratch {
public:
    std::filesystem::path path() const { return m_folder.path().toStdString(); }
    std::filesystem::path operator/(std::string_view name) const { return path() / name; }

private:
    QTemporaryDir m_folder;
};

/// The operators of the main graph, in order.
QStringList opTypes(const Model& model);
/// The node that makes the value of that name, in any graph.
NodeId producerOf(const Model& model, std::string_view valueName);

/// Runs on ONNX Runtime with its optimizer off.
std::vector<Tensor> runReference(const Model& model, const Feeds& feeds);
std::vector<Tensor> runOn(std::string_view target, const Model& model, const Feeds& feeds,
                          const SessionOptions& options = {});

/// Empty if types and shapes are equal and no value is further off than `relative` times the largest expected one,
/// plus `absolute`. Otherwise says what differs: `QCOMPARE(difference(actual, expected), "")`.
QString difference(const Tensor& actual, const Tensor& expected, double relative = 1e-4, double absolute = 1e-6);
QString difference(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected, double relative = 1e-4,
                   double absolute = 1e-6);

/// The message of the `Error` that `action` throws, or "no error".
QString errorOf(const std::function<void()>& action);

} // namespace netsmith::test

/// Leaves the test where its data is missing: as a skip, or as a failure if NETSMITH_REQUIRE_DATA is set.
#define SKIP_WITHOUT(condition, reason)                                                                                \
    do {                                                                                                               \
        if (!(condition) && qEnvironmentVariableIsEmpty("NETSMITH_REQUIRE_DATA")) QSKIP(reason);                       \
        QVERIFY2(condition, reason);                                                                                   \
    } while (false)

#define REQUIRE_DATA()                                                                                                 \
    SKIP_WITHOUT(netsmith::test::hasData(), "NETSMITH_TEST_DATA names no folder of real models and images")

#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const QString whole = (text);                                                                                  \
        QVERIFY2(whole.contains(part), qPrintable(whole));                                                             \
    } while (false)
