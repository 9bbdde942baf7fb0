#include "core/project/Step.h"

namespace netsmith {

const std::vector<Step>& stepKinds() {
    static const std::vector<Step> kinds = {};
    return kinds;
}

} // namespace netsmith
