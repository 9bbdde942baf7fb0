#include "core/graph/Term.h"

#include "core/Text.h"

#include <limits>

namespace netsmith {

Term::Term(const Dim& dim) {
    if (dim.known()) *this = Term(dim.size);
    if (dim.known() || dim.symbol.empty()) return;
    m_kind = Kind::Product;
    m_factor = 1;
    // An expression of the file's own, such as "2*n + 1", is no product and stays whole. Brackets keep it so.
    if (dim.symbol.find_first_of("+-/( ") != std::string::npos) {
        m_symbols = {dim.symbol};
        return;
    }
    m_symbols = split(dim.symbol, '*');
    if (const auto factor = parseInteger(m_symbols.front()); factor > 0 && m_symbols.size() > 1) {
        m_factor = *factor;
        m_symbols.erase(m_symbols.begin());
    }
    std::ranges::sort(m_symbols);
}

Term Term::ofReal(double real) {
    Term term;
    term.m_kind = Kind::Real;
    term.m_real = real;
    return term;
}

std::optional<std::int64_t> Term::integer() const {
    if (m_kind != Kind::Product || !m_symbols.empty()) return std::nullopt;
    return m_factor;
}

std::optional<double> Term::real() const {
    if (m_kind == Kind::Real) return m_real;
    return integer();
}

Dim Term::toDim() const {
    if (!isSize()) return {};
    if (m_symbols.empty()) return m_factor;
    if (m_factor == 1 && m_symbols.size() == 1) return m_symbols.front();
    std::vector<std::string> factors;
    if (m_factor != 1) factors.push_back(std::to_string(m_factor));
    for (const std::string& symbol : m_symbols)
        factors.push_back(symbol.find_first_of("+-/ ") == std::string::npos ? symbol : "(" + symbol + ")");
    return join(factors, "*");
}

Term Term::operator+(const Term& other) const {
    if (m_kind != Kind::Product || other.m_kind != Kind::Product) return {};
    if (m_factor == 0) return other;
    if (other.m_factor == 0) return *this;
    Term sum = *this;
    if (m_symbols != other.m_symbols || __builtin_add_overflow(m_factor, other.m_factor, &sum.m_factor)) return {};
    return sum.m_factor == 0 ? Term(0) : sum;
}

Term Term::operator*(const Term& other) const {
    constexpr std::size_t mostSymbols = 16;
    if (m_kind != Kind::Product || other.m_kind != Kind::Product) return {};
    Term product(0);
    if (__builtin_mul_overflow(m_factor, other.m_factor, &product.m_factor)) return {};
    if (product.m_factor != 0) std::ranges::merge(m_symbols, other.m_symbols, std::back_inserter(product.m_symbols));
    return product.m_symbols.size() <= mostSymbols ? product : Term();
}

Term Term::operator/(const Term& other) const {
    if (m_kind != Kind::Product || other.m_kind != Kind::Product || other.m_factor == 0) return {};
    if (other.m_factor == -1 && m_factor == std::numeric_limits<std::int64_t>::min()) return {};
    Term quotient(m_factor / other.m_factor);
    if (m_symbols.empty() && other.m_symbols.empty()) return quotient;
    if (m_factor % other.m_factor != 0 || !std::ranges::includes(m_symbols, other.m_symbols)) return {};
    std::ranges::set_difference(m_symbols, other.m_symbols, std::back_inserter(quotient.m_symbols));
    return quotient;
}

std::optional<Contents> contentsOf(const Weight& weight) {
    // Shape computations use floats only as a few scales, and most small float tensors are biases.
    constexpr std::int64_t maxReals = 6;
    const DataType type = weight.type();
    const bool whole = type == DataType::Int64 || type == DataType::Int32 || type == DataType::Bool;
    if (!whole && type != DataType::Float32 && type != DataType::Float64) return std::nullopt;
    if (!weight.source().fault().empty() || weight.size() > (whole ? maxContents : maxReals)) return std::nullopt;

    const Tensor tensor = weight.load();
    Contents contents;
    if (whole)
        contents.assign_range(tensor.toVector<std::int64_t>());
    else
        std::ranges::transform(tensor.toVector<double>(), std::back_inserter(contents), Term::ofReal);
    return contents;
}

std::optional<Tensor> toTensor(const Contents& contents, const Type& type) {
    const std::optional<Extents> extents = type.extents();
    if (!extents || elementCount(*extents) != std::ssize(contents)) return std::nullopt;
    const auto gather = [&]<class Number>(std::optional<Number> (Term::*read)() const) -> std::optional<Tensor> {
        std::vector<Number> numbers;
        for (const Term& term : contents) {
            const std::optional<Number> number = (term.*read)();
            if (!number) return std::nullopt;
            numbers.push_back(*number);
        }
        return Tensor::of(*extents, numbers).cast(type.element);
    };
    return isFloat(type.element) ? gather(&Term::real) : gather(&Term::integer);
}

} // namespace netsmith
