#include "core/rewrite/opset/Conversion.h"

#include <cmath>

// Upsample and the first Resize sample at x / scale. Their nearest filter rounds that down when enlarging and up when
// shrinking. Later forms sample at pixel centres unless told otherwise.

namespace netsmith::opset {
namespace {

bool isGiven(Conversion& c, std::size_t slot) {
    if (!c.node.input(slot)) return false;
    const auto weight = c.model().constant(c.node.input(slot));
    return !weight || weight->size() > 0;
}

bool onlyEnlarges(const std::vector<float>& scales) {
    return std::ranges::all_of(scales, [](float scale) { return scale >= 1; });
}

bool onlyShrinks(const std::vector<float>& scales) {
    return std::ranges::all_of(scales, [](float scale) { return scale <= 1; });
}

bool areWhole(const std::vector<float>& scales) {
    return std::ranges::all_of(scales, [](float scale) { return scale == std::floor(scale); });
}

ValueId emptyList(Conversion& c, std::string_view role) {
    return c.constant(Tensor(DataType::Float32, {0}), role);
}

std::vector<float> scalesFromSizes(Conversion& c) {
    const auto& from = c.type(c.node.input(0)).shape;
    const auto& to = c.type(c.node.output()).shape;
    if (!from || !to || from->size() != to->size()) c.refuse(msg("its scales are not known before a run"));
    std::vector<float> scales;
    for (std::size_t axis = 0; axis < from->size(); ++axis) {
        const Dim& before = (*from)[axis];
        const Dim& after = (*to)[axis];
        if (before.provablyEquals(after)) {
            scales.push_back(1);
            continue;
        }
        if (!before.known() || !after.known()) c.refuse(msg("its scales are not known before a run"));
        const float scale = static_cast<float>(after.size) / static_cast<float>(before.size);
        if (static_cast<std::int64_t>(scale * static_cast<float>(before.size)) != after.size)
            c.refuse(msg("no scale takes %1 to exactly %2", before.size, after.size));
        scales.push_back(scale);
    }
    return scales;
}

bool samplesAsUpsample(Conversion& c) {
    const std::string mode = c.text("mode", "nearest");
    const std::string coordinates = c.text("coordinate_transformation_mode", "half_pixel");
    if (mode != "nearest") return mode == "linear" && coordinates == "asymmetric";
    const std::string rounding = c.text("nearest_mode", "round_prefer_floor");
    const auto scales = c.constantInput(2, "scales").toVector<float>();
    if (coordinates == "asymmetric")
        return (rounding == "floor" && onlyEnlarges(scales)) || (rounding == "ceil" && onlyShrinks(scales));
    if (coordinates == "tf_half_pixel_for_nn") return rounding == "floor" && areWhole(scales);
    return coordinates.ends_with("half_pixel") && rounding.starts_with("round") && areWhole(scales);
}

} // namespace

void resizeFromUpsample(Conversion& c) {
    c.node.op = "Resize";
}

void resizeToUpsample(Conversion& c) {
    if (!onlyEnlarges(c.constantInput(1, "scales").toVector<float>())) c.refuse(msg("Upsample cannot shrink"));
    c.node.op = "Upsample";
}

void resizeTo11(Conversion& c) {
    const ValueId scales = c.node.input(1);
    c.node.set("coordinate_transformation_mode", "asymmetric");
    if (c.text("mode", "nearest") == "nearest") {
        const auto known = c.model().constant(scales);
        const auto values = known ? known->load().toVector<float>() : std::vector<float>();
        if (!onlyEnlarges(values) && !onlyShrinks(values))
            c.refuse(msg("it enlarges one axis and shrinks another, which round differently"));
        c.node.set("nearest_mode", onlyEnlarges(values) ? "floor" : "ceil");
    }
    c.node.inputs = {c.node.input(0), emptyList(c, "roi"), scales};
}

void resizeFrom11(Conversion& c) {
    if (isGiven(c, 3)) c.setInput(2, c.constant(Tensor::list(scalesFromSizes(c)), "scales"));
    if (!samplesAsUpsample(c))
        c.refuse(msg("it has no %1 filter with %2 coordinates", c.text("mode", "nearest"),
                     c.text("coordinate_transformation_mode", "half_pixel")));
    c.become(makeNode("Resize", {c.node.input(0), c.node.input(2)}, {{"mode", c.text("mode", "nearest")}}));
}

void resizeTo13(Conversion& c) {
    if (c.text("coordinate_transformation_mode", "") == "tf_half_pixel_for_nn") {
        if (isGiven(c, 3)) c.setInput(2, c.constant(Tensor::list(scalesFromSizes(c)), "scales"));
        c.setInput(3, {});
        if (!samplesAsUpsample(c)) c.refuse(msg("it has no tf_half_pixel_for_nn coordinates"));
        c.node.set("coordinate_transformation_mode", "asymmetric");
    }
    if (!isGiven(c, 1)) c.setInput(1, {});
    if (isGiven(c, 3)) c.setInput(2, {});
}

void resizeFrom13(Conversion& c) {
    if (!c.node.input(1)) c.setInput(1, emptyList(c, "roi"));
    if (!c.node.input(2)) c.setInput(2, emptyList(c, "scales"));
}

void resizeFrom18(Conversion& c) {
    if (c.node.attribute("axes") == nullptr) return;
    if (c.text("coordinate_transformation_mode", "") == "tf_crop_and_resize")
        c.refuse(msg("it crops only some of its axes"));
    const ValueId input = c.node.input(0);
    const int rank = c.rankOf(input);
    const auto axes = fromFront(c.node.integers("axes"), rank);
    if (!axes) c.refuse(msg("its axes are out of range"));

    // The values for all axes are picked from the neutral ones followed by the given ones.
    Integers picks = sequence(0, rank);
    for (std::size_t i = 0; i < axes->size(); ++i)
        picks[(*axes)[i]] = rank + static_cast<std::int64_t>(i);
    const std::size_t slot = isGiven(c, 3) ? 3 : 2;
    if (slot == 2 && c.model().constant(c.node.input(slot))) {
        std::vector<float> both(rank, 1);
        both.append_range(c.constantInput(slot, "scales").toVector<float>());
        std::vector<float> scales;
        for (const std::int64_t pick : picks)
            scales.push_back(both.at(pick));
        c.setInput(slot, c.constant(Tensor::list(scales), "scales"));
    } else {
        const ValueId neutral =
            slot == 3 ? c.op("Shape", {input}) : c.constant(Tensor::list(std::vector<float>(rank, 1)), "scales");
        const ValueId both = c.op("Concat", {neutral, c.node.input(slot)}, {{"axis", 0}});
        c.setInput(slot, c.op("Gather", {both, c.integers(picks, "axes")}));
    }
    c.node.unset("axes");
}

} // namespace netsmith::opset
