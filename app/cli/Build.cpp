#include "app/cli/Common.h"
#include "core/io/Files.h"

namespace netsmith::cli {
namespace {

namespace fs = std::filesystem;

class Build final : public Command {
public:
    std::string name() const override { return "build"; }
    std::string help() const override { return "Replay a project and write its model"; }

    std::vector<Option> options() override {
        return {
            {.names = "PROJECT", .variable = &m_project, .help = "A .netsmith file", .required = true},
            {.names = "--model", .variable = &m_model, .help = "Replay on this model, such as a retrained one"},
            {.names = "-o,--output",
             .variable = &m_output,
             .help = "The ONNX file to write, in place of the project's"},
            {.names = "--output-dir",
             .variable = &m_outputFolder,
             .help = "Write the project's output into this folder"},
            noVerifyOption(m_noVerify),
        };
    }

    Result run(const Context& context) override {
        if (!m_output.empty() && !m_outputFolder.empty())
            throw UsageError(msg("Give either --output or --output-dir."));
        Project project = loadProject(m_project);
        const fs::path output = m_output.empty() ? outputOf(project) : m_output;
        if (!m_model.empty()) project.model = m_model;
        History history(project, context.progress);
        history.replay(project.steps, context, !m_noVerify);
        return exportResult(history, output, context, !m_noVerify);
    }

private:
    /// A project may come from anyone, so by itself it replaces no source and nothing outside its folder.
    fs::path outputOf(const Project& project) const {
        const fs::path folder = fs::canonical(fs::absolute(m_project).parent_path());
        fs::path output =
            project.output.empty() ? folder / (m_project.stem().string() + ".built.onnx") : project.output;
        if (!m_outputFolder.empty()) output = m_outputFolder / output.filename();
        if (sameFile(output, project.model) || sameFile(output, m_model) || sameFile(output, m_project))
            throw Error(
                msg("The project's output, '%1', is one of its sources. Name another file with --output.", output));
        if (m_outputFolder.empty() && fs::exists(output) && !isInside(fs::canonical(output), folder))
            throw Error(msg(
                "The project's output, '%1', exists and is outside its folder. To replace it, name it with --output.",
                output));
        return output;
    }

    fs::path m_project;
    fs::path m_model;
    fs::path m_output;
    fs::path m_outputFolder;
    bool m_noVerify = false;
};

} // namespace

std::unique_ptr<Command> buildCommand() {
    return std::make_unique<Build>();
}

} // namespace netsmith::cli
