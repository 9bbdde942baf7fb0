#pragma once

#include "core/project/Step.h"

// Checks that a change keeps a model's results, on the reference target with its optimizer off.

namespace netsmith {

/// A value may be off by `relative` times the largest expected one of its tensor, plus `absolute`.
/// Whole numbers, truth values and strings must be equal.
struct Tolerance {
    double relative = 1e-4;
    double absolute = 1e-6;

    /// For results that passed through 16-bit floats.
    static constexpr Tolerance half() { return {.relative = 2e-2, .absolute = 1e-4}; }
};

struct Verdict {
    /// `NotVerified` is a check that could not run, or could not have failed.
    enum class Kind : std::uint8_t { Verified, NotVerified, Mismatch };

    Kind kind = Kind::NotVerified;
    /// What was compared, why nothing could be, or what differs.
    Message message;

    /// For a check that the user switched off.
    static Verdict skipped();
    /// For a step's report. Throws a mismatch as an `Error`.
    Note note() const;
};

/// A value of the main graph before a change, and the one that should equal it afterwards.
struct Boundary {
    ValueId before;
    ValueId after;

    auto operator<=>(const Boundary&) const = default;
};

struct VerifyOptions {
    /// Inputs of the model before. Without any, signed random ones of several sizes are made.
    std::vector<Feeds> samples;
    /// By default `Tolerance::half()` for a model with 16-bit floats, and `Tolerance{}` for others.
    std::optional<Tolerance> tolerance;
    /// Inner values to compare besides the outputs, since a threshold further on can hide any error.
    std::vector<Boundary> boundaries;
    /// Subgraphs of the model after that have changed. Unless the inputs reach them all, nothing is verified.
    std::vector<GraphId> changedGraphs;
};

/// Compares the outputs by position. Inputs go by name, and are cast where their type has changed.
Verdict verify(const Model& before, const Model& after, const VerifyOptions& options, const Context& context);

/// The subgraphs of `after` that compute in another way than before. One whose constants are only stored in another
/// way does not: they are compared here, bit for bit.
std::vector<GraphId> changedSubgraphs(const Model& before, const Model& after);

/// For a step that should keep the outputs: compares the edited model with `before`, on the project's samples if it has
/// any. Throws on a mismatch. Where the step is not to be verified, the note says that.
Note verifyStep(const Model& before, const StepContext& context);

/// The first few of the project's samples, as inputs of `model`. None if the project has none that the model takes.
std::vector<Feeds> samplesFor(const Model& model, const StepContext& context);

/// Runs a model on some feeds. Throws an `Error` if the model does not take them.
using Trial = std::function<void(const Feeds&)>;

/// Gives `trial` a few sets of signed random inputs: of several sizes where the model leaves them open, and with the
/// values that decide its branches. Other sizes follow those that it refuses. Throws its first error if it takes none.
void tryRandomFeeds(const Model& model, const Trial& trial, Progress& progress);

/// What sets `actual` apart from `expected`, or nothing if they agree.
std::optional<Message> differenceOf(const Datum& actual, const Datum& expected, const Tolerance& tolerance);

} // namespace netsmith
