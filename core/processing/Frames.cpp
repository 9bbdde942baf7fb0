#include "core/processing/Frames.h"

#include "core/Limits.h"
#include "core/Text.h"
#include "core/io/ImageFile.h"
#include "core/processing/Color.h"

#include <opencv2/imgproc.hpp>

#include <cmath>
#include <ranges>

namespace netsmith {
namespace {

cv::Mat viewOf(Tensor image) {
    return {static_cast<int>(image.shape()[0]), static_cast<int>(image.shape()[1]),
            CV_MAKETYPE(CV_8U, image.rank() == 3 ? static_cast<int>(image.shape()[2]) : 1),
            image.mutableBytes().data()};
}

Tensor converted(const Tensor& rgb, int code, std::int64_t channels) {
    Extents shape{rgb.shape()[0], rgb.shape()[1]};
    if (channels > 1) shape.push_back(channels);
    const Tensor result = Tensor::uninitialized(DataType::UInt8, shape);
    cv::cvtColor(viewOf(rgb), viewOf(result), code);
    return result;
}

Tensor toYuv(const Tensor& rgb, const ImageSource& source) {
    const bool planar = source.format == PixelFormat::Nv12;
    const int width = static_cast<int>(rgb.shape()[1]) / 2 * 2;
    const int height = static_cast<int>(planar ? rgb.shape()[0] / 2 * 2 : rgb.shape()[0]);
    if (width == 0 || height == 0) throw Error(msg("An image in %1 is at least 2×2.", stage::nameOf(source.format)));
    const ColorTransform colors = ColorTransform::rgbToYuv(source.matrix, source.range);
    cv::Matx34d matrix;
    for (int out = 0; out < 3; ++out)
        for (int in = 0; in < 4; ++in)
            matrix(out, in) = in < 3 ? colors.weights[in * 3 + out] : colors.bias[out];
    cv::Mat full;
    cv::Mat half;
    cv::transform(viewOf(rgb)(cv::Rect(0, 0, width, height)), full, matrix);
    cv::resize(full, half, {width / 2, planar ? height / 2 : height}, 0, 0, cv::INTER_AREA);

    Tensor frame =
        Tensor::uninitialized(DataType::UInt8, planar ? Extents{height * 3 / 2, width} : Extents{height, width, 2});
    const cv::Mat bytes = viewOf(frame);
    cv::Mat luma = planar ? bytes.rowRange(0, height) : bytes;
    cv::Mat chroma = planar ? bytes.rowRange(height, bytes.rows).reshape(2) : bytes.reshape(4);
    const std::array lumaPlaces{0, 0};
    const std::array chromaPlaces{1, planar ? 0 : 1, 2, planar ? 1 : 3};
    cv::mixChannels(&full, 1, &luma, 1, lumaPlaces.data(), 1);
    cv::mixChannels(&half, 1, &chroma, 1, chromaPlaces.data(), 2);
    return frame;
}

void requireSize(const Tensor& image, const ImageSource& source) {
    if (source.width != 0 && (image.shape()[0] != source.height || image.shape()[1] != source.width))
        throw Error(msg("The model takes images of exactly %1×%2 pixels, but this one has %3×%4.", source.width,
                        source.height, image.shape()[1], image.shape()[0]));
}

} // namespace

Extents checkedSize(std::int64_t height, std::int64_t width) {
    if (height < 1 || width < 1 || height * width > limits::imagePixels)
        throw Error(msg("A size must be at least 1×1 and at most %1 pixels, but is %2×%3.",
                        toCountText(limits::imagePixels), width, height));
    return {height, width};
}

Tensor toFrame(const Tensor& rgb, const ImageSource& source) {
    requireSize(rgb, source);
    switch (source.format) {
    case PixelFormat::Rgb: return rgb;
    case PixelFormat::Bgr: return converted(rgb, cv::COLOR_RGB2BGR, 3);
    case PixelFormat::Rgba: return converted(rgb, cv::COLOR_RGB2RGBA, 4);
    case PixelFormat::Gray: return converted(rgb, cv::COLOR_RGB2GRAY, 1);
    case PixelFormat::Gray16: {
        Tensor deep = converted(rgb, cv::COLOR_RGB2GRAY, 1).cast(DataType::UInt16);
        for (std::uint16_t& value : deep.mutableValues<std::uint16_t>())
            value *= 257;
        return deep;
    }
    default: return toYuv(rgb, source);
    }
}

Tensor readFrame(const std::filesystem::path& path, const ImageSource& source) {
    const bool deep = source.format == PixelFormat::Gray16;
    const Tensor image = readImage(path, deep ? Pixels::Gray16 : Pixels::Rgb);
    try {
        requireSize(image, source);
        return deep ? image : toFrame(image, source);
    } catch (const Error& error) {
        throw Error(msg("'%1': %2", path, error.message()));
    }
}

Extents frameSize(const Tensor& frame, const ImageSource& source) {
    if (frame.rank() < 2)
        throw Error(msg("'%1' must be an image, but has the shape [%2].", source.name, toText(frame.shape())));
    return {source.format == PixelFormat::Nv12 ? frame.shape()[0] * 2 / 3 : frame.shape()[0], frame.shape()[1]};
}

Tensor scaledImage(const Tensor& rgb, std::int64_t height, std::int64_t width) {
    checkedSize(height, width);
    const Tensor result = Tensor::uninitialized(DataType::UInt8, {height, width, 3});
    cv::resize(viewOf(rgb), viewOf(result), viewOf(result).size(), 0, 0, cv::INTER_AREA);
    return result;
}

Tensor drawnImage(std::int64_t height, std::int64_t width) {
    Tensor image = Tensor::uninitialized(DataType::UInt8, {height, width, 3});
    for (auto [i, value] : std::views::enumerate(image.mutableValues<std::uint8_t>())) {
        const std::int64_t x = i / 3 % width;
        const std::int64_t y = i / 3 / width;
        value = static_cast<std::uint8_t>((x * (i % 3 + 1) + y * 2) % 160 + (x / 37 + y / 29) % 2 * 95);
    }
    return image;
}

Tensor toPicture(const Tensor& pixels) {
    const std::int64_t channels = pixels.shape()[2];
    if (pixels.type() == DataType::UInt8 && channels == 3) return pixels;
    const Tensor floats = pixels.cast(DataType::Float32);
    const std::span<const float> values = floats.values<float>();
    const auto [least, most] = pixels.type() == DataType::UInt8 ? std::pair(0.0F, 255.0F) : valueRange(values);
    const float scale = most > least ? 255 / (most - least) : 0;
    Tensor picture = Tensor::uninitialized(DataType::UInt8, {pixels.shape()[0], pixels.shape()[1], 3});
    for (auto [i, byte] : std::views::enumerate(picture.mutableValues<std::uint8_t>()))
        byte = cv::saturate_cast<std::uint8_t>((values[i / 3 * channels + (channels < 3 ? 0 : i % 3)] - least) * scale);
    return picture;
}

std::pair<float, float> valueRange(std::span<const float> values) {
    float least = std::numeric_limits<float>::infinity();
    float most = -least;
    for (const float value : values)
        if (std::isfinite(value)) std::tie(least, most) = std::pair(std::min(least, value), std::max(most, value));
    return least <= most ? std::pair(least, most) : std::pair(0.0F, 0.0F);
}

} // namespace netsmith
