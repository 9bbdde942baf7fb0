#pragma once

#include "core/graph/DataType.h"

#include <optional>
#include <string>
#include <vector>

namespace netsmith {

/// The sizes of a tensor that exists.
using Extents = std::vector<std::int64_t>;

/// The product of the sizes. Throws if one is negative or if it overflows.
std::int64_t elementCount(const Extents& extents);

/// Steps an index to the next element in row-major order, and from the last one to the first.
void advanceIndex(Extents& index, const Extents& extents);

/// One axis of a shape: a size, a symbol such as "batch" or "49*batch", or unknown.
/// Inference gives unknown sizes symbols that contain '?', to track which are equal. Those are never shown or saved.
struct Dim {
    std::int64_t size = -1;
    std::string symbol;

    Dim() = default;
    Dim(std::int64_t size) : size(size) {}
    Dim(std::string symbol) : symbol(std::move(symbol)) {}

    bool known() const { return size >= 0; }
    bool named() const { return !symbol.empty() && !symbol.contains('?'); }
    /// Whether both are certain to have one size at run time.
    bool provablyEquals(const Dim& other) const { return *this == other && (known() || !symbol.empty()); }
    bool operator==(const Dim&) const = default;
};

using Shape = std::vector<Dim>;

/// What a value holds, as far as it is known.
struct Type {
    enum class Kind : std::uint8_t { Unknown, Tensor, SparseTensor, Sequence, Map, Optional };

    Kind kind = Kind::Unknown;
    /// A tensor's elements, or a map's keys.
    DataType element = DataType::Undefined;
    /// Nothing if even the rank is unknown.
    std::optional<Shape> shape;
    /// One entry: what a sequence, a map or an optional holds.
    std::vector<Type> inner;

    static Type tensor(DataType element, std::optional<Shape> shape = std::nullopt);
    static Type tensor(DataType element, const Extents& extents);

    bool known() const { return kind != Kind::Unknown; }
    bool isTensor() const { return kind == Kind::Tensor; }
    std::optional<int> rank() const;
    /// Nothing unless every size is known.
    std::optional<Extents> extents() const;
    /// Without the symbols that inference made up.
    Type published() const;

    bool operator==(const Type&) const = default;
};

std::string toText(const Dim& dim);
/// "1×3×224×224", with "?" for an unknown size.
std::string toText(const Shape& shape, std::string_view separator = "×");
std::string toText(const Extents& extents, std::string_view separator = "×");
/// "float32[1,3,224,224]", "sequence<int64[?]>".
std::string toText(const Type& type);

/// Reads "1x3x224x224", "batch,3,?,?" or "[1, 3]"; "[]" is a scalar. Throws on anything else.
Shape parseShape(std::string_view text);

} // namespace netsmith
