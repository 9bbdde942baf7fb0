#pragma once

#include "core/runtime/Backend.h"

namespace netsmith {

/// Stock ONNX Runtime on the CPU: a target of its own, the reference for checks, and the host for what others lack.
class OnnxRuntimeBackend final : public Backend {
public:
    Target target() const override;
    std::unique_ptr<Session> compile(const Model& model, const SessionOptions& options = {}) const override;
};

} // namespace netsmith
