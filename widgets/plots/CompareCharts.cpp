#include "widgets/plots/CompareCharts.h"

#include "core/Text.h"
#include "core/io/Table.h"
#include "widgets/common/Text.h"
#include "widgets/plots/Linking.h"

#include <QLocale>

#include <cmath>
#include <ranges>
#include <set>
#include <utility>

namespace netsmith {
namespace {

using Kind = Chart::Series::Kind;
using Figure = CompareCharts::Figure;
using quant::Range;

/// Above this, a layer differs only by the rounding of floats.
constexpr double highestShownSqnr = 80;

double valueOf(const TensorError& error, Figure figure) {
    switch (figure) {
    case Figure::RelativeError: return CompareCharts::relativeError(error);
    case Figure::Sqnr: return std::min(error.sqnr(), highestShownSqnr);
    case Figure::Cosine: return error.cosine();
    case Figure::LargestError: break;
    }
    return std::isfinite(error.largest()) ? error.largest() : NAN;
}

Range finiteRange(std::span<const float> first, std::span<const float> second) {
    Range range;
    for (const std::span<const float> values : {first, second})
        for (const float value : values)
            if (std::isfinite(value)) range = range.united({value, value});
    return range.empty() ? Range{0, 0} : range;
}

/// From 0 to 1, and 0 for what is not finite.
double shareOf(float value, Range range) {
    const double share = (static_cast<double>(value) - range.low) / (static_cast<double>(range.high) - range.low);
    return std::isfinite(share) ? share : 0;
}

/// The first item of a tensor, as channels of rows and columns.
struct Planes {
    int channels = 1;
    int height = 1;
    int width = 1;

    explicit Planes(const Extents& shape) {
        const std::size_t rank = shape.size();
        if (rank >= 1) width = static_cast<int>(shape[rank - 1]);
        if (rank >= 2) height = static_cast<int>(shape[rank - 2]);
        if (rank >= 4) channels = static_cast<int>(elementCount({shape.begin() + 1, shape.end() - 2}));
    }
    std::span<const float> of(const Tensor& tensor, int channel) const {
        const auto size = static_cast<std::size_t>(height) * width;
        return tensor.values<float>().subspan(channel * size, size);
    }
};

QImage imageOf(std::span<const float> values, const Planes& planes, Range range, const std::array<QColor, 3>& stops) {
    QImage image(planes.width, planes.height, QImage::Format_RGB32);
    auto* pixel = reinterpret_cast<QRgb*>(image.bits());
    for (const float value : values) {
        const double place = 2 * shareOf(value, range);
        const QColor& from = stops[place < 1 ? 0 : 1];
        const QColor& to = stops[place < 1 ? 1 : 2];
        const auto mix = [&](int low, int high) { return qRound(std::lerp(low, high, place < 1 ? place : place - 1)); };
        *pixel++ = qRgb(mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue()));
    }
    return image;
}

} // namespace

CompareCharts::CompareCharts(ModelComparison comparison, QString firstTitle, QString secondTitle)
    : m_comparison(std::move(comparison)), m_firstTitle(std::move(firstTitle)), m_secondTitle(std::move(secondTitle)) {}

QStringList CompareCharts::figureNames() {
    return {tr("Relative error (%)"), tr("SQNR (dB, up to %1)").arg(highestShownSqnr), tr("Cosine"),
            tr("Largest error")};
}

double CompareCharts::relativeError(const TensorError& error) {
    constexpr double lowestShownSqnr = -20;
    return 100 * std::pow(10, -std::max(error.sqnr(), lowestShownSqnr) / 20);
}

QString CompareCharts::caption() const {
    QString text = tr("%1 on %2 against %3 on %4, %5 samples.")
                       .arg(m_secondTitle, describeOutputs(m_comparison.secondTarget), m_firstTitle,
                            describeOutputs(m_comparison.firstTarget), QString::number(m_comparison.samples));
    if (const std::optional<double> share = m_comparison.agreement.share())
        text += " " + tr("%1% of the answers agree.").arg(figureText(100 * *share));
    return text;
}

Chart::Mark CompareCharts::markOf(const LayerComparison& layer, double x, double y) const {
    const auto describe = [](const TensorError& error) {
        return tr("SQNR %1 dB, cosine %2, largest error %3")
            .arg(figureText(error.sqnr()), QLocale().toString(error.cosine(), 'f', 5),
                 QLocale().toString(error.largest(), 'g', 3));
    };
    QStringList lines{toQString(layer.name + " (" + layer.op + ")"),
                      tr("Accumulated: %1").arg(describe(layer.accumulated))};
    if (!layer.own.empty()) lines << tr("Alone: %1").arg(describe(layer.own));
    lines << tr("%1 ms, %2").arg(figureText(layer.ms), describeTimes(m_comparison.secondTarget));
    return {.x = x, .y = y, .toolTip = lines.join('\n'), .nodes = layer.nodes};
}

Chart CompareCharts::layers(Figure figure) const {
    Chart chart{.title = tr("Error per layer"), .caption = caption(), .csv = toCsv(m_comparison)};
    chart.y.title = figureNames()[std::to_underlying(figure)];
    // Cosines lie too close to 1 for bars that start at 0.
    Chart::Series own{figure == Figure::Cosine ? Kind::Points : Kind::Bars, tr("Caused by this layer alone")};
    if (own.kind == Kind::Points) own.width = 6;
    Chart::Series accumulated{Kind::Line, tr("Accumulated"), 1};
    for (const LayerComparison& layer : m_comparison.layers) {
        const auto place = static_cast<double>(chart.x.categories.size());
        chart.x.categories << toQString(layer.name);
        if (!layer.own.empty()) own.marks.push_back(markOf(layer, place, valueOf(layer.own, figure)));
        accumulated.marks.push_back(markOf(layer, place, valueOf(layer.accumulated, figure)));
    }
    if (!own.marks.empty()) chart.series.push_back(std::move(own));
    chart.series.push_back(std::move(accumulated));
    return chart;
}

Chart CompareCharts::errorAgainstLatency() const {
    Chart chart{.title = tr("Error against latency"), .caption = caption(), .csv = toCsv(m_comparison)};
    chart.x.title = tr("ms, %1").arg(describeTimes(m_comparison.secondTarget));
    chart.y.title = tr("Own relative error (%)");
    Chart::Series& points = chart.series.emplace_back(Chart::Series{.kind = Kind::Points, .width = 8});
    for (const LayerComparison& layer : m_comparison.layers)
        if (!layer.own.empty()) points.marks.push_back(markOf(layer, layer.ms, relativeError(layer.own)));
    return chart;
}

Chart CompareCharts::detailFrame(const QString& title, const LayerComparison& layer) const {
    return {.title = title.arg(toQString(layer.name)),
            .caption = tr("The first sample. %1 on %2, %3 on %4.")
                           .arg(m_firstTitle, describeOutputs(m_comparison.firstTarget), m_secondTitle,
                                describeOutputs(m_comparison.secondTarget))};
}

Chart CompareCharts::histograms(const LayerComparison& layer, const TensorPair& pair) const {
    constexpr int bins = 64;
    // On a logarithmic axis, this stands for none.
    constexpr double floor = 0.5;
    Chart chart = detailFrame(tr("Values of %1"), layer);
    chart.x.title = tr("Value");
    chart.y = {tr("Count"), true};
    const Range range = finiteRange(pair.first.values<float>(), pair.second.values<float>());
    double most = 1;
    for (const Tensor* tensor : {&pair.first, &pair.second}) {
        std::array<double, bins> counts{};
        for (const float value : tensor->values<float>())
            if (std::isfinite(value)) ++counts[std::min(static_cast<int>(shareOf(value, range) * bins), bins - 1)];
        Chart::Series series{Kind::Area, tensor == &pair.first ? m_firstTitle : m_secondTitle,
                             tensor == &pair.first ? 0 : 1};
        for (int i = 0; i < bins; ++i)
            series.marks.push_back(
                {std::lerp(range.low, range.high, (i + 0.5) / bins), counts[i] > 0 ? counts[i] : NAN});
        most = std::max(most, std::ranges::max(counts));
        chart.series.push_back(std::move(series));
    }
    if (layer.clipping) {
        const auto [low, high] = *layer.clipping;
        chart.series.push_back({Kind::Guide, tr("Clipping range"), 0, {{low, floor}, {low, most}}});
        chart.series.push_back({Kind::Guide, {}, 0, {{high, floor}, {high, most}}});
    }
    return chart;
}

Chart CompareCharts::scatter(const LayerComparison& layer, const TensorPair& pair) const {
    constexpr std::size_t mostPoints = 3000;
    Chart chart = detailFrame(tr("%1, value by value"), layer);
    chart.x.title = m_firstTitle;
    chart.y.title = m_secondTitle;
    const std::span<const float> first = pair.first.values<float>();
    const std::span<const float> second = pair.second.values<float>();
    Chart::Series points{.kind = Kind::Points, .width = 3};
    // Of each stretch of values, the first and the one that is furthest off, so that no outlier goes unseen.
    const std::size_t stretch = first.size() / mostPoints + 1;
    for (std::size_t start = 0; start < first.size(); start += stretch) {
        const std::size_t worst = std::ranges::max(std::views::iota(start, std::min(start + stretch, first.size())), {},
                                                   [&](std::size_t i) { return std::abs(first[i] - second[i]); });
        for (const std::size_t i : std::set{start, worst})
            if (std::isfinite(first[i] - second[i])) points.marks.push_back({first[i], second[i]});
    }
    const auto [low, high] = finiteRange(first, second);
    chart.series = {std::move(points), {Kind::Guide, tr("Equal"), 0, {{low, low}, {high, high}}}};
    return chart;
}

std::pair<int, int> CompareCharts::worstChannel(const TensorPair& pair) {
    if (pair.first.size() == 0) return {0, 1};
    const Planes planes(pair.first.shape());
    const auto errorOf = [&](int channel) {
        TensorError error;
        error.add(planes.of(pair.first, channel), planes.of(pair.second, channel));
        return error.largest();
    };
    return {std::ranges::max(std::views::iota(0, planes.channels), {}, errorOf), planes.channels};
}

Chart CompareCharts::featureMaps(const LayerComparison& layer, const TensorPair& pair, int channel) const {
    Chart chart = detailFrame(tr("Feature maps of %1"), layer);
    if (pair.first.size() == 0) return chart;
    const Planes planes(pair.first.shape());
    const std::span<const float> first = planes.of(pair.first, channel);
    const std::span<const float> second = planes.of(pair.second, channel);
    std::vector<float> difference(first.size());
    std::ranges::transform(second, first, difference.begin(), std::minus());
    chart.csv = toCsvLine({"row", "column", m_firstTitle.toStdString(), m_secondTitle.toStdString()});
    for (std::size_t i = 0; i < first.size(); ++i)
        chart.csv += join({std::to_string(i / planes.width), std::to_string(i % planes.width), toExactText(first[i]),
                           toExactText(second[i])},
                          ",") +
                     "\n";

    const std::array<QColor, 3> rising{QColor(0x1b1f4b), QColor(0x21918c), QColor(0xfde725)};
    const std::array<QColor, 3> diverging{QColor(0x0072b2), QColor(0xf7f7f7), QColor(0xd55e00)};
    const Range range = finiteRange(first, second);
    const float largest = finiteRange(difference, {}).magnitude();
    const float reach = largest > 0 ? largest : 1;
    const QString span =
        tr("%1 to %2").arg(QLocale().toString(range.low, 'g', 3), QLocale().toString(range.high, 'g', 3));
    chart.pictures = {{imageOf(first, planes, range, rising), m_firstTitle + ", " + span},
                      {imageOf(second, planes, range, rising), m_secondTitle},
                      {imageOf(difference, planes, {-reach, reach}, diverging),
                       tr("Difference, ±%1").arg(QLocale().toString(largest, 'g', 3))}};
    return chart;
}

} // namespace netsmith
