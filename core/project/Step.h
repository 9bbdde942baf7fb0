#pragma once

#include "core/graph/Editor.h"
#include "core/graph/Shapes.h"
#include "core/io/Archive.h"
#include "core/runtime/Backend.h"

namespace netsmith {

/// One line of what a step tells the user.
struct Note {
    enum class Kind : std::uint8_t { Info, Verified, NotVerified, Warning };

    Kind kind = Kind::Info;
    Message message;
    /// Nodes of the resulting model that it is about.
    std::vector<NodeId> nodes;
};

using Report = std::vector<Note>;

/// What a step works with.
struct StepContext : Context {
    Editor& editor;
    /// Of the model as it was before the step.
    const Shapes& shapes;
    /// The project's images or tensors for checks, if it has any.
    std::filesystem::path samples;
    /// Whether a step that should keep the outputs proves that it does.
    bool verify = true;

    const Model& model() const { return editor.model(); }
};

/// What a struct needs to be a step. It must also be listed in StepKinds.cpp, so that projects can name it.
template <class T>
concept StepSettings = requires(T& settings, const T& constant, Archive& archive, const StepContext& context) {
    { T::kind } -> std::convertible_to<std::string_view>;
    settings.fields(archive);
    { constant.title() } -> std::same_as<Message>;
    { constant.apply(context) } -> std::same_as<Report>;
};

/// One action of the user: an immutable value that serializes to YAML and can be replayed on another model.
class Step {
public:
    Step() = default;
    template <StepSettings T>
    Step(T settings) : m_self(std::make_shared<Holder<T>>(std::move(settings))) {}

    std::string_view kind() const { return m_self->kind(); }
    Message title() const { return m_self->title(); }
    /// Throws if the step does not apply to the model.
    Report apply(const StepContext& context) const { return m_self->apply(context); }

    /// Null if it is a step of another kind.
    template <StepSettings T>
    const T* as() const {
        const auto* holder = dynamic_cast<const Holder<T>*>(m_self.get());
        return holder != nullptr ? &holder->settings : nullptr;
    }

    void transfer(Archive& archive);

private:
    struct Interface {
        virtual ~Interface() = default;
        virtual std::string_view kind() const = 0;
        virtual Message title() const = 0;
        virtual Report apply(const StepContext& context) const = 0;
        /// Transfers a copy of the settings, and returns it.
        virtual Step transferred(Archive& archive) const = 0;
    };

    template <class T>
    struct Holder final : Interface {
        explicit Holder(T held) : settings(std::move(held)) {}
        std::string_view kind() const override { return T::kind; }
        Message title() const override { return settings.title(); }
        Report apply(const StepContext& context) const override { return settings.apply(context); }
        Step transferred(Archive& archive) const override {
            T copy = settings;
            archive.transfer(copy);
            return copy;
        }

        T settings;
    };

    std::shared_ptr<const Interface> m_self;
};

/// One step of each kind, with default settings.
const std::vector<Step>& stepKinds();

} // namespace netsmith
