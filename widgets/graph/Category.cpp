#include "widgets/graph/Category.h"

#include "core/Text.h"

#include <unordered_map>

namespace netsmith {
namespace {

std::unordered_map<std::string, Category> categoriesByOperator() {
    constexpr std::pair<Category, std::string_view> families[] = {
        {Category::Layer, "Conv ConvInteger ConvTranspose DeformConv FusedConv QLinearConv Gemm QGemm LSTM GRU RNN"},
        {Category::Activation, "Relu LeakyRelu PRelu ThresholdedRelu Elu Selu Celu Gelu QuickGelu Clip Sigmoid "
                               "HardSigmoid HardSwish Swish Mish Tanh Softmax LogSoftmax Softplus Softsign"},
        {Category::Pool, "MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool GlobalLpPool MaxRoiPool"},
        {Category::Transform, "BatchNormalization InstanceNormalization LayerNormalization GroupNormalization "
                              "RMSNormalization LpNormalization LRN SkipLayerNormalization "
                              "SimplifiedLayerNormalization Transpose Gather Squeeze Unsqueeze RotaryEmbedding"},
        {Category::Shape, "Reshape Flatten Tile"},
        {Category::Tensor, "Concat Slice Split Pad"},
        {Category::Dropout, "Dropout"},
        {Category::Data, "Resize Upsample Crop ImageScaler"},
        {Category::Quantization, "QuantizeLinear DequantizeLinear DynamicQuantizeLinear"},
        {Category::Attention, "Attention MultiHeadAttention GroupQueryAttention"},
        {Category::Terminal, "Constant"},
    };
    std::unordered_map<std::string, Category> categories;
    for (const auto& [category, operators] : families)
        for (std::string& op : split(operators, ' '))
            categories.emplace(std::move(op), category);
    return categories;
}

} // namespace

Category categoryOf(const Node& node) {
    static const std::unordered_map<std::string, Category> categories = categoriesByOperator();
    const auto found = categories.find(node.op);
    return found != categories.end() ? found->second : Category::Other;
}

} // namespace netsmith
