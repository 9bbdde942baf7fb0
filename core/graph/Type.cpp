#include "core/graph/Type.h"

#include "core/Error.h"
#include "core/Text.h"

#include <algorithm>
#include <limits>

namespace netsmith {

std::int64_t elementCount(const Extents& extents) {
    // Leaves room to count the bits of the widest type.
    constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max() / 256;
    std::int64_t count = 1;
    for (const std::int64_t size : extents) {
        if (size < 0 || (size > 0 && count > largest / size))
            throw Error(msg("No tensor can have the shape %1.", toText(extents)));
        count *= size;
    }
    return count;
}

void advanceIndex(Extents& index, const Extents& extents) {
    for (std::size_t axis = extents.size(); axis-- > 0;) {
        if (++index[axis] < extents[axis]) return;
        index[axis] = 0;
    }
}

Type Type::tensor(DataType element, std::optional<Shape> shape) {
    return {.kind = Kind::Tensor, .element = element, .shape = std::move(shape)};
}

Type Type::tensor(DataType element, const Extents& extents) {
    return tensor(element, Shape(extents.begin(), extents.end()));
}

std::optional<int> Type::rank() const {
    if (!shape) return std::nullopt;
    return static_cast<int>(shape->size());
}

std::optional<Extents> Type::extents() const {
    if (!shape || !std::ranges::all_of(*shape, &Dim::known)) return std::nullopt;
    Extents sizes(shape->size());
    std::ranges::transform(*shape, sizes.begin(), &Dim::size);
    return sizes;
}

Type Type::published() const {
    Type result = *this;
    if (result.shape)
        for (Dim& dim : *result.shape)
            if (!dim.named()) dim.symbol.clear();
    for (Type& held : result.inner)
        held = held.published();
    return result;
}

std::string toText(const Dim& dim) {
    if (dim.known()) return std::to_string(dim.size);
    return dim.named() ? dim.symbol : "?";
}

std::string toText(const Shape& shape, std::string_view separator) {
    std::string text;
    for (const Dim& dim : shape)
        text.append(text.empty() ? "" : separator).append(toText(dim));
    return text;
}

std::string toText(const Extents& extents, std::string_view separator) {
    std::string text;
    for (const std::int64_t size : extents)
        text.append(text.empty() ? "" : separator).append(std::to_string(size));
    return text;
}

std::string toText(const Type& type) {
    const std::string element(toText(type.element));
    const std::string shape = type.shape ? "[" + toText(*type.shape, ",") + "]" : "";
    const std::string inner = type.inner.empty() ? "?" : toText(type.inner.front());
    switch (type.kind) {
    case Type::Kind::Tensor: return element + shape;
    case Type::Kind::SparseTensor: return "sparse<" + element + shape + ">";
    case Type::Kind::Sequence: return "sequence<" + inner + ">";
    case Type::Kind::Map: return "map<" + element + "," + inner + ">";
    case Type::Kind::Optional: return "optional<" + inner + ">";
    case Type::Kind::Unknown: break;
    }
    return "?";
}

Shape parseShape(std::string_view text) {
    const auto refuse = [&] { return Error(msg("'%1' is no shape. Write one as 1x3x224x224 or batch,3,?,?.", text)); };
    std::string sizes(trimmed(text));
    if (sizes == "[]" || sizes == "()") return {};
    if (sizes.size() > 2 && (sizes.starts_with('[') || sizes.starts_with('(')))
        sizes = sizes.substr(1, sizes.size() - 2);
    for (std::size_t at = 0; (at = sizes.find("×")) != std::string::npos;)
        sizes.replace(at, std::string_view("×").size(), ",");

    // With commas, a symbol may contain an x.
    char separator = ',';
    if (!sizes.contains(',')) separator = sizes.contains('x') ? 'x' : 'X';
    Shape shape;
    for (const std::string& part : split(sizes, separator)) {
        const std::string word(trimmed(part));
        const std::optional<std::int64_t> size = parseInteger(word);
        if (word == "?" || size == -1)
            shape.emplace_back();
        else if (size >= 0)
            shape.emplace_back(*size);
        else if (!word.empty() && (std::isalpha(static_cast<unsigned char>(word[0])) != 0 || word[0] == '_'))
            shape.emplace_back(word);
        else
            throw refuse();
    }
    if (shape.empty()) throw refuse();
    return shape;
}

} // namespace netsmith
