#pragma once

#include "core/analysis/Cost.h"
#include "widgets/document/Document.h"

namespace netsmith {

/// One of the numbers that can be counted for a node without running it.
struct CostFigure {
    QString title;
    std::optional<std::int64_t> (*read)(const Cost&) = nullptr;
    std::string (*write)(double) = nullptr;

    /// A question mark if it is unknown.
    QString text(const Cost& cost) const;
    /// Leaves out the nodes for which it is zero or unknown.
    NodeFigure of(const Snapshot& snapshot) const;
};

/// Parameters, MACs and activation memory.
std::vector<CostFigure> costFigures();

} // namespace netsmith
