#pragma once

#include "core/graph/Model.h"

// What ONNX's schemas say of each operator.

namespace netsmith {

struct OperatorInfo {
    struct Parameter {
        enum class Arity : std::uint8_t { Single, Optional, Variadic };

        std::string name;
        std::string doc;
        Arity arity = Arity::Single;
        /// Such as "tensor(float)".
        std::vector<std::string> types;
    };
    struct AttributeInfo {
        std::string name;
        std::string doc;
        bool required = false;
        bool hasDefault = false;
        /// The default, or else an empty value of the right type.
        AttributeValue value;
    };

    std::string name;
    std::string domain;
    /// The opset in which this form of the operator appeared.
    int sinceVersion = 0;
    /// Markdown.
    std::string doc;
    std::vector<Parameter> inputs;
    std::vector<Parameter> outputs;
    std::vector<AttributeInfo> attributes;

    /// The formal name of an input, such as "W". Empty past the last one.
    std::string_view inputName(std::size_t slot) const;
    const AttributeInfo* attribute(std::string_view attributeName) const;
};

/// Null if ONNX has no such operator in that opset. The result lives as long as the program. Safe from any thread.
const OperatorInfo* findOperator(std::string_view op, std::int64_t opset, std::string_view domain = {});
const OperatorInfo* findOperator(const Model& model, const Node& node);

/// The standard operators of an opset, sorted.
std::vector<std::string> operatorNames(std::int64_t opset);
/// The newest standard opset that ONNX knows.
std::int64_t newestOpset();
/// The lowest IR version that a model with these opsets may have.
std::int64_t irVersionFor(const Opsets& opsets);

} // namespace netsmith
