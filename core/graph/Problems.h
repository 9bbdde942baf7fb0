#pragma once

#include "core/graph/Shapes.h"

namespace netsmith {

struct Problem {
    /// An error keeps the model from running; with a warning it may still run.
    enum class Severity : std::uint8_t { Error, Warning };

    Severity severity = Severity::Error;
    Message message;
    /// Where to look; either may be the default id.
    NodeId node;
    ValueId value;
};

/// Whether no tensor can have both types.
bool contradicts(const Type& declared, const Type& inferred);

/// All that is wrong with the model, errors first. Reads no weights.
std::vector<Problem> findProblems(const Model& model, const Shapes& shapes);

/// Throws the model's first error, if it has one.
void requireSound(const Model& model, const Shapes& shapes);

} // namespace netsmith
