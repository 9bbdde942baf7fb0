#pragma once

#include "core/runtime/Profile.h"

#include <QString>

namespace netsmith {

/// One kernel of a run, or several taken together.
struct LatencyRow {
    QString name;
    /// Such as "Conv+Relu" or "Reorder".
    QString kernel;
    QString device;
    QString implementation;
    /// Those that the user knows, the main one first, and their names.
    std::vector<NodeId> nodes;
    QString nodeNames;
    /// The nodes and all that they were made from, for finding the row in a run of another model of the history.
    std::vector<NodeId> sources;
    /// One time for each run.
    std::vector<double> ms;
    double macs = 0;
    /// What the main node reads and writes.
    double bytes = 0;

    double medianMs() const { return median(ms); }
    /// The times that a tenth of the runs stay under, and that a tenth exceed.
    std::pair<double, double> spread() const;
};

/// A profile that stands by itself, so that it can be kept after the model has changed.
struct LatencyRun {
    /// Which model of the history it is, and what it ran on.
    QString title;
    QString input;
    Target target;
    std::vector<double> runMs;
    std::vector<LatencyRow> rows;

    static LatencyRun measure(const Model& model, std::string_view target, const Feeds& feeds, const Context& context);

    double layersMs() const;
    std::string toCsv() const;
    /// The Trace Event Format, which Perfetto and chrome://tracing read. Kernels follow each other at their medians.
    std::string toChromeTrace() const;
};

} // namespace netsmith
