#include "app/cli/Common.h"

#include "backends/StandardBackends.h"
#include "core/Text.h"
#include "core/project/Export.h"

namespace netsmith::cli {
namespace {

std::string_view nameOf(Note::Kind kind) {
    constexpr std::array<std::string_view, 4> names{"info", "verified", "not verified", "warning"};
    return names[static_cast<std::size_t>(kind)];
}

Json describe(const Report& report, std::string& text) {
    Json notes = Json::array();
    for (const Note& note : report) {
        notes.push_back({{"kind", nameOf(note.kind)}, {"message", note.message.text()}});
        text += (note.kind == Note::Kind::Warning ? "  Warning: " : "  ") + note.message.text() + "\n";
    }
    return notes;
}

} // namespace

Option modelArgument(std::filesystem::path& model) {
    return {.names = "MODEL", .variable = &model, .help = "An ONNX file", .required = true};
}

Option outputOption(std::filesystem::path& output) {
    return {.names = "-o,--output", .variable = &output, .help = "The ONNX file to write", .required = true};
}

Option targetOption(std::string& target) {
    target = Backends::defaultTarget;
    Option option{.names = "--target", .variable = &target, .help = "What runs the model"};
    for (const Target& known : standardBackends().targets())
        option.choices.push_back(known.name);
    return option;
}

Option noVerifyOption(bool& noVerify) {
    return {.names = "--no-verify", .variable = &noVerify, .help = "Do not run the model to check the result"};
}

std::pair<std::string, std::string> splitAssignment(std::string_view option, const std::string& text) {
    const std::size_t sign = text.rfind('=');
    if (sign == std::string::npos || sign == 0 || sign + 1 == text.size())
        throw UsageError(msg("%1 takes NAME=VALUE, but was given '%2'.", option, text));
    return {text.substr(0, sign), text.substr(sign + 1)};
}

Json toJson(const Type& type) {
    Json shape = type.shape ? Json::array() : Json();
    for (const Dim& dim : type.shape.value_or(Shape())) {
        if (dim.known())
            shape.push_back(dim.size);
        else
            shape.push_back(dim.named() ? Json(dim.symbol) : Json());
    }
    return {{"type", type.isTensor() ? std::string(toText(type.element)) : toText(type)}, {"shape", shape}};
}

Result exportResult(const History& history, const std::filesystem::path& output, const Context& context, bool verify) {
    const Report checks = exportModel(history, output, context, verify);
    Result result;
    Json steps = Json::array();
    for (std::size_t i = 0; i < history.position(); ++i) {
        const std::string title = history[i].step.title().text();
        result.text += title + "\n";
        steps.push_back(
            {{"step", history[i].step.kind()}, {"title", title}, {"notes", describe(history[i].report, result.text)}});
    }
    const std::uintmax_t bytes = std::filesystem::file_size(output);
    const std::size_t nodes = history.model().nodes().size();
    result.text += msg("Wrote %1 (%2 nodes, %3)\n", output, nodes, toByteText(static_cast<double>(bytes))).text();
    result.json = {{"output", output.string()},
                   {"bytes", bytes},
                   {"nodes", nodes},
                   {"steps", steps},
                   {"checks", describe(checks, result.text)}};
    return result;
}

} // namespace netsmith::cli
