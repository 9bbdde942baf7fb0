#pragma once

#include "core/analysis/Evaluate.h"
#include "core/quantize/Sample.h"
#include "core/quantize/Verdict.h"

namespace netsmith::quant {

/// Sets quantized models beside the one that they come from, on the kernels that ship: ONNX Runtime's, with its default
/// options. It holds one sample at a time.
class Judge {
public:
    /// With `labelled`, accuracy is measured too. `context` must outlive it.
    Judge(Model original, std::vector<Sample> samples, std::optional<EvaluationSettings> labelled,
          const Context& context);

    Fidelity measure(const Model& quantized);

private:
    void measureAccuracy(const Model& quantized, Fidelity& fidelity);

    Model m_original;
    std::vector<Sample> m_samples;
    std::optional<EvaluationSettings> m_labelled;
    std::optional<Metric> m_originalAccuracy;
    const Context& m_context;
};

} // namespace netsmith::quant
