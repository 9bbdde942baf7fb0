#pragma once

#include "core/Progress.h"
#include "core/graph/Weight.h"
#include "core/runtime/Datum.h"

#include <filesystem>

namespace netsmith {

/// Reads NumPy's .npy, in any byte and axis order, or ONNX's .pb.
Tensor loadTensor(const std::filesystem::path& path);
/// As `loadTensor`; a .pb file may also hold the sequence or optional that `type` asks for.
Datum loadDatum(const std::filesystem::path& path, const Type& type);
/// Reads NumPy's .npz, compressed or not.
Feeds loadTensors(const std::filesystem::path& path);

/// Writes .npy atomically. Types that NumPy lacks are widened to the nearest one that it has.
void saveTensor(const Tensor& tensor, const std::filesystem::path& path);
/// As `saveTensor`, in bounded memory.
void saveWeight(const Weight& weight, const std::filesystem::path& path, Progress& progress = Progress::none());

} // namespace netsmith
