#include "core/graph/Inference.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace netsmith {
namespace {

/// A small tensor of terms.
struct Array {
    Extents shape;
    Contents terms;

    std::int64_t rank() const { return std::ssize(shape); }
    std::int64_t axis(std::int64_t signedAxis) const { return signedAxis < 0 ? signedAxis + rank() : signedAxis; }

    /// Broadcasts, and is unknown out of range.
    Term at(std::span<const std::int64_t> index) const {
        if (index.size() < shape.size()) return {};
        index = index.last(shape.size());
        std::int64_t offset = 0;
        for (std::size_t i = 0; i < shape.size(); ++i) {
            const std::int64_t position = shape[i] == 1 ? 0 : index[i];
            if (position < 0 || position >= shape[i]) return {};
            offset = (offset * shape[i]) + position;
        }
        return terms[offset];
    }
};

/// Nothing unless the shape is fixed and small.
std::optional<Extents> smallShape(const Type& type) {
    if (!type.shape ||
        std::ranges::any_of(*type.shape, [](const Dim& dim) { return !dim.known() || dim.size > maxContents; }))
        return std::nullopt;
    std::int64_t count = 1;
    for (const Dim& dim : *type.shape)
        count = std::min(count * dim.size, maxContents + 1);
    return count <= maxContents ? type.extents() : std::nullopt;
}

template <class Element>
Contents generate(const Extents& shape, Element element) {
    Contents terms(elementCount(shape));
    Extents index(shape.size(), 0);
    for (Term& term : terms) {
        term = element(index);
        advanceIndex(index, shape);
    }
    return terms;
}

Term castTerm(const Term& term, DataType to) {
    if (!term.real()) return to == DataType::Int64 || to == DataType::Int32 ? term : Term();
    const double real = *term.real();
    if (to == DataType::Float32) return Term::ofReal(static_cast<float>(real));
    if (to == DataType::Float64) return Term::ofReal(real);
    if (to == DataType::Bool) return real != 0 ? 1 : 0;
    if (to == DataType::Int64 && term.integer()) return term;
    const double limit = to == DataType::Int32 ? std::numeric_limits<std::int32_t>::max() : 0x1p62;
    return std::abs(real) <= limit ? Term(static_cast<std::int64_t>(real)) : Term();
}

Term truth(bool value) {
    return value ? 1 : 0;
}

Term compare(std::string_view op, const Term& a, const Term& b) {
    std::partial_ordering order = std::partial_ordering::unordered;
    if (a.integer() && b.integer())
        order = *a.integer() <=> *b.integer();
    else if (a.real() && b.real())
        order = *a.real() <=> *b.real();
    else if (a.provablyEquals(b))
        order = std::partial_ordering::equivalent;
    else if (a.isSize() && b.integer() && *b.integer() < 0)
        order = std::partial_ordering::greater;
    else if (b.isSize() && a.integer() && *a.integer() < 0)
        order = std::partial_ordering::less;
    if (order == std::partial_ordering::unordered) return {};
    if (op == "Equal") return truth(std::is_eq(order));
    if (op == "Less") return truth(std::is_lt(order));
    if (op == "Greater") return truth(std::is_gt(order));
    if (op == "LessOrEqual") return truth(std::is_lteq(order));
    if (op == "GreaterOrEqual") return truth(std::is_gteq(order));
    if (op == "Min") return std::is_lt(order) ? a : b;
    if (op == "Max") return std::is_gt(order) ? a : b;
    return {};
}

Term binary(const Node& node, const Term& a, const Term& b, bool real) {
    const std::string_view op = node.op;
    if (real && a.real() && b.real()) {
        if (op == "Add") return Term::ofReal(*a.real() + *b.real());
        if (op == "Sub") return Term::ofReal(*a.real() - *b.real());
        if (op == "Mul") return Term::ofReal(*a.real() * *b.real());
        if (op == "Div") return Term::ofReal(*a.real() / *b.real());
    }
    if (op == "Add" || op == "Or") return a + b;
    if (op == "Sub") return a + (b * Term(-1));
    if (op == "Mul" || op == "And") return a * b;
    if (op == "Div") return a / b;
    if (op == "Mod" && a.integer() && b.integer() > 0) {
        const std::int64_t rest = *a.integer() % *b.integer();
        return rest < 0 && node.integer("fmod", 0) == 0 ? rest + *b.integer() : rest;
    }
    return compare(op, a, b);
}

Term unary(std::string_view op, const Term& term) {
    if (op == "Not") return term.integer() ? truth(term == Term(0)) : Term();
    if (op == "Neg" && (term.integer() || !term.real())) return term * Term(-1);
    if (!term.real()) return {};
    if (op == "Neg") return Term::ofReal(-*term.real());
    if (op == "Floor") return Term::ofReal(std::floor(*term.real()));
    if (op == "Ceil") return Term::ofReal(std::ceil(*term.real()));
    return Term::ofReal(std::sqrt(*term.real()));
}

bool isOneOf(std::string_view op, std::initializer_list<std::string_view> ops) {
    return std::ranges::contains(ops, op);
}

class Evaluator {
public:
    Evaluator(const Node& node, const Shapes& shapes, DataType element, Extents shape)
        : m_node(node), m_shapes(shapes), m_element(element), m_shape(std::move(shape)) {}

    std::optional<Contents> evaluate() {
        const std::string_view op = m_node.op;
        if (op == "Shape" || op == "Size") return sizes();
        if (op == "ConstantOfShape") return filled();
        if (std::ranges::none_of(m_node.inputs, [&](ValueId input) { return m_shapes.contents(input) != nullptr; }) ||
            !readInputs())
            return std::nullopt;
        const Array& data = m_inputs.front();
        if (isOneOf(op, {"Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Cast", "CastLike"}))
            return data.terms;
        if (op == "Expand") return each([&](const Extents& index) { return data.at(index); });
        if (isOneOf(op, {"Not", "Neg", "Floor", "Ceil", "Sqrt"}))
            return each([&](const Extents& index) { return unary(op, data.at(index)); });
        if (isOneOf(op, {"Add", "Sub", "Mul", "Div", "Mod", "And", "Or", "Min", "Max", "Equal", "Less", "Greater",
                         "LessOrEqual", "GreaterOrEqual"}))
            return elementwise();
        if (op == "Where") return where();
        if (op == "Gather") return gather();
        if (op == "Concat") return concat();
        if (op == "Slice") return slice();
        if (op == "Transpose") return transpose();
        if (op == "Range")
            return each(
                [&](const Extents& index) { return data.at({}) + (Term(index.at(0)) * m_inputs.at(2).at({})); });
        if (op == "ReduceProd" && elementCount(m_shape) == 1)
            return Contents{std::ranges::fold_left(data.terms, Term(1), std::multiplies())};
        return std::nullopt;
    }

private:
    template <class Element>
    Contents each(Element element) const {
        return generate(m_shape, element);
    }

    bool readInputs() {
        for (const ValueId input : m_node.inputs) {
            const std::optional<Extents> shape = input ? smallShape(m_shapes[input]) : Extents();
            if (!shape) return false;
            const Contents* contents = m_shapes.contents(input);
            m_inputs.push_back({*shape, contents != nullptr ? *contents : Contents(elementCount(*shape))});
        }
        return true;
    }

    std::optional<Contents> sizes() const {
        const std::optional<Shape>& shape = m_shapes[m_node.input(0)].shape;
        if (!shape) return std::nullopt;
        const Array all{{std::ssize(*shape)}, Contents(shape->begin(), shape->end())};
        if (m_node.op == "Size") return Contents{std::ranges::fold_left(all.terms, Term(1), std::multiplies())};
        const std::int64_t start = m_node.integer("start", 0);
        const std::int64_t first =
            std::clamp<std::int64_t>(start < 0 ? start + std::ssize(*shape) : start, 0, std::ssize(*shape));
        return each([&](const Extents& index) { return all.at(Extents{first + index.at(0)}); });
    }

    std::optional<Contents> filled() const {
        const auto* value = m_node.find<Weight>("value");
        const std::optional<Contents> fill = value != nullptr ? contentsOf(*value) : Contents{Term(0)};
        if (!fill || fill->size() != 1) return std::nullopt;
        return Contents(elementCount(m_shape), fill->front());
    }

    std::optional<Contents> elementwise() const {
        // Before opset 7, `axis` placed the second input.
        if (m_node.attribute("axis") != nullptr) return std::nullopt;
        return each([&](const Extents& index) {
            Term result = m_inputs.front().at(index);
            for (const Array& next : std::span(m_inputs).subspan(1))
                result = binary(m_node, result, next.at(index), isFloat(m_element));
            return result;
        });
    }

    Contents where() const {
        return each([&](const Extents& index) {
            const std::optional<std::int64_t> condition = m_inputs.front().at(index).integer();
            return condition ? m_inputs.at(*condition != 0 ? 1 : 2).at(index) : Term();
        });
    }

    Contents gather() const {
        const Array& data = m_inputs.front();
        const Array& indices = m_inputs.at(1);
        const std::int64_t axis = data.axis(m_node.integer("axis", 0));
        return each([&](Extents index) {
            const std::int64_t size = data.shape.at(axis);
            const std::optional<std::int64_t> chosen =
                indices.at(std::span(index).subspan(axis, indices.rank())).integer();
            if (!chosen || *chosen < -size || *chosen >= size) return Term();
            index.erase(index.begin() + axis, index.begin() + axis + indices.rank());
            index.insert(index.begin() + axis, *chosen < 0 ? *chosen + size : *chosen);
            return data.at(index);
        });
    }

    Contents concat() const {
        const std::int64_t axis = m_inputs.front().axis(m_node.integer("axis", 1));
        return each([&](Extents index) {
            for (const Array& part : m_inputs) {
                if (index.at(axis) < part.shape.at(axis)) return part.at(index);
                index[axis] -= part.shape[axis];
            }
            return Term();
        });
    }

    std::optional<Contents> slice() const {
        const Array& data = m_inputs.front();
        const auto starts = integersOf(m_node, m_shapes, 1, "starts");
        if (!starts) return std::nullopt;
        Extents leading(starts->size());
        std::ranges::iota(leading, 0);
        const auto axes = integersOf(m_node, m_shapes, 3, "axes", leading);
        const auto steps = integersOf(m_node, m_shapes, 4, "steps", Extents(starts->size(), 1));
        if (!axes || !steps) return std::nullopt;
        return each([&](Extents index) {
            for (std::size_t i = 0; i < starts->size(); ++i) {
                const std::int64_t axis = data.axis(axes->at(i));
                const std::int64_t size = data.shape.at(axis);
                const std::int64_t start = (*starts)[i] < 0 ? (*starts)[i] + size : (*starts)[i];
                index.at(axis) = std::clamp<std::int64_t>(start, 0, size - 1) + (index.at(axis) * steps->at(i));
            }
            return data.at(index);
        });
    }

    Contents transpose() const {
        const Array& data = m_inputs.front();
        Extents reversed(data.shape.size());
        std::iota(reversed.rbegin(), reversed.rend(), 0);
        const Extents perm = m_node.integers("perm", reversed);
        return each([&](const Extents& index) {
            Extents source(index.size());
            for (std::size_t i = 0; i < index.size(); ++i)
                source.at(perm.at(i)) = index[i];
            return data.at(source);
        });
    }

    const Node& m_node;
    const Shapes& m_shapes;
    DataType m_element;
    Extents m_shape;
    std::vector<Array> m_inputs;
};

} // namespace

std::optional<Contents> inferContents(const Node& node, const Shapes& shapes, const Type& type) {
    constexpr std::array tracked{DataType::Int64, DataType::Int32, DataType::Bool, DataType::Float32,
                                 DataType::Float64};
    if (!type.isTensor() || !std::ranges::contains(tracked, type.element)) return std::nullopt;
    const std::optional<Extents> shape = smallShape(type);
    if (!shape) return std::nullopt;
    std::optional<Contents> contents = Evaluator(node, shapes, type.element, *shape).evaluate();
    if (!contents || std::ssize(*contents) != elementCount(*shape)) return std::nullopt;
    for (Term& term : *contents)
        term = castTerm(term, type.element);
    if (!contents->empty() && std::ranges::all_of(*contents, &Term::unknown)) return std::nullopt;
    return contents;
}

} // namespace netsmith
