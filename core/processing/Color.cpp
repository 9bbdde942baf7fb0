#include "core/processing/Color.h"

#include "core/processing/Processing.h"

namespace netsmith {
namespace {

struct Coefficients {
    Coefficients(YuvMatrix matrix, YuvRange range)
        : red(matrix == YuvMatrix::Bt601 ? 0.299 : 0.2126), blue(matrix == YuvMatrix::Bt601 ? 0.114 : 0.0722),
          green(1 - red - blue), black(range == YuvRange::Full ? 0 : 16),
          luma(range == YuvRange::Full ? 1 : 219.0 / 255), chroma(range == YuvRange::Full ? 1 : 224.0 / 255) {}

    double red;
    double blue;
    double green;
    double black;
    /// How much of the range of a byte each uses.
    double luma;
    double chroma;
};

constexpr double neutralChroma = 128;

} // namespace

ColorTransform ColorTransform::rgbToYuv(YuvMatrix matrix, YuvRange range) {
    const Coefficients k(matrix, range);
    const double u = k.chroma / (2 * (1 - k.blue));
    const double v = k.chroma / (2 * (1 - k.red));
    return {{k.luma * k.red, -u * k.red, v * (1 - k.red), k.luma * k.green, -u * k.green, -v * k.green, k.luma * k.blue,
             u * (1 - k.blue), -v * k.blue},
            {k.black, neutralChroma, neutralChroma}};
}

ColorTransform ColorTransform::yuvToRgb(YuvMatrix matrix, YuvRange range) {
    const Coefficients k(matrix, range);
    const double y = 1 / k.luma;
    const double u = 2 * (1 - k.blue) / k.chroma;
    const double v = 2 * (1 - k.red) / k.chroma;
    ColorTransform result{{y, y, y, 0, -u * k.blue / k.green, u, v, -v * k.red / k.green, 0}};
    for (std::size_t i = 0; i < 3; ++i)
        result.bias[i] = -k.black * y - neutralChroma * (result.weights[3 + i] + result.weights[6 + i]);
    return result;
}

ValueId ColorTransform::emit(StageBuilder& builder, ValueId pixels, std::int64_t channels) const {
    std::vector<double> matrix;
    for (std::int64_t row = 0; row < 3; ++row)
        matrix.insert(matrix.end(), weights.begin() + row * 3, weights.begin() + row * 3 + channels);
    const ValueId product = builder.op("MatMul", {builder.toFloat(pixels), builder.reals(matrix, {3, channels})});
    return builder.add(product, builder.reals({bias.begin(), bias.begin() + channels}, {channels}));
}

} // namespace netsmith
