#include "core/runtime/Datum.h"

#include "core/Error.h"

namespace netsmith {

Datum Datum::sequence(std::vector<Datum> items) {
    Datum datum;
    datum.m_kind = Kind::Sequence;
    datum.m_items = std::move(items);
    return datum;
}

Datum Datum::map(Tensor keys, Tensor values) {
    Datum datum = sequence({std::move(keys), std::move(values)});
    datum.m_kind = Kind::Map;
    return datum;
}

const Tensor& Datum::tensor() const {
    if (!isTensor()) throw Error(msg("Expected a tensor, but found %1.", toText(type())));
    return m_tensor;
}

Type Datum::type() const {
    switch (m_kind) {
    case Kind::Tensor: return Type::tensor(m_tensor.type(), m_tensor.shape());
    case Kind::Sequence:
        return {.kind = Type::Kind::Sequence, .inner = {m_items.empty() ? Type() : m_items.front().type()}};
    case Kind::Map:
        return {.kind = Type::Kind::Map,
                .element = m_items[0].tensor().type(),
                .inner = {Type::tensor(m_items[1].tensor().type())}};
    case Kind::None: break;
    }
    return {.kind = Type::Kind::Optional};
}

} // namespace netsmith
