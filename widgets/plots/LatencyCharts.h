#pragma once

#include "widgets/plots/Chart.h"
#include "widgets/plots/LatencyRun.h"

#include <QCoreApplication>

namespace netsmith {

/// The charts of the Latency tab.
class LatencyCharts {
    Q_DECLARE_TR_FUNCTIONS(LatencyCharts)

public:
    enum class Grouping : std::uint8_t { None, Operator, Device };

    /// `other` is a run to overlay, or null. Both must outlive this.
    LatencyCharts(const LatencyRun& run, const LatencyRun* other) : m_run(run), m_other(other) {}

    Chart bars(Grouping grouping, bool slowestFirst) const;
    Chart timeline() const;
    Chart roofline() const;

private:
    Chart frame(const QString& title) const;
    static Chart::Mark markOf(const LatencyRow& row, const LatencyRun& run, double x, double y);
    static QString legendOf(const LatencyRun& run);

    const LatencyRun& m_run;
    const LatencyRun* m_other;
};

} // namespace netsmith
