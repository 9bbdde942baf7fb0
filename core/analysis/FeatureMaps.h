#pragma once

#include "core/processing/Predictor.h"

namespace netsmith {

/// A tensor as a stack of planes, to be looked at.
struct FeatureMaps {
    /// As the model has it.
    Type type;
    /// float32 [planes, height, width]. Channels that come last are moved to the front.
    Tensor planes;

    /// Of the finite values.
    float least = 0;
    float most = 0;
    double mean = 0;
    std::int64_t notFinite = 0;
    /// Even bins from `least` to `most`.
    std::vector<std::int64_t> histogram;

    /// The first planes side by side, each stretched to its own range, as uint8 from 1 to 255 with 0 between them.
    Tensor mosaic;
    std::int64_t columns = 1;

    static FeatureMaps of(const Tensor& tensor);
    /// The plane at that pixel of the mosaic.
    std::int64_t planeAt(std::int64_t x, std::int64_t y) const;
};

/// What a value of the main graph holds while the model runs on a file.
Tensor valueFor(const Model& model, ValueId value, const std::filesystem::path& file, std::string_view target,
                const Context& context);

} // namespace netsmith
