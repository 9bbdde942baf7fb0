#pragma once

#include "core/graph/Operators.h"
#include "core/project/edits/Literals.h"

#include <QComboBox>

#include <functional>

// Editors for the typed values of a model: attributes, small tensors and element types.

namespace netsmith {

/// A combo box that the wheel does not change, since in a form the wheel scrolls.
class Choice : public QComboBox {
public:
    Choice();

protected:
    void wheelEvent(QWheelEvent* event) override;
};

/// Each item's data is the number of a `DataType`.
Choice* createTypeChoice(DataType current);

/// The values of a tensor that is small enough to edit as text. Nothing for others.
std::optional<QString> editableText(const Weight& weight);
/// Reads "0.5" as a scalar and "[1, -1]" or "1, -1" as a list; as many values as `usual` holds take that shape.
/// Throws if they are no values of the type.
TensorLiteral parseTensor(const QString& text, DataType type, const std::optional<Extents>& usual = std::nullopt);

/// Gets nothing when the user clears the attribute.
using AttributeCommit = std::function<void(const std::optional<AttributeLiteral>&)>;

/// An editor that suits the attribute: a check box, a list of choices or a checked line of text. Null for what cannot
/// be edited as a value, such as a graph. One of `schema` and `current` may be null.
QWidget* createAttributeEditor(std::string_view op, const OperatorInfo::AttributeInfo* schema, const Attribute* current,
                               const AttributeCommit& commit);

} // namespace netsmith
