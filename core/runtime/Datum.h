#pragma once

#include "core/graph/Tensor.h"

#include <map>

namespace netsmith {

/// What a model takes or gives at run time. Nearly always it is a tensor.
class Datum {
public:
    /// An optional that holds something is that thing; `None` is one that holds nothing.
    enum class Kind : std::uint8_t { None, Tensor, Sequence, Map };

    Datum() = default;
    Datum(Tensor tensor) : m_kind(Kind::Tensor), m_tensor(std::move(tensor)) {}
    static Datum sequence(std::vector<Datum> items);
    static Datum map(Tensor keys, Tensor values);

    Kind kind() const { return m_kind; }
    bool isTensor() const { return m_kind == Kind::Tensor; }
    /// Throws if it is no tensor.
    const Tensor& tensor() const;
    /// A sequence's items; for a map, the list of its keys and the list of its values.
    const std::vector<Datum>& items() const { return m_items; }
    Type type() const;

private:
    Kind m_kind = Kind::None;
    Tensor m_tensor;
    std::vector<Datum> m_items;
};

/// The inputs of one run, by name.
using Feeds = std::map<std::string, Datum, std::less<>>;

} // namespace netsmith
