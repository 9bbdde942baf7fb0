#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace netsmith {

/// How the range of an activation is chosen from the values that calibration saw.
enum class Method : std::uint8_t {
    /// With recovery, whichever of `MinMax`, `Percentile` and `Mse` gives the model the least error. Else `MinMax`.
    Auto,
    MinMax,
    Percentile,
    Entropy,
    Mse,
};

std::span<const std::string_view> namesOf(Method);

} // namespace netsmith
