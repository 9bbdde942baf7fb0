#include "core/Text.h"
#include "core/graph/Problems.h"
#include "core/graph/Surgery.h"
#include "core/rewrite/Conversions.h"
#include "core/rewrite/Incremental.h"
#include "core/rewrite/Simplify.h"
#include "core/runtime/Inputs.h"

#include <utility>

namespace netsmith {
namespace {

/// The inputs whose first axis is that of the first input that has several axes.
std::vector<ValueId> batchedInputs(const Model& model, const Shapes& shapes) {
    std::vector<ValueId> inputs = model.inputs();
    const auto leading = std::ranges::find_if(inputs, [&](ValueId input) { return shapes[input].rank() >= 2; });
    if (leading == inputs.end()) throw Error(msg("No input of the model has a batch axis followed by others."));
    const Dim batch = shapes[*leading].shape->front();
    std::erase_if(inputs, [&](ValueId input) {
        if (shapes[input].rank() < 1) return true;
        const Dim& first = shapes[input].shape->front();
        return first != batch && (first.known() || batch.known() || (first.named() && batch.named()));
    });
    return inputs;
}

void setFirstAxis(Editor& editor, const std::vector<ValueId>& inputs, const Dim& size) {
    editor.change(mainGraph, [&](Graph& graph) {
        for (Port& port : graph.inputs) {
            if (!std::ranges::contains(inputs, port.value)) continue;
            // The symbol stands for one size wherever it occurs.
            const Dim old = std::exchange(port.type.shape->front(), size);
            if (!old.named()) continue;
            for (Port& other : graph.inputs)
                if (other.type.shape && other.value != port.value) std::ranges::replace(*other.type.shape, old, size);
        }
    });
}

/// Follows an opened batch through the graph, and mends the constants that hold its old size.
class BatchOpener {
public:
    BatchOpener(Editor& editor, const Shapes& fixed, std::int64_t size)
        : m_editor(editor), m_model(editor.model()), m_fixed(fixed), m_open(editor.model()), m_size(size) {}

    std::vector<NodeId> run(Progress& progress) {
        std::vector<NodeId> mended;
        for (const NodeId id : nodesInOrder(m_model)) {
            progress.check();
            const std::int32_t firstNode = m_model.nodeCapacity();
            const std::int32_t firstValue = m_model.valueCapacity();
            Builder builder(m_editor, {&id, 1});
            Node node = m_model[id];
            mend(builder, node);
            if (const std::vector<ValueId> inputs = m_model[id].inputs; node.inputs != inputs) {
                m_editor.replace(id, std::move(node));
                m_released.append_range(inputs);
                mended.push_back(id);
            }
            inferBuilt(m_open, m_model, id, firstNode, firstValue);
        }
        m_editor.sweep(std::move(m_released));
        return mended;
    }

private:
    /// The axis whose size was fixed and now is not.
    std::optional<std::size_t> batchAxisOf(ValueId value) const {
        const auto& fixed = m_fixed[value].shape;
        const auto& open = m_open[value].shape;
        for (std::size_t axis = 0; fixed && open && axis < std::min(fixed->size(), open->size()); ++axis)
            if ((*fixed)[axis].known() && !(*open)[axis].known()) return axis;
        return std::nullopt;
    }

    void mend(Builder& builder, Node& node) const {
        const auto batched =
            std::ranges::find_if(node.inputs, [&](ValueId input) { return batchAxisOf(input).has_value(); });
        if (batched == node.inputs.end() || !node.isStandard()) return;
        const ValueId data = *batched;
        const std::size_t axis = *batchAxisOf(data);
        if (node.op == "Reshape") {
            mendReshape(builder, node, axis);
        } else if (node.op == "Concat") {
            if (std::cmp_equal(axis, axisFromFront(node.integer("axis", 0), m_open[data].rank()).value_or(0))) return;
            for (ValueId& input : node.inputs)
                input = spread(builder, input, axis, data);
        } else if (isOneOf(node, {"LSTM", "GRU", "RNN"})) {
            for (std::size_t slot = 5; slot < std::min<std::size_t>(7, node.inputs.size()); ++slot)
                node.inputs[slot] = spread(builder, node.inputs[slot], axis, data);
        } else if (node.op == "Resize" && node.attribute("axes") == nullptr) {
            if (const auto sizes = m_open.tensor(node.input(3)))
                node.inputs[3] = withSizeOf(builder, sizes->toVector<std::int64_t>(), axis, data);
        }
    }

    /// `sizes` as a value, with the size that `data` has along `axis` in its place.
    static ValueId withSizeOf(Builder& builder, const Integers& sizes, std::size_t axis, ValueId data) {
        const auto place = static_cast<std::int64_t>(axis);
        std::vector<ValueId> parts;
        if (axis > 0) parts.push_back(builder.integers({sizes.begin(), sizes.begin() + place}, "sizes"));
        parts.push_back(builder.op("Gather", {builder.op("Shape", {data}), builder.integers({place}, "axis")}));
        if (axis + 1 < sizes.size())
            parts.push_back(builder.integers({sizes.begin() + place + 1, sizes.end()}, "sizes"));
        return builder.op("Concat", parts, {{"axis", 0}});
    }

    /// Repeats for each sample a tensor that was made for one, such as a class token.
    ValueId spread(Builder& builder, ValueId value, std::size_t axis, ValueId data) const {
        const auto& shape = m_open[value].shape;
        if (!shape || axis >= shape->size() || (*shape)[axis].size != m_size || builder.opset() < 8) return value;
        if (m_size > 1) value = builder.add(builder.slice(value, {0}, {1}, {static_cast<std::int64_t>(axis)}));
        return builder.op("Expand", {value, withSizeOf(builder, Integers(shape->size(), 1), axis, data)});
    }

    void mendReshape(Builder& builder, Node& node, std::size_t axis) const {
        const auto given = m_open.tensor(node.input(1));
        if (!given || given->size() == 0) return;
        Integers target = given->toVector<std::int64_t>();
        const auto from = m_fixed[node.input(0)].extents();
        const auto to = m_fixed[node.output()].extents();
        if (from && to) {
            const auto place = placeOfBatch(*from, axis, *to);
            if (!place || target.at(*place) <= 0) return;
            target = *to;
            target[*place] = -1;
        } else if (axis == 0 && target.front() == m_size) {
            target.front() = 0;
        } else {
            return;
        }
        node.inputs[1] = builder.integers(target, "shape");
        node.unset("allowzero");
    }

    /// The axis of `to` that holds the elements of `axis` of `from`. With a batch of 1 several may, so this goes by
    /// what exporters write: an axis of exactly that size, else the first, but not the features. The check decides.
    std::optional<std::size_t> placeOfBatch(const Extents& from, std::size_t axis, const Extents& to) const {
        const std::int64_t begin = elementCount({from.begin(), from.begin() + static_cast<std::ptrdiff_t>(axis)});
        const std::int64_t end = begin * from[axis];
        std::int64_t before = 1;
        for (std::size_t place = 0; place < to.size(); before *= to[place++])
            if (to[place] == m_size && before >= begin && before * m_size <= end) return place;
        std::optional<std::size_t> chosen;
        before = 1;
        for (std::size_t place = 0; place < to.size(); before *= to[place++]) {
            const std::int64_t after = before * to[place];
            if (after < begin || before > end || to[place] % m_size != 0) continue;
            const bool isFeatures = place > 0 && place + 1 == to.size() && chosen;
            if (after == begin)
                chosen = place;
            else if (!isFeatures && (before < end || begin == end))
                return place;
        }
        return chosen;
    }

    Editor& m_editor;
    const Model& m_model;
    const Shapes& m_fixed;
    Shapes m_open;
    std::int64_t m_size;
    std::vector<ValueId> m_released;
};

Tensor joined(const Tensor& first, const Tensor& second, std::size_t axis) {
    Extents shape = first.shape();
    shape[axis] *= 2;
    Tensor both(first.type(), shape);
    const auto blocks =
        static_cast<std::size_t>(elementCount({shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(axis)}));
    auto next = both.mutableBytes().begin();
    for (std::size_t block = 0; block < blocks; ++block) {
        const std::size_t length = first.bytes().size() / blocks;
        for (const Tensor* part : {&first, &second})
            next = std::ranges::copy(part->bytes().subspan(block * length, length), next).out;
    }
    return both;
}

/// What sets an output for two batches at once apart from the outputs for each. Nothing if they agree.
std::optional<Message> differenceFromParts(const Datum& both, const Datum& first, const Datum& second) {
    const Tolerance tolerance = both.isTensor() && bitsOf(both.tensor().type()) == 16 ? Tolerance::half() : Tolerance();
    if (!both.isTensor()) {
        std::vector<Datum> items = first.items();
        items.append_range(second.items());
        return differenceOf(both, Datum::sequence(std::move(items)), tolerance);
    }
    const Extents& shape = first.tensor().shape();
    const auto axis = static_cast<std::size_t>(std::ranges::mismatch(shape, both.tensor().shape()).in1 - shape.begin());
    if (axis < shape.size() && shape == second.tensor().shape() && bitsOf(both.tensor().type()) >= 8)
        return differenceOf(both, joined(first.tensor(), second.tensor(), axis), tolerance);
    const auto difference = differenceOf(both, first, tolerance);
    return difference ? difference : differenceOf(both, second, tolerance);
}

/// Runs two batches apart on the model before, and together on the model after.
Verdict verifyTogether(const Model& before, const std::vector<ValueId>& batched, const StepContext& context) {
    Verdict alone = verify(before, context.model(), {.samples = samplesFor(before, context)}, context);
    if (alone.kind == Verdict::Kind::Mismatch) return alone;
    const Backend& reference = context.backends[Backends::referenceTarget];
    const SessionOptions options{.threads = context.threads, .optimize = false, .sharesCores = true};
    Feeds feeds;
    std::vector<Datum> first;
    std::vector<Datum> second;
    try {
        const auto session = reference.compile(before, options);
        tryRandomFeeds(
            before,
            [&](const Feeds& offered) {
                if (!first.empty()) return;
                first = session->run(offered);
                feeds = offered;
            },
            context.progress);
        Feeds others = feeds;
        for (const ValueId input : batched) {
            const std::string& name = before[input].name;
            const Tensor given = feeds.at(name).tensor();
            others[name] = randomTensor(given.type(), given.shape(), 1000 + input.index);
            feeds[name] = joined(given, others[name].tensor(), 0);
        }
        second = session->run(others);
    } catch (const Error& error) {
        return {Verdict::Kind::NotVerified,
                msg("Not verified: the model did not run before the change. %1", error.message())};
    }
    try {
        const std::vector<Datum> both = reference.compile(context.model(), options)->run(feeds);
        for (std::size_t i = 0; i < both.size(); ++i)
            if (const auto difference = differenceFromParts(both[i], first[i], second[i]))
                return {Verdict::Kind::Mismatch,
                        msg("For two batches at once, '%1' %2. Export the model with an open batch.",
                            before[before.outputs()[i]].name, *difference)};
    } catch (const Error& error) {
        return {Verdict::Kind::Mismatch,
                msg("The model depends on its batch size in a way that cannot be mended. Export it "
                    "with an open batch. %1",
                    error.message())};
    }
    if (alone.kind == Verdict::Kind::Verified)
        alone.message = msg("%1 Two batches at once give what each gives alone.", alone.message);
    return alone;
}

Report openBatch(const StepContext& context, const Shapes& shapes, const std::vector<ValueId>& inputs,
                 const Dim& symbol) {
    const Model before = context.model();
    setFirstAxis(context.editor, inputs, symbol);
    const std::vector<NodeId> mended =
        BatchOpener(context.editor, shapes, shapes[inputs.front()].shape->front().size).run(context.progress);
    restateTypes(context.editor, context.shapes);
    Report report;
    if (!mended.empty())
        report.push_back({.message = msg("%1 nodes held the old batch size, and now follow the input.", mended.size()),
                          .nodes = mended});
    report.push_back((context.verify ? verifyTogether(before, inputs, context) : Verdict::skipped()).note());
    return report;
}

} // namespace

void ChangeBatch::fields(Archive& archive) {
    archive.required("size", size);
}

Message ChangeBatch::title() const {
    return parseInteger(size) ? msg("Set the batch size to %1", size) : msg("Make the batch size dynamic");
}

Report ChangeBatch::apply(const StepContext& context) const {
    const auto number = parseInteger(size);
    const auto isLetter = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_'; };
    const bool isName = !size.empty() && isLetter(size.front()) &&
                        std::ranges::all_of(size, [&](unsigned char c) { return isLetter(c) || std::isdigit(c) != 0; });
    if (number ? *number < 1 : !isName)
        throw Error(msg("The batch size must be a number from 1 on, or a name such as 'batch', but is '%1'.", size));
    const Dim wanted = number ? Dim(*number) : Dim(size);

    Report report;
    const Shapes shapes = prepareForRewriting(context, report);
    const std::vector<ValueId> inputs = batchedInputs(context.model(), shapes);
    const Dim present = shapes[inputs.front()].shape->front();
    if (present == wanted) return {{.message = msg("The batch size is %1 already.", size)}};
    for (const ValueId input : context.model().inputs())
        if (shapes[input].shape && wanted.named() && std::ranges::contains(*shapes[input].shape, wanted))
            throw Error(
                msg("'%1' has another axis named '%2'. Choose another name.", context.model()[input].name, size));

    report.push_back(
        {.message = msg("The first axis of %1 inputs went from %2 to %3.", inputs.size(), toText(present), size)});
    if (present.known()) report.append_range(openBatch(context, shapes, inputs, number ? Dim("open_batch") : wanted));
    if (number || !present.known()) setFirstAxis(context.editor, inputs, wanted);
    const Shapes after = restateTypes(context.editor, context.shapes);
    requireSound(context.model(), after);
    return report;
}

} // namespace netsmith
