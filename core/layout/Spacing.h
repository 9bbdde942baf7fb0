#pragma once

#include <cstdint>
#include <vector>

namespace netsmith {
class Progress;
}

namespace netsmith::layout {

/// Whole-number positions on a line, held apart by separations and drawn together by pulls. Both the ranks and the
/// coordinates across them are problems of this form.
struct Spacing {
    /// `after` lies at least `distance` past `before`. Separations form no cycle.
    struct Separation {
        int before;
        int after;
        int distance;
    };
    /// Costs the distance between the two.
    struct Pull {
        int first;
        int second;
    };

    int count = 0;
    std::vector<Separation> separations;
    std::vector<Pull> pulls;
};

/// The lowest positions, from 0, that keep every separation.
std::vector<std::int64_t> packed(const Spacing& spacing);

/// Lowers the cost of `positions`, which keep every separation before and after, in O(n log n). Each connected part
/// then starts at 0.
void tighten(const Spacing& spacing, std::vector<std::int64_t>& positions, Progress& progress);

} // namespace netsmith::layout
