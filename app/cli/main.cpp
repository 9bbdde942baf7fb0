#include "app/cli/Command.h"
#include "app/cli/Program.h"

int main(int argc, char** argv) {
    using namespace netsmith::cli;
    const std::array commands{
        inspectCommand(),  convertCommand(), diffCommand(), presetsCommand(),  suggestCommand(), attachCommand(),
        quantizeCommand(), compareCommand(), runCommand(),  evaluateCommand(), profileCommand(), buildCommand(),
    };
    return runProgram(commands, argc, argv);
}
