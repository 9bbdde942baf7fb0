#pragma once

#include "core/graph/Editor.h"
#include "core/graph/Shapes.h"
#include "core/processing/Stages.h"

#include <limits>

namespace netsmith {

/// An error in the settings of one stage, or between them and the model.
class StageError : public Error {
public:
    struct Place {
        bool afterNetwork = false;
        std::size_t index = 0;

        bool operator==(const Place&) const = default;
    };

    StageError(Place place, std::string_view kind, const Message& reason);

    Place place() const { return m_place; }

private:
    Place m_place;
};

/// Adds the nodes of stages to a model, in the forms that its opset has, and knows the shape of each new value.
/// Size arithmetic whose result is already known becomes a constant. The caller sweeps up what ends up unused.
class StageBuilder {
public:
    /// Every stage can be written for this opset, unless it asks for more.
    static constexpr std::int64_t baseOpset = 11;
    static constexpr std::int64_t end = std::numeric_limits<std::int64_t>::max();
    static constexpr std::string_view beforePrefix = "before/";
    static constexpr std::string_view afterPrefix = "after/";

    explicit StageBuilder(Editor& editor) : m_editor(editor), m_shapes(editor.model()) {}

    Editor& editor() { return m_editor; }
    const Model& model() const { return m_editor.model(); }
    /// Infers the whole model anew.
    void refresh() { m_shapes = Shapes(model(), m_assumed); }
    /// From the next `refresh` on, takes this for the type of an input.
    void assume(ValueId input, Type type) { m_assumed[input] = std::move(type); }
    const Type& typeOf(ValueId value) const { return m_shapes[value]; }
    /// Throws if the rank is unknown.
    Shape shapeOf(ValueId value) const;
    /// The elements of a small integer tensor, if they are the same in every run.
    std::optional<Extents> known(ValueId value) const;

    /// Names the nodes that `emit` adds after the stage, and makes its errors `StageError`s.
    void inStage(StageError::Place place, std::string_view kind, const std::function<void()>& emit);
    void setPrefix(std::string prefix) { m_prefix = std::move(prefix); }

    /// The model's input of that name, which is added if it is missing.
    ValueId input(const std::string& name, const Type& type);
    /// Gives the value exactly this name; another value that has it is renamed.
    void rename(ValueId value, const std::string& name);
    /// Removes unused nodes, and those inputs that this builder added and nothing reads.
    void sweep();

    ValueId op(std::string type, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {});
    /// The values and their indices, along the last axis.
    std::pair<ValueId, ValueId> topK(ValueId x, ValueId k);
    /// Copies the nodes of another model. Returns its outputs.
    std::vector<ValueId> insert(Model other, const std::vector<ValueId>& inputs);

    ValueId constant(Tensor tensor);
    ValueId integers(const Extents& values) { return constant(Tensor::list(values)); }
    ValueId real(double value) { return constant(Tensor::scalar(static_cast<float>(value))); }
    ValueId reals(const std::vector<double>& values, const Extents& shape);

    ValueId add(ValueId a, ValueId b) { return op("Add", {a, b}); }
    ValueId subtract(ValueId a, ValueId b) { return op("Sub", {a, b}); }
    ValueId multiply(ValueId a, ValueId b) { return op("Mul", {a, b}); }
    ValueId divide(ValueId a, ValueId b) { return op("Div", {a, b}); }
    ValueId minimum(ValueId a, ValueId b);
    ValueId maximum(ValueId a, ValueId b);
    /// Adds no node if `x` has that type.
    ValueId cast(ValueId x, DataType type);
    ValueId toFloat(ValueId x) { return cast(x, DataType::Float32); }
    /// Rounds to the nearest value that a byte holds.
    ValueId toBytes(ValueId x);
    ValueId reshape(ValueId x, const Extents& shape) { return op("Reshape", {x, integers(shape)}); }
    ValueId unsqueeze(ValueId x, const Extents& axes) { return withAxes("Unsqueeze", x, axes, {}); }
    ValueId squeeze(ValueId x, const Extents& axes) { return withAxes("Squeeze", x, axes, {}); }
    ValueId transpose(ValueId x, const Extents& order) { return op("Transpose", {x}, {{"perm", order}}); }
    ValueId slice(ValueId x, std::int64_t first, std::int64_t last, std::int64_t axis = 0);
    ValueId gather(ValueId x, ValueId indices, std::int64_t axis = 0);
    ValueId concat(std::vector<ValueId> parts, std::int64_t axis = 0);
    /// These drop the axis.
    ValueId largest(ValueId x, std::int64_t axis);
    ValueId argMax(ValueId x, std::int64_t axis);
    ValueId sum(ValueId x, std::int64_t axis);
    /// 0, 1, 2 and so on, below the one element of `count`.
    ValueId range(ValueId count);
    /// To all four `sizes`. As Pillow samples and weighs if `likePillow`, else as OpenCV.
    ValueId resize(ValueId x, ValueId sizes, stage::Filter filter, bool likePillow, bool antialias);

private:
    std::vector<ValueId> addNode(Node node, int outputs);
    ValueId withAxes(std::string type, ValueId x, const Extents& axes, std::vector<Attribute> attributes);

    Editor& m_editor;
    Shapes::InputTypes m_assumed;
    Shapes m_shapes;
    std::string m_prefix;
    std::vector<ValueId> m_addedInputs;
    std::vector<ValueId> m_added;
};

/// The graph that an `onnx` stage names.
Model loadStageModel(const stage::Onnx& settings);

} // namespace netsmith
