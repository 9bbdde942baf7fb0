#include "backends/StandardBackends.h"

#include "backends/cpu/CpuBackend.h"
#include "backends/onnxruntime/OnnxRuntimeBackend.h"

namespace netsmith {

const Backends& standardBackends() {
    static const Backends all = [] {
        Backends backends;
        const auto host = std::make_shared<OnnxRuntimeBackend>();
        backends.add(std::make_shared<CpuBackend>(host));
        backends.add(host);
        return backends;
    }();
    return all;
}

} // namespace netsmith
