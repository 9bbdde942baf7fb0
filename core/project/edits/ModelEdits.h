#pragma once

#include "core/project/Step.h"

// Hand edits of the model as a whole.

namespace netsmith {

/// Changes what the model says of itself. What is left out stays.
struct SetMetadata {
    static constexpr std::string_view kind = "set-metadata";

    /// The main graph's.
    std::optional<std::string> name;
    std::optional<std::string> doc;
    std::optional<std::string> producer;
    std::optional<std::string> producerVersion;
    std::optional<std::string> domain;
    std::optional<std::int64_t> version;
    /// Free entries to set, and to remove.
    std::map<std::string, std::string> set;
    std::vector<std::string> remove;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

/// Feeds this model's outputs to another model. Outputs and inputs that are not connected stay outputs and inputs.
/// The model with the lower opset is raised to the other's.
struct Chain {
    static constexpr std::string_view kind = "chain";

    std::filesystem::path model;
    /// For each input of the other model, the tensor of this one that it reads. If empty, the models must have as
    /// many outputs as inputs, and those connect by name if all match, or else in order.
    std::map<std::string, std::string> connect;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

} // namespace netsmith
