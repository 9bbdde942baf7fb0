#pragma once

#include "core/runtime/Backend.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <optional>
#include <variant>

namespace netsmith::cli {

using Json = nlohmann::ordered_json;

/// One argument of a command.
struct Option {
    using Variable =
        std::variant<bool*, int*, std::optional<int>*, std::optional<double>*, std::string*, std::filesystem::path*,
                     std::vector<std::string>*, std::vector<std::filesystem::path>*>;

    /// "MODEL" for a positional argument, or "-o,--output". A bool is a flag, and a list may be repeated.
    std::string names;
    Variable variable;
    std::string help;
    bool required = false;
    /// The words that it accepts, if there are few.
    std::vector<std::string> choices;
    /// The least that a number may be.
    std::optional<int> minimum;
};

/// Arguments that parse but make no sense. Exits with 2.
class UsageError : public Error {
public:
    using Error::Error;
};

/// A command's result, in both of its forms.
struct Result {
    Json json;
    std::string text;
    /// False if part of the work failed; the result is printed, and the exit code is 1.
    bool succeeded = true;
};

/// A subcommand. Every one also takes `--json` and `--threads`.
class Command {
public:
    virtual ~Command() = default;

    virtual std::string name() const = 0;
    virtual std::string help() const = 0;
    /// Bound to the command's own members.
    virtual std::vector<Option> options() = 0;
    /// Progress goes to stderr, and Ctrl-C cancels.
    virtual Result run(const Context& context) = 0;
};

/// Each is defined in the file of its name, and listed in main.cpp.
std::unique_ptr<Command> inspectCommand();
std::unique_ptr<Command> convertCommand();
std::unique_ptr<Command> profileCommand();
std::unique_ptr<Command> diffCommand();
std::unique_ptr<Command> buildCommand();
std::unique_ptr<Command> attachCommand();
std::unique_ptr<Command> runCommand();
std::unique_ptr<Command> evaluateCommand();
std::unique_ptr<Command> quantizeCommand();
std::unique_ptr<Command> compareCommand();
std::unique_ptr<Command> suggestCommand();
std::unique_ptr<Command> presetsCommand();

} // namespace netsmith::cli
