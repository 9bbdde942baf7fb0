#include "tests/support/Support.h"

#include <QCoreApplication>

#include <cmath>

namespace netsmith::test {

std::filesystem::path sourcePath(std::string_view relative) {
    const std::filesystem::path binaries = QCoreApplication::applicationDirPath().toStdString();
    return (binaries / NETSMITH_SOURCE_FROM_BINARY / relative).lexically_normal();
}

std::filesystem::path dataPath(std::string_view relative) {
    return std::filesystem::path(qEnvironmentVariable("NETSMITH_TEST_DATA").toStdString()) / relative;
}

bool hasData() {
    return !qEnvironmentVariableIsEmpty("NETSMITH_TEST_DATA") && std::filesystem::is_directory(dataPath("models"));
}

QStringList opTypes(const Model& model) {
    QStringList types;
    for (const NodeId node : model.nodes())
        types << QString::fromStdString(model[node].op);
    return types;
}

NodeId producerOf(const Model& model, std::string_view valueName) {
    for (const ValueId value : model.allValues())
        if (model[value].name == valueName) return model.producer(value);
    return {};
}

std::vector<Tensor> runOn(std::string_view target, const Model& model, const Feeds& feeds,
                          const SessionOptions& options) {
    std::vector<Tensor> tensors;
    for (const Datum& output : standardBackends()[target].compile(model, options)->run(feeds))
        tensors.push_back(output.tensor());
    return tensors;
}

std::vector<Tensor> runReference(const Model& model, const Feeds& feeds) {
    return runOn(Backends::referenceTarget, model, feeds, {.threads = 1, .optimize = false});
}

QString difference(const Tensor& actual, const Tensor& expected, double relative, double absolute) {
    const auto describe = [](const Tensor& tensor) {
        return QString::fromStdString(toText(Type::tensor(tensor.type(), tensor.shape())));
    };
    if (describe(actual) != describe(expected)) return describe(actual) + " instead of " + describe(expected);
    if (actual == expected) return {};
    if (actual.type() == DataType::String) return "the strings differ";

    const std::vector<double> found = actual.toVector<double>();
    const std::vector<double> wanted = expected.toVector<double>();
    double largest = 0;
    for (const double value : wanted)
        if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    for (std::size_t i = 0; i < found.size(); ++i) {
        if (found[i] == wanted[i] || (std::isnan(found[i]) && std::isnan(wanted[i]))) continue;
        if (!(std::abs(found[i] - wanted[i]) <= (relative * largest) + absolute))
            return QString("element %1 is %2 instead of %3").arg(i).arg(found[i], 0, 'g', 9).arg(wanted[i], 0, 'g', 9);
    }
    return {};
}

QString difference(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected, double relative,
                   double absolute) {
    if (actual.size() != expected.size())
        return QString("%1 outputs instead of %2").arg(actual.size()).arg(expected.size());
    for (std::size_t i = 0; i < actual.size(); ++i)
        if (const QString found = difference(actual[i], expected[i], relative, absolute); !found.isEmpty())
            return QString("output %1: %2").arg(i).arg(found);
    return {};
}

QString errorOf(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

} // namespace netsmith::test
