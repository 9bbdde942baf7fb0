#pragma once

#include "backends/cpu/Plan.h"
#include "core/graph/Shapes.h"

// From a model to a plan.

namespace netsmith {
class Editor;
struct Part;
} // namespace netsmith

namespace netsmith::cpu {

/// A private copy of the model on its way through the compiler.
struct Program {
    Model model;
    /// With the outputs listed.
    SessionOptions options;
    std::shared_ptr<const Backend> host;
    Engine& engine;
    Shapes shapes;
};

/// Leads from the nodes that the compiler adds to those of the caller's model.
class Sources {
public:
    NodeId operator[](NodeId node) const;
    /// Runs `edit`, and notes that the nodes which it adds to `model` stand for `source`.
    void track(const Model& model, NodeId source, Callback<> edit);

private:
    std::unordered_map<NodeId, NodeId> m_sources;
};

/// Checks the model, inlines its functions, makes its integer arithmetic safe for the host, and folds its constants.
void prepare(Program& program, Sources& sources);

/// Declares the element types that com.microsoft's quantized operators give, since ONNX cannot infer them.
void declareQuantizedTypes(Editor& editor);
/// The host's u8 × s8 kernels saturate on some CPUs, and its u8 × u8 ones on none. So wherever it will run an integer
/// product, this moves the signed operands and their zero points up by 128.
void makeHostProductsUnsigned(Editor& editor, const Shapes& shapes, Sources& sources);

/// Turns all that does not depend on the values of inputs into weights.
void foldConstants(Program& program);

/// Splits what `outputs` need between native kernels and the host, and fuses the native ones.
std::unique_ptr<Plan> makePlan(const Program& program, std::span<const ValueId> outputs);

Operation hostOperation(const Program& program, const Part& part);

} // namespace netsmith::cpu
