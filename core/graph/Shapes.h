#pragma once

#include "core/Progress.h"
#include "core/graph/Model.h"
#include "core/graph/Term.h"

namespace netsmith {

/// The type and shape of every value of a model, inferred from its inputs and weights. Shape computations are followed
/// with symbolic sizes. What the file declares is used only where nothing can be inferred. Copies are cheap.
class Shapes {
public:
    /// Types to assume for inputs of the main graph, in place of the declared ones.
    using InputTypes = std::map<ValueId, Type>;

    Shapes() = default;
    explicit Shapes(const Model& model, InputTypes inputs = {}, Progress& progress = Progress::none());

    /// Unknown for the default id and for values that inference has not seen.
    const Type& operator[](ValueId value) const;
    /// What a small tensor holds. Null if nothing is known of it.
    const Contents* contents(ValueId value) const;
    /// The values of a small tensor, if they are the same in every run.
    std::optional<Tensor> tensor(ValueId value) const;
    /// Why inference failed, by node.
    const std::map<NodeId, Message>& failures() const { return m_failures; }

    /// Catches up with a patch that `model` has just been given. Infers only what the patch reaches.
    void update(const Model& model, const Patch& patch);
    /// Infers one node from what is known of its inputs. Returns whether that changed any of its outputs.
    bool infer(const Model& model, NodeId node);
    /// Takes note of a weight that is new or has changed.
    void noteWeight(const Model& model, ValueId value);

    /// What is known of one value.
    struct Facts {
        Type type;
        std::optional<Contents> contents;

        bool operator==(const Facts&) const = default;
    };

private:
    const Facts& facts(ValueId value) const;
    bool set(ValueId value, Facts facts);
    std::vector<Facts> mainInputs(const Model& model) const;
    std::vector<Facts> inferGraph(const Model& model, GraphId graph, const std::vector<Facts>& inputs,
                                  Progress& progress = Progress::none());
    std::vector<Facts> inferCall(const Model& model, const Node& caller, GraphId function);
    std::vector<Facts> inferOutputs(const Model& model, const Node& node);

    InputTypes m_inputs;
    std::vector<std::shared_ptr<const Facts>> m_facts;
    std::map<NodeId, Message> m_failures;
    /// The function calls that inference is inside of, outermost first.
    std::vector<Node> m_calls;
};

} // namespace netsmith
