#pragma once

#include "core/analysis/Compare.h"
#include "widgets/plots/Chart.h"

#include <QCoreApplication>

namespace netsmith {

/// The charts of the Compare tab.
class CompareCharts {
    Q_DECLARE_TR_FUNCTIONS(CompareCharts)

public:
    enum class Figure : std::uint8_t { RelativeError, Sqnr, Cosine, LargestError };

    /// The nodes of its layers must be those to select. The titles name the two models.
    CompareCharts(ModelComparison comparison, QString firstTitle, QString secondTitle);

    static QStringList figureNames();
    /// The root mean square of the error, in percent of that of the values.
    static double relativeError(const TensorError& error);
    /// Which channel of a feature map differs most, and how many there are.
    static std::pair<int, int> worstChannel(const TensorPair& pair);

    const ModelComparison& comparison() const { return m_comparison; }

    Chart layers(Figure figure) const;
    Chart errorAgainstLatency() const;
    Chart histograms(const LayerComparison& layer, const TensorPair& pair) const;
    Chart scatter(const LayerComparison& layer, const TensorPair& pair) const;
    Chart featureMaps(const LayerComparison& layer, const TensorPair& pair, int channel) const;

private:
    QString caption() const;
    Chart detailFrame(const QString& title, const LayerComparison& layer) const;
    Chart::Mark markOf(const LayerComparison& layer, double x, double y) const;

    ModelComparison m_comparison;
    QString m_firstTitle;
    QString m_secondTitle;
};

} // namespace netsmith
