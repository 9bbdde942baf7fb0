#pragma once

#include "app/cli/Command.h"
#include "core/project/History.h"

// What several commands share.

namespace netsmith::cli {

Option modelArgument(std::filesystem::path& model);
Option outputOption(std::filesystem::path& output);
/// Sets `target` to the default one.
Option targetOption(std::string& target);
Option noVerifyOption(bool& noVerify);

/// Splits "NAME=VALUE" at its last '='. Throws a `UsageError` that names the option.
std::pair<std::string, std::string> splitAssignment(std::string_view option, const std::string& text);

/// With `type`, and `shape`: sizes, symbols, or null where unknown.
Json toJson(const Type& type);

/// Exports the history's model, and describes the file and what each step reported.
Result exportResult(const History& history, const std::filesystem::path& output, const Context& context,
                    bool verify = true);

} // namespace netsmith::cli
