#pragma once

#include "core/analysis/Evaluate.h"

namespace netsmith {

struct Recipe {
    /// A preset, perhaps with what was changed: "imagenet, bgr".
    std::string name;
    Processing processing;
    /// Set by ranking.
    Metric metric;
    /// The mean quality of the answers, which breaks ties.
    double quality = 0;
};

/// The presets that suit the inputs and outputs of a network without processing, the likeliest first. Shapes cannot
/// tell how a network wants its pixels; `rankRecipes` can.
std::vector<Recipe> suggestRecipes(const Model& network);

/// Evaluates each suitable preset, and its common variations, on labelled images. Best first.
std::vector<Recipe> rankRecipes(const Model& network, const EvaluationSettings& settings, const Context& context);

} // namespace netsmith
