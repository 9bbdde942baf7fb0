#include "widgets/plots/LatencyCharts.h"

#include "widgets/plots/Linking.h"

#include <utility>

namespace netsmith {
namespace {

using Kind = Chart::Series::Kind;
using Grouping = LatencyCharts::Grouping;

void merge(LatencyRow& into, const LatencyRow& row) {
    into.ms.resize(std::max(into.ms.size(), row.ms.size()));
    for (std::size_t run = 0; run < row.ms.size(); ++run)
        into.ms[run] += row.ms[run];
    into.nodes.insert(into.nodes.end(), row.nodes.begin(), row.nodes.end());
}

std::vector<LatencyRow> grouped(const std::vector<LatencyRow>& rows, Grouping grouping) {
    if (grouping == Grouping::None) return rows;
    std::vector<LatencyRow> groups;
    std::map<QString, std::size_t> places;
    for (const LatencyRow& row : rows) {
        const QString name = grouping == Grouping::Device ? row.device : row.kernel.section('+', 0, 0);
        const auto [place, isNew] = places.try_emplace(name, groups.size());
        if (isNew) groups.push_back({.name = name});
        merge(groups[place->second], row);
    }
    return groups;
}

/// The other run's time for each of `rows`. What has no counterpart gets a row of its own, with no time, at their end.
std::vector<LatencyRow> aligned(std::vector<LatencyRow>& rows, const std::vector<LatencyRow>& others) {
    const auto keyOf = [](const LatencyRow& row) { return QStringList{row.name, row.kernel, row.nodeNames}; };
    std::map<QStringList, std::size_t> byName;
    std::unordered_map<NodeId, std::size_t> bySource;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        byName.try_emplace(keyOf(rows[i]), i);
        // Of the kernels that name one node, the slowest does its work.
        for (const NodeId source : rows[i].sources)
            if (std::size_t& place = bySource.try_emplace(source, i).first->second;
                rows[i].medianMs() > rows[place].medianMs())
                place = i;
    }
    std::vector<LatencyRow> result(rows.size());
    for (const LatencyRow& other : others) {
        const auto named = byName.find(keyOf(other));
        const auto source = std::ranges::find_if(other.sources, [&](NodeId node) { return bySource.contains(node); });
        const std::size_t place = named != byName.end()           ? named->second
                                  : source != other.sources.end() ? bySource[*source]
                                                                  : rows.size();
        if (place == rows.size()) {
            rows.push_back({.name = other.name});
            result.emplace_back();
        }
        merge(result[place], other);
        result[place].name = rows[place].name;
        result[place].nodes = rows[place].nodes;
    }
    return result;
}

/// The series of that name, which is added with the next colour if it is new.
Chart::Series& seriesNamed(Chart& chart, const QString& name, Kind kind) {
    constexpr int colours = 5;
    const auto found = std::ranges::find(chart.series, name, &Chart::Series::name);
    if (found != chart.series.end()) return *found;
    return chart.series.emplace_back(kind, name, static_cast<int>(chart.series.size()) % colours);
}

} // namespace

QString LatencyCharts::legendOf(const LatencyRun& run) {
    return tr("%1: %2 ms, %3").arg(run.title, figureText(median(run.runMs)), describeTimes(run.target));
}

Chart LatencyCharts::frame(const QString& title) const {
    return {.title = title,
            .caption = tr("%1 ms a run, %2, with %3. Layers add up to %4 ms. Medians of %5 runs.")
                           .arg(figureText(median(m_run.runMs)), describeTimes(m_run.target), m_run.input,
                                figureText(m_run.layersMs()), QString::number(m_run.runMs.size())),
            .csv = m_run.toCsv()};
}

Chart::Mark LatencyCharts::markOf(const LatencyRow& row, const LatencyRun& run, double x, double y) {
    QStringList lines{row.nodeNames.isEmpty() ? row.name : row.nodeNames};
    if (!row.kernel.isEmpty()) lines << tr("%1 on %2").arg(row.kernel, row.device);
    if (!row.implementation.isEmpty()) lines << row.implementation;
    lines << tr("%1 ms (%2 to %3), %4")
                 .arg(figureText(row.medianMs()), figureText(row.spread().first), figureText(row.spread().second),
                      describeTimes(run.target));
    return {.x = x, .y = y, .toolTip = lines.join('\n'), .nodes = row.nodes};
}

Chart LatencyCharts::bars(Grouping grouping, bool slowestFirst) const {
    const std::array titles{tr("Latency per layer"), tr("Latency per operator"), tr("Latency per device")};
    Chart chart = frame(titles.at(std::to_underlying(grouping)));
    chart.y.title = tr("ms");
    std::vector<LatencyRow> rows = grouped(m_run.rows, grouping);
    if (slowestFirst) std::ranges::stable_sort(rows, std::greater(), &LatencyRow::medianMs);
    const std::vector<LatencyRow> others =
        m_other != nullptr ? aligned(rows, grouped(m_other->rows, grouping)) : std::vector<LatencyRow>();

    const auto add = [&](const QString& series, const LatencyRow& row, const LatencyRun& run, std::size_t place) {
        Chart::Mark mark = markOf(row, run, static_cast<double>(place), row.medianMs());
        mark.extent = row.spread();
        seriesNamed(chart, series, Kind::Bars).marks.push_back(std::move(mark));
    };
    for (std::size_t i = 0; i < rows.size(); ++i) {
        chart.x.categories << rows[i].name;
        if (!rows[i].ms.empty()) add(m_other != nullptr ? legendOf(m_run) : rows[i].device, rows[i], m_run, i);
    }
    for (std::size_t i = 0; i < others.size(); ++i)
        if (!others[i].ms.empty()) add(legendOf(*m_other), others[i], *m_other, i);
    if (m_other != nullptr)
        for (double offset = -0.2; Chart::Series& series : chart.series) {
            series.width = 0.4;
            series.offset = std::exchange(offset, 0.2);
        }
    return chart;
}

Chart LatencyCharts::timeline() const {
    Chart chart = frame(tr("Timeline"));
    chart.x.title = tr("ms");
    for (const LatencyRun* run : {&m_run, m_other}) {
        if (run == nullptr) continue;
        double start = 0;
        for (const LatencyRow& row : run->rows) {
            const QString lane = run == &m_run ? row.device : tr("%1, overlaid").arg(row.device);
            if (!chart.y.categories.contains(lane)) chart.y.categories << lane;
            Chart::Mark mark =
                markOf(row, *run, start + row.medianMs() / 2, static_cast<double>(chart.y.categories.indexOf(lane)));
            mark.extent = {start, start + row.medianMs()};
            start = mark.extent->second;
            const QString kind = row.macs > 0 ? tr("Convolutions and matrix products") : tr("Other kernels");
            seriesNamed(chart, run == &m_run ? kind : legendOf(*run), Kind::Spans).marks.push_back(std::move(mark));
        }
    }
    return chart;
}

Chart LatencyCharts::roofline() const {
    Chart chart = frame(tr("Roofline"));
    chart.x = {tr("MACs per byte"), true};
    chart.y = {tr("GMAC/s"), true};
    double fastest = 0;
    double bandwidth = 0;
    std::vector<double> intensities;
    for (const LatencyRun* run : {&m_run, m_other}) {
        if (run == nullptr) continue;
        for (const LatencyRow& row : run->rows) {
            if (row.macs == 0 || row.bytes == 0 || row.medianMs() == 0) continue;
            const double rate = row.macs / row.medianMs() / 1e6;
            intensities.push_back(row.macs / row.bytes);
            fastest = std::max(fastest, rate);
            bandwidth = std::max(bandwidth, rate / intensities.back());
            Chart::Series& series = seriesNamed(chart, run == &m_run ? run->title : legendOf(*run), Kind::Points);
            series.width = 8;
            series.marks.push_back(markOf(row, *run, intensities.back(), rate));
        }
    }
    if (intensities.empty()) {
        chart.caption = tr("No layer has a known number of MACs.");
        return chart;
    }
    const auto [least, most] = std::ranges::minmax(intensities);
    chart.series.push_back({.kind = Kind::Guide,
                            .name = tr("Best seen: %1 GB/s, %2 GMAC/s").arg(figureText(bandwidth), figureText(fastest)),
                            .marks = {{least, least * bandwidth}, {fastest / bandwidth, fastest}, {most, fastest}}});
    return chart;
}

} // namespace netsmith
