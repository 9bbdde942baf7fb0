#include "app/cli/Common.h"

namespace netsmith::cli {
namespace {

class Convert final : public Command {
public:
    std::string name() const override { return "convert"; }
    std::string help() const override { return "Save a model, with the changes that the options ask for"; }

    std::vector<Option> options() override {
        return {
            modelArgument(m_model),
            outputOption(m_output),
            noVerifyOption(m_noVerify),
        };
    }

    Result run(const Context& context) override {
        History history(m_model, context.progress);
        return exportResult(history, m_output, context, !m_noVerify);
    }

private:
    std::filesystem::path m_model;
    std::filesystem::path m_output;
    bool m_noVerify = false;
};

} // namespace

std::unique_ptr<Command> convertCommand() {
    return std::make_unique<Convert>();
}

} // namespace netsmith::cli
