#include "app/cli/Program.h"

#include "app/cli/Terminal.h"
#include "backends/StandardBackends.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace netsmith::cli {
namespace {

enum ExitCode : std::uint8_t { Success = 0, Failure = 1, Misuse = 2 };

struct OptionAdder {
    CLI::App& app;
    const Option& option;

    CLI::Option* operator()(bool* flag) const { return app.add_flag(option.names, *flag, option.help); }

    template <class T>
    CLI::Option* operator()(T* variable) const {
        CLI::Option* const added = app.add_option(option.names, *variable, option.help);
        // One value for each time that it is named, so that it does not swallow the model.
        if (!added->get_positional()) added->allow_extra_args(false);
        if constexpr (std::is_same_v<T, int> || std::is_same_v<T, std::string>) added->capture_default_str();
        return added;
    }
};

void addOption(CLI::App& app, const Option& option) {
    CLI::Option* const added = std::visit(OptionAdder{app, option}, option.variable)->required(option.required);
    if (!option.choices.empty()) added->transform(CLI::IsMember(option.choices, CLI::ignore_case));
    if (option.minimum) added->check(CLI::Range(*option.minimum, std::numeric_limits<int>::max()).description(""));
}

int fail(std::string_view reason, ExitCode code) {
    std::cerr << "netsmith: " << printable(reason) << '\n';
    return code;
}

int execute(Command& command, bool json, int threads) {
    try {
        const Result result = [&] {
            TerminalProgress progress;
            return command.run({.backends = standardBackends(), .progress = progress, .threads = threads});
        }();
        std::cout << (json ? result.json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"
                           : printable(result.text))
                  << std::flush;
        if (!std::cout) return fail("The result could not be written.", Failure);
        return result.succeeded ? Success : Failure;
    } catch (const UsageError& error) {
        return fail(error.what(), Misuse);
    } catch (const std::bad_alloc&) {
        return fail("There is not enough memory.", Failure);
    } catch (const std::exception& error) {
        return fail(error.what(), Failure);
    }
}

} // namespace

int runProgram(std::span<const std::unique_ptr<Command>> commands, int argc, char** argv) {
    CLI::App app("A workbench for ONNX models. netsmith-gui is its window.", "netsmith");
    app.set_version_flag("--version", "netsmith " NETSMITH_VERSION);
    app.require_subcommand(0, 1);
    bool json = false;
    int threads = 0;
    for (const std::unique_ptr<Command>& command : commands) {
        CLI::App& subcommand = *app.add_subcommand(command->name(), command->help());
        for (const Option& option : command->options())
            addOption(subcommand, option);
        addOption(subcommand, {.names = "--threads",
                               .variable = &threads,
                               .help = "Threads to run models on; 0 takes every core",
                               .minimum = 0});
        addOption(subcommand, {.names = "--json", .variable = &json, .help = "Print the result as one JSON document"});
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? Success : Misuse;
    }
    for (const std::unique_ptr<Command>& command : commands)
        if (app.got_subcommand(command->name())) return execute(*command, json, threads);
    std::cerr << app.help();
    return Misuse;
}

} // namespace netsmith::cli
