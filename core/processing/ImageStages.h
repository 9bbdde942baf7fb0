#pragma once

#include "core/processing/Processing.h"
#include "core/processing/StageBuilder.h"

// The stages before the network, as ONNX operators.

namespace netsmith {

/// An image on its way to the network.
struct Canvas {
    /// Of rank 4, until the `tensor` stage.
    ValueId pixels;
    bool channelsFirst = false;
    /// Whether the network wants them first.
    bool endsChannelsFirst = false;
    std::int64_t channels = 3;
    stage::ColorSpace color = stage::ColorSpace::Rgb;
    /// The channels are stored in reverse. Swapping them waits until the image is small and planar.
    bool reversed = false;
    /// The values are no longer those of pixels.
    bool normalized = false;

    /// int64: height and width, now and of the source.
    ValueId size;
    ValueId sourceSize;
    /// float32, for y and x: a point of the source lies at point * scale + offset.
    ValueId scale;
    ValueId offset;
    /// Whether a crop or a pad has moved the image.
    bool shifted = false;
    /// The RGB image, channels last, of which `color: y` kept the luma.
    ValueId colors;
};

/// The declared type of the image input.
Type typeOf(const ImageSource& source);
/// The name of the int64 input that gives the image's height and width to stages that do not see the image.
std::string sizeInputName(const ImageSource& source);
/// The lowest opset that can express the stage.
std::int64_t opsetFor(const stage::Before& settings);

/// How a model that does not start at the image takes over.
struct Handover {
    /// This many stages have run elsewhere. The image's size is then an input of its own, even with 0.
    std::size_t stages = 0;
    /// The input for their result, if later stages are to read it.
    std::string input;
};

/// Adds the image input and the chain's stages. Returns the canvas after the source and after each stage.
std::vector<Canvas> emitChain(StageBuilder& builder, const ImageChain& chain,
                              const std::optional<Handover>& handover = {});

/// The type of the canvas's pixels, as an input or output.
Type portType(const StageBuilder& builder, const Canvas& canvas);

/// Throws, saying what would fit, unless the result of a chain suits the network's input.
void requireFit(const StageBuilder& builder, const Canvas& canvas, const std::string& name, const Type& wanted);

} // namespace netsmith
