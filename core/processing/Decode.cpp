#include "core/Text.h"
#include "core/processing/Formula.h"
#include "core/processing/ResultStages.h"

namespace netsmith {
namespace {

using namespace stage;

/// Brings a detector's outputs into rows, lays a grid beside them, and applies the formulas.
class Decoder {
public:
    Decoder(StageBuilder& builder, Results& results, const Decode& settings, const Canvas& canvas)
        : m_b(builder), m_results(results), m_settings(settings), m_canvas(canvas) {}

    void emit() {
        check();
        // Fields that name their outputs choose first, then those that give their channels.
        std::vector<std::pair<std::string, Field>> fields(m_settings.inputs.begin(), m_settings.inputs.end());
        std::ranges::stable_sort(fields, {}, [](const auto& named) {
            return std::pair(named.second.outputs.empty(), named.second.channels == 0);
        });
        for (const auto& [name, field] : fields)
            m_names[name] = rowsOf(name, field);
        addGrid();

        ValueId boxes;
        if (m_settings.corners.empty()) {
            const ValueId center = formula("center", m_settings.center, 2).value;
            const ValueId half = m_b.multiply(formula("size", m_settings.size, 2).value, m_b.real(0.5));
            boxes = m_b.concat({m_b.subtract(center, half), m_b.add(center, half)}, 2);
        } else {
            boxes = formula("corners", m_settings.corners, 4).value;
        }
        const Operand scores = formula("score", m_settings.score, 0);
        m_results.put("scores", m_b.reshape(scores.value, {-1, scores.channels}));
        m_results.put("boxes", m_b.reshape(boxes, {-1, 4}));
        m_results.classCount = scores.channels;
        if (!m_settings.keypoints.empty())
            m_results.put("keypoints", formula("keypoints", m_settings.keypoints, 2).value);
    }

private:
    void check() const {
        const bool centered = !m_settings.center.empty() && !m_settings.size.empty();
        if (m_settings.corners.empty() ? !centered : !(m_settings.center.empty() && m_settings.size.empty()))
            throw Error(msg("Give either 'corners', or 'center' and 'size'."));
        if (std::ranges::any_of(m_settings.strides, [](int stride) { return stride < 1; }))
            throw Error(msg("Strides must be 1 or more."));
        const auto inPairs = [](const std::vector<double>& sizes) { return !sizes.empty() && sizes.size() % 2 == 0; };
        if (!m_settings.priors.empty() &&
            (m_settings.priors.size() != m_settings.strides.size() || !std::ranges::all_of(m_settings.priors, inPairs)))
            throw Error(msg("'priors' needs a list of widths and heights for each of the %1 strides.",
                            m_settings.strides.size()));
    }

    Operand formula(std::string_view key, const std::string& text, std::int64_t channels) {
        const Operand result = emitFormula(m_b, text, m_names);
        if (channels != 0 && result.channels != channels)
            throw Error(msg("'%1' must have %2 channels, but '%3' has %4.", key, channels, text, result.channels));
        if (m_b.typeOf(result.value).rank() != 3 || (result.points != 1 && key != "keypoints"))
            throw Error(msg("'%1' must give one value for each box, but '%2' does not.", key, text));
        return result;
    }

    std::int64_t priorCount(std::size_t level) const {
        return level < m_settings.priors.size() ? std::ssize(m_settings.priors[level]) / 2 : 1;
    }

    ValueId gridSize(std::size_t level) {
        const std::int64_t stride = m_settings.strides[level];
        return m_b.divide(m_b.add(m_canvas.size, m_b.integers({stride - 1})), m_b.integers({stride}));
    }

    /// Nothing if the image size is free.
    std::optional<std::int64_t> expectedRows() {
        std::int64_t rows = 0;
        for (std::size_t level = 0; level < m_settings.strides.size(); ++level) {
            const std::optional<Extents> grid = m_b.known(gridSize(level));
            if (!grid) return std::nullopt;
            rows += elementCount(*grid) * priorCount(level);
        }
        return rows > 0 ? std::optional(rows) : std::nullopt;
    }

    /// Channels are fixed and, in a list of boxes, fewer than the boxes. Maps have the proportions of the image.
    bool hasChannelsFirst(const Shape& shape, FieldLayout layout) {
        if (layout != FieldLayout::Auto) return layout == FieldLayout::ChannelsFirst;
        if (shape.size() != 3 && shape.size() != 4) return false;
        if (!shape[1].known() || !shape.back().known()) return shape[1].known();
        if (shape.size() == 3) return shape[1].size < shape[2].size && expectedRows() != shape[1].size;
        for (std::size_t level = 0; level < m_settings.strides.size(); ++level)
            if (m_b.known(gridSize(level)) == Extents{shape[2].size, shape[3].size}) return true;
        return false;
    }

    std::vector<std::string> outputsOf(const std::string& name, const Field& field) {
        if (!field.outputs.empty()) return field.outputs;
        std::vector<std::string> names;
        for (const Results::Result& result : m_results.all()) {
            const Shape shape = m_b.shapeOf(result.value);
            if (shape.size() < 2) continue;
            const std::int64_t priors = shape.size() == 4 ? priorCount(names.size()) : 1;
            const Dim channels = hasChannelsFirst(shape, field.layout) ? shape[1] : shape.back();
            if (field.channels == 0 || channels.size == field.channels * priors) names.push_back(result.name);
        }
        if (names.empty()) throw Error(msg("No output is left that suits the field '%1'. Name its 'outputs'.", name));
        return names;
    }

    /// One output as [boxes, 1, channels].
    Operand rowsOf(const Results::Result& output, FieldLayout layout, std::size_t level) {
        const Shape shape = m_b.shapeOf(output.value);
        const bool first = shape.size() > 2 && shape.size() < 5 && hasChannelsFirst(shape, layout);
        const std::int64_t priors = shape.size() == 4 ? priorCount(level) : 1;
        const std::int64_t width = shape.size() < 2 ? -1 : (first ? shape[1] : shape.back()).size;
        if (width < 1 || width % priors != 0 || shape.size() > 5)
            throw Error(msg("The output '%1' is %2, which is no list or map of boxes with %3 priors a cell.",
                            output.name, toText(shape), priors));
        const std::int64_t channels = width / priors;
        const bool byPrior = m_settings.order == PriorOrder::ByPrior;
        ValueId x = m_b.toFloat(output.value);
        if (first)
            x = m_b.transpose(m_b.reshape(x, {priors, channels, -1}), byPrior ? Extents{0, 2, 1} : Extents{2, 0, 1});
        else if (byPrior && priors > 1)
            x = m_b.transpose(m_b.reshape(x, {-1, priors, channels}), {1, 0, 2});
        return {m_b.reshape(x, {-1, 1, channels}), channels};
    }

    Operand rowsOf(const std::string& name, const Field& field) {
        const std::vector<std::string> outputs = outputsOf(name, field);
        if (outputs.size() > 1 && outputs.size() != m_settings.strides.size())
            throw Error(msg("The field '%1' needs one output, or one for each of the %2 strides, but has %3. Name its "
                            "'outputs'.",
                            name, m_settings.strides.size(), quotedList(outputs)));
        std::vector<ValueId> parts;
        std::int64_t channels = field.channels;
        for (std::size_t level = 0; level < outputs.size(); ++level) {
            const Operand part = rowsOf(m_results.take(outputs[level]), field.layout, level);
            if (channels != 0 && part.channels != channels)
                throw Error(msg("The field '%1' has %2 channels, but its output '%3' has %4.", name, channels,
                                outputs[level], part.channels));
            const std::optional<Extents> grid = outputs.size() > 1 ? m_b.known(gridSize(level)) : std::nullopt;
            requireRows(outputs[level], part.value,
                        grid ? std::optional(elementCount(*grid) * priorCount(level))
                             : (outputs.size() == 1 ? expectedRows() : std::nullopt));
            channels = part.channels;
            parts.push_back(part.value);
        }
        const ValueId rows = m_b.concat(parts);
        if (const Dim count = m_b.shapeOf(rows).front(); count.known()) {
            requireRows(outputs.front(), rows, m_rows);
            m_rows = count.size;
        }
        return {rows, channels};
    }

    void requireRows(const std::string& output, ValueId rows, std::optional<std::int64_t> expected) {
        const Dim count = m_b.shapeOf(rows).front();
        if (expected && count.known() && count.size != *expected)
            throw Error(msg("The output '%1' has %2 boxes, but %3 were expected. Check 'strides', 'priors' and the "
                            "fields' 'outputs' and 'layout'.",
                            output, count.size, *expected));
    }

    /// Defines `input`, and for each row `cell`, `stride` and `prior`. Runtimes fold these for a fixed size.
    void addGrid() {
        m_names.try_emplace("input", m_b.toFloat(m_b.gather(m_canvas.size, m_b.integers({1, 0}))), 2);
        std::vector<ValueId> cells;
        std::vector<ValueId> strides;
        std::vector<ValueId> priors;
        for (std::size_t level = 0; level < m_settings.strides.size(); ++level) {
            const ValueId grid = gridSize(level);
            const ValueId width = m_b.slice(grid, 1, 2);
            const ValueId area = m_b.multiply(m_b.slice(grid, 0, 1), width);
            const ValueId count = m_b.integers({priorCount(level)});
            const ValueId row = m_b.range(m_b.multiply(area, count));
            const bool byCell = m_settings.order == PriorOrder::ByCell;
            const ValueId cell = m_b.unsqueeze(byCell ? m_b.divide(row, count) : m_b.op("Mod", {row, area}), {1});
            const ValueId prior = byCell ? m_b.op("Mod", {row, count}) : m_b.divide(row, area);
            cells.push_back(m_b.toFloat(m_b.concat({m_b.op("Mod", {cell, width}), m_b.divide(cell, width)}, 1)));
            const std::vector<double> stride(priorCount(level), m_settings.strides[level]);
            strides.push_back(m_b.gather(m_b.reals(stride, {priorCount(level), 1}), prior));
            if (!m_settings.priors.empty())
                priors.push_back(m_b.gather(m_b.reals(m_settings.priors[level], {priorCount(level), 2}), prior));
        }
        const auto define = [&](const char* name, const std::vector<ValueId>& levels, std::int64_t channels) {
            if (!levels.empty()) m_names.try_emplace(name, m_b.unsqueeze(m_b.concat(levels), {1}), channels);
        };
        define("cell", cells, 2);
        define("stride", strides, 1);
        define("prior", priors, 2);
    }

    StageBuilder& m_b;
    Results& m_results;
    const Decode& m_settings;
    const Canvas& m_canvas;
    Operands m_names;
    /// Of the fields so far, if it is fixed.
    std::optional<std::int64_t> m_rows;
};

} // namespace

void emitDecode(StageBuilder& builder, Results& results, const Decode& settings, const Canvas& canvas) {
    Decoder(builder, results, settings, canvas).emit();
}

} // namespace netsmith
