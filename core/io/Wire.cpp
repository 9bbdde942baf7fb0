#include "core/io/Wire.h"

#include "core/Error.h"
#include "core/Limits.h"

#include <google/protobuf/io/coded_stream.h>
#include <onnx/onnx_pb.h>

#include <array>
#include <utility>

namespace netsmith::wire {
namespace {

enum WireType : std::uint8_t { Varint = 0, Fixed64 = 1, Bytes = 2, Fixed32 = 5 };

enum class Kind : std::uint8_t { Other, Model, Graph, Function, Node, Attribute, Tensor };

/// The way from a model down to its dense tensors.
Kind kindOf(Kind parent, int field) {
    using namespace onnx;
    switch (parent) {
    case Kind::Model:
        if (field == ModelProto::kGraphFieldNumber) return Kind::Graph;
        return field == ModelProto::kFunctionsFieldNumber ? Kind::Function : Kind::Other;
    case Kind::Graph:
        if (field == GraphProto::kNodeFieldNumber) return Kind::Node;
        return field == GraphProto::kInitializerFieldNumber ? Kind::Tensor : Kind::Other;
    case Kind::Function:
        if (field == FunctionProto::kNodeFieldNumber) return Kind::Node;
        return field == FunctionProto::kAttributeProtoFieldNumber ? Kind::Attribute : Kind::Other;
    case Kind::Node: return field == NodeProto::kAttributeFieldNumber ? Kind::Attribute : Kind::Other;
    case Kind::Attribute:
        if (field == AttributeProto::kTFieldNumber || field == AttributeProto::kTensorsFieldNumber) return Kind::Tensor;
        return field == AttributeProto::kGFieldNumber || field == AttributeProto::kGraphsFieldNumber ? Kind::Graph
                                                                                                     : Kind::Other;
    default: return Kind::Other;
    }
}

struct Rewriter {
    Reader& reader;
    std::int64_t smallest;
    const std::function<void(Range, Rope&)>& rewriteTensor;

    Rope copy(Range message, Kind kind, int nesting) const {
        if (nesting > limits::graphNesting + 1)
            throw Error(msg("Its graphs are nested more than %1 deep.", limits::graphNesting));
        Rope out;
        if (kind == Kind::Tensor) {
            rewriteTensor(message, out);
            return out;
        }
        while (message.size() > 0) {
            const Field field = reader.next(message);
            const Kind inner =
                field.hasLength && field.content.size() >= smallest ? kindOf(kind, field.number) : Kind::Other;
            if (inner == Kind::Other)
                reader.append(field.whole, out.bytes);
            else
                nest(field.number, copy(field.content, inner, nesting + (inner == Kind::Graph ? 1 : 0)), out);
        }
        return out;
    }

    static void nest(int field, Rope inner, Rope& out) {
        out.bytes += header(field, inner.size());
        for (Rope::Gap& gap : inner.gaps)
            out.gaps.push_back({gap.at + out.bytes.size(), std::move(gap.weight)});
        out.bytes += inner.bytes;
        out.gapBytes += inner.gapBytes;
    }
};

} // namespace

std::string header(int field, std::int64_t length) {
    using google::protobuf::io::CodedOutputStream;
    std::array<std::uint8_t, 16> bytes{};
    std::uint8_t* end = CodedOutputStream::WriteTagToArray((field << 3) | Bytes, bytes.data());
    end = CodedOutputStream::WriteVarint64ToArray(length, end);
    return {bytes.data(), end};
}

std::uint64_t Reader::varint(Range& range) {
    constexpr std::int64_t windowSize = 8192;
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64 && range.size() > 0; shift += 7) {
        if (!inWindow({range.begin, range.begin + 1})) {
            m_window = m_file->read(range.begin, std::min(windowSize, m_size - range.begin));
            m_start = range.begin;
        }
        const auto byte = static_cast<std::uint8_t>(m_window[range.begin++ - m_start]);
        value |= static_cast<std::uint64_t>(byte & 0x7FU) << shift;
        if (byte < 0x80) return value;
    }
    throw Malformed();
}

Field Reader::next(Range& message) {
    const std::int64_t begin = message.begin;
    const std::uint64_t tag = varint(message);
    if (tag < 8 || tag > 0xFFFF'FFFF) throw Malformed();
    std::uint64_t length = 0;
    switch (tag & 7U) {
    case Varint: varint(message); break;
    case Fixed64: length = 8; break;
    case Fixed32: length = 4; break;
    case Bytes: length = varint(message); break;
    default: throw Malformed();
    }
    if (std::cmp_greater(length, message.size())) throw Malformed();
    const Range content{message.begin, message.begin + static_cast<std::int64_t>(length)};
    message.begin = content.end;
    return {.number = static_cast<int>(tag >> 3U),
            .hasLength = (tag & 7U) == Bytes,
            .whole = {begin, content.end},
            .content = content};
}

void Reader::append(Range range, std::string& to) {
    if (inWindow(range))
        to.append(m_window, range.begin - m_start, range.size());
    else
        to += m_file->read(range.begin, range.size());
}

Rope rewriteTensors(Reader& reader, std::int64_t smallest, const std::function<void(Range, Rope&)>& rewrite) {
    return Rewriter{reader, smallest, rewrite}.copy(reader.all(), Kind::Model, 0);
}

} // namespace netsmith::wire
