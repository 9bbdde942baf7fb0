#pragma once

#include "core/graph/Tensor.h"

#include <filesystem>

namespace netsmith {

enum class Pixels : std::uint8_t {
    /// uint8 [height, width, 3]. Grey and CMYK are converted, alpha is dropped, and 16 bits are scaled to 8.
    Rgb,
    /// uint16 [height, width], with the values of the file. An 8-bit file is scaled to the whole range.
    Gray16,
    /// int32 [height, width]: the grey values, or the palette indices of a PNG file. For masks.
    Indices,
};

/// Turns the image upright as its EXIF data says. Throws for a file that is damaged, past `limits::imagePixels`, or
/// no image. Safe from any thread.
Tensor readImage(const std::filesystem::path& path, Pixels pixels = Pixels::Rgb);

/// Writes uint8 [height, width] or RGB [height, width, 3] atomically, in the format that the extension names.
void writeImage(const Tensor& image, const std::filesystem::path& path);

/// By its extension, in any letter case.
bool isImageFile(const std::filesystem::path& path);
/// .npy, .npz or .pb, in any letter case.
bool isTensorFile(const std::filesystem::path& path);
/// With the dot.
std::span<const std::string_view> imageExtensions();

/// The files in the folder and below it that `wanted` accepts, sorted. Leaves out hidden files and folders.
std::vector<std::filesystem::path> listFiles(const std::filesystem::path& folder,
                                             bool (*wanted)(const std::filesystem::path&) = isImageFile);

} // namespace netsmith
