#include "backends/cpu/compiler/Registry.h"

namespace netsmith::cpu {

KernelRules resizeKernels() {
    return {};
}

} // namespace netsmith::cpu
