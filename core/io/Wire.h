#pragma once

#include "core/graph/Weight.h"
#include "core/io/Files.h"

#include <functional>

/// Protobuf's wire format, as far as it takes to cut weights out of a model file and to splice them back in.
/// Protobuf itself would hold them all in memory, and stops at 2 GB.
namespace netsmith::wire {

/// The tag and length that precede a field of bytes.
std::string header(int field, std::int64_t length);

struct Range {
    std::int64_t begin = 0;
    std::int64_t end = 0;

    std::int64_t size() const { return end - begin; }
};

struct Field {
    int number = 0;
    bool hasLength = false;
    /// With its tag, and without.
    Range whole;
    Range content;
};

/// Thrown for bytes that are no protobuf message.
struct Malformed : std::exception {};

/// Reads fields from a file through a small window, or from memory.
class Reader {
public:
    explicit Reader(const InputFile& file) : m_file(&file), m_size(file.size()) {}
    explicit Reader(std::string bytes) : m_size(std::ssize(bytes)), m_window(std::move(bytes)) {}

    Range all() const { return {0, m_size}; }
    /// Takes the first field off a message.
    Field next(Range& message);
    void append(Range range, std::string& to);

private:
    std::uint64_t varint(Range& range);
    bool inWindow(Range range) const { return range.begin >= m_start && range.end <= m_start + std::ssize(m_window); }

    const InputFile* m_file = nullptr;
    std::int64_t m_size = 0;
    std::int64_t m_start = 0;
    std::string m_window;
};

/// Bytes, with places where the values of weights belong.
struct Rope {
    struct Gap {
        std::size_t at = 0;
        Weight weight;
    };

    std::string bytes;
    std::vector<Gap> gaps;
    /// The length of what the gaps stand for.
    std::int64_t gapBytes = 0;

    std::int64_t size() const { return std::ssize(bytes) + gapBytes; }
};

/// Copies a ModelProto, letting `rewrite` write the fields of each initializer and tensor attribute in it.
/// Messages shorter than `smallest` are copied without a look inside.
Rope rewriteTensors(Reader& reader, std::int64_t smallest, const std::function<void(Range tensor, Rope& out)>& rewrite);

} // namespace netsmith::wire
