#pragma once

#include "core/Progress.h"

#include <chrono>
#include <mutex>

namespace netsmith::cli {

/// The text with its control characters replaced, so that a name in it cannot steer the terminal.
std::string printable(std::string_view text);

/// Shows progress on stderr: as a bar on a terminal, and elsewhere as one line for each stage that takes a while.
/// While it lives, Ctrl-C cancels the work; a second one ends the program at once.
class TerminalProgress final : public Progress {
public:
    TerminalProgress();
    TerminalProgress(const TerminalProgress&) = delete;
    TerminalProgress& operator=(const TerminalProgress&) = delete;
    ~TerminalProgress() override;

    bool cancelled() const override;

protected:
    void show(const Message& stage, std::int64_t done, std::int64_t total) override;

private:
    bool m_isTerminal;
    std::mutex m_mutex;
    std::string m_shown;
    std::chrono::steady_clock::time_point m_lastShown = std::chrono::steady_clock::now();
};

} // namespace netsmith::cli
