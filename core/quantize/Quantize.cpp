#include "core/quantize/Quantize.h"

#include "core/processing/Processing.h"
#include "core/quantize/Flow.h"

namespace netsmith {
namespace {

/// For a setting that is one of `names`, or else a file, which is then stored relative to the project.
void nameOrFile(Archive& archive, std::string_view key, std::string& value, const std::vector<std::string>& names) {
    const bool isName = value.empty() || std::ranges::contains(names, value);
    std::string name = isName ? value : "";
    std::filesystem::path file = isName ? "" : value;
    archive.field(key, name);
    archive.field(std::string(key) + "_file", file);
    value = file.empty() ? name : file.string();
}

} // namespace

void Pin::fields(Archive& archive) {
    archive.required("node", node);
    archive.required("precision", precision);
}

void Quantize::fields(Archive& archive) {
    const Quantize usual;
    archive.field("calibration", calibration);
    nameOrFile(archive, "processing", processing, presetNames());
    archive.field("samples", samples);
    archive.field("seed", seed);
    nameOrFile(archive, "scheme", scheme, schemeNames());
    archive.field("method", method);
    archive.field("percentile", percentile, usual.percentile);
    archive.field("recovery", recovery, true);
    archive.field("adaround", adaRound, false);
    archive.field("pins", pins);
    archive.field("min_agreement", budget.minAgreement);
    archive.field("max_drop", budget.maxDrop);
    archive.field("validation", validation);
    archive.field("truth", truth);
    archive.field("target", target, usual.target);
}

void Quantize::validate() const {
    const auto isPercentage = [](std::optional<double> value) { return !value || (*value >= 0 && *value <= 100); };
    if (samples < 1) throw Error(msg("The number of samples must be at least 1, not %1.", samples));
    if (!(percentile > 50 && percentile <= 100))
        throw Error(msg("The percentile must be above 50 and at most 100, not %1.", percentile));
    if (!isPercentage(budget.minAgreement) || !isPercentage(budget.maxDrop))
        throw Error(msg("A budget is in percent, from 0 to 100."));
    if (validation.empty() && (budget.maxDrop || !truth.empty()))
        throw Error(msg("Accuracy is measured on labelled images. Name their folder as the validation set."));
}

Message Quantize::title() const {
    return msg("Quantize (%1)", std::filesystem::path(scheme).stem());
}

Report Quantize::apply(const StepContext& context) const {
    validate();
    if (const NodeId node = findQuantizedNode(context.model()))
        throw Error(msg("The model is quantized already: it has the %1 '%2'. Start from its float form.",
                        context.model()[node].op, context.model().displayName(node)),
                    node);
    Report remarks;
    const QuantizeVerdict verdict = quant::runFlow(*this, context, remarks);
    if (onVerdict) onVerdict(verdict);
    if (verdict.failed())
        throw Error(msg("%1 %2", verdict.summary(),
                        recovery
                            ? msg("Check that the samples and their processing suit the model, or try more samples, "
                                  "AdaRound or the scheme 'a16w8'.")
                            : msg("Turn recovery on.")));
    Report report = verdict.notes();
    report.insert(report.end(), remarks.begin(), remarks.end());
    return report;
}

NodeId findQuantizedNode(const Model& model) {
    for (const NodeId id : model.allNodes()) {
        const std::string& op = model[id].op;
        if (op == "DequantizeLinear" || op.starts_with("QLinear") || op == "ConvInteger" ||
            op.starts_with("MatMulInteger"))
            return id;
    }
    return {};
}

} // namespace netsmith
