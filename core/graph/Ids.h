#pragma once

#include <compare>
#include <cstdint>
#include <functional>

namespace netsmith {

/// Names a part of a model for good: it survives edits and undo, and is never given to another part.
/// Ids are small and dense, so `index` can address a side table. The default id names nothing.
template <class Part>
struct Id {
    std::int32_t index = -1;

    constexpr Id() = default;
    constexpr explicit Id(std::int32_t index) : index(index) {}
    constexpr explicit operator bool() const { return index >= 0; }
    constexpr auto operator<=>(const Id&) const = default;
};

using NodeId = Id<struct Node>;
using ValueId = Id<struct Value>;
using GraphId = Id<struct Graph>;

constexpr GraphId mainGraph{0};

} // namespace netsmith

template <class Part>
struct std::hash<netsmith::Id<Part>> {
    std::size_t operator()(netsmith::Id<Part> id) const noexcept { return static_cast<std::size_t>(id.index); }
};
