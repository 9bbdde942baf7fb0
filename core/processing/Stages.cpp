#include "core/processing/Processing.h"

namespace netsmith {
namespace {

using Names = std::span<const std::string_view>;
using namespace std::string_view_literals;

} // namespace

Names namesOf(PixelFormat /*tag*/) {
    static constexpr std::array names{"rgb"sv, "bgr"sv, "rgba"sv, "gray"sv, "gray16"sv, "nv12"sv, "yuyv"sv};
    return names;
}

Names namesOf(YuvMatrix /*tag*/) {
    static constexpr std::array names{"bt601"sv, "bt709"sv};
    return names;
}

Names namesOf(YuvRange /*tag*/) {
    static constexpr std::array names{"limited"sv, "full"sv};
    return names;
}

namespace stage {

Names namesOf(ResizeMode /*tag*/) {
    static constexpr std::array names{"stretch"sv, "short_side"sv, "long_side"sv, "height"sv, "fit"sv};
    return names;
}

Names namesOf(Filter /*tag*/) {
    static constexpr std::array names{"nearest"sv, "bilinear"sv, "bicubic"sv};
    return names;
}

Names namesOf(Rounding /*tag*/) {
    static constexpr std::array names{"down"sv, "nearest"sv};
    return names;
}

Names namesOf(Placement /*tag*/) {
    static constexpr std::array names{"center"sv, "top_left"sv};
    return names;
}

Names namesOf(ColorSpace /*tag*/) {
    static constexpr std::array names{"rgb"sv, "bgr"sv, "gray"sv, "ycbcr"sv, "y"sv};
    return names;
}

Names namesOf(Layout /*tag*/) {
    static constexpr std::array names{"auto"sv, "nchw"sv, "nhwc"sv, "chw"sv, "hwc"sv};
    return names;
}

Names namesOf(Element /*tag*/) {
    static constexpr std::array names{"auto"sv,  "float32"sv, "float16"sv, "float64"sv,
                                      "uint8"sv, "uint16"sv,  "int32"sv};
    return names;
}

Names namesOf(FieldLayout /*tag*/) {
    static constexpr std::array names{"auto"sv, "channels_last"sv, "channels_first"sv};
    return names;
}

Names namesOf(PriorOrder /*tag*/) {
    static constexpr std::array names{"by_cell"sv, "by_prior"sv};
    return names;
}

Names namesOf(Role /*tag*/) {
    static constexpr std::array names{"scores"sv, "classes"sv, "boxes"sv,  "keypoints"sv,
                                      "mask"sv,   "text"sv,    "picture"sv};
    return names;
}

std::string_view kindOf(const Before& stage) {
    return std::visit([](const auto& chosen) { return chosen.kind; }, stage);
}

std::string_view kindOf(const After& stage) {
    return std::visit([](const auto& chosen) { return chosen.kind; }, stage);
}

} // namespace stage
} // namespace netsmith
