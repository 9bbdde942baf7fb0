#include "core/graph/Inference.h"

#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>

namespace netsmith {
namespace {

Term productOf(std::span<const Dim> dims) {
    Term product(1);
    for (const Dim& dim : dims)
        product = product * Term(dim);
    return product;
}

void refineReshape(const Node& node, const Shapes& shapes, Type& type) {
    const std::optional<Shape>& from = shapes[node.input(0)].shape;
    Contents wanted;
    if (const Contents* contents = shapes.contents(node.input(1)))
        wanted = *contents;
    else if (const auto* attribute = node.find<std::vector<std::int64_t>>("shape"))
        wanted.assign_range(*attribute);
    else
        return;

    Shape shape;
    for (const Term& term : wanted) {
        const bool copies = term.integer() == 0 && node.integer("allowzero", 0) == 0;
        if (!copies)
            shape.push_back(term.toDim());
        else
            shape.push_back(from && shape.size() < from->size() ? (*from)[shape.size()] : Dim());
    }
    const Term total = from ? productOf(*from) : Term();
    if (const auto open = std::ranges::find(wanted, Term(-1)); open != wanted.end()) {
        Dim& dim = shape[open - wanted.begin()];
        dim = 1;
        dim = (total / productOf(shape)).toDim();
    }
    const Term reshaped = productOf(shape);
    if (total.integer() && reshaped.integer() && total != reshaped)
        throw Error(msg("The input has the shape %1, which does not fit into %2.", toText(*from), toText(shape)));
    type = Type::tensor(shapes[node.input(0)].element, std::move(shape));
}

void refineFlatten(const Node& node, const Shape& from, Type& type) {
    std::int64_t axis = node.integer("axis", 1);
    if (axis < 0) axis += std::ssize(from);
    if (axis < 0 || axis > std::ssize(from)) return;
    type.shape = {productOf(std::span(from).first(axis)).toDim(), productOf(std::span(from).subspan(axis)).toDim()};
}

/// Axes that are not sliced, or are taken whole, keep their size.
void refineSlice(const Node& node, const Shapes& shapes, const Shape& from, Type& type) {
    const auto count = node.input(1) ? shapes[node.input(1)].extents() : Extents{std::ssize(node.integers("starts"))};
    if (!count || count->size() != 1 || count->front() > std::ssize(from)) return;
    std::vector<std::int64_t> leading(count->front());
    std::ranges::iota(leading, 0);
    const auto axes = integersOf(node, shapes, 3, "axes", leading);
    if (!axes || axes->size() != leading.size()) return;
    const auto starts = integersOf(node, shapes, 1, "starts");
    const auto steps = integersOf(node, shapes, 4, "steps", std::vector<std::int64_t>(axes->size(), 1));
    const auto* endAttribute = node.find<std::vector<std::int64_t>>("ends");
    Contents ends = endAttribute != nullptr ? Contents(std::from_range, *endAttribute) : Contents();
    if (const Contents* contents = shapes.contents(node.input(2))) ends = *contents;

    Shape shape = from;
    for (std::size_t i = 0; i < axes->size(); ++i) {
        const std::int64_t axis = (*axes)[i] < 0 ? (*axes)[i] + std::ssize(from) : (*axes)[i];
        if (axis < 0 || axis >= std::ssize(from)) return;
        const bool fromStart =
            starts && steps && i < starts->size() && i < steps->size() && (*starts)[i] == 0 && (*steps)[i] == 1;
        const bool toEnd = i < ends.size() && (ends[i].integer() >= std::numeric_limits<std::int32_t>::max() ||
                                               ends[i].provablyEquals(Term(from[axis])));
        if (!fromStart || !toEnd) shape[axis] = type.rank() == std::ssize(from) ? (*type.shape)[axis] : Dim();
    }
    type.shape = std::move(shape);
}

/// With a stride of 1 and padding that makes up for the kernel, a size stays the same.
void refineWindow(const Node& node, const Shapes& shapes, const Shape& from, Type& type) {
    if (type.rank() != std::ssize(from) || from.size() < 3) return;
    const std::size_t axes = from.size() - 2;
    std::vector<std::int64_t> kernel = node.integers("kernel_shape");
    if (const auto weight = shapes[node.input(1)].extents(); kernel.empty() && weight && weight->size() == from.size())
        kernel.assign(weight->begin() + 2, weight->end());
    const auto strides = node.integers("strides", std::vector<std::int64_t>(axes, 1));
    const auto dilations = node.integers("dilations", std::vector<std::int64_t>(axes, 1));
    const auto pads = node.integers("pads", std::vector<std::int64_t>(2 * axes, 0));
    if (kernel.size() != axes || strides.size() != axes || dilations.size() != axes || pads.size() != 2 * axes) return;
    const bool same = node.text("auto_pad").starts_with("SAME");
    for (std::size_t i = 0; i < axes; ++i)
        if (strides[i] == 1 && (same || pads[i] + pads[i + axes] == (kernel[i] - 1) * dilations[i]))
            (*type.shape)[i + 2] = from[i + 2];
}

/// ONNX does not compare these, and it is what a hand edit most often breaks.
void checkConvChannels(const Node& node, const Shapes& shapes, const Shape& from) {
    const std::optional<Extents> weight = shapes[node.input(1)].extents();
    if (!weight || weight->size() < 2 || from.size() < 2 || !from[1].known()) return;
    const Term expected = Term((*weight)[1]) * Term(node.integer("group", 1));
    if (expected.integer() && expected.integer() != from[1].size)
        throw Error(
            msg("Its weight expects %1 input channels, but the input has %2. Check the input's layout and 'group'.",
                *expected.integer(), from[1].size));
}

void checkGemmDepth(const Node& node, const Shapes& shapes, const Shape& from) {
    const std::optional<Shape>& second = shapes[node.input(1)].shape;
    if (!second || second->size() != 2 || from.size() != 2) return;
    const Dim& given = from[node.integer("transA", 0) != 0 ? 0 : 1];
    const Dim& expected = (*second)[node.integer("transB", 0) != 0 ? 1 : 0];
    if (given.known() && expected.known() && given != expected)
        throw Error(msg("Its weight expects %1 input features, but the input has %2.", expected.size, given.size));
}

void refineResize(const Node& node, const Shapes& shapes, const Shape& from, Type& type) {
    if (type.rank() != std::ssize(from) || node.attribute("axes") != nullptr) return;
    if (node.text("keep_aspect_ratio_policy", "stretch") != "stretch") return;
    const Contents* sizes = shapes.contents(node.input(3));
    const Contents* scales = shapes.contents(node.input(node.inputs.size() == 2 ? 1 : 2));
    const bool crops = node.text("coordinate_transformation_mode") == "tf_crop_and_resize";
    for (std::size_t axis = 0; axis < from.size(); ++axis) {
        Dim& dim = (*type.shape)[axis];
        if (dim.known()) continue;
        if (sizes != nullptr && sizes->size() == from.size()) {
            dim = (*sizes)[axis].toDim();
        } else if (scales != nullptr && scales->size() == from.size() && !crops) {
            const double scale = (*scales)[axis].real().value_or(0);
            if (scale >= 1 && scale <= 1024 && scale == std::floor(scale))
                dim = (Term(from[axis]) * Term(static_cast<std::int64_t>(scale))).toDim();
        }
    }
}

void refineConcat(const Node& node, const Shapes& shapes, Type& type) {
    const std::int64_t rank = type.rank().value_or(0);
    std::int64_t axis = node.integer("axis", 1);
    if (axis < 0) axis += rank;
    if (axis < 0 || axis >= rank || (*type.shape)[axis].known()) return;
    Term sum(0);
    for (const ValueId input : node.inputs)
        sum = sum + (shapes[input].rank() == rank ? Term((*shapes[input].shape)[axis]) : Term());
    (*type.shape)[axis] = sum.toDim();
}

void refineRange(const Node& node, const Shapes& shapes, Type& type) {
    const auto scalar = [&](std::size_t slot) {
        const Contents* contents = shapes.contents(node.input(slot));
        return contents != nullptr && contents->size() == 1 ? contents->front() : Term();
    };
    if (scalar(0) == Term(0) && scalar(2) == Term(1) && scalar(1).isSize()) type.shape = Shape{scalar(1).toDim()};
}

} // namespace

std::optional<std::vector<std::int64_t>> integersOf(const Node& node, const Shapes& shapes, std::size_t slot,
                                                    std::string_view attribute, std::vector<std::int64_t> absent) {
    if (!node.input(slot)) return node.integers(attribute, std::move(absent));
    const std::optional<Tensor> tensor = shapes.tensor(node.input(slot));
    if (!tensor) return std::nullopt;
    return tensor->toVector<std::int64_t>();
}

void refineShape(const Node& node, const Shapes& shapes, Type& type) {
    const std::string_view op = node.op;
    if (op == "Reshape" && shapes[node.input(0)].isTensor()) refineReshape(node, shapes, type);
    const std::optional<Shape>& from = shapes[node.input(0)].shape;
    if (!from || !type.isTensor()) return;
    if (op == "Conv") checkConvChannels(node, shapes, *from);
    if (op == "Gemm") checkGemmDepth(node, shapes, *from);
    if (type.shape && std::ranges::all_of(*type.shape, &Dim::known)) return;

    if (op == "Flatten")
        refineFlatten(node, *from, type);
    else if (op == "Slice")
        refineSlice(node, shapes, *from, type);
    else if (op == "Conv" || op == "MaxPool" || op == "AveragePool")
        refineWindow(node, shapes, *from, type);
    else if (op == "Resize" || op == "Upsample")
        refineResize(node, shapes, *from, type);
    else if (op == "Concat")
        refineConcat(node, shapes, type);
    else if (op == "Range")
        refineRange(node, shapes, type);
}

} // namespace netsmith
