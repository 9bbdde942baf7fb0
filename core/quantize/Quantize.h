#pragma once

#include "core/project/edits/Reference.h"
#include "core/quantize/Scheme.h"
#include "core/quantize/Verdict.h"

namespace netsmith {

/// The precision that the user wants for one node.
struct Pin {
    NodeRef node;
    LayerPrecision precision = LayerPrecision::Float;

    void fields(Archive& archive);
};

/// The step that quantizes a model; docs/quantize.md describes it. Processing stages stay float.
/// It throws, and so changes nothing, if the model collapses or misses its budget.
struct Quantize {
    static constexpr std::string_view kind = "quantize";

    /// A folder of images, or of one tensor file a sample. The project's samples if it is empty.
    std::filesystem::path calibration;
    /// A preset or a YAML file that prepares images and decodes outputs for a model with none attached.
    std::string processing;
    /// The most samples to use, those that are kept out of calibration included.
    int samples = 128;
    int seed = 0;
    /// As `loadScheme` takes it.
    std::string scheme{Scheme::defaultName};
    Method method = Method::Auto;
    double percentile = 99.999;
    bool recovery = true;
    bool adaRound = false;
    std::vector<Pin> pins;
    Budget budget;
    /// Labelled images for `Budget::maxDrop`, and their truth as `GroundTruth::read` takes it.
    std::filesystem::path validation;
    std::filesystem::path truth;
    /// What runs calibration and trials. The verdict always comes from ONNX Runtime.
    std::string target{Backends::defaultTarget};

    /// Is told the verdict, also one that fails. It is no part of a project.
    std::function<void(const QuantizeVerdict&)> onVerdict;

    /// Throws for settings that make no sense with any model.
    void validate() const;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

/// The first node that shows the model to be quantized, or the default id.
NodeId findQuantizedNode(const Model& model);

} // namespace netsmith
