#pragma once

#include "core/graph/DataType.h"

#include <array>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

// The settings of each stage; docs/processing.md describes them. `fields` lists them once, for `Archive` and for the
// forms of the window. A size of 0 is taken from the model.

namespace netsmith::stage {

enum class ResizeMode : std::uint8_t { Stretch, ShortSide, LongSide, Height, Fit };
enum class Filter : std::uint8_t { Nearest, Bilinear, Bicubic };
enum class Rounding : std::uint8_t { Down, Nearest };
enum class Placement : std::uint8_t { Center, TopLeft };
enum class ColorSpace : std::uint8_t { Rgb, Bgr, Gray, YCbCr, Y };
enum class Layout : std::uint8_t { Auto, Nchw, Nhwc, Chw, Hwc };
enum class Element : std::uint8_t { Auto, Float32, Float16, Float64, UInt8, UInt16, Int32 };
enum class FieldLayout : std::uint8_t { Auto, ChannelsLast, ChannelsFirst };
enum class PriorOrder : std::uint8_t { ByCell, ByPrior };
/// A result that has a role carries its name.
enum class Role : std::uint8_t { Scores, Classes, Boxes, Keypoints, Mask, Text, Picture };

std::span<const std::string_view> namesOf(ResizeMode);
std::span<const std::string_view> namesOf(Filter);
std::span<const std::string_view> namesOf(Rounding);
std::span<const std::string_view> namesOf(Placement);
std::span<const std::string_view> namesOf(ColorSpace);
std::span<const std::string_view> namesOf(Layout);
std::span<const std::string_view> namesOf(Element);
std::span<const std::string_view> namesOf(FieldLayout);
std::span<const std::string_view> namesOf(PriorOrder);
std::span<const std::string_view> namesOf(Role);

template <class Enum>
std::string nameOf(Enum value) {
    return std::string(namesOf(value)[static_cast<std::size_t>(value)]);
}

struct Resize {
    static constexpr std::string_view kind = "resize";
    ResizeMode mode = ResizeMode::Stretch;
    /// For the modes that keep the aspect by one side.
    int size = 0;
    /// For `Stretch` and `Fit`.
    int width = 0;
    int height = 0;
    /// A `size` that comes from the model is divided by this.
    double cropFraction = 1;
    Filter filter = Filter::Bilinear;
    /// On as Pillow, off as OpenCV.
    bool antialias = false;
    Rounding rounding = Rounding::Down;

    void fields(auto& archive) {
        archive.field("mode", mode);
        archive.field("size", size, 0);
        archive.field("width", width, 0);
        archive.field("height", height, 0);
        archive.field("crop_fraction", cropFraction, 1);
        archive.field("filter", filter);
        archive.field("antialias", antialias);
        archive.field("rounding", rounding, Rounding::Down);
    }
};

struct Crop {
    static constexpr std::string_view kind = "crop";
    int width = 0;
    int height = 0;

    void fields(auto& archive) {
        archive.field("width", width, 0);
        archive.field("height", height, 0);
    }
};

struct Letterbox {
    static constexpr std::string_view kind = "letterbox";
    int width = 0;
    int height = 0;
    Placement placement = Placement::Center;
    /// One value, or one for each channel.
    std::vector<double> fill{114};
    Filter filter = Filter::Bilinear;
    bool antialias = false;
    Rounding rounding = Rounding::Nearest;

    void fields(auto& archive) {
        archive.field("width", width, 0);
        archive.field("height", height, 0);
        archive.field("placement", placement);
        archive.field("fill", fill);
        archive.field("filter", filter);
        archive.field("antialias", antialias);
        archive.field("rounding", rounding, Rounding::Nearest);
    }
};

struct Pad {
    static constexpr std::string_view kind = "pad";
    int multiple = 32;
    Placement placement = Placement::TopLeft;
    std::vector<double> fill{0};

    void fields(auto& archive) {
        archive.field("multiple", multiple);
        archive.field("placement", placement);
        archive.field("fill", fill);
    }
};

struct Color {
    static constexpr std::string_view kind = "color";
    ColorSpace to = ColorSpace::Bgr;

    void fields(auto& archive) { archive.required("to", to); }
};

/// (x / divide - mean) / std, with the channels in the order that they have at this stage.
struct Normalize {
    static constexpr std::string_view kind = "normalize";
    double divide = 1;
    std::vector<double> mean;
    std::vector<double> deviation;
    /// Moves what it exactly can into the weights of the first convolution.
    bool fold = false;

    void fields(auto& archive) {
        archive.field("divide", divide, 1);
        archive.field("mean", mean);
        archive.field("std", deviation);
        archive.field("fold", fold, false);
    }
};

/// The last stage before the network. It is added where it is missing.
struct ToTensor {
    static constexpr std::string_view kind = "tensor";
    Layout layout = Layout::Auto;
    Element type = Element::Auto;

    void fields(auto& archive) {
        archive.field("layout", layout, Layout::Auto);
        archive.field("type", type, Element::Auto);
    }
};

/// Any ONNX graph, from a file or from ONNX's text format.
struct Onnx {
    static constexpr std::string_view kind = "onnx";
    std::filesystem::path file;
    std::string text;
    /// After the network: the results that it reads, where they are not named as its inputs are.
    std::vector<std::string> inputs;

    void fields(auto& archive) {
        archive.field("file", file);
        archive.field("text", text);
        archive.field("inputs", inputs);
    }
};

struct Softmax {
    static constexpr std::string_view kind = "softmax";
    /// May be left out, here and below, while there is one result.
    std::string input;

    void fields(auto& archive) { archive.field("input", input); }
};

struct Sigmoid {
    static constexpr std::string_view kind = "sigmoid";
    std::string input;

    void fields(auto& archive) { archive.field("input", input); }
};

struct TopK {
    static constexpr std::string_view kind = "top_k";
    std::string input;
    int k = 5;

    void fields(auto& archive) {
        archive.field("input", input);
        archive.field("k", k);
    }
};

/// Outputs of a detector, read as one row for each candidate box.
struct Field {
    /// One output, or one for each stride. Left out, they are found by `channels`, or are those that remain.
    std::vector<std::string> outputs;
    int channels = 0;
    FieldLayout layout = FieldLayout::Auto;

    void fields(auto& archive) {
        archive.field("outputs", outputs);
        archive.field("channels", channels, 0);
        archive.field("layout", layout, FieldLayout::Auto);
    }
};

struct Decode {
    static constexpr std::string_view kind = "decode";
    std::map<std::string, Field> inputs;
    std::vector<int> strides;
    /// For each stride: width, height, width, height and so on, in input pixels.
    std::vector<std::vector<double>> priors;
    PriorOrder order = PriorOrder::ByCell;
    /// Formulas. A box is `center` and `size`, or `corners`.
    std::string center;
    std::string size;
    std::string corners;
    std::string score;
    std::string keypoints;

    void fields(auto& archive) {
        archive.required("fields", inputs);
        archive.field("strides", strides);
        archive.field("priors", priors);
        archive.field("order", order, PriorOrder::ByCell);
        archive.field("center", center);
        archive.field("size", size);
        archive.field("corners", corners);
        archive.required("score", score);
        archive.field("keypoints", keypoints);
    }
};

struct Nms {
    static constexpr std::string_view kind = "nms";
    double score = 0.3;
    double iou = 0.45;
    bool perClass = true;
    /// Lets a box count for every class that passes, and not only for its best.
    bool multiLabel = false;
    int limit = 300;
    /// Always `limit` rows, and a result `count`.
    bool padded = false;
    /// Makes `score_threshold` and `iou_threshold` inputs of the model.
    bool thresholdInputs = false;

    void fields(auto& archive) {
        archive.field("score", score);
        archive.field("iou", iou);
        archive.field("per_class", perClass);
        archive.field("multi_label", multiLabel, false);
        archive.field("limit", limit);
        archive.field("padded", padded, false);
        archive.field("threshold_inputs", thresholdInputs, false);
    }
};

/// Maps boxes and keypoints from the network's pixels to the image's.
struct MapBack {
    static constexpr std::string_view kind = "map_back";
    bool clip = true;

    void fields(auto& archive) { archive.field("clip", clip, true); }
};

struct Mask {
    static constexpr std::string_view kind = "mask";
    std::string input;
    /// For an output of one channel. With more, the largest wins.
    double threshold = 0.5;
    FieldLayout layout = FieldLayout::Auto;

    void fields(auto& archive) {
        archive.field("input", input);
        archive.field("threshold", threshold, 0.5);
        archive.field("layout", layout, FieldLayout::Auto);
    }
};

struct Ctc {
    static constexpr std::string_view kind = "ctc";
    std::string input;
    /// Counted from the end if negative.
    int blank = 0;

    void fields(auto& archive) {
        archive.field("input", input);
        archive.field("blank", blank);
    }
};

/// Turns an output into an RGB image: x * multiply + add.
struct Picture {
    static constexpr std::string_view kind = "picture";
    std::string input;
    double multiply = 255;
    double add = 0;
    /// What the output holds. `Y` takes its colours from the network's own image.
    ColorSpace color = ColorSpace::Rgb;

    void fields(auto& archive) {
        archive.field("input", input);
        archive.field("multiply", multiply);
        archive.field("add", add, 0);
        archive.field("color", color);
    }
};

/// Gives a result a role, and with it the role's name.
struct Assign {
    static constexpr std::string_view kind = "role";
    std::string input;
    Role as = Role::Scores;

    void fields(auto& archive) {
        archive.field("input", input);
        archive.required("as", as);
    }
};

using Before = std::variant<Resize, Crop, Letterbox, Pad, Color, Normalize, ToTensor, Onnx>;
using After = std::variant<Softmax, Sigmoid, TopK, Decode, Nms, MapBack, Mask, Ctc, Picture, Assign, Onnx>;

std::string_view kindOf(const Before& stage);
std::string_view kindOf(const After& stage);

} // namespace netsmith::stage
