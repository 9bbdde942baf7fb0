#include "app/cli/Common.h"
#include "core/Text.h"
#include "core/project/edits/TensorEdits.h"

namespace netsmith::cli {
namespace {

/// Each argument is one name, or several with commas between them.
std::vector<ValueRef> tensorsNamed(const std::vector<std::string>& arguments, const Model& model) {
    std::vector<ValueRef> tensors;
    for (const std::string& argument : arguments)
        for (const std::string& name : model.findValue(argument) ? std::vector{argument} : split(argument, ','))
            tensors.push_back(ValueRef::named(model.findValue(name) ? name : std::string(trimmed(name))));
    return tensors;
}

class Convert final : public Command {
public:
    std::string name() const override { return "convert"; }
    std::string help() const override { return "Save a model, with the changes that the options ask for"; }

    std::vector<Option> options() override {
        return {
            modelArgument(m_model),
            outputOption(m_output),
            {.names = "--inputs", .variable = &m_inputs, .help = "Cut the model before these tensors: A,B"},
            {.names = "--outputs", .variable = &m_outputs, .help = "Cut the model after these tensors: A,B"},
            {.names = "--shape", .variable = &m_shapes, .help = "Set an input's shape: NAME=1x3x224x224"},
            {.names = "--rename", .variable = &m_renamings, .help = "Rename a tensor, after all else: OLD=NEW"},
            noVerifyOption(m_noVerify),
        };
    }

    Result run(const Context& context) override {
        const RenameTensors renaming = parseRenamings();
        const std::vector<ChangeInput> shapes = parseShapes();
        History history(m_model, context.progress);
        const auto take = [&](const Step& step) { history.apply(step, context, !m_noVerify); };

        // The model's own inputs are sized first, so that the inputs of a cut follow from them.
        std::vector<ChangeInput> shapesOfCut;
        for (const ChangeInput& shape : shapes) {
            const ValueId input = history.model().findValue(shape.input.name);
            if (input && history.model().isInput(input)) take(shape);
            else shapesOfCut.push_back(shape);
        }
        if (!m_inputs.empty() || !m_outputs.empty())
            take(Cut{.inputs = tensorsNamed(m_inputs, history.model()), .outputs = tensorsNamed(m_outputs, history.model())});
        std::ranges::for_each(shapesOfCut, take);
        if (!renaming.names.empty()) take(renaming);
        return exportResult(history, m_output, context, !m_noVerify);
    }

private:
    RenameTensors parseRenamings() const {
        RenameTensors step;
        for (const std::string& argument : m_renamings) {
            auto [from, to] = splitAssignment("--rename", argument);
            step.names.push_back({ValueRef::named(std::move(from)), std::move(to)});
        }
        return step;
    }

    std::vector<ChangeInput> parseShapes() const {
        std::vector<ChangeInput> steps;
        for (const std::string& argument : m_shapes) {
            auto [name, shape] = splitAssignment("--shape", argument);
            try {
                parseShape(shape);
            } catch (const Error& error) {
                throw UsageError(error.message());
            }
            steps.push_back({.input = ValueRef::named(std::move(name)), .shape = std::move(shape)});
        }
        return steps;
    }

    std::filesystem::path m_model;
    std::filesystem::path m_output;
    std::vector<std::string> m_inputs;
    std::vector<std::string> m_outputs;
    std::vector<std::string> m_shapes;
    std::vector<std::string> m_renamings;
    bool m_noVerify = false;
};

} // namespace

std::unique_ptr<Command> convertCommand() {
    return std::make_unique<Convert>();
}

} // namespace netsmith::cli
