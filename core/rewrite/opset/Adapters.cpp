#include "core/rewrite/opset/Conversion.h"

#include <limits>

namespace netsmith::opset {
namespace {

void renamePaddings(Conversion& c) {
    c.node.set("pads", c.node.integers("paddings"));
    c.node.unset("paddings");
}

void nameCastType(Conversion& c) {
    const auto type = parseDataType(c.text("to", ""));
    if (!type) c.refuse(msg("'%1' is no type", c.text("to", "")));
    c.node.set("to", static_cast<std::int64_t>(*type));
}

void alignFromAxis(Conversion& c, std::int64_t axis) {
    const int rank = c.rankOf(c.node.input(1));
    const std::int64_t missing = c.rankOf(c.node.input(0)) - axis - rank;
    if (missing > 0 && rank > 0)
        c.setInput(1, c.add(c.withAxes("Unsqueeze", c.node.input(1), sequence(rank, rank + missing))));
}

/// Before opset 7 the second operand could be lined up at any axis, and not only at the end.
void broadcastAsNumPy(Conversion& c) {
    if (c.integer("broadcast", 0) != 0 && c.node.attribute("axis") != nullptr) {
        const std::int64_t axis = c.integer("axis", 0);
        alignFromAxis(c, axis < 0 ? axis + c.rankOf(c.node.input(0)) : axis);
    }
    c.node.unset("broadcast");
    c.node.unset("axis");
}

void alignSlope(Conversion& c) {
    if (c.rankOf(c.node.input(1)) == 1) alignFromAxis(c, 1);
}

void requireOneOutput(Conversion& c) {
    for (std::size_t i = 1; i < c.node.outputs.size(); ++i)
        if (c.node.output(i) && c.model().isUsed(c.node.output(i)))
            c.refuse(msg("its output '%1' means something else there", c.model()[c.node.output(i)].name));
}

void requireInference(Conversion& c) {
    if (std::ranges::any_of(c.node.outputs.begin() + 1, c.node.outputs.end(), [](ValueId id) { return bool(id); }))
        c.refuse(msg("it is in training mode"));
}

void listUpsampleScales(Conversion& c) {
    const std::vector<float> scales{1, 1, c.node.real("height_scale", 1), c.node.real("width_scale", 1)};
    const std::string mode = c.text("mode", "nearest") == "nearest" ? "nearest" : "linear";
    c.become(makeNode("Upsample", c.node.inputs, {{"scales", scales}, {"mode", mode}}));
}

void requireEqualShapes(Conversion& c) {
    const Type& first = c.type(c.node.input(0));
    if (std::ranges::all_of(c.node.inputs, [&](ValueId input) { return sameShape(first, c.type(input)); })) return;
    if (c.node.op != "Sum" || c.node.inputs.size() != 2) c.refuse(msg("its inputs must have one shape there"));
    c.node.op = "Add";
}

void dropSpatial(Conversion& c) {
    if (c.integer("spatial", 1) == 0 && c.rankOf(c.node.input(1)) != 1)
        c.refuse(msg("it has statistics for each position, not for each channel"));
    c.node.unset("spatial");
}

void refuseScan(Conversion& c) {
    c.refuse(msg("Scan has a batch axis in opset 8 and none from opset 9 on"));
}

void sliceTo10(Conversion& c) {
    c.attributeToInput("starts", 1, DataType::Int64);
    c.attributeToInput("ends", 2, DataType::Int64);
    c.attributeToInput("axes", 3, DataType::Int64);
}

void sliceFrom10(Conversion& c) {
    if (c.node.input(4) && !allEqual(c.constantInput(4, "steps").toVector<std::int64_t>(), 1))
        c.refuse(msg("it has steps other than 1"));
    c.setInput(4, {});
    c.listToAttribute(3, "axes");
    c.listToAttribute(2, "ends");
    c.listToAttribute(1, "starts");
}

void topKTo10(Conversion& c) {
    c.setInput(1, c.integers({c.integer("k", 1)}, "k"));
    c.node.unset("k");
}

void topKFrom10(Conversion& c) {
    c.node.set("k", c.constantInput(1, "k").toVector<std::int64_t>().at(0));
    c.setInput(1, {});
}

void clipTo11(Conversion& c) {
    if (c.node.attributes.empty()) return;
    const DataType type = c.elementOf(c.node.input(0));
    c.attributeToInput("min", 1, type);
    c.attributeToInput("max", 2, type);
}

void clipFrom11(Conversion& c) {
    c.realToAttribute(2, "max");
    c.realToAttribute(1, "min");
}

void padTo11(Conversion& c) {
    c.attributeToInput("pads", 1, DataType::Int64);
    if (const auto* value = c.node.find<float>("value"); value != nullptr && *value == 0) c.node.unset("value");
    if (c.node.attribute("value") != nullptr) c.attributeToInput("value", 2, c.elementOf(c.node.input(0)));
}

void padFrom11(Conversion& c) {
    c.realToAttribute(2, "value");
    c.listToAttribute(1, "pads");
}

void giveGemmBias(Conversion& c) {
    if (!c.node.input(2)) c.setInput(2, c.constant(Tensor(c.elementOf(c.node.input(0)), {1}), "bias"));
}

Integers countedFromFront(Conversion& c, Integers axes) {
    const auto added = c.node.is("Unsqueeze") ? static_cast<std::int64_t>(axes.size()) : 0;
    for (std::int64_t& axis : axes)
        if (axis < 0) axis += c.rankOf(c.node.input(0)) + added;
    return axes;
}

void countAxesFromFront(Conversion& c) {
    if (const auto* axis = c.node.find<std::int64_t>("axis")) c.node.set("axis", countedFromFront(c, {*axis}).front());
    if (const auto* axes = c.node.find<Integers>("axes")) c.node.set("axes", countedFromFront(c, *axes));
    if (!c.node.is("Slice")) return;
    if (const auto axes = constantIntegers(c.model(), c.node.input(3)); axes && !fromFront(axes, std::nullopt)) {
        const DataType type = c.elementOf(c.node.input(3));
        c.setInput(3, c.constant(Tensor::list(countedFromFront(c, *axes)).cast(type), "axes"));
    }
}

void countIndicesFromFront(Conversion& c) {
    auto indices = constantIntegers(c.model(), c.node.input(1));
    if (!indices || std::ranges::all_of(*indices, [](std::int64_t index) { return index >= 0; })) return;
    const auto& shape = c.type(c.node.input(0)).shape;
    const auto axis = static_cast<std::size_t>(c.integer("axis", 0));
    if (!shape || axis >= shape->size() || !(*shape)[axis].known())
        c.refuse(msg("it counts from the end of an axis whose size is not known before a run"));
    for (std::int64_t& index : *indices)
        if (index < 0) index += (*shape)[axis].size;
    c.setInput(1, c.constant(Tensor::of(c.constantInput(1, "indices").shape(), *indices), "indices"));
}

void dropoutFrom12(Conversion& c) {
    if (c.node.input(2) && c.constantInput(2, "training_mode").toVector<int>().at(0) != 0)
        c.refuse(msg("it is in training mode"));
    c.setInput(2, {});
    c.realToAttribute(1, "ratio");
    c.node.unset("seed");
}

void matchExponentType(Conversion& c) {
    const DataType base = c.type(c.node.input(0)).element;
    const DataType exponent = c.type(c.node.input(1)).element;
    if (isFloat(base) && exponent != base && exponent != DataType::Undefined)
        c.setInput(1, c.cast(c.node.input(1), base));
}

void constantAsTensor(Conversion& c) {
    if (const auto weight = c.model().constant(c.node.output()))
        c.become(makeNode("Constant", {}, {{"value", *weight}}));
}

/// Whether all axes after this one have size 1, so that both meanings of Softmax agree.
bool isInnermost(Conversion& c, std::int64_t axis) {
    if (axis == -1) return true;
    const auto& shape = c.type(c.node.input(0)).shape;
    const auto counted = shape ? axisFromFront(axis, static_cast<int>(shape->size())) : std::nullopt;
    return counted &&
           std::all_of(shape->begin() + *counted + 1, shape->end(), [](const Dim& dim) { return dim.size == 1; });
}

/// Before opset 13, Softmax worked on all axes from `axis` on, as one.
void softmaxTo13(Conversion& c) {
    const std::int64_t axis = c.integer("axis", 1);
    c.node.set("axis", axis);
    if (isInnermost(c, axis)) return;
    const ValueId input = c.node.input(0);
    c.setInput(0, c.op("Flatten", {input}, {{"axis", axis}}));
    c.node.set("axis", -1);
    const auto [flat, output] = c.detachOutput();
    c.addMaking(output, makeNode("Reshape", {flat, c.op("Shape", {input})}));
}

void softmaxFrom13(Conversion& c) {
    const std::int64_t axis = c.integer("axis", -1);
    c.node.set("axis", axis);
    if (isInnermost(c, axis)) return;
    const int rank = c.rankOf(c.node.input(0));
    const auto counted = axisFromFront(axis, rank);
    if (!counted) c.refuse(msg("its axes are out of range"));
    Integers swapped = sequence(0, rank);
    std::swap(swapped[*counted], swapped.back());
    c.setInput(0, c.op("Transpose", {c.node.input(0)}, {{"perm", swapped}}));
    c.node.set("axis", rank - 1);
    const auto [moved, output] = c.detachOutput();
    c.addMaking(output, makeNode("Transpose", {moved}, {{"perm", swapped}}));
}

void axesToInput(Conversion& c) {
    c.attributeToInput("axes", 1, DataType::Int64);
}

void axesToAttribute(Conversion& c) {
    c.listToAttribute(1, "axes");
    if (c.node.attribute("axes") == nullptr && c.integer("noop_with_empty_axes", 0) != 0) {
        if (!isOneOf(c.node, {"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd"}))
            c.refuse(msg("it reduces no axis"));
        c.become(makeNode("Identity", c.node.inputs));
    }
    c.node.unset("noop_with_empty_axes");
}

void requireOneScale(Conversion& c) {
    const auto extents = c.type(c.node.input(1)).extents();
    if (!extents || elementCount(*extents) != 1) c.refuse(msg("it has a scale for each channel"));
    c.node.unset("axis");
}

/// A size of 0 copies the input's there, so only a tensor that is empty can tell the difference.
void dropAllowZero(Conversion& c) {
    if (c.integer("allowzero", 0) != 0) {
        const Contents* sizes = c.contents(c.node.input(1));
        if (sizes != nullptr && std::ranges::contains(*sizes, Term(0))) c.refuse(msg("it makes an empty tensor"));
    }
    c.node.unset("allowzero");
}

void sliceShape(Conversion& c) {
    constexpr std::int64_t last = std::numeric_limits<std::int64_t>::max();
    const std::int64_t start = c.integer("start", 0);
    const std::int64_t end = c.integer("end", last);
    c.node.attributes.clear();
    if (start == 0 && end == last) return;
    const auto [whole, output] = c.detachOutput();
    c.addMaking(output, c.slice(whole, {start}, {end}, {0}));
}

void roiAlignFrom16(Conversion& c) {
    if (c.text("coordinate_transformation_mode", "half_pixel") != "output_half_pixel")
        c.refuse(msg("it shifts its boxes by half a pixel"));
    c.node.unset("coordinate_transformation_mode");
}

void splitTo18(Conversion& c) {
    if (!c.node.input(1)) c.node.set("num_outputs", static_cast<std::int64_t>(c.node.outputs.size()));
}

/// From opset 18 the last part may be shorter than the others.
void splitFrom18(Conversion& c) {
    c.node.unset("num_outputs");
    if (c.node.input(1)) return;
    const auto& shape = c.type(c.node.input(0)).shape;
    const auto axis = shape ? axisFromFront(c.integer("axis", 0), static_cast<int>(shape->size())) : std::nullopt;
    const auto parts = static_cast<std::int64_t>(c.node.outputs.size());
    if (!axis || !(*shape)[*axis].known() || (*shape)[*axis].size % parts == 0) return;
    const std::int64_t size = (*shape)[*axis].size;
    Integers sizes(parts, (size / parts) + 1);
    sizes.back() = size - (sizes.front() * (parts - 1));
    c.setInput(1, c.integers(sizes, "split"));
}

void padAllAxes(Conversion& c) {
    if (!c.node.input(3)) return;
    const int rank = c.rankOf(c.node.input(0));
    const auto axes = fromFront(c.constantInput(3, "axes").toVector<std::int64_t>(), rank);
    if (!axes) c.refuse(msg("its axes are out of range"));
    if (const auto pads = padsOf(c.model(), c.node, rank)) {
        c.setInput(1, c.integers(*pads, "pads"));
    } else {
        // The amounts for all axes are picked from a zero followed by the given ones.
        const auto count = static_cast<std::int64_t>(axes->size());
        Integers picks(2 * static_cast<std::size_t>(rank));
        for (std::int64_t i = 0; i < count; ++i) {
            picks[(*axes)[i]] = 1 + i;
            picks[(*axes)[i] + rank] = 1 + count + i;
        }
        const ValueId both = c.op("Concat", {c.integers({0}, "zero"), c.node.input(1)}, {{"axis", 0}});
        c.setInput(1, c.op("Gather", {both, c.integers(picks, "axes")}));
    }
    c.setInput(3, {});
}

void refuseChoice(Conversion& c, std::string_view attribute, std::initializer_list<std::string_view> newChoices) {
    const std::string choice = c.text(attribute, "");
    if (std::ranges::contains(newChoices, choice)) c.refuse(msg("'%1' cannot be %2 there", attribute, choice));
}

void dftTo20(Conversion& c) {
    c.setInput(2, c.constant(Tensor::scalar(c.integer("axis", 1)), "axis"));
    c.node.unset("axis");
}

void dftFrom20(Conversion& c) {
    c.node.set("axis", c.node.input(2) ? c.constantInput(2, "axis").toVector<std::int64_t>().at(0) : -2);
    c.setInput(2, {});
}

void gridSampleTo20(Conversion& c) {
    const std::string mode = c.text("mode", "bilinear");
    c.node.set("mode", mode.starts_with("bi") ? mode.substr(2) : mode);
}

void gridSampleFrom20(Conversion& c) {
    if (c.type(c.node.input(0)).rank().value_or(4) != 4) c.refuse(msg("it samples only images there"));
    const std::string mode = c.text("mode", "linear");
    c.node.set("mode", mode == "nearest" ? mode : "bi" + mode);
}

/// Scale and bias were given for each group, and from opset 21 for each channel.
void spreadOverChannels(Conversion& c) {
    const auto& shape = c.type(c.node.input(0)).shape;
    const std::int64_t groups = c.integer("num_groups", 0);
    if (!shape || shape->size() < 2 || !(*shape)[1].known() || groups < 1)
        c.refuse(msg("its number of channels is not known before a run"));
    Integers groupOfChannel = sequence(0, (*shape)[1].size);
    for (std::int64_t& channel : groupOfChannel)
        channel = channel * groups / (*shape)[1].size;
    const ValueId indices = c.integers(groupOfChannel, "groups");
    for (const std::size_t slot : {1, 2})
        c.setInput(slot, c.op("Gather", {c.node.input(slot), indices}));
}

void typeByZeroPoint(Conversion& c) {
    const auto type = static_cast<DataType>(c.integer("output_dtype", 0));
    c.node.unset("output_dtype");
    if (type == DataType::Undefined || c.node.input(2)) return;
    const auto extents = c.type(c.node.input(1)).extents();
    if (!extents) c.refuse(msg("the shape of its scale is not known before a run"));
    c.setInput(2, c.constant(Tensor(type, *extents), "zero_point"));
}

void typeByScale(Conversion& c) {
    if (static_cast<DataType>(c.integer("output_dtype", 0)) == c.type(c.node.input(1)).element)
        c.node.unset("output_dtype");
}

std::vector<Adapter> listAdapters() {
    const std::vector<std::string_view> reductions{"ReduceL1",  "ReduceL2",   "ReduceLogSum",
                                                   "ReduceMax", "ReduceMean", "ReduceLogSumExp",
                                                   "ReduceMin", "ReduceProd", "ReduceSumSquare"};
    return {
        {2, {"Pad"}, renamePaddings},
        {2,
         {"LpPool", "GlobalLpPool"},
         [](Conversion& c) { c.node.set("p", static_cast<std::int64_t>(c.node.real("p", 2))); }},
        {2, {"Split"}, [](Conversion& c) { c.listToAttribute(1, "split"); }},
        {4, {"Concat"}, [](Conversion& c) { c.node.set("axis", c.integer("axis", 1)); }},
        {5, {"Reshape"}, [](Conversion& c) { c.attributeToInput("shape", 1, DataType::Int64); }},
        {6, {"Cast"}, nameCastType},
        {7,
         {"Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Xor", "Equal", "Greater", "Less", "Gemm"},
         broadcastAsNumPy},
        {7, {"PRelu"}, alignSlope},
        {7, {"BatchNormalization", "Dropout"}, [](Conversion& c) { c.node.unset("is_test"); }},
        {7, {"GRU", "LSTM", "RNN"}, [](Conversion& c) { c.node.unset("output_sequence"); }},
        {7, {"Upsample"}, listUpsampleScales},
        {8, {"Max", "Min", "Mean", "Sum"}, nullptr, requireEqualShapes},
        {9, {"BatchNormalization"}, dropSpatial},
        {9, {"Scan"}, refuseScan, refuseScan},
        {9,
         {"Upsample"},
         [](Conversion& c) { c.attributeToInput("scales", 1, DataType::Float32); },
         [](Conversion& c) {
             c.node.set("scales", c.constantInput(1, "scales").toVector<float>());
             c.setInput(1, {});
         }},
        {10, {"Slice"}, sliceTo10, sliceFrom10},
        {10, {"TopK"}, topKTo10, topKFrom10},
        {10, {"Dropout"}, requireOneOutput, requireOneOutput},
        {10, {"Upsample"}, resizeFromUpsample},
        {10, {"Resize"}, nullptr, resizeToUpsample},
        {11, {"Resize"}, resizeTo11, resizeFrom11},
        {11, {"Clip"}, clipTo11, clipFrom11},
        {11, {"Pad"}, padTo11, padFrom11},
        {11, {"Gemm"}, nullptr, giveGemmBias},
        {11, {"Scatter"}, [](Conversion& c) { c.node.op = "ScatterElements"; }},
        {11, {"ScatterElements"}, nullptr, [](Conversion& c) { c.node.op = "Scatter"; }},
        {11, reductions, nullptr, countAxesFromFront},
        {11,
         {"ArgMax", "ArgMin", "Compress", "Concat", "Flatten", "Gather", "Hardmax", "LogSoftmax", "ReduceSum",
          "Scatter", "Slice", "Softmax", "Split", "Squeeze", "Unsqueeze"},
         nullptr,
         countAxesFromFront},
        {11, {"Gather"}, nullptr, countIndicesFromFront},
        {12, {"Dropout"}, [](Conversion& c) { c.attributeToInput("ratio", 1, DataType::Float32); }, dropoutFrom12},
        {12, {"Pow"}, nullptr, matchExponentType},
        {12, {"Constant"}, nullptr, constantAsTensor},
        {13, {"Softmax", "LogSoftmax", "Hardmax"}, softmaxTo13, softmaxFrom13},
        {13, {"ReduceSum", "Squeeze", "Unsqueeze"}, axesToInput, axesToAttribute},
        {13,
         {"Split"},
         [](Conversion& c) { c.attributeToInput("split", 1, DataType::Int64); },
         [](Conversion& c) { c.listToAttribute(1, "split"); }},
        {13, {"Resize"}, resizeTo13, resizeFrom13},
        {13, {"QuantizeLinear", "DequantizeLinear"}, nullptr, requireOneScale},
        {14, {"Reshape"}, nullptr, dropAllowZero},
        {14, {"BatchNormalization"}, requireInference, requireInference},
        {15, {"Shape"}, nullptr, sliceShape},
        {16,
         {"RoiAlign"},
         [](Conversion& c) { c.node.set("coordinate_transformation_mode", "output_half_pixel"); },
         roiAlignFrom16},
        {18, reductions, axesToInput, axesToAttribute},
        {18, {"Split"}, splitTo18, splitFrom18},
        {18, {"Pad"}, nullptr, padAllAxes},
        {18, {"Resize"}, nullptr, resizeFrom18},
        {18,
         {"ScatterElements", "ScatterND"},
         nullptr,
         [](Conversion& c) { refuseChoice(c, "reduction", {"min", "max"}); }},
        {19, {"Pad"}, nullptr, [](Conversion& c) { refuseChoice(c, "mode", {"wrap"}); }},
        {19,
         {"Resize"},
         nullptr,
         [](Conversion& c) { refuseChoice(c, "coordinate_transformation_mode", {"half_pixel_symmetric"}); }},
        {20, {"DFT"}, dftTo20, dftFrom20},
        {20, {"GridSample"}, gridSampleTo20, gridSampleFrom20},
        {21, {"GroupNormalization"}, spreadOverChannels},
        {21, {"QuantizeLinear"}, nullptr, typeByZeroPoint},
        {23, {"DequantizeLinear"}, nullptr, typeByScale},
    };
}

} // namespace

const std::vector<Adapter>& adapters() {
    static const std::vector<Adapter> all = listAdapters();
    return all;
}

} // namespace netsmith::opset
