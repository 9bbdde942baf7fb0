#pragma once

#include "core/runtime/Backend.h"

namespace netsmith {

/// Our own engine, on oneDNN and Highway. docs/engine.md describes it.
class CpuBackend final : public Backend {
public:
    /// `host` runs the nodes that have no native kernel.
    explicit CpuBackend(std::shared_ptr<const Backend> host) : m_host(std::move(host)) {}

    Target target() const override;
    std::unique_ptr<Session> compile(const Model& model, const SessionOptions& options = {}) const override;

private:
    std::shared_ptr<const Backend> m_host;
};

} // namespace netsmith
