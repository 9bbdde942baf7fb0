#include "core/graph/Parts.h"

#include "core/Text.h"

namespace netsmith {
namespace {

struct AttributePrinter {
    std::string operator()(std::monostate /*none*/) const { return {}; }
    std::string operator()(std::int64_t value) const { return std::to_string(value); }
    std::string operator()(float value) const { return toExactText(value); }
    std::string operator()(const std::string& value) const { return value; }
    std::string operator()(const Weight& value) const { return toText(Type::tensor(value.type(), value.shape())); }
    std::string operator()(GraphId /*graph*/) const { return "graph"; }
    std::string operator()(const Type& value) const { return toText(value); }

    template <class T>
    std::string operator()(const std::vector<T>& values) const {
        constexpr std::size_t shown = 32;
        std::vector<std::string> parts;
        for (std::size_t i = 0; i < std::min(values.size(), shown); ++i)
            parts.push_back((*this)(values[i]));
        if (values.size() > shown) parts.emplace_back("…");
        return join(parts);
    }
};

bool sameDomain(std::string_view first, std::string_view second) {
    const auto plain = [](std::string_view domain) { return domain == "ai.onnx" ? "" : domain; };
    return plain(first) == plain(second);
}

} // namespace

std::string toText(const Attribute& attribute) {
    if (!attribute.reference.empty()) return "@" + attribute.reference;
    return std::visit(AttributePrinter{}, attribute.value);
}

const Attribute* findAttribute(const std::vector<Attribute>& attributes, std::string_view name) {
    const auto found = std::ranges::find(attributes, name, &Attribute::name);
    return found != attributes.end() ? &*found : nullptr;
}

std::vector<GraphId> Node::subgraphs() const {
    std::vector<GraphId> graphs;
    for (const Attribute& attribute : attributes) {
        if (const auto* one = std::get_if<GraphId>(&attribute.value); one != nullptr && *one) graphs.push_back(*one);
        if (const auto* many = std::get_if<std::vector<GraphId>>(&attribute.value)) graphs.append_range(*many);
    }
    return graphs;
}

const Attribute* Node::attribute(std::string_view attributeName) const {
    return findAttribute(attributes, attributeName);
}

std::int64_t Node::integer(std::string_view attributeName, std::int64_t fallback) const {
    const auto* value = find<std::int64_t>(attributeName);
    return value != nullptr ? *value : fallback;
}

float Node::real(std::string_view attributeName, float fallback) const {
    const auto* value = find<float>(attributeName);
    return value != nullptr ? *value : fallback;
}

std::string Node::text(std::string_view attributeName, std::string_view fallback) const {
    const auto* value = find<std::string>(attributeName);
    return value != nullptr ? *value : std::string(fallback);
}

std::vector<std::int64_t> Node::integers(std::string_view attributeName, std::vector<std::int64_t> fallback) const {
    if (const auto* value = find<std::vector<std::int64_t>>(attributeName)) return *value;
    return fallback;
}

void Node::set(std::string_view attributeName, AttributeValue value) {
    Attribute attribute{.name = std::string(attributeName), .value = std::move(value)};
    const auto found = std::ranges::find(attributes, attributeName, &Attribute::name);
    if (found == attributes.end())
        attributes.push_back(std::move(attribute));
    else
        *found = std::move(attribute);
}

void Node::unset(std::string_view attributeName) {
    std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.name == attributeName; });
}

std::int64_t versionOf(const Opsets& opsets, std::string_view domain) {
    std::int64_t version = 0;
    for (const auto& [imported, importedVersion] : opsets)
        if (sameDomain(imported, domain)) version = importedVersion;
    return version;
}

const std::string* ModelInfo::findMetadata(std::string_view key) const {
    const auto found = std::ranges::find(metadata, key, &Metadata::value_type::first);
    return found != metadata.end() ? &found->second : nullptr;
}

void ModelInfo::setMetadata(std::string_view key, std::string value) {
    const auto found = std::ranges::find(metadata, key, &Metadata::value_type::first);
    if (found == metadata.end())
        metadata.emplace_back(key, std::move(value));
    else
        found->second = std::move(value);
}

void ModelInfo::setOpset(std::string_view opsetDomain, std::int64_t opsetVersion) {
    bool found = false;
    for (auto& [imported, importedVersion] : opsets) {
        if (!sameDomain(imported, opsetDomain)) continue;
        importedVersion = opsetVersion;
        found = true;
    }
    if (!found) opsets.emplace_back(opsetDomain, opsetVersion);
}

} // namespace netsmith
