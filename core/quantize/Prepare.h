#pragma once

#include "core/project/Step.h"
#include "core/quantize/Sample.h"

namespace netsmith::quant {

/// Brings a model into the form that is quantized: float32, at `opset` or a later one, and simplified, which folds
/// constants and BatchNormalization. The verdict checks all that too. `maxOpset` may be 0 for no limit.
void prepare(const StepContext& context, std::int64_t opset, std::int64_t maxOpset, Report& report);

/// A model without its processing stages, so that trials need not run them. Its parts keep their ids.
class BareNetwork {
public:
    /// `first` gives the sizes that MACs are counted at.
    BareNetwork(const Model& whole, const Sample& first, const Context& context);

    const Model& model() const { return m_model; }
    const Shapes& shapes() const { return m_shapes; }
    /// Samples of the whole model, as samples of this one. They decode nothing.
    std::vector<Sample> adapted(std::span<const Sample> samples) const;

private:
    Model m_model;
    Shapes m_shapes;
    std::function<Feeds(const Feeds&)> m_adapt;
};

} // namespace netsmith::quant
