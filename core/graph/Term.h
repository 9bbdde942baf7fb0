#pragma once

#include "core/graph/Weight.h"

namespace netsmith {

/// One element of a small tensor, as far as it is known before a run: a number, a whole multiple of a product of
/// symbolic sizes, or unknown.
class Term {
public:
    Term() = default;
    Term(std::int64_t integer) : m_kind(Kind::Product), m_factor(integer) {}
    explicit Term(const Dim& dim);
    static Term ofReal(double real);

    bool unknown() const { return m_kind == Kind::Unknown; }
    std::optional<std::int64_t> integer() const;
    /// Whole numbers too.
    std::optional<double> real() const;
    /// Whether it is a size, or a product of sizes, and so cannot be negative.
    bool isSize() const { return m_kind == Kind::Product && m_factor >= 0; }
    /// Unknown unless `isSize`.
    Dim toDim() const;

    /// These work on whole numbers and products, and are unknown where the result is neither.
    Term operator+(const Term& other) const;
    Term operator*(const Term& other) const;
    /// Truncates whole numbers; products must divide exactly.
    Term operator/(const Term& other) const;

    bool provablyEquals(const Term& other) const { return !unknown() && *this == other; }
    bool operator==(const Term&) const = default;

private:
    enum class Kind : std::uint8_t { Unknown, Product, Real };

    Kind m_kind = Kind::Unknown;
    std::int64_t m_factor = 0;
    double m_real = 0;
    /// Sorted.
    std::vector<std::string> m_symbols;
};

/// The elements of a small tensor, in row-major order.
using Contents = std::vector<Term>;

/// Tensors with more elements than this have no `Contents`.
constexpr std::int64_t maxContents = 64;

/// Nothing for tensors that are too large, or of a type that shape computations do not use.
std::optional<Contents> contentsOf(const Weight& weight);
/// Nothing unless every element is a number.
std::optional<Tensor> toTensor(const Contents& contents, const Type& type);

} // namespace netsmith
