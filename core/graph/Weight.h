#pragma once

#include "core/Message.h"
#include "core/graph/Tensor.h"

namespace netsmith {

/// Where a weight's values come from.
class WeightSource {
public:
    WeightSource(DataType type, Extents shape) : m_type(type), m_shape(std::move(shape)) {}
    virtual ~WeightSource() = default;

    DataType type() const { return m_type; }
    const Extents& shape() const { return m_shape; }

    virtual Tensor load() const = 0;
    /// `count` elements from `first` on, as a list.
    virtual Tensor loadRange(std::int64_t first, std::int64_t count) const;
    /// Why the values cannot be read, as far as that is known without reading them. Empty if all is well.
    virtual Message fault() const { return {}; }

private:
    DataType m_type;
    Extents m_shape;
};

/// A constant tensor of a model. Its values are immutable, shared by copies, and may stay in their file until asked
/// for.
class Weight {
public:
    Weight();
    Weight(Tensor tensor);
    explicit Weight(std::shared_ptr<const WeightSource> source) : m_source(std::move(source)) {}

    DataType type() const { return m_source->type(); }
    const Extents& shape() const { return m_source->shape(); }
    int rank() const { return static_cast<int>(shape().size()); }
    std::int64_t size() const { return elementCount(shape()); }
    std::int64_t byteSize() const { return packedBytes(type(), size()); }

    /// Reads the values anew on each call, from any thread. Throws if their file is missing or has changed.
    Tensor load() const { return m_source->load(); }
    /// Reads part of the values, as a list. Types narrower than a byte come widened.
    Tensor loadRange(std::int64_t first, std::int64_t count) const { return m_source->loadRange(first, count); }

    const WeightSource& source() const { return *m_source; }

    /// Same type, shape and bits. Reads both unless they share their source.
    bool operator==(const Weight& other) const;

private:
    std::shared_ptr<const WeightSource> m_source;
};

} // namespace netsmith
