#pragma once

#include "core/project/Step.h"

// The steps that give a model another form. Each checks its result, and throws rather than change what it computes.

namespace netsmith {

struct ChangeOpset {
    static constexpr std::string_view kind = "opset";

    std::int64_t version = 0;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

enum class Precision : std::uint8_t { Float32, Float16 };
std::span<const std::string_view> namesOf(Precision precision);

/// To float32, the whole model changes. To fp16, what could overflow stays float32.
struct ChangePrecision {
    static constexpr std::string_view kind = "precision";

    Precision to = Precision::Float16;
    /// Whether the model's inputs and outputs become fp16 too.
    bool halfInterface = false;
    /// More operators, or nodes by name, that stay float32.
    std::vector<std::string> keep;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

/// Fixes the size of the first axis, or opens it. Constants that hold the old size, as Reshape's do, follow.
struct ChangeBatch {
    static constexpr std::string_view kind = "batch";

    /// A number, or a name such as "batch" for a size that stays open.
    std::string size = "batch";

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

enum class Layout : std::uint8_t { Nchw, Nhwc };
std::span<const std::string_view> namesOf(Layout layout);

/// Moves the channels of the model's four-axis inputs or outputs, and removes the Transposes that then cancel.
struct ChangeLayout {
    static constexpr std::string_view kind = "layout";

    std::optional<Layout> inputs;
    std::optional<Layout> outputs;

    void fields(Archive& archive);
    Message title() const;
    Report apply(const StepContext& context) const;
};

/// Turns every fp16 and bfloat16 tensor into float32, inputs and outputs too. Nodes and values keep their ids, apart
/// from Casts that become idle. Returns whether there was any.
bool convertToFloat32(Editor& editor, const Context& context);

} // namespace netsmith
