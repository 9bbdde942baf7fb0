#pragma once

#include "core/runtime/Backend.h"

namespace netsmith {

/// Every target that Netsmith ships with. None loads its libraries before it compiles a model.
const Backends& standardBackends();

} // namespace netsmith
