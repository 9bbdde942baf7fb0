#include "core/io/Npy.h"

#include "core/Error.h"
#include "core/Text.h"

#include <array>
#include <cstring>
#include <numeric>

namespace netsmith {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

constexpr auto codes = std::to_array<std::pair<std::string_view, DataType>>({
    {"f2", DataType::Float16},
    {"f4", DataType::Float32},
    {"f8", DataType::Float64},
    {"b1", DataType::Bool},
    {"i1", DataType::Int8},
    {"i2", DataType::Int16},
    {"i4", DataType::Int32},
    {"i8", DataType::Int64},
    {"u1", DataType::UInt8},
    {"u2", DataType::UInt16},
    {"u4", DataType::UInt32},
    {"u8", DataType::UInt64},
    {"c8", DataType::Complex64},
    {"c16", DataType::Complex128},
});

[[noreturn]] void refuseHeader() {
    throw Error(msg("It is not a NumPy .npy file, or its header is damaged."));
}

/// The header is a Python dictionary. Gives the text of a key's value, without the marks around it.
std::string_view entryOf(std::string_view header, std::string_view key, std::string_view opening,
                         std::string_view closing) {
    const std::size_t colon = header.find(':', header.find(key));
    const std::size_t begin = header.find_first_of(opening, colon);
    const std::size_t end = begin == std::string_view::npos ? begin : header.find_first_of(closing, begin + 1);
    if (end == std::string_view::npos) refuseHeader();
    return trimmed(header.substr(begin + 1, end - begin - 1));
}

Extents shapeOf(std::string_view header) {
    Extents shape;
    for (const std::string& part : split(entryOf(header, "shape", "(", ")"), ',')) {
        if (trimmed(part).empty()) continue;
        const std::optional<std::int64_t> size = parseInteger(trimmed(part));
        if (!size) refuseHeader();
        shape.push_back(*size);
    }
    return shape;
}

void copyColumnMajor(std::string_view source, Tensor& tensor, std::int64_t width) {
    const Extents& shape = tensor.shape();
    Extents strides(shape.size());
    std::exclusive_scan(shape.begin(), shape.end(), strides.begin(), width, std::multiplies());
    Extents index(shape.size(), 0);
    for (std::int64_t i = 0; i < tensor.size(); ++i) {
        std::memcpy(tensor.mutableBytes().data() + (i * width),
                    source.data() + std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0}),
                    width);
        advanceIndex(index, shape);
    }
}

/// NumPy's byte strings: all as wide as the longest, padded with zeros.
Tensor paddedStrings(const Tensor& tensor, std::int64_t width) {
    Tensor bytes(DataType::UInt8, {tensor.size(), width});
    auto place = bytes.mutableBytes().begin();
    for (const std::string& text : tensor.strings()) {
        std::ranges::copy(std::as_bytes(std::span(text)), place);
        place += width;
    }
    return bytes;
}

} // namespace

bool isNpy(std::string_view bytes) {
    return bytes.starts_with(magic);
}

Tensor decodeNpy(std::string_view bytes) {
    if (!isNpy(bytes) || bytes.size() < 12) refuseHeader();
    const std::size_t lengthBytes = bytes[6] == 1 ? 2 : 4;
    std::uint32_t length = 0;
    std::memcpy(&length, bytes.data() + 8, lengthBytes);
    bytes.remove_prefix(8 + lengthBytes);
    if (length > bytes.size()) refuseHeader();
    const std::string_view header = bytes.substr(0, length);
    bytes.remove_prefix(length);

    const std::string_view code = entryOf(header, "descr", "'\"[", "'\"]");
    const auto* const known =
        std::ranges::find(codes, code.substr(code.empty() ? 0 : 1), &decltype(codes)::value_type::first);
    if (known == codes.end())
        throw Error(msg("It holds values of NumPy's type '%1'; only arrays of numbers can be read.", code));
    const DataType type = known->second;
    const Extents shape = shapeOf(header);
    const std::int64_t size = packedBytes(type, elementCount(shape));
    if (size > std::ssize(bytes))
        throw Error(msg("It is truncated: %1 takes %2 bytes, and it has %3.", toText(Type::tensor(type, shape)), size,
                        bytes.size()));

    Tensor tensor = Tensor::uninitialized(type, shape);
    const std::span<std::byte> values = tensor.mutableBytes();
    const std::int64_t width = bitsOf(type) / 8;
    if (entryOf(header, "fortran_order", ":", ",}") == "True")
        copyColumnMajor(bytes, tensor, width);
    else
        std::memcpy(values.data(), bytes.data(), size);
    if (code.starts_with('>')) {
        const std::int64_t part = code[1] == 'c' ? width / 2 : width;
        for (auto first = values.begin(); first != values.end(); first += part)
            std::reverse(first, first + part);
    }
    return tensor;
}

std::pair<std::string, Tensor> encodeNpy(const Tensor& tensor, const Extents& shape) {
    const auto codeOf = [](DataType type) {
        return std::ranges::find(codes, type, &decltype(codes)::value_type::second);
    };
    Tensor values = tensor;
    std::string code;
    if (tensor.type() == DataType::String) {
        std::int64_t width = 1;
        for (const std::string& text : tensor.strings())
            width = std::max(width, std::ssize(text));
        values = paddedStrings(tensor, width);
        code = "|S" + std::to_string(width);
    } else {
        if (codeOf(tensor.type()) == codes.end())
            values = tensor.cast(isFloat(tensor.type()) ? DataType::Float32 : DataType::Int8);
        code = "<" + std::string(codeOf(values.type())->first);
    }
    std::string header = "{'descr': '" + code + "', 'fortran_order': False, 'shape': (" + toText(shape, ", ") +
                         (shape.size() == 1 ? ",)}" : ")}");
    header.append(63 - ((header.size() + 10) % 64), ' ').push_back('\n');
    const std::string start{'\1', '\0', static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
    return {std::string(magic) + start + header, values};
}

} // namespace netsmith
