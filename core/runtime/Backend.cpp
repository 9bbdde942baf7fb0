#include "core/runtime/Backend.h"

#include "core/Text.h"

namespace netsmith {

std::string_view toText(Execution execution) {
    switch (execution) {
    case Execution::VendorEmulator: return "vendor's emulator";
    case Execution::OurEmulation: return "our emulation";
    case Execution::Device: break;
    }
    return "device";
}

std::string_view toText(Timing timing) {
    return timing == Timing::Measured ? "measured" : "estimated";
}

void Backends::add(std::shared_ptr<const Backend> backend) {
    m_backends.push_back(std::move(backend));
}

const Backend& Backends::operator[](std::string_view target) const {
    std::vector<std::string> known;
    for (const auto& backend : m_backends)
        if (known.emplace_back(backend->target().name) == target) return *backend;
    throw Error(msg("There is no target '%1'. The targets are %2.", target, quotedList(known)));
}

std::vector<Target> Backends::targets() const {
    std::vector<Target> all;
    all.reserve(m_backends.size());
    for (const auto& backend : m_backends)
        all.push_back(backend->target());
    return all;
}

} // namespace netsmith
