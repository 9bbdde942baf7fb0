#pragma once

#include "core/graph/Parts.h"
#include "core/io/Archive.h"

// Tensors and attribute values as a step stores them.

namespace netsmith {

/// Casts, and throws if a value does not fit. Only floats may round.
Tensor convertExactly(const Tensor& tensor, DataType type);

/// A tensor in a file (.npy or .pb), or spelled out.
struct TensorLiteral {
    std::filesystem::path file;
    std::string type;
    Extents shape;
    /// As text, so that every type keeps its exact values. A single one fills the whole shape.
    std::vector<std::string> values;

    static TensorLiteral of(const Tensor& tensor);
    Tensor load() const;
    void fields(Archive& archive);
};

/// A number, a text, a list of those, or a tensor, stored with its type: `{ints: [1, 1]}`.
struct AttributeLiteral {
    std::variant<std::int64_t, float, std::string, std::vector<std::int64_t>, std::vector<float>,
                 std::vector<std::string>, TensorLiteral>
        value;

    /// Throws for graphs, types and lists of tensors.
    static AttributeLiteral of(const AttributeValue& value);
    AttributeValue load() const;
    void transfer(Archive& archive);
};

using AttributeLiterals = std::map<std::string, AttributeLiteral>;

} // namespace netsmith
