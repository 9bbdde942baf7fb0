#pragma once

#include "core/processing/Answer.h"
#include "core/project/Step.h"
#include "core/quantize/Method.h"

namespace netsmith {

/// A figure of the float model, and the same one of the quantized model.
struct BeforeAfter {
    double before = 0;
    double after = 0;
};

/// How a quantized model compares with the float one. Both ran in ONNX Runtime with its default options.
struct Fidelity {
    std::size_t samples = 0;
    Answer::Kind answers = Answer::Kind::None;
    /// From 0 to 1. Nothing without a decoder, or if neither model found anything.
    std::optional<double> agreement;
    /// Its standard error.
    double agreementError = 0;
    /// Of the network's worst output, in decibels. Nothing if none is a float tensor with any signal in it.
    std::optional<double> sqnr;
    /// The median of a run.
    BeforeAfter ms;
    /// The main metric on labelled data, from 0 to 1, and what it is called.
    std::optional<BeforeAfter> accuracy;
    Message metric;
    /// How much worse that has become.
    double accuracyDrop = 0;
    /// The samples on which the float model gave NaN or infinity.
    std::vector<std::filesystem::path> unusable;
};

/// What the user asks of the result, in percent. Missing either is a failure.
struct Budget {
    std::optional<double> minAgreement;
    /// In points of the main metric on labelled data.
    std::optional<double> maxDrop;
};

/// How every quantization ends.
struct QuantizeVerdict {
    enum class Outcome : std::uint8_t { Good, NotVerified, Degraded, MissedBudget, Collapsed };

    Outcome outcome = Outcome::NotVerified;
    Fidelity fidelity;
    Budget budget;
    /// False if the samples were too few to keep any out of calibration, or were made up.
    bool heldOut = false;
    BeforeAfter weightBytes;
    /// Shares of the model's MACs, from 0 to 1.
    double share8 = 0;
    double share16 = 0;
    std::vector<NodeId> quantizedLayers;
    /// Those that recovery raised to float or to 16 bits.
    std::vector<NodeId> raisedLayers;
    std::vector<std::string> raisedNames;
    Method method = Method::MinMax;
    std::vector<std::filesystem::path> calibrationFiles;
    std::vector<std::filesystem::path> heldOutFiles;
    /// Left out, because they gave NaN or infinity.
    std::vector<std::filesystem::path> unusableFiles;

    bool failed() const { return outcome >= Outcome::MissedBudget; }
    /// One sentence on the answers.
    Message summary() const;
    /// The summary, then the figures.
    Report notes() const;
};

/// "good", "not verified", "degraded", "missed budget" or "collapsed".
std::string_view toText(QuantizeVerdict::Outcome outcome);
QuantizeVerdict::Outcome outcomeOf(const Fidelity& fidelity, const Budget& budget);

} // namespace netsmith
