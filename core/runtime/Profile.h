#pragma once

#include "core/runtime/Backend.h"

namespace netsmith {

struct Profile {
    Target target;
    /// From the model in memory to its first result, less one ordinary run.
    double loadMs = 0;
    /// Whole runs, with layer timers off.
    std::vector<double> runMs;
    std::vector<Layer> layers;
};

Profile profileModel(const Model& model, std::string_view target, const Feeds& feeds, int runs, const Context& context);

/// 0 for no values.
double median(std::vector<double> values);

} // namespace netsmith
