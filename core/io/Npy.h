#pragma once

#include "core/graph/Tensor.h"

// NumPy's .npy format.

namespace netsmith {

bool isNpy(std::string_view bytes);
Tensor decodeNpy(std::string_view bytes);
/// The header for an array of that shape, and the given part of its values as the file holds them.
std::pair<std::string, Tensor> encodeNpy(const Tensor& tensor, const Extents& shape);

} // namespace netsmith
