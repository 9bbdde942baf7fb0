#pragma once

#include "core/graph/Shapes.h"
#include "core/processing/Processing.h"

// Adapts processing to a network.

namespace netsmith {

/// Fills in all that the processing leaves to the model: which input, sizes, layout and type. A softmax that the graph
/// has already is not repeated. Throws for names that the model lacks.
Processing fitProcessing(Processing processing, const Model& network, const Shapes& shapes);

/// The layout of an image tensor, told by where 1, 3 or 4 channels are. Throws if it does not look like an image.
stage::Layout layoutOf(const Type& type);
bool isChannelsFirst(stage::Layout layout);

/// The last three axes of a shape.
struct ImageAxes {
    ImageAxes(const Shape& shape, bool channelsFirst);

    Dim channels;
    Dim height;
    Dim width;
};

/// Whether at most one axis is longer than 1, an open first axis counting as 1: [1, 1000], [batch, 1000, 1, 1].
bool isClassList(const Type& type);

/// One value for each channel, from none, one or that many. `field` is for the error.
std::vector<double> perChannel(std::string_view field, const std::vector<double>& values, double fallback,
                               std::int64_t channels);

/// A `normalize` stage as (x - subtract) * multiply, for each channel.
struct Affine {
    std::vector<double> subtract;
    std::vector<double> multiply;

    static Affine of(const stage::Normalize& settings, std::int64_t channels);
    bool shifts() const;
    bool scales() const;
};

/// The tensor that a binding to a file or a constant gives, or with which a state starts.
Tensor boundTensor(const std::string& input, const Binding& binding, const Type& type);

} // namespace netsmith
