#include "core/quantize/Equalize.h"

#include "core/io/Archive.h"
#include "core/quantize/Weights.h"

#include <cmath>
#include <numeric>

namespace netsmith::quant {
namespace {

// Factors are whole powers of the fourth root of two, so that the model's metadata can hold each in one letter.
constexpr std::string_view metadataKey = "netsmith.equalized";
constexpr double stepsPerOctave = 4;
constexpr int largestExponent = 24;
constexpr char letterOfOne = 'P';

float factorOf(int exponent) {
    return static_cast<float>(std::exp2(exponent / stepsPerOctave));
}

/// Notes how each channel's size compares with the mean among `sizes`, where that is the most so far.
void noteRelative(const std::vector<double>& sizes, const std::vector<int>& channels, std::vector<double>& largest) {
    const double mean = std::accumulate(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(sizes.size());
    if (sizes.size() != channels.size() || !(mean > 0)) return;
    for (std::size_t i = 0; i < sizes.size(); ++i)
        largest[channels[i]] = std::max(largest[channels[i]], sizes[i] / mean);
}

/// The root mean square of a layer's weights, by output and by input channel, once they are scaled.
struct WeightSizes {
    std::vector<double> rows;
    std::vector<double> columns;

    WeightSizes(const LayerWeights& weights, const std::vector<float>& output, const std::vector<float>& input,
                bool perChannel)
        : rows(weights.rows()), columns(weights.inputChannels()) {
        std::vector<double> squares(weights.columns() / weights.taps());
        for (std::int64_t row = 0; row < weights.rows(); ++row) {
            const std::int64_t first = weights.firstChannel(row);
            for (std::size_t i = 0; i < squares.size(); ++i) {
                const auto taps = weights.row(row).subspan(i * weights.taps(), weights.taps());
                const double factor = output[row] / input[first + i];
                squares[i] = std::inner_product(taps.begin(), taps.end(), taps.begin(), 0.0) * factor * factor;
                rows[row] += squares[i];
            }
            for (std::size_t i = 0; i < squares.size() && rows[row] > 0; ++i)
                columns[first + i] += squares[i] / (perChannel ? rows[row] : 1);
        }
        for (std::vector<double>* sizes : {&rows, &columns})
            for (double& size : *sizes)
                size = std::sqrt(size);
    }
};

std::vector<float> factorsOf(const std::vector<int>& channels, std::int64_t size, const std::vector<float>& factors) {
    std::vector<float> result(size, 1);
    for (std::size_t i = 0; i < channels.size(); ++i)
        result[i] = factors[channels[i]];
    return result;
}

} // namespace

Equalizer::Equalizer(const Network& network) : m_network(network) {
    const Model& model = network.model();
    DisjointSets sets;
    sets.add(1);
    std::vector<ValueId> blocked = model.outputs();
    for (const NodeId id : network.nodes())
        if (Channels channels = channelsAfter(id, sets, blocked); !channels.empty())
            m_channels[model[id].output()] = std::move(channels);
    for (const ValueId value : blocked)
        for (const int channel : channelsOf(value))
            sets.unite(channel, 0);
    for (auto& [value, channels] : m_channels)
        for (int& channel : channels)
            channel = sets.find(channel) == sets.find(0) ? 0 : sets.find(channel);
    std::erase_if(m_channels, [](const auto& entry) { return std::ranges::max(entry.second) == 0; });
    m_count = sets.size();
}

const Equalizer::Channels& Equalizer::channelsOf(ValueId value) const {
    static const Channels none;
    const auto found = m_channels.find(value);
    return found != m_channels.end() ? found->second : none;
}

Equalizer::Channels Equalizer::channelsAfter(NodeId id, DisjointSets& sets, std::vector<ValueId>& blocked) const {
    const Model& model = m_network.model();
    const Shapes& shapes = m_network.shapes();
    const Node& node = model[id];
    const Type& output = shapes[node.output()];
    const std::int64_t count = output.rank() >= 2 ? (*output.shape)[1].size : -1;
    const auto lendsChannels = [&](ValueId input) {
        return std::ssize(channelsOf(input)) == count && shapes[input].rank() == output.rank();
    };

    if (m_network.role(id) == Role::Layer && node.is("Gemm")) return {};
    if (m_network.role(id) == Role::Layer && node.is("Conv")) {
        Channels channels(model.constant(node.input(1))->shape().front());
        std::iota(channels.begin(), channels.end(), sets.add(static_cast<int>(channels.size())));
        return channels;
    }
    const bool commutes = isAnyOf(node, {"AveragePool", "GlobalAveragePool", "LeakyRelu", "MaxPool", "Relu"});
    const bool flattens = node.is("Flatten") && node.integer("axis", 1) == 1;
    if ((commutes || flattens) && std::ssize(channelsOf(node.input(0))) == count) return channelsOf(node.input(0));
    if (node.is("Add") && std::ranges::all_of(node.inputs, lendsChannels)) {
        for (std::int64_t i = 0; i < count; ++i)
            sets.unite(channelsOf(node.input(0))[i], channelsOf(node.input(1))[i]);
        return channelsOf(node.input(0));
    }
    if (node.is("Mul") && lendsChannels(node.input(0)) && channelsOf(node.input(1)).empty())
        return channelsOf(node.input(0));
    if (node.is("Mul") && lendsChannels(node.input(1)) && channelsOf(node.input(0)).empty())
        return channelsOf(node.input(1));
    if (node.is("Concat") && node.integer("axis", 0) == 1) {
        Channels channels;
        for (const ValueId input : node.inputs)
            channels.insert(channels.end(), channelsOf(input).begin(), channelsOf(input).end());
        if (std::ssize(channels) == count) return channels;
    }
    for (const ValueId input : model.dependencies(id))
        blocked.push_back(input);
    return {};
}

std::map<ValueId, int> Equalizer::scalable(std::map<ValueId, int> tensors) const {
    std::erase_if(tensors, [&](const auto& entry) { return !m_channels.contains(entry.first); });
    return tensors;
}

std::vector<int> Equalizer::exponents(const StatisticsMap& statistics, const Progress& progress) const {
    // A channel that the samples hardly woke may be larger in use.
    constexpr double leastSize = 1.0 / 64;
    const bool perChannel = m_network.scheme().perChannel;
    const Model& model = m_network.model();
    std::vector<float> factors(m_count, 1);
    // With one scale for all weights, a layer's rows depend on the factors before it, so those are refined in turn.
    for (int round = 0; round < (perChannel ? 1 : 5); ++round) {
        std::vector<double> made(m_count);
        std::vector<double> read(m_count);
        for (const auto& [value, seen] : statistics) {
            std::vector<double> sizes;
            sizes.reserve(seen.channels.size());
            for (const Moments& channel : seen.channels)
                sizes.push_back(channel.range.magnitude());
            if (perChannel) noteRelative(sizes, channelsOf(value), made);
        }
        for (const NodeId layer : m_network.layers()) {
            progress.check();
            const Channels& input = channelsOf(model[layer].input(0));
            const Channels& output = channelsOf(model[layer].output());
            if (input.empty() && (output.empty() || perChannel)) continue;
            const LayerWeights weights(model, model[layer]);
            const WeightSizes sizes(weights, factorsOf(output, weights.rows(), factors),
                                    factorsOf(input, weights.inputChannels(), factors), perChannel);
            if (!perChannel) noteRelative(sizes.rows, output, made);
            if (!perChannel || weights.columns() > weights.taps()) noteRelative(sizes.columns, input, read);
        }
        for (int i = 1; i < m_count; ++i) {
            if (made[i] == 0) continue;
            // A depthwise reader with a scale for each row takes any factor at no cost.
            const double source = std::max(made[i], leastSize);
            factors[i] *= static_cast<float>(read[i] > 0 ? std::sqrt(read[i] / source) : std::pow(source, -0.8));
        }
    }
    std::vector<int> result;
    result.reserve(factors.size());
    for (const float factor : factors)
        result.push_back(
            std::clamp<int>(std::lround(std::log2(factor) * stepsPerOctave), -largestExponent, largestExponent));
    return result;
}

bool Equalizer::rescale(Editor& editor, NodeId layer, const std::vector<float>& factors) const {
    const Model& model = m_network.model();
    const Node& node = model[layer];
    if (channelsOf(node.input(0)).empty() && channelsOf(node.output()).empty()) return false;
    const LayerWeights weights(model, node);
    const std::vector<float> input = factorsOf(channelsOf(node.input(0)), weights.inputChannels(), factors);
    const std::vector<float> output = factorsOf(channelsOf(node.output()), weights.rows(), factors);

    Tensor matrix = Tensor::uninitialized(DataType::Float32, {weights.rows(), weights.columns()});
    float* scaled = matrix.mutableValues<float>().data();
    std::vector<float> bias = weights.bias();
    for (std::int64_t row = 0; row < weights.rows(); ++row) {
        const float* exact = weights.row(row).data();
        for (std::int64_t i = 0; i < weights.columns() / weights.taps(); ++i) {
            const float factor = output[row] / input[weights.firstChannel(row) + i];
            for (std::int64_t tap = 0; tap < weights.taps(); ++tap)
                *scaled++ = *exact++ * factor;
        }
        if (!bias.empty()) bias[row] *= output[row];
    }
    const auto replace = [&](std::size_t slot, const Tensor& values) {
        editor.setInput(layer, slot, editor.addWeight(model[node.input(slot)].name + "_equalized", values));
        editor.sweep({node.input(slot)});
    };
    replace(1, weights.inNodeOrder(matrix));
    if (!bias.empty()) replace(2, Tensor::list(bias));
    return true;
}

int Equalizer::apply(Editor& editor, const StatisticsMap& statistics, const Progress& progress) const {
    const std::vector<int> powers = exponents(statistics, progress);
    std::vector<float> factors;
    std::ranges::transform(powers, std::back_inserter(factors), factorOf);
    int changed = 0;
    for (const NodeId layer : m_network.layers())
        changed += rescale(editor, layer, factors) ? 1 : 0;

    std::map<std::string, std::string> letters;
    for (const auto& [value, channels] : m_channels)
        for (const int channel : channels)
            letters[m_network.model()[value].name] += static_cast<char>(letterOfOne + powers[channel]);
    editor.changeInfo([&](ModelInfo& info) { info.setMetadata(metadataKey, toYaml(Archive::write(letters))); });
    return changed;
}

std::map<std::string, std::vector<float>> equalizationFactors(const Model& model) {
    std::map<std::string, std::string> letters;
    if (const std::string* text = model.info().findMetadata(metadataKey)) Archive::read(parseYaml(*text), letters);
    std::map<std::string, std::vector<float>> factors;
    for (const auto& [name, channels] : letters)
        for (const char letter : channels)
            factors[name].push_back(factorOf(letter - letterOfOne));
    return factors;
}

} // namespace netsmith::quant
