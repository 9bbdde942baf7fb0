#include "app/cli/Common.h"
#include "core/Text.h"
#include "core/processing/Samples.h"
#include "core/project/edits/TensorEdits.h"
#include "core/rewrite/Conversions.h"
#include "core/rewrite/Simplify.h"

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

std::vector<std::string> wordsOf(const std::vector<std::string>& arguments) {
    std::vector<std::string> words;
    for (const std::string& argument : arguments)
        for (const std::string& word : split(argument, ','))
            words.emplace_back(trimmed(word));
    return words;
}

std::optional<Layout> layoutNamed(std::string_view name) {
    if (name.empty()) return std::nullopt;
    return name == "nchw" ? Layout::Nchw : Layout::Nhwc;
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
            {.names = "--batch", .variable = &m_batch, .help = "Fix the batch size, or open it under a name: 4, batch"},
            {.names = "--input-layout",
             .variable = &m_inputLayout,
             .help = "Where the inputs have their channels",
             .choices = {"nchw", "nhwc"}},
            {.names = "--output-layout",
             .variable = &m_outputLayout,
             .help = "Where the outputs have their channels",
             .choices = {"nchw", "nhwc"}},
            {.names = "--opset", .variable = &m_opset, .help = "Convert to this opset, up or down", .minimum = 1},
            {.names = "--simplify", .variable = &m_simplify, .help = "Remove and fuse nodes, and prove the result"},
            {.names = "--rules", .variable = &m_only, .help = "Simplify with these rules alone: A,B"},
            {.names = "--enable", .variable = &m_enable, .help = "Simplify with these rules too: A,B"},
            {.names = "--disable", .variable = &m_disable, .help = "Simplify without these rules: A,B"},
            {.names = "--precision",
             .variable = &m_precision,
             .help = "Convert the floats",
             .choices = {"fp32", "fp16"}},
            {.names = "--fp16-io",
             .variable = &m_halfInterface,
             .help = "With fp16, convert the inputs and outputs too"},
            {.names = "--keep-float",
             .variable = &m_keepFloat,
             .help = "With fp16, operators or nodes that stay float32: A,B"},
            {.names = "--samples",
             .variable = &m_samples,
             .help = "Check on these tensors or images, not on random inputs"},
            noVerifyOption(m_noVerify),
        };
    }

    Result run(const Context& context) override {
        const RenameTensors renaming = parseRenamings();
        const std::vector<ChangeInput> shapes = parseShapes();
        const std::optional<Simplify> simplify = parseSimplify();
        const std::optional<ChangePrecision> precision = parsePrecision();
        History history(m_model, context.progress);
        if (!m_samples.empty()) {
            // Samples that do not suit the model are an error here, where they were asked for.
            Samples(history.model(), m_samples, context, {.limit = 1}).feeds(0);
            history.settings().samples = std::filesystem::absolute(m_samples);
        }
        const auto take = [&](const Step& step) { history.apply(step, context, !m_noVerify); };

        // The model's own inputs are sized first, so that the inputs of a cut follow from them.
        std::vector<ChangeInput> shapesOfCut;
        for (const ChangeInput& shape : shapes) {
            const ValueId input = history.model().findValue(shape.input.name);
            if (input && history.model().isInput(input))
                take(shape);
            else
                shapesOfCut.push_back(shape);
        }
        if (!m_inputs.empty() || !m_outputs.empty())
            take(Cut{.inputs = tensorsNamed(m_inputs, history.model()),
                     .outputs = tensorsNamed(m_outputs, history.model())});
        std::ranges::for_each(shapesOfCut, take);
        if (!m_batch.empty()) take(ChangeBatch{m_batch});
        // Simplifying gains from a newer opset and from float32, and leaves less for an older one to express.
        const bool raises = m_opset && *m_opset >= history.model().opset();
        if (raises) take(ChangeOpset{*m_opset});
        if (precision && precision->to == Precision::Float32) take(*precision);
        if (!m_inputLayout.empty() || !m_outputLayout.empty())
            take(ChangeLayout{layoutNamed(m_inputLayout), layoutNamed(m_outputLayout)});
        if (simplify) take(*simplify);
        if (m_opset && !raises) take(ChangeOpset{*m_opset});
        if (precision && precision->to == Precision::Float16) take(*precision);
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

    std::optional<Simplify> parseSimplify() const {
        if (!m_simplify && m_only.empty() && m_enable.empty() && m_disable.empty()) return std::nullopt;
        Simplify step{.only = wordsOf(m_only), .enable = wordsOf(m_enable), .disable = wordsOf(m_disable)};
        try {
            step.rules();
        } catch (const Error& error) {
            throw UsageError(error.message());
        }
        return step;
    }

    std::optional<ChangePrecision> parsePrecision() const {
        if (m_precision != "fp16" && (m_halfInterface || !m_keepFloat.empty()))
            throw UsageError(msg("--fp16-io and --keep-float need --precision fp16."));
        if (m_precision.empty()) return std::nullopt;
        return ChangePrecision{m_precision == "fp16" ? Precision::Float16 : Precision::Float32, m_halfInterface,
                               wordsOf(m_keepFloat)};
    }

    std::filesystem::path m_model;
    std::filesystem::path m_output;
    std::vector<std::string> m_inputs;
    std::vector<std::string> m_outputs;
    std::vector<std::string> m_shapes;
    std::vector<std::string> m_renamings;
    std::string m_batch;
    std::string m_inputLayout;
    std::string m_outputLayout;
    std::optional<int> m_opset;
    bool m_simplify = false;
    std::vector<std::string> m_only;
    std::vector<std::string> m_enable;
    std::vector<std::string> m_disable;
    std::string m_precision;
    bool m_halfInterface = false;
    std::vector<std::string> m_keepFloat;
    std::filesystem::path m_samples;
    bool m_noVerify = false;
};

} // namespace

std::unique_ptr<Command> convertCommand() {
    return std::make_unique<Convert>();
}

} // namespace netsmith::cli
