#include "core/quantize/Scheme.h"

#include "core/Text.h"
#include "core/io/Archive.h"

#include <algorithm>

namespace netsmith {
namespace {

constexpr Encoding unsignedSymmetric{.symmetric = true};
constexpr Encoding signedSymmetric{.isSigned = true, .symmetric = true};

const std::vector<std::pair<std::string, Scheme>>& builtInSchemes() {
    static const std::vector<std::pair<std::string, Scheme>> schemes{
        {std::string(Scheme::defaultName), {.fineWeights = unsignedSymmetric}},
        {"int8-fast", {}},
        {"uint8", {.weights = unsignedSymmetric}},
        {"int8-mixed", {.fineWeights = unsignedSymmetric, .raiseTo = LayerPrecision::Int16}},
        {"symmetric", {.activations = unsignedSymmetric, .weights = unsignedSymmetric, .perChannel = false}},
        {"power-of-two",
         {.activations = unsignedSymmetric, .weights = unsignedSymmetric, .perChannel = false, .powerOfTwo = true}},
        {"a16w8", {.activations = {.bits = 16}, .weights = signedSymmetric}},
        {"dynamic",
         {.dynamic = true,
          .fineWeights = unsignedSymmetric,
          .layers = {"Gemm", "MatMul"},
          .rescaling = {},
          .sharing = {}}},
    };
    return schemes;
}

void requireAmong(Archive& archive, const std::vector<std::string>& given, const std::vector<std::string>& known) {
    for (const std::string& op : given)
        if (!std::ranges::contains(known, op))
            archive.fail(msg("'%1' cannot be quantized in that way. Choose from: %2.", op, join(known)));
}

void validate(const Scheme& scheme, Archive& archive) {
    if (!scheme.weights.symmetric || (scheme.fineWeights && !scheme.fineWeights->symmetric))
        archive.fail(msg("Weights must be symmetric."));
    if (scheme.raiseTo == LayerPrecision::Int8) archive.fail(msg("'raise_to' must be 'int16' or 'float'."));
    if (scheme.raiseTo == LayerPrecision::Int16 && (scheme.dynamic || scheme.activations.bits == 16))
        archive.fail(msg("Only a static 8-bit scheme can raise layers to 16 bits. Set 'raise_to' to 'float'."));
    if (scheme.dynamic && (scheme.activations != Encoding{} || scheme.weights.bits != 8 ||
                           scheme.fineWeights.value_or(scheme.weights).bits != 8 || scheme.powerOfTwo))
        archive.fail(msg("A dynamic scheme needs asymmetric uint8 activations, 8-bit weights and free scales."));
    const Scheme widest;
    std::vector<std::string> between = widest.rescaling;
    between.insert(between.end(), widest.sharing.begin(), widest.sharing.end());
    between.insert(between.end(), {"DepthToSpace", "HardSigmoid", "HardSwish", "SpaceToDepth", "Sub", "Tanh"});
    requireAmong(archive, scheme.layers, widest.layers);
    requireAmong(archive, scheme.rescaling, between);
    requireAmong(archive, scheme.sharing, between);
}

} // namespace

std::span<const std::string_view> namesOf(LayerPrecision /*unused*/) {
    static constexpr std::array<std::string_view, 3> names{"int8", "int16", "float"};
    return names;
}

DataType Encoding::type() const {
    if (bits == 8) return isSigned ? DataType::Int8 : DataType::UInt8;
    return isSigned ? DataType::Int16 : DataType::UInt16;
}

void Encoding::fields(Archive& archive) {
    if (archive.reading()) steps = 0;
    archive.field("bits", bits);
    archive.field("signed", isSigned);
    archive.field("symmetric", symmetric);
    archive.field("steps", steps, 0);
    if (bits != 8 && bits != 16) archive.fail(msg("'bits' must be 8 or 16, not %1.", bits));
    if (steps < 0 || steps > highest() - middle())
        archive.fail(msg("'steps' must be from 1 to %1, not %2.", highest() - middle(), steps));
}

bool Scheme::maySaturate() const {
    const auto overflows = [](const Encoding& encoding) {
        return encoding.type() == DataType::Int8 && encoding.stepsFromZero() > Scheme().weights.steps;
    };
    return activations.bits == 8 && (overflows(weights) || overflows(fineWeights.value_or(weights)));
}

void Scheme::fields(Archive& archive) {
    archive.field("dynamic", dynamic, false);
    archive.field("activations", activations);
    archive.field("weights", weights);
    archive.field("fine_weights", fineWeights);
    archive.field("per_channel", perChannel);
    archive.field("power_of_two", powerOfTwo, false);
    archive.field("raise_to", raiseTo);
    archive.field("layers", layers);
    archive.field("rescaling", rescaling);
    archive.field("sharing", sharing);
    archive.field("max_opset", maxOpset, 0);
    validate(*this, archive);
}

std::vector<std::string> schemeNames() {
    std::vector<std::string> names;
    for (const auto& [name, scheme] : builtInSchemes())
        names.push_back(name);
    return names;
}

Scheme loadScheme(const std::string& nameOrFile) {
    for (const auto& [name, scheme] : builtInSchemes())
        if (name == toLower(nameOrFile)) return scheme;
    if (!std::filesystem::is_regular_file(nameOrFile))
        throw Error(msg("'%1' is neither a scheme nor a YAML file. Choose from: %2.", nameOrFile, join(schemeNames())));
    return readSettings<Scheme>(nameOrFile);
}

} // namespace netsmith
