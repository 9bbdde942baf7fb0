#pragma once

#include "core/analysis/TensorError.h"
#include "core/project/Step.h"
#include "core/quantize/Grid.h"
#include "core/quantize/Sample.h"

namespace netsmith {

/// A model, and the target that runs it.
struct Contender {
    Model model;
    std::string target;
};

/// One tensor that both models compute.
struct LayerComparison {
    /// The nodes of the second model that make it, the main one first.
    std::vector<NodeId> nodes;
    std::string name;
    /// Such as "Conv+Relu".
    std::string op;
    /// Its name in the first model.
    std::string tensor;
    /// With the error of all layers before it.
    TensorError accumulated;
    /// With the first model's values as the layer's inputs. Empty where that cannot run.
    TensorError own;
    /// What the second model's integers can hold, if it quantizes the tensor.
    std::optional<quant::Range> clipping;
    /// The time of its kernels in the second model.
    double ms = 0;
};

struct ModelComparison {
    struct Output {
        std::string name;
        TensorError error;
    };

    Target firstTarget;
    Target secondTarget;
    std::size_t samples = 0;
    /// In the order of the second model.
    std::vector<LayerComparison> layers;
    std::vector<Output> outputs;
    Answer::Kind answers = Answer::Kind::None;
    Agreement agreement;
    Report notes;
};

/// Finds the tensors that have one name in both models, looking through QDQ pairs and QLinear operators, and measures
/// how they differ. Integer kernels stay whole, so the errors are those of the model as it ships. Processing stages are
/// left out. Both models must take the same inputs.
ModelComparison compareModels(const Contender& first, const Contender& second, std::span<const quant::Sample> samples,
                              const Context& context);

/// Float32 tensors of one shape. Where equalization has scaled channels, the first is scaled to match.
struct TensorPair {
    Tensor first;
    Tensor second;
};

/// What both models make of one sample, at the layer with that `LayerComparison::tensor`.
TensorPair compareTensor(const Contender& first, const Contender& second, const std::string& tensor,
                         const quant::Sample& sample, const Context& context);

/// One row for each layer.
std::string toCsv(const ModelComparison& comparison);

} // namespace netsmith
