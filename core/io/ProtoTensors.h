#pragma once

#include <onnx/onnx_pb.h>

#include <functional>

namespace netsmith {

/// Visits every tensor of a model. `isWeight` is false for those that no skeleton leaves out: the parts of sparse
/// tensors, and the tensors of training graphs.
void forEachTensor(onnx::ModelProto& model, const std::function<void(onnx::TensorProto& tensor, bool isWeight)>& visit);

} // namespace netsmith
