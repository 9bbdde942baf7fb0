#include "core/processing/Formula.h"

#include "core/Text.h"

#include <cctype>
#include <ranges>

namespace netsmith {
namespace {

constexpr int deepestNesting = 64;

/// Recursive descent that emits nodes as it goes.
class FormulaParser {
public:
    FormulaParser(StageBuilder& builder, std::string_view text, const Operands& names)
        : m_b(builder), m_text(text), m_names(names) {}

    Operand whole() {
        const Operand result = sum();
        if (peek() != '\0') fail(msg("expected an operator"));
        return result;
    }

private:
    [[noreturn]] void fail(const Message& reason) const {
        throw Error(msg("In '%1', at character %2: %3.", m_text, m_at + 1, reason));
    }

    char peek() {
        while (m_at < m_text.size() && std::isspace(static_cast<unsigned char>(m_text[m_at])) != 0)
            ++m_at;
        return m_at < m_text.size() ? m_text[m_at] : '\0';
    }

    bool accept(char wanted) {
        if (peek() != wanted) return false;
        ++m_at;
        return true;
    }

    void expect(char wanted) {
        if (!accept(wanted)) fail(msg("expected '%1'", std::string(1, wanted)));
    }

    /// A name or a number.
    std::string_view word() {
        peek();
        const std::size_t first = m_at;
        while (m_at < m_text.size() && (std::isalnum(static_cast<unsigned char>(m_text[m_at])) != 0 ||
                                        m_text[m_at] == '_' || m_text[m_at] == '.'))
            ++m_at;
        return m_text.substr(first, m_at - first);
    }

    std::int64_t integer() {
        const bool negative = accept('-');
        const std::optional<std::int64_t> value = parseInteger(word());
        if (!value) fail(msg("expected a whole number"));
        return negative ? -*value : *value;
    }

    Operand combine(const char* op, const Operand& a, const Operand& b) {
        const auto broadcasts = [](std::int64_t x, std::int64_t y) { return x == y || x == 1 || y == 1; };
        if (!broadcasts(a.channels, b.channels)) fail(msg("%1 channels meet %2", a.channels, b.channels));
        if (!broadcasts(a.points, b.points)) fail(msg("%1 points meet %2", a.points, b.points));
        return {m_b.op(op, {a.value, b.value}), std::max(a.channels, b.channels), std::max(a.points, b.points)};
    }

    Operand sum() {
        Operand result = product();
        while (peek() == '+' || peek() == '-') {
            const char* op = m_text[m_at++] == '+' ? "Add" : "Sub";
            result = combine(op, result, product());
        }
        return result;
    }

    Operand product() {
        Operand result = factor();
        while (peek() == '*' || peek() == '/') {
            const char* op = m_text[m_at++] == '*' ? "Mul" : "Div";
            result = combine(op, result, factor());
        }
        return result;
    }

    Operand factor() {
        if (++m_depth > deepestNesting) fail(msg("nested too deeply"));
        Operand result = accept('-') ? apply("Neg", factor()) : atom();
        while (accept('['))
            result = channelsOf(result);
        --m_depth;
        return result;
    }

    Operand atom() {
        if (accept('(')) {
            const Operand inner = sum();
            expect(')');
            return inner;
        }
        const std::string_view name = word();
        if (name.empty()) fail(msg("expected a name, a number or '('"));
        if (accept('(')) {
            const Operand result = call(name);
            expect(')');
            return result;
        }
        if (const auto found = m_names.find(name); found != m_names.end()) return found->second;
        if (const std::optional<double> number = parseReal(name)) return {m_b.real(*number)};
        fail(msg("'%1' is not one of %2", name, join(m_names | std::views::keys | std::ranges::to<std::vector>())));
    }

    /// After the bracket of [i], [a:b], [a:] or [:b].
    Operand channelsOf(const Operand& x) {
        const auto index = [&] {
            const std::int64_t value = integer();
            return value < 0 ? value + x.channels : value;
        };
        const std::int64_t first = peek() == ':' ? 0 : index();
        std::int64_t last = std::min(first, x.channels) + 1;
        if (accept(':')) last = peek() == ']' ? x.channels : index();
        expect(']');
        if (first < 0 || first >= last || last > x.channels)
            fail(msg("the channels %1:%2 are not among the %3 that there are", first, last, x.channels));
        return {m_b.slice(x.value, first, last, -1), last - first, x.points};
    }

    Operand apply(const char* op, Operand x) {
        x.value = m_b.op(op, {x.value});
        return x;
    }

    ValueId softmax(ValueId x) { return m_b.op("Softmax", {x}, {{"axis", std::int64_t{-1}}}); }

    /// Reads the second argument, and makes groups of that many channels.
    Operand grouped(const Operand& x) {
        expect(',');
        const std::int64_t size = integer();
        if (size < 1 || x.channels % size != 0 || x.points != 1)
            fail(msg("%1 channels do not make groups of %2", x.channels, size));
        return {m_b.reshape(x.value, {-1, x.channels / size, size}), size, x.channels / size};
    }

    Operand call(std::string_view name) {
        Operand x = sum();
        if (name == "exp") return apply("Exp", x);
        if (name == "sigmoid") return apply("Sigmoid", x);
        if (name == "sqrt") return apply("Sqrt", x);
        if (name == "square") return combine("Mul", x, x);
        if (name == "softmax") return {softmax(x.value), x.channels, x.points};
        if (name == "points") return grouped(x);
        if (name == "bins") {
            const Operand bins = grouped(x);
            const ValueId distances = m_b.toFloat(m_b.range(m_b.integers({bins.channels})));
            return {m_b.unsqueeze(m_b.sum(m_b.multiply(softmax(bins.value), distances), 2), {1}), bins.points};
        }
        if (name == "min" || name == "max") {
            expect(',');
            return combine(name == "min" ? "Min" : "Max", x, sum());
        }
        if (name != "concat")
            fail(msg("'%1' is not one of %2", name,
                     "exp, sigmoid, sqrt, square, softmax, min, max, concat, points, bins"));
        std::vector<ValueId> parts{x.value};
        while (accept(',')) {
            const Operand part = sum();
            if (part.points != x.points || m_b.typeOf(part.value).rank() != m_b.typeOf(x.value).rank())
                fail(msg("the parts of 'concat' must differ only in their channels"));
            parts.push_back(part.value);
            x.channels += part.channels;
        }
        return {m_b.concat(parts, -1), x.channels, x.points};
    }

    StageBuilder& m_b;
    std::string_view m_text;
    const Operands& m_names;
    std::size_t m_at = 0;
    int m_depth = 0;
};

} // namespace

Operand emitFormula(StageBuilder& builder, std::string_view formula, const Operands& names) {
    return FormulaParser(builder, formula, names).whole();
}

} // namespace netsmith
