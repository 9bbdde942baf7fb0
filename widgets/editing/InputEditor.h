#pragma once

#include "core/graph/Operators.h"
#include "core/project/edits/NodeEdits.h"

#include <QCoreApplication>
#include <QLineEdit>

class QComboBox;

namespace netsmith {

/// Takes the name of a tensor that a graph can read, and offers those that contain what is typed.
class TensorField : public QLineEdit {
public:
    TensorField(std::shared_ptr<const Model> model, GraphId graph);

    /// The default id while it is empty. Throws if there is no tensor of that name.
    ValueId value() const;

private:
    /// The graph, then those around it.
    std::vector<GraphId> scopes() const;
    void offerNames();

    std::shared_ptr<const Model> m_model;
    GraphId m_graph;
};

/// What one input of a node reads: a tensor of the model, numbers that the user types, or a tensor file.
class InputEditor : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(InputEditor)

public:
    /// `name` prefixes the object names of its parts. `type` is the one first offered for numbers.
    InputEditor(const QString& name, std::shared_ptr<const Model> model, GraphId graph, ValueId current, DataType type);

    /// Throws if what was typed makes no input.
    NodeInput input() const;

private:
    enum Source : std::uint8_t { FromTensor, FromNumbers, FromFile };

    void showSource();

    std::shared_ptr<const Model> m_model;
    QComboBox* m_source;
    TensorField* m_tensor;
    QComboBox* m_type;
    QLineEdit* m_numbers;
    QLineEdit* m_file;
    QWidget* m_browse;
};

/// The element type that a constant most likely has in that input, beside a first input of type `first`.
DataType likelyType(const OperatorInfo* info, std::size_t slot, DataType first);
/// The schema's name for an input, numbered where there may be many; without a schema, its number.
QString inputLabel(const OperatorInfo* info, std::size_t slot);
/// For file dialogs.
QString tensorFileFilter();

} // namespace netsmith
