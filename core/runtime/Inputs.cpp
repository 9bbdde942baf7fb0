#include "core/runtime/Inputs.h"

#include "core/Error.h"
#include "core/Text.h"

#include <random>

namespace netsmith {
namespace {

bool fits(const Datum& datum, const Type& type) {
    if (!type.isTensor()) return true;
    if (!datum.isTensor() || datum.tensor().type() != type.element) return false;
    return !type.shape ||
           std::ranges::equal(*type.shape, datum.tensor().shape(),
                              [](const Dim& dim, std::int64_t size) { return !dim.known() || dim.size == size; });
}

} // namespace

InputList::InputList(const Model& model) {
    for (const Port& port : model[mainGraph].inputs)
        if (model.isInput(port.value)) m_inputs.push_back({port.value, model[port.value].name, port.type});
}

const InputList::Input& InputList::operator[](std::string_view name) const {
    if (const auto found = std::ranges::find(m_inputs, name, &Input::name); found != m_inputs.end()) return *found;
    std::vector<std::string> names;
    std::ranges::transform(m_inputs, std::back_inserter(names), &Input::name);
    throw Error(msg("The model has no input '%1'. Its inputs are %2.", name, quotedList(names)));
}

void InputList::check(const Feeds& feeds) const {
    for (const auto& [name, datum] : feeds)
        if (const Type& type = (*this)[name].type; !fits(datum, type))
            throw Error(msg("The input '%1' takes %2, but was given %3.", name, toText(type), toText(datum.type())));
    for (const Input& input : m_inputs)
        if (!feeds.contains(input.name) && input.type.kind != Type::Kind::Optional)
            throw Error(msg("Nothing was given for the input '%1', which takes %2.", input.name, toText(input.type)));
}

Tensor randomTensor(DataType type, const Extents& shape, std::uint32_t seed) {
    if (type == DataType::String) return {type, shape};
    std::mt19937 random(seed);
    if (isFloat(type)) {
        Tensor tensor = Tensor::uninitialized(DataType::Float32, shape);
        std::normal_distribution<float> normal;
        std::ranges::generate(tensor.mutableValues<float>(), [&] { return normal(random); });
        return tensor.cast(type);
    }
    const unsigned range = type == DataType::UInt8 || type == DataType::Int8 ? 256 : 2;
    Tensor tensor = Tensor::uninitialized(DataType::UInt8, shape);
    std::ranges::generate(tensor.mutableValues<std::uint8_t>(), [&] { return random() % range; });
    return tensor.cast(type);
}

Feeds randomFeeds(const Model& model, const RandomInputs& settings) {
    const InputList list(model);
    Feeds feeds;
    std::uint32_t seed = settings.seed * 1000;
    for (const auto& [name, shape] : settings.shapes)
        feeds[name] = randomTensor(list[name].type.element, shape, seed++);
    for (const auto& [value, name, type] : list.inputs()) {
        if (feeds.contains(name)) continue;
        if (!type.isTensor() || !type.shape)
            throw Error(msg("No values can be made up for the input '%1', which takes %2.", name, toText(type)));
        // The open first axis of a channels-last image is its height.
        const bool isImage = type.shape->size() == 3 && type.element == DataType::UInt8;
        Extents shape;
        for (const Dim& dim : *type.shape) {
            const std::int64_t open = shape.empty() && !isImage ? settings.batch : settings.size;
            shape.push_back(dim.known() ? dim.size : open);
        }
        feeds[name] = randomTensor(type.element, shape, seed++);
    }
    list.check(feeds);
    return feeds;
}

} // namespace netsmith
