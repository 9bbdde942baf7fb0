#pragma once

#include "core/graph/Model.h"
#include "core/runtime/Datum.h"

namespace netsmith {

/// The names and declared types of a model's inputs, for checking feeds after the model is gone.
class InputList {
public:
    struct Input {
        ValueId value;
        std::string name;
        Type type;
    };

    explicit InputList(const Model& model);

    const std::vector<Input>& inputs() const { return m_inputs; }
    /// Throws for an unknown name, listing the known ones.
    const Input& operator[](std::string_view name) const;
    /// Throws unless the feeds are exactly these inputs, with their types and their fixed sizes.
    void check(const Feeds& feeds) const;

private:
    std::vector<Input> m_inputs;
};

struct RandomInputs {
    std::uint32_t seed = 0;
    /// The size for an open first axis.
    std::int64_t batch = 1;
    /// The size for other open axes.
    std::int64_t size = 224;
    /// Sizes for whole inputs, by name, where the model leaves them open.
    std::map<std::string, Extents> shapes;
};

/// Signed normal values for floats, the whole range for bytes, and 0 or 1 for wider integers, which are often indices.
Feeds randomFeeds(const Model& model, const RandomInputs& settings = {});
Tensor randomTensor(DataType type, const Extents& shape, std::uint32_t seed);

} // namespace netsmith
