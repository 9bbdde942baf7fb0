#include "app/cli/Terminal.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>

namespace netsmith::cli {
namespace {

constexpr std::string_view clearLine = "\r\033[K";

std::atomic<bool> interrupted = false;

void interrupt(int signal) {
    interrupted = true;
    std::signal(signal, SIG_DFL);
}

std::string bar(std::int64_t done, std::int64_t total) {
    constexpr std::int64_t width = 24;
    if (total <= 0) return {};
    const std::int64_t percent = std::clamp<std::int64_t>(100 * done / total, 0, 100);
    const std::int64_t filled = width * percent / 100;
    return " [" + std::string(filled, '#') + std::string(width - filled, '.') + "] " + std::to_string(percent) + "%";
}

} // namespace

std::string printable(std::string_view text) {
    std::string result(text);
    std::ranges::replace_if(
        result, [](unsigned char letter) { return letter < ' ' && letter != '\n' && letter != '\t'; }, '?');
    return result;
}

TerminalProgress::TerminalProgress() : m_isTerminal(::isatty(STDERR_FILENO) != 0) {
    std::signal(SIGINT, interrupt);
    // A write past the limit on file sizes then fails like any other, and is cleaned up.
    std::signal(SIGXFSZ, SIG_IGN);
}

TerminalProgress::~TerminalProgress() {
    std::signal(SIGINT, SIG_DFL);
    if (m_isTerminal && !m_shown.empty()) std::cerr << clearLine << std::flush;
}

bool TerminalProgress::cancelled() const {
    return interrupted;
}

void TerminalProgress::show(const Message& stage, std::int64_t done, std::int64_t total) {
    using namespace std::chrono_literals;
    const std::scoped_lock lock(m_mutex);
    const auto now = std::chrono::steady_clock::now();
    const bool due = now - m_lastShown >= (m_isTerminal ? 80ms : 1000ms);
    if (!due && (!m_isTerminal || total > 0)) return;
    const std::string text = printable(stage.text());
    if (m_isTerminal)
        std::cerr << clearLine << text << bar(done, total) << std::flush;
    else if (text != m_shown)
        std::cerr << text << '\n';
    m_shown = text;
    m_lastShown = now;
}

} // namespace netsmith::cli
