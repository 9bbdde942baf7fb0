#include "core/io/ProtoTensors.h"

namespace netsmith {
namespace {

struct TensorVisitor {
    const std::function<void(onnx::TensorProto&, bool)>& visit;
    bool inWeights = true;

    void operator()(onnx::TensorProto& tensor) const { visit(tensor, inWeights); }

    void operator()(onnx::SparseTensorProto& tensor) const {
        visit(*tensor.mutable_values(), false);
        if (tensor.has_indices()) visit(*tensor.mutable_indices(), false);
    }

    void operator()(onnx::AttributeProto& attribute) const {
        if (attribute.has_t()) (*this)(*attribute.mutable_t());
        if (attribute.has_g()) (*this)(*attribute.mutable_g());
        if (attribute.has_sparse_tensor()) (*this)(*attribute.mutable_sparse_tensor());
        (*this)(*attribute.mutable_tensors());
        (*this)(*attribute.mutable_graphs());
        (*this)(*attribute.mutable_sparse_tensors());
    }

    void operator()(onnx::NodeProto& node) const { (*this)(*node.mutable_attribute()); }

    void operator()(onnx::GraphProto& graph) const {
        (*this)(*graph.mutable_initializer());
        (*this)(*graph.mutable_sparse_initializer());
        (*this)(*graph.mutable_node());
    }

    void operator()(onnx::FunctionProto& function) const {
        (*this)(*function.mutable_attribute_proto());
        (*this)(*function.mutable_node());
    }

    void operator()(onnx::TrainingInfoProto& training) const {
        const TensorVisitor inner{.visit = visit, .inWeights = false};
        if (training.has_initialization()) inner(*training.mutable_initialization());
        if (training.has_algorithm()) inner(*training.mutable_algorithm());
    }

    template <class T>
    void operator()(google::protobuf::RepeatedPtrField<T>& all) const {
        for (T& one : all)
            (*this)(one);
    }
};

} // namespace

void forEachTensor(onnx::ModelProto& model, const std::function<void(onnx::TensorProto&, bool)>& visit) {
    const TensorVisitor visitor{visit};
    visitor(*model.mutable_graph());
    visitor(*model.mutable_functions());
    visitor(*model.mutable_training_info());
}

} // namespace netsmith
