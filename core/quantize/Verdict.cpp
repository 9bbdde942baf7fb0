#include "core/quantize/Verdict.h"

#include "core/Text.h"

namespace netsmith {
namespace {

using Rating = QuantizeVerdict::Outcome;

constexpr double goodAgreement = 0.95;
constexpr double collapsedAgreement = 0.6;
/// A shortfall within this many standard errors may be the luck of the samples.
constexpr double samplingAllowance = 1.64;
constexpr double goodSqnr = 15;
constexpr double collapsedSqnr = 8;

std::string percent(double share) {
    return toFixedText(100 * share, 1) + "%";
}

Message agreeing(Answer::Kind kind) {
    switch (kind) {
    case Answer::Kind::Classes: return msg("top classes");
    case Answer::Kind::Boxes: return msg("boxes");
    case Answer::Kind::Mask: return msg("masks");
    case Answer::Kind::Text: return msg("strings");
    default: return msg("pixels");
    }
}

Message evidenceOf(const QuantizeVerdict& verdict) {
    const Fidelity& fidelity = verdict.fidelity;
    const Message samples = verdict.heldOut ? msg("%1 samples kept out of calibration", fidelity.samples)
                            : verdict.calibrationFiles.empty() ? msg("%1 made-up inputs", fidelity.samples)
                                                               : msg("the %1 calibration samples", fidelity.samples);
    if (fidelity.agreement)
        return msg("%1 of the %2 agree with float, on %3.", percent(*fidelity.agreement), agreeing(fidelity.answers),
                   samples);
    if (!fidelity.sqnr) return msg("The outputs gave nothing to compare, on %1.", samples);
    const Message reason = fidelity.answers == Answer::Kind::None ? msg("no processing decodes the outputs")
                                                                  : msg("neither model found anything");
    return msg("The outputs have an SQNR of %1 dB, on %2. This rests on tensor similarity alone, since %3.",
               toFixedText(*fidelity.sqnr, 1), samples, reason);
}

bool missesAgreement(const Fidelity& fidelity, const Budget& budget) {
    return budget.minAgreement && 100 * fidelity.agreement.value_or(-1) < *budget.minAgreement - 1e-9;
}

} // namespace

std::string_view toText(QuantizeVerdict::Outcome outcome) {
    constexpr std::array<std::string_view, 5> names{"good", "not verified", "degraded", "missed budget", "collapsed"};
    return names[static_cast<std::size_t>(outcome)];
}

Rating outcomeOf(const Fidelity& fidelity, const Budget& budget) {
    if (fidelity.agreement ? *fidelity.agreement < collapsedAgreement
                           : fidelity.sqnr.value_or(collapsedSqnr) < collapsedSqnr)
        return Rating::Collapsed;
    if (missesAgreement(fidelity, budget) || (budget.maxDrop && 100 * fidelity.accuracyDrop > *budget.maxDrop + 1e-9))
        return Rating::MissedBudget;
    if (budget.minAgreement || budget.maxDrop) return Rating::Good;
    if (fidelity.agreement)
        return *fidelity.agreement + samplingAllowance * fidelity.agreementError >= goodAgreement ? Rating::Good
                                                                                                  : Rating::Degraded;
    if (!fidelity.sqnr) return Rating::NotVerified;
    return *fidelity.sqnr >= goodSqnr ? Rating::Good : Rating::Degraded;
}

Message QuantizeVerdict::summary() const {
    Message evidence = evidenceOf(*this);
    switch (outcome) {
    case Rating::Good: return evidence;
    case Rating::NotVerified: return msg("Not verified. %1", evidence);
    case Rating::Degraded: return msg("The model has lost accuracy. %1", evidence);
    case Rating::Collapsed: return msg("The quantized model has collapsed. %1", evidence);
    case Rating::MissedBudget: break;
    }
    if (missesAgreement(fidelity, budget))
        return msg("The budget of %1% agreement was missed. %2", *budget.minAgreement, evidence);
    return msg("The budget of %1 points was missed: %2 went from %3 to %4.", budget.maxDrop.value(), fidelity.metric,
               percent(fidelity.accuracy.value().before), percent(fidelity.accuracy.value().after));
}

Report QuantizeVerdict::notes() const {
    const Note::Kind kind = outcome == Rating::Good          ? Note::Kind::Verified
                            : outcome == Rating::NotVerified ? Note::Kind::NotVerified
                                                             : Note::Kind::Warning;
    Report report{{kind, summary()}};
    const auto inform = [&](Message message, std::vector<NodeId> nodes = {}) {
        report.push_back({Note::Kind::Info, std::move(message), std::move(nodes)});
    };
    if (fidelity.accuracy)
        inform(msg("%1 on the labelled images: %2 in float, %3 quantized.", fidelity.metric,
                   percent(fidelity.accuracy->before), percent(fidelity.accuracy->after)));
    inform(share16 > 0 ? msg("%1 of the MACs are in 8 bits and %2 in 16, in %3 layers.", percent(share8),
                             percent(share16), quantizedLayers.size())
                       : msg("%1 of the MACs are in 8 bits, in %2 layers.", percent(share8), quantizedLayers.size()),
           quantizedLayers);
    if (!raisedLayers.empty()) inform(msg("Raised to keep the accuracy: %1.", quotedList(raisedNames)), raisedLayers);
    inform(msg("The weights go from %1 to %2.", toByteText(weightBytes.before), toByteText(weightBytes.after)));
    inform(msg("A run goes from %1 ms to %2 ms, measured in ONNX Runtime on this machine.",
               toText(fidelity.ms.before, 3), toText(fidelity.ms.after, 3)));
    if (!unusableFiles.empty()) {
        std::vector<std::string> names;
        names.reserve(unusableFiles.size());
        for (const std::filesystem::path& file : unusableFiles)
            names.push_back(file.filename().string());
        report.push_back(
            {Note::Kind::Warning, msg("Left out, because they give NaN or infinity: %1.", quotedList(names))});
    }
    return report;
}

} // namespace netsmith
