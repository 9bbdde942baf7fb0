#pragma once

#include "core/graph/Tensor.h"

#include <filesystem>

namespace netsmith {

/// Gives RGB images, one after another.
class FrameSource {
public:
    virtual ~FrameSource() = default;

    /// uint8 [height, width, 3], or nothing at the end. Waits for a camera. Throws if the source breaks off.
    virtual std::optional<Tensor> next() = 0;
    /// Whether frames go by in real time, so that those that come too late are better dropped.
    virtual bool isLive() const = 0;
};

/// By its extension, in any letter case.
bool isVideoFile(const std::filesystem::path& path);
/// With the dot.
std::span<const std::string_view> videoExtensions();

/// The first of these to be called loads the video plugin.
std::unique_ptr<FrameSource> openVideo(const std::filesystem::path& path);
std::unique_ptr<FrameSource> openCamera(int number);

/// A camera opens only once. Each of these gives its newest frame that this one has not given yet.
std::vector<std::unique_ptr<FrameSource>> shareCamera(std::unique_ptr<FrameSource> camera, std::size_t count);

} // namespace netsmith
