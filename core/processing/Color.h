#pragma once

#include "core/processing/StageBuilder.h"

namespace netsmith {

enum class YuvMatrix : std::uint8_t;
enum class YuvRange : std::uint8_t;

/// out[i] = the sum over j of in[j] * weights[j * 3 + i], plus bias[i].
struct ColorTransform {
    std::array<double, 9> weights{};
    std::array<double, 3> bias{};

    static ColorTransform rgbToYuv(YuvMatrix matrix, YuvRange range);
    static ColorTransform yuvToRgb(YuvMatrix matrix, YuvRange range);

    /// Adds it for pixels with their channels last. The result is float32, and has the first `channels` channels.
    ValueId emit(StageBuilder& builder, ValueId pixels, std::int64_t channels = 3) const;
};

} // namespace netsmith
