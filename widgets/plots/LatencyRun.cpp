#include "widgets/plots/LatencyRun.h"

#include "core/Text.h"
#include "core/analysis/Cost.h"
#include "core/io/Table.h"
#include "widgets/common/Text.h"
#include "widgets/plots/Linking.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace netsmith {
namespace {

constexpr int runs = 20;

/// Counts a quantized tensor as its integers, and the result as wide as the first input.
double bytesMoved(const Model& model, const Shapes& shapes, const Node& node) {
    const auto stored = [&](ValueId value) {
        const NodeId producer = model.producer(value);
        return producer && model[producer].is("DequantizeLinear") ? model[producer].input(0) : value;
    };
    const auto bytesOf = [&](ValueId value, ValueId like) {
        const std::optional<Extents> extents = shapes[value].extents();
        return extents ? static_cast<double>(packedBytes(shapes[stored(like)].element, elementCount(*extents))) : 0;
    };
    double bytes = bytesOf(node.output(), node.input(0));
    for (const ValueId input : node.inputs)
        if (input) bytes += bytesOf(input, input);
    return bytes;
}

LatencyRow rowOf(const Layer& layer, const Model& model, const Shapes& shapes) {
    // A DequantizeLinear that a kernel has absorbed may serve the layer before it.
    std::vector<NodeId> computed = layer.nodes;
    std::erase_if(computed, [&](NodeId node) { return model[node].is("DequantizeLinear"); });
    LatencyRow row{.name = toQString(layer.kernel),
                   .kernel = toQString(layer.kernel),
                   .device = toQString(layer.device),
                   .implementation = toQString(layer.implementation),
                   .nodes = knownNodes(model, computed.empty() ? layer.nodes : computed),
                   .ms = layer.ms};
    QStringList names;
    for (const NodeId node : row.nodes) {
        names << toQString(model.displayName(node));
        row.sources.push_back(node);
        for (const Origin& origin : model[node].origins)
            row.sources.push_back(origin.node);
    }
    row.nodeNames = names.join(", ");
    // A conversion names the node that it serves, and does none of its work.
    const QStringList conversions{"DequantizeLinear", "Output", "QuantizeLinear", "Transpose"};
    if (row.kernel.startsWith("Reorder") || conversions.contains(row.kernel)) return row;
    if (!names.empty()) row.name = names.front();
    for (const NodeId node : layer.nodes)
        if (const std::int64_t macs = costOf(model, shapes, node).macs.value_or(0); macs > 0) {
            row.macs += static_cast<double>(macs);
            row.bytes += bytesMoved(model, shapes, model[node]);
        }
    return row;
}

} // namespace

std::pair<double, double> LatencyRow::spread() const {
    if (ms.empty()) return {};
    std::vector<double> sorted = ms;
    std::ranges::sort(sorted);
    return {sorted[sorted.size() / 10], sorted[sorted.size() - 1 - sorted.size() / 10]};
}

LatencyRun LatencyRun::measure(const Model& model, std::string_view target, const Feeds& feeds,
                               const Context& context) {
    const Profile profile = profileModel(model, target, feeds, runs, context);
    Shapes::InputTypes types;
    for (const ValueId input : model.inputs())
        types[input] = feeds.at(model[input].name).type();
    const Shapes shapes(model, std::move(types), context.progress);
    LatencyRun run{.target = profile.target, .runMs = profile.runMs};
    for (const Layer& layer : profile.layers)
        run.rows.push_back(rowOf(layer, model, shapes));
    return run;
}

double LatencyRun::layersMs() const {
    double sum = 0;
    for (const LatencyRow& row : rows)
        sum += row.medianMs();
    return sum;
}

std::string LatencyRun::toCsv() const {
    std::string text = toCsvLine({"nodes", "kernel", "implementation", "device", "median_ms", "p10_ms", "p90_ms",
                                  "macs", "target", "timing", "execution"});
    for (const LatencyRow& row : rows)
        text += toCsvLine({row.nodeNames.toStdString(), row.kernel.toStdString(), row.implementation.toStdString(),
                           row.device.toStdString(), toText(row.medianMs()), toText(row.spread().first),
                           toText(row.spread().second), toFixedText(row.macs, 0), target.name,
                           std::string(toText(target.timing)), std::string(toText(target.execution))});
    return text;
}

std::string LatencyRun::toChromeTrace() const {
    QJsonArray events;
    QStringList devices;
    double start = 0;
    for (const LatencyRow& row : rows) {
        if (!devices.contains(row.device)) {
            devices << row.device;
            events << QJsonObject{{"name", "thread_name"},
                                  {"ph", "M"},
                                  {"pid", 1},
                                  {"tid", devices.size()},
                                  {"args", QJsonObject{{"name", row.device}}}};
        }
        const double microseconds = 1000 * row.medianMs();
        events << QJsonObject{{"name", row.name},
                              {"cat", row.kernel},
                              {"ph", "X"},
                              {"ts", start},
                              {"dur", microseconds},
                              {"pid", 1},
                              {"tid", devices.indexOf(row.device) + 1},
                              {"args", QJsonObject{{"nodes", row.nodeNames}, {"implementation", row.implementation}}}};
        start += microseconds;
    }
    const QJsonObject labels{{"target", toQString(target.name)},
                             {"timing", toQString(toText(target.timing))},
                             {"execution", toQString(toText(target.execution))}};
    return QJsonDocument(QJsonObject{{"traceEvents", events}, {"otherData", labels}}).toJson().toStdString();
}

} // namespace netsmith
