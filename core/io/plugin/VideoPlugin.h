#pragma once

#include <cstdint>
#include <functional>

// What the video plugin offers. It is a library of its own because OpenCV's videoio loads over a hundred others.

namespace netsmith {

class VideoReader {
public:
    /// Returns memory for an RGB image of that size.
    using Allocate = std::function<void*(int height, int width)>;

    virtual ~VideoReader() = default;

    /// False at the end.
    virtual bool read(const Allocate& allocate) = 0;
    /// What the file says of its length; 0 if it does not.
    virtual std::int64_t declaredFrames() const = 0;
};

/// Opens the file, or the camera if `file` is null. Returns null if it cannot; the caller owns the reader.
extern "C" VideoReader* netsmithOpenVideo(const char* file, int camera);

} // namespace netsmith
