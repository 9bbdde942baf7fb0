#pragma once

#include "core/project/Step.h"
#include "core/project/edits/Literals.h"
#include "core/project/edits/Reference.h"

// Hand edits of tensors, and of the model's inputs and outputs.

namespace netsmith {

/// Renames several tensors at once, so that two can swap names. Refuses a name that is taken.
struct RenameTensors {
    static constexpr std::string_view kind = "rename-tensors";

    struct Renaming {
        ValueRef tensor;
        std::string to;

        void fields(Archive& archive);
    };

    std::vector<Renaming> names;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

/// Gives an initializer, or the output of a Constant node, new values. An input of the model becomes a weight.
/// Floats are converted to the float type that the tensor has, and integers likewise if they fit.
struct ReplaceWeight {
    static constexpr std::string_view kind = "replace-weight";

    ValueRef tensor;
    TensorLiteral with;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

/// Adds outputs to the model and removes others. No node goes.
struct ChangeOutputs {
    static constexpr std::string_view kind = "change-outputs";

    std::vector<ValueRef> add;
    std::vector<ValueRef> remove;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

/// Makes tensors the model's inputs and outputs, and drops what is no longer needed.
/// Old inputs stay if they are still needed, and with no `outputs` the old ones stay.
struct Cut {
    static constexpr std::string_view kind = "cut";

    std::vector<ValueRef> inputs;
    std::vector<ValueRef> outputs;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

/// Changes an input's shape, its element type, or both. A new type is cast to the one that its readers expect.
struct ChangeInput {
    static constexpr std::string_view kind = "change-input";

    ValueRef input;
    /// As `parseShape` takes it. Empty keeps the shape.
    std::string shape;
    /// As `parseDataType` takes it. Empty keeps the type.
    std::string type;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

} // namespace netsmith
