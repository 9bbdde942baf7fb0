#include "core/project/edits/Literals.h"

#include "core/Text.h"
#include "core/io/TensorFile.h"

#include <cmath>

namespace netsmith {
namespace {

template <class Number>
Tensor parseAll(const std::vector<std::string>& words, DataType type,
                std::optional<Number> (*parse)(std::string_view)) {
    std::vector<Number> numbers;
    for (const std::string& word : words) {
        const std::string lower = toLower(trimmed(word));
        std::optional<Number> number = parse(lower);
        if (lower == "true" || lower == "false") number = lower == "true" ? 1 : 0;
        if (!number) throw Error(msg("'%1' is no value of the type %2.", word, toText(type)));
        numbers.push_back(*number);
    }
    return convertExactly(Tensor::list(numbers), type);
}

Tensor repeated(const Tensor& element, const Extents& shape) {
    Tensor whole = Tensor::uninitialized(element.type(), shape);
    for (auto place = whole.mutableBytes().begin(); place != whole.mutableBytes().end();)
        place = std::ranges::copy(element.bytes(), place).out;
    return whole;
}

} // namespace

Tensor convertExactly(const Tensor& tensor, DataType type) {
    if (tensor.type() == type) return tensor;
    Tensor converted = tensor.cast(type);
    const std::vector<double> from = tensor.toVector<double>();
    const std::vector<double> to = converted.toVector<double>();
    for (std::size_t i = 0; i < from.size(); ++i)
        if (isFloat(type) ? std::isfinite(from[i]) != std::isfinite(to[i]) : from[i] != to[i])
            throw Error(msg("The value %1 does not fit the type %2.", toExactText(from[i]), toText(type)));
    return converted;
}

TensorLiteral TensorLiteral::of(const Tensor& tensor) {
    TensorLiteral literal{.type = std::string(toText(tensor.type())), .shape = tensor.shape()};
    if (tensor.type() == DataType::String)
        literal.values = tensor.strings();
    else if (!isFloat(tensor.type()))
        for (const std::int64_t value : tensor.toVector<std::int64_t>())
            literal.values.push_back(std::to_string(value));
    else
        for (const double value : tensor.toVector<double>())
            literal.values.push_back(tensor.type() == DataType::Float64 ? toExactText(value)
                                                                        : toExactText(static_cast<float>(value)));
    return literal;
}

Tensor TensorLiteral::load() const {
    if (!file.empty()) return loadTensor(file);
    const std::optional<DataType> element = parseDataType(type);
    if (!element) throw Error(msg("A tensor needs a file, or a type such as float32; '%1' is none.", type));
    if (*element == DataType::String) return Tensor::ofStrings(shape, values);
    const Tensor list =
        isFloat(*element) ? parseAll(values, *element, parseReal) : parseAll(values, *element, parseInteger);
    return list.size() == 1 ? repeated(list, shape) : list.reshaped(shape);
}

void TensorLiteral::fields(Archive& archive) {
    archive.field("file", file);
    archive.field("type", type);
    archive.field("shape", shape);
    archive.field("values", values);
}

AttributeLiteral AttributeLiteral::of(const AttributeValue& value) {
    return std::visit(
        []<class T>(const T& held) -> AttributeLiteral {
            if constexpr (std::is_same_v<T, Weight>)
                return {TensorLiteral::of(held.load())};
            else if constexpr (std::is_constructible_v<decltype(AttributeLiteral::value), T>)
                return {held};
            else
                throw Error(msg("Attributes of this type cannot be edited."));
        },
        value);
}

AttributeValue AttributeLiteral::load() const {
    return std::visit(
        []<class T>(const T& held) -> AttributeValue {
            if constexpr (std::is_same_v<T, TensorLiteral>)
                return Weight(held.load());
            else
                return held;
        },
        value);
}

void AttributeLiteral::transfer(Archive& archive) {
    constexpr std::array<std::string_view, 7> kinds{"int", "float", "string", "ints", "floats", "strings", "tensor"};
    std::size_t index = value.index();
    Archive inner = archive.choice(kinds, index);
    if (archive.reading())
        value = std::array<decltype(value), kinds.size()>{std::int64_t{},       float{},
                                                          std::string(),        std::vector<std::int64_t>(),
                                                          std::vector<float>(), std::vector<std::string>(),
                                                          TensorLiteral()}[index];
    std::visit([&](auto& held) { inner.transfer(held); }, value);
}

} // namespace netsmith
