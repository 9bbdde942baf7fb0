#pragma once

#include "widgets/graph/Look.h"

#include <filesystem>

namespace netsmith {

/// Writes the whole scene, with its legend, as SVG or PNG by the file's extension. A PNG has twice the actual size, or
/// as much of that as its limits allow. Throws if the graph is too large for the format. Safe from any thread.
void exportScene(const Scene& scene, const Look& look, const Colouring& colouring, const QPalette& palette,
                 const std::filesystem::path& path, Progress& progress);

} // namespace netsmith
