#include "backends/StandardBackends.h"

#include "backends/onnxruntime/OnnxRuntimeBackend.h"

namespace netsmith {

const Backends& standardBackends() {
    static const Backends all = [] {
        Backends backends;
        backends.add(std::make_shared<OnnxRuntimeBackend>());
        return backends;
    }();
    return all;
}

} // namespace netsmith
