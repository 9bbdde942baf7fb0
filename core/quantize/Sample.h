#pragma once

#include "core/processing/Samples.h"

namespace netsmith::quant {

/// One input for a model, which is read anew each time that it is needed.
struct Sample {
    /// Empty for one that is made up.
    std::filesystem::path file;
    std::function<Feeds()> feeds;
    /// Decodes all the model's outputs.
    std::function<Answer(const std::vector<Datum>&)> answer;
};

/// The files at `path`. Where that is empty, made-up inputs that the model accepts.
std::vector<Sample> openSamples(const Model& model, const std::filesystem::path& path, const SampleOptions& options,
                                const Context& context);

/// The feeds with their floats in the types that the model's inputs have.
Feeds castFor(const Model& model, Feeds feeds);

} // namespace netsmith::quant
