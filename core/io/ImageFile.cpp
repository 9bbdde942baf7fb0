#include "core/io/ImageFile.h"

#include "core/Error.h"
#include "core/Limits.h"
#include "core/Text.h"
#include "core/io/Files.h"

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <set>
#include <unordered_map>

namespace netsmith {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view pngSignature = "\x89PNG\r\n\x1a\n";

/// 0 past the end.
std::int64_t bigEndian(std::string_view bytes, std::size_t at, std::size_t length) {
    std::int64_t value = 0;
    for (std::size_t i = at; at + length <= bytes.size() && i < at + length; ++i)
        value = value * 256 + static_cast<unsigned char>(bytes[i]);
    return value;
}

/// Empty if there is none.
std::string_view pngChunk(std::string_view bytes, std::string_view name) {
    if (!bytes.starts_with(pngSignature)) return {};
    for (std::size_t at = pngSignature.size(); at + 8 <= bytes.size(); at += 12 + bigEndian(bytes, at, 4))
        if (bytes.substr(at + 4, 4) == name) return bytes.substr(at + 8, bigEndian(bytes, at, 4));
    return {};
}

/// Width and height from the header of a PNG or JPEG file, where a few bytes can claim any size; else zeros.
std::pair<std::int64_t, std::int64_t> declaredSize(std::string_view bytes) {
    if (const std::string_view header = pngChunk(bytes, "IHDR"); !header.empty())
        return {bigEndian(header, 0, 4), bigEndian(header, 4, 4)};
    if (!bytes.starts_with("\xff\xd8")) return {};
    for (std::size_t at = 2; bigEndian(bytes, at, 1) == 0xff; at += 2 + bigEndian(bytes, at + 2, 2)) {
        const std::int64_t marker = bigEndian(bytes, at + 1, 1);
        if (marker >= 0xc0 && marker <= 0xc3) return {bigEndian(bytes, at + 7, 2), bigEndian(bytes, at + 5, 2)};
    }
    return {};
}

void requireWithinLimit(const fs::path& path, std::int64_t width, std::int64_t height) {
    if (height > 0 && width > limits::imagePixels / height)
        throw Error(msg("'%1' has %2×%3 pixels; the most is %4. Scale it down.", path, width, height,
                        toCountText(limits::imagePixels)));
}

cv::Mat decode(const fs::path& path, std::string_view bytes, int flags) {
    [[maybe_unused]] static const auto quiet = cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    const auto [width, height] = declaredSize(bytes);
    requireWithinLimit(path, width, height);
    cv::Mat image;
    try {
        if (!bytes.empty())
            image = cv::imdecode(
                cv::_InputArray(reinterpret_cast<const std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size())),
                flags);
    } catch (const cv::Exception& error) {
        throw Error(msg("Cannot read the image '%1': %2", path, error.err));
    }
    if (image.empty())
        throw Error(msg("Cannot read '%1': it is damaged, or no JPEG, PNG, WebP, TIFF, BMP or PNM image.", path));
    requireWithinLimit(path, image.cols, image.rows);
    return image;
}

/// Shares the pixels.
Tensor toTensor(const cv::Mat& image, DataType type) {
    const auto owner = std::make_shared<cv::Mat>(image.isContinuous() ? image : image.clone());
    Extents shape{image.rows, image.cols};
    if (image.channels() > 1) shape.push_back(image.channels());
    return Tensor::view(type, std::move(shape), owner->data, owner);
}

Tensor readIndices(const fs::path& path, std::string_view bytes) {
    constexpr std::int64_t paletteColorType = 3;
    const bool indexed = bigEndian(pngChunk(bytes, "IHDR"), 9, 1) == paletteColorType;
    const std::string_view palette = indexed ? pngChunk(bytes, "PLTE") : std::string_view();
    std::unordered_map<std::int64_t, std::int32_t> indices;
    for (std::size_t at = 0; at + 3 <= palette.size(); at += 3)
        indices.try_emplace(bigEndian(palette, at, 3), static_cast<std::int32_t>(at / 3));

    const cv::Mat image = decode(path, bytes, cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH);
    cv::Mat values;
    image.convertTo(values, CV_32S);
    if (values.channels() == 1) return toTensor(values, DataType::Int32);
    Tensor result = Tensor::uninitialized(DataType::Int32, {image.rows, image.cols});
    const auto* color = values.ptr<cv::Vec3i>();
    for (std::int32_t& index : result.mutableValues<std::int32_t>()) {
        const cv::Vec3i bgr = *color++;
        if (!indexed && (bgr[0] != bgr[1] || bgr[1] != bgr[2]))
            throw Error(
                msg("'%1' is a colour image. A mask holds class numbers, as grey values or in a palette.", path));
        index = indexed ? indices[bgr[2] * 65536 + bgr[1] * 256 + bgr[0]] : bgr[0];
    }
    return result;
}

} // namespace

Tensor readImage(const fs::path& path, Pixels pixels) {
    const InputFile file(path);
    if (file.size() > std::numeric_limits<int>::max())
        throw Error(msg("'%1' is too large for an image: %2.", path, toByteText(static_cast<double>(file.size()))));
    const std::string bytes = file.read(0, file.size());
    if (pixels == Pixels::Rgb) return toTensor(decode(path, bytes, cv::IMREAD_COLOR_RGB), DataType::UInt8);
    if (pixels == Pixels::Indices) return readIndices(path, bytes);
    cv::Mat image = decode(path, bytes, cv::IMREAD_GRAYSCALE | cv::IMREAD_ANYDEPTH);
    if (image.depth() != CV_8U && image.depth() != CV_16U)
        throw Error(msg("'%1' holds neither 8-bit nor 16-bit unsigned pixels.", path));
    if (image.depth() == CV_8U) image.convertTo(image, CV_16U, 257);
    return toTensor(image, DataType::UInt16);
}

void writeImage(const Tensor& image, const fs::path& path) {
    const int channels = image.rank() == 3 ? static_cast<int>(image.shape()[2]) : 1;
    const cv::Mat pixels =
        cv::Mat(cv::_InputArray(image.values<std::uint8_t>().data(), static_cast<int>(image.size())).getMat())
            .reshape(channels, static_cast<int>(image.shape()[0]));
    std::vector<std::uint8_t> bytes;
    try {
        cv::Mat stored;
        if (channels == 3) cv::cvtColor(pixels, stored, cv::COLOR_RGB2BGR);
        cv::imencode(extensionOf(path), channels == 3 ? stored : pixels, bytes);
    } catch (const cv::Exception& error) {
        throw Error(msg("Cannot write the image '%1': %2", path, error.err));
    }
    writeFile(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::span<const std::string_view> imageExtensions() {
    static constexpr auto extensions =
        std::to_array<std::string_view>({".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff",
                                         ".pgm", ".ppm", ".pnm", ".gif", ".avif", ".jp2"});
    return extensions;
}

bool isImageFile(const fs::path& path) {
    return std::ranges::contains(imageExtensions(), extensionOf(path));
}

bool isTensorFile(const fs::path& path) {
    const std::string extension = extensionOf(path);
    return extension == ".npy" || extension == ".npz" || extension == ".pb";
}

std::vector<fs::path> listFiles(const fs::path& folder, bool (*wanted)(const fs::path&)) {
    std::vector<std::string> names;
    std::error_code failure;
    constexpr auto options = fs::directory_options::follow_directory_symlink;
    std::set<fs::path> visited{fs::weakly_canonical(folder, failure)};
    for (fs::recursive_directory_iterator entry(folder, options, failure), end; !failure && entry != end;
         entry.increment(failure)) {
        const std::string name = entry->path().filename().string();
        std::error_code unreadable;
        const bool hidden = name.starts_with('.') || name == "__MACOSX";
        if (entry->is_directory(unreadable)) {
            if (hidden || !visited.insert(fs::weakly_canonical(entry->path(), unreadable)).second)
                entry.disable_recursion_pending();
        } else if (!hidden && wanted(entry->path())) {
            names.push_back(entry->path().string());
        }
    }
    if (failure) throw Error(msg("Cannot list the folder '%1': %2.", folder, failure.message()));
    std::ranges::sort(names);
    return {names.begin(), names.end()};
}

} // namespace netsmith
