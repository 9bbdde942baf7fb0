#include "core/processing/Attach.h"

#include "app/cli/Common.h"
#include "app/cli/Inference.h"

#include <utility>

namespace netsmith::cli {
namespace {

class AttachCommand final : public Command {
public:
    std::string name() const override { return "attach"; }
    std::string help() const override { return "Write an end-to-end model: image in, answer out"; }

    std::vector<Option> options() override {
        Option processing = processingOption(m_processing);
        processing.required = true;
        return {
            modelArgument(m_model),
            processing,
            outputOption(m_output),
            labelsOption(m_labels),
            {.names = "--opset",
             .variable = &m_opset,
             .help = "The most that the deployed runtime takes",
             .minimum = 1},
            {.names = "--image-size", .variable = &m_size, .help = "WIDTHxHEIGHT, to take images of one size only"},
            {.names = "--image-format",
             .variable = &m_format,
             .help = "How the image's pixels are stored",
             .choices = {namesOf(PixelFormat()).begin(), namesOf(PixelFormat()).end()}},
            {.names = "--before-on-host",
             .variable = &m_beforeOnHost,
             .help = "Leave this many of the first stages out of the model",
             .minimum = 0},
            {.names = "--after-on-host",
             .variable = &m_afterOnHost,
             .help = "Leave this many of the last stages out of the model",
             .minimum = 0},
            noVerifyOption(m_noVerify),
        };
    }

    Result run(const Context& context) override {
        Attach step = Attach::of(m_processing);
        if (!m_size.empty() || !m_format.empty() || m_beforeOnHost || m_afterOnHost)
            step = {.stages = adjusted(step.processing())};
        step.labels = m_labels;
        step.opset = m_opset.value_or(0);
        History history(m_model, context.progress);
        history.apply(step, context, !m_noVerify);
        return exportResult(history, m_output, context, !m_noVerify);
    }

private:
    Processing adjusted(Processing processing) const {
        ImageSource& image = processing.before.image;
        if (!m_size.empty()) {
            const Shape size = parseShape(m_size);
            const auto valid = [](const Dim& dim) { return dim.size > 0 && std::in_range<int>(dim.size); };
            if (size.size() != 2 || !std::ranges::all_of(size, valid))
                throw UsageError(msg("--image-size takes WIDTHxHEIGHT, but was given '%1'.", m_size));
            image.width = static_cast<int>(size[0].size);
            image.height = static_cast<int>(size[1].size);
        }
        const auto formats = namesOf(PixelFormat());
        if (!m_format.empty())
            image.format = static_cast<PixelFormat>(std::ranges::find(formats, m_format) - formats.begin());
        processing.before.onHost = m_beforeOnHost.value_or(processing.before.onHost);
        processing.afterOnHost = m_afterOnHost.value_or(processing.afterOnHost);
        return processing;
    }

    std::filesystem::path m_model;
    std::string m_processing;
    std::filesystem::path m_output;
    std::filesystem::path m_labels;
    std::optional<int> m_opset;
    std::string m_size;
    std::string m_format;
    std::optional<int> m_beforeOnHost;
    std::optional<int> m_afterOnHost;
    bool m_noVerify = false;
};

} // namespace

std::unique_ptr<Command> attachCommand() {
    return std::make_unique<AttachCommand>();
}

} // namespace netsmith::cli
