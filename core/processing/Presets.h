#pragma once

#include <span>
#include <string_view>

namespace netsmith {

struct Preset {
    std::string_view name;
    std::string_view yaml;
};

/// The files of resources/presets, sorted by name. The build writes the definition.
std::span<const Preset> presets();

} // namespace netsmith
