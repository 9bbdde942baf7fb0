#include "tests/backends/Trial.h"

#include "backends/cpu/simd/Targets.h"
#include "core/Text.h"
#include "core/graph/Editor.h"

#include <hwy/targets.h>

#include <numeric>
#include <ranges>

namespace netsmith::test {

Model Trial::model(bool openSizes) const {
    std::vector<std::string> names;
    for (const Tensors& tensors : {inputs, weights})
        names.append_range(std::views::keys(tensors));
    Model result = parseModel(R"(<ir_version: 10, opset_import: ["com.microsoft": 1, "local": 1, "": )" +
                              std::to_string(opset) + "]> g (" + join(names) + ") => (y) {" + body + "}" + functions);
    Editor editor(result);
    Graph graph = result[mainGraph];
    graph.inputs.clear();
    for (const auto& [name, tensor] : weights)
        editor.change(result.findValue(name), [&](Value& part) { part.weight = tensor; });
    for (const auto& [name, tensor] : inputs) {
        Type type = Type::tensor(tensor.type(), tensor.shape());
        for (int axis = 0; openSizes && axis < tensor.rank(); ++axis)
            (*type.shape)[axis] = Dim(name + std::to_string(axis));
        graph.inputs.push_back({result.findValue(name), type});
    }
    editor.replace(mainGraph, graph);
    editor.commit();
    return result;
}

Tensor Trial::run(const SessionOptions& options) const {
    return runOn("cpu", model(), feeds(), options).front();
}

QStringList Trial::kernels() const {
    QStringList names;
    for (const Layer& layer : layersOf(model(), feeds()))
        if (layer.kernel != "Reorder" && layer.kernel != "Output" && layer.kernel != "Constant")
            names << QString::fromStdString(layer.device == "cpu" ? layer.kernel : "host");
    return names;
}

QString Trial::mismatch(double relative) const {
    QString found;
    const QString error = errorOf([&] {
        const std::vector<Tensor> expected = runReference(model(), feeds());
        for (const bool openSizes : {false, true})
            found += difference(runOn("cpu", model(openSizes), feeds()), expected, relative);
    });
    if (error != "no error") found = error;
    if (found.isEmpty()) return {};
    for (const Tensors& tensors : {inputs, weights})
        for (const auto& [name, tensor] : tensors)
            found += QString::fromStdString(" " + name + listText(tensor.shape()));
    return found + " in " + QString::fromStdString(body);
}

QString Trial::nativeMismatch(double relative) const {
    const QString found = mismatch(relative);
    return found.isEmpty() && kernels().contains("host") ? "the host ran " + QString::fromStdString(body) : found;
}

std::vector<Layer> layersOf(const Model& model, const Feeds& feeds, const SessionOptions& options) {
    return standardBackends()["cpu"].compile(model, options)->timeLayers(feeds, 1, Progress::none());
}

Extents Dice::permutation(int rank) {
    Extents axes(rank);
    std::ranges::iota(axes, 0);
    std::ranges::shuffle(axes, m_random);
    return axes;
}

Tensor Dice::integers(DataType type, const Extents& shape, std::int64_t low, std::int64_t high) {
    std::vector<std::int64_t> values(elementCount(shape));
    std::ranges::generate(values, [&] { return between(low, high); });
    return Tensor::of(shape, values).cast(type);
}

std::string listText(const Extents& values) {
    return "[" + toText(values, ",") + "]";
}

Tensor filled(DataType type, const Extents& shape, double value) {
    return Tensor::of(shape, std::vector(elementCount(shape), value)).cast(type);
}

void addInstructionSetRows() {
    QTest::addColumn<qint64>("target");
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets())
        QTest::newRow(hwy::TargetName(target)) << qint64{target};
}

InstructionSet::InstructionSet() {
    QFETCH(const qint64, target);
    hwy::SetSupportedTargetsForTest(target);
}

InstructionSet::~InstructionSet() {
    hwy::SetSupportedTargetsForTest(0);
}

} // namespace netsmith::test
