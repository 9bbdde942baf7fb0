#pragma once

#include "core/processing/Stages.h"

#include <optional>

namespace netsmith {

class Archive;

enum class PixelFormat : std::uint8_t { Rgb, Bgr, Rgba, Gray, Gray16, Nv12, Yuyv };
enum class YuvMatrix : std::uint8_t { Bt601, Bt709 };
enum class YuvRange : std::uint8_t { Limited, Full };

std::span<const std::string_view> namesOf(PixelFormat);
std::span<const std::string_view> namesOf(YuvMatrix);
std::span<const std::string_view> namesOf(YuvRange);

/// An image input of an end-to-end model.
struct ImageSource {
    std::string name = "image";
    PixelFormat format = PixelFormat::Rgb;
    /// 0 for any size.
    int width = 0;
    int height = 0;
    YuvMatrix matrix = YuvMatrix::Bt601;
    YuvRange range = YuvRange::Limited;

    void fields(auto& archive) {
        archive.field("name", name, "image");
        archive.field("format", format, PixelFormat::Rgb);
        archive.field("width", width, 0);
        archive.field("height", height, 0);
        archive.field("matrix", matrix, YuvMatrix::Bt601);
        archive.field("range", range, YuvRange::Limited);
    }
    bool operator==(const ImageSource&) const = default;
};

/// The way from an image to one input of the network.
struct ImageChain {
    ImageSource image;
    std::vector<stage::Before> stages;
    /// How many of the first stages stay on the host, outside the model.
    int onHost = 0;
    /// Width and height, for a network that leaves its size open.
    std::optional<std::array<int, 2>> openSize;

    void fields(Archive& archive);
};

/// Where a further input of the network gets its values. Exactly one of the four is set.
struct Binding {
    ImageChain chain;
    std::filesystem::path file;
    /// One value for all elements, or one for each.
    std::vector<double> constant;
    /// The output whose value from the run before it takes. It starts as zeros.
    std::string state;

    void fields(Archive& archive);
};

/// What happens before and after a network: the one definition that preview, calibration, evaluation and export share.
struct Processing {
    std::string description;
    /// The input that `before` feeds. May be left out if `inputs` binds all others.
    std::string input;
    ImageChain before;
    std::map<std::string, Binding> inputs;
    std::vector<stage::After> after;
    /// How many of the last stages stay on the host.
    int afterOnHost = 0;
    /// The name of each class, or the characters of an alphabet.
    std::vector<std::string> labels;
    /// How many classes the network tells apart. Attaching finds it out; 0 if it is not known.
    std::int64_t classCount = 0;

    void fields(Archive& archive);

    /// Every input that has stages, `input` first.
    std::vector<std::pair<std::string, const ImageChain*>> chains() const;

    /// The image inputs, each once.
    std::vector<ImageSource> sources() const;
    /// Whether an input takes its state from that output.
    bool isState(std::string_view output) const;

    /// The first stage of that kind after the network, or null.
    template <class Stage>
    const Stage* find() const {
        for (const stage::After& candidate : after)
            if (const auto* found = std::get_if<Stage>(&candidate)) return found;
        return nullptr;
    }
};

/// Sorted.
std::vector<std::string> presetNames();
/// A preset by its name, or else a YAML file. Throws, listing the presets, if it is neither.
Processing loadProcessing(const std::string& presetOrFile);
void saveProcessing(const Processing& processing, const std::filesystem::path& path);

/// Paths are relative to `folder`.
Processing parseProcessing(const std::string& yaml, const std::filesystem::path& folder = {});
std::string toYaml(const Processing& processing, const std::filesystem::path& folder = {});

} // namespace netsmith
