#pragma once

#include "core/graph/Tensor.h"
#include "core/processing/Processing.h"

// Images as an end-to-end model takes them.

namespace netsmith {

/// The height and the width. Throws unless an image can have them.
Extents checkedSize(std::int64_t height, std::int64_t width);

/// An RGB image in the source's format. A YUV format drops an odd last row or column. Throws if the source has a fixed
/// size and the image another.
Tensor toFrame(const Tensor& rgb, const ImageSource& source);
/// As `toFrame`, from a file, and at its full depth for `gray16`.
Tensor readFrame(const std::filesystem::path& path, const ImageSource& source);
/// The height and width of the image that a frame holds.
Extents frameSize(const Tensor& frame, const ImageSource& source);

/// An RGB image at another size, for thumbnails and test inputs. Stages never use this.
Tensor scaledImage(const Tensor& rgb, std::int64_t height, std::int64_t width);

/// An RGB pattern of waves and blocks, for where there is no image to try stages on.
Tensor drawnImage(std::int64_t height, std::int64_t width);

/// Any [height, width, channels] as RGB: bytes as they are, and other values stretched to the range of a byte.
Tensor toPicture(const Tensor& pixels);
/// The least and the largest finite value; zeros if there is none.
std::pair<float, float> valueRange(std::span<const float> values);

} // namespace netsmith
