#include "core/graph/Operators.h"

#include "core/graph/Inference.h"
#include "core/io/Proto.h"

#include <onnx/defs/schema.h>

#include <mutex>
#include <set>

namespace netsmith {
namespace {

std::vector<OperatorInfo::Parameter> describe(const std::vector<onnx::OpSchema::FormalParameter>& formals) {
    std::vector<OperatorInfo::Parameter> parameters;
    for (const auto& formal : formals) {
        OperatorInfo::Parameter parameter{.name = formal.GetName(),
                                          .doc = formal.GetDescription(),
                                          .arity = static_cast<OperatorInfo::Parameter::Arity>(formal.GetOption())};
        for (const std::string* type : formal.GetTypes())
            parameter.types.push_back(*type);
        std::ranges::sort(parameter.types);
        parameters.push_back(std::move(parameter));
    }
    return parameters;
}

OperatorInfo describe(const onnx::OpSchema& schema) {
    OperatorInfo info{.name = schema.Name(),
                      .domain = schema.domain(),
                      .sinceVersion = schema.since_version(),
                      .doc = schema.doc() != nullptr ? schema.doc() : "",
                      .inputs = describe(schema.inputs()),
                      .outputs = describe(schema.outputs())};
    for (const auto& [name, attribute] : schema.attributes()) {
        onnx::AttributeProto value = attribute.default_value;
        const bool hasDefault = value.has_type();
        value.set_type(attribute.type);
        info.attributes.push_back({.name = name,
                                   .doc = attribute.description,
                                   .required = attribute.required,
                                   .hasDefault = hasDefault,
                                   .value = fromProto(std::move(value)).value});
    }
    std::ranges::sort(info.attributes, {}, &OperatorInfo::AttributeInfo::name);
    return info;
}

} // namespace

const onnx::OpSchema* findSchema(std::string_view op, std::int64_t opset, std::string_view domain) {
    const int version = static_cast<int>(std::clamp<std::int64_t>(opset, 0, std::numeric_limits<int>::max()));
    return onnx::OpSchemaRegistry::Schema(std::string(op), version, std::string(domain == "ai.onnx" ? "" : domain));
}

std::string_view OperatorInfo::inputName(std::size_t slot) const {
    if (slot < inputs.size()) return inputs[slot].name;
    if (!inputs.empty() && inputs.back().arity == Parameter::Arity::Variadic) return inputs.back().name;
    return {};
}

const OperatorInfo::AttributeInfo* OperatorInfo::attribute(std::string_view attributeName) const {
    const auto found = std::ranges::find(attributes, attributeName, &AttributeInfo::name);
    return found != attributes.end() ? &*found : nullptr;
}

const OperatorInfo* findOperator(std::string_view op, std::int64_t opset, std::string_view domain) {
    const onnx::OpSchema* schema = findSchema(op, opset, domain);
    if (schema == nullptr) return nullptr;
    static std::mutex mutex;
    static std::unordered_map<const onnx::OpSchema*, OperatorInfo> described;
    const std::scoped_lock lock(mutex);
    auto found = described.find(schema);
    if (found == described.end()) found = described.emplace(schema, describe(*schema)).first;
    return &found->second;
}

const OperatorInfo* findOperator(const Model& model, const Node& node) {
    return findOperator(node.op, versionOf(model.opsets(node.graph), node.domain), node.domain);
}

std::vector<std::string> operatorNames(std::int64_t opset) {
    static const std::set<std::string> everKnown = [] {
        std::set<std::string> names;
        for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas())
            if (schema.domain().empty()) names.insert(schema.Name());
        return names;
    }();
    std::vector<std::string> names;
    for (const std::string& name : everKnown)
        if (const onnx::OpSchema* schema = findSchema(name, opset, ""); schema != nullptr && !schema->deprecated())
            names.push_back(name);
    return names;
}

std::int64_t newestOpset() {
    return onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second;
}

std::int64_t irVersionFor(const Opsets& opsets) {
    // The first opset of each IR version from 4 on, from ONNX's table of releases.
    constexpr std::array firstOpsets{9, 10, 11, 12, 15, 19, 21, 23, 24, 25};
    return 3 + (std::ranges::upper_bound(firstOpsets, versionOf(opsets, "")) - firstOpsets.begin());
}

} // namespace netsmith
