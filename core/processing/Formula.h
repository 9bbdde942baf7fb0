#pragma once

#include "core/processing/StageBuilder.h"

namespace netsmith {

/// A float32 value of the shape [boxes, points, channels], or one that broadcasts to it.
struct Operand {
    ValueId value;
    std::int64_t channels = 1;
    std::int64_t points = 1;
};

using Operands = std::map<std::string, Operand, std::less<>>;

/// Adds the nodes for a formula such as "(v[0:2] + cell) * stride"; docs/processing.md has the language.
/// Throws, with the place in the text, for one that is malformed or whose channels do not match.
Operand emitFormula(StageBuilder& builder, std::string_view formula, const Operands& names);

} // namespace netsmith
