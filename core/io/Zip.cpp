#include "core/io/Zip.h"

#include "core/Error.h"

#include <zlib.h>

#include <cstring>
#include <string>

namespace netsmith {
namespace {

[[noreturn]] void refuse() {
    throw Error(msg("It is not a NumPy .npz archive of under 4 GB, or it is damaged."));
}

std::string_view part(std::string_view bytes, std::size_t at, std::size_t size) {
    if (at > bytes.size() || size > bytes.size() - at) refuse();
    return bytes.substr(at, size);
}

std::size_t number(std::string_view bytes, std::size_t at, std::size_t size) {
    std::uint32_t value = 0;
    std::memcpy(&value, std::to_address(part(bytes, at, size).begin()), size);
    return value;
}

std::string inflated(std::string_view packed, std::size_t size) {
    // Deflate shrinks nothing by more than this, so a larger size is a lie.
    constexpr std::size_t bestRatio = 1040;
    if (size / bestRatio > packed.size()) refuse();
    std::string content(size, '\0');
    z_stream stream{};
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    stream.avail_in = packed.size();
    stream.next_out = reinterpret_cast<Bytef*>(content.data());
    stream.avail_out = content.size();
    const bool whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    if (!whole) refuse();
    return content;
}

} // namespace

void forEachZipEntry(std::string_view archive, const std::function<void(std::string_view, std::string_view)>& visit) {
    // The offsets are those of the end record, the directory's entries and the local headers in PKWARE's APPNOTE.
    const std::size_t end = archive.rfind("PK\x05\x06");
    if (end == std::string_view::npos) refuse();
    std::size_t entry = number(archive, end + 16, 4);
    for (std::size_t left = number(archive, end + 10, 2); left > 0; --left) {
        if (part(archive, entry, 4) != "PK\x01\x02") refuse();
        const std::string_view name = part(archive, entry + 46, number(archive, entry + 28, 2));
        const std::size_t local = number(archive, entry + 42, 4);
        const std::size_t start = local + 30 + number(archive, local + 26, 2) + number(archive, local + 28, 2);
        std::string_view content = part(archive, start, number(archive, entry + 20, 4));
        std::string unpacked;
        if (number(archive, entry + 10, 2) != 0) content = unpacked = inflated(content, number(archive, entry + 24, 4));
        if (crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size()) !=
            number(archive, entry + 16, 4))
            refuse();
        visit(name, content);
        entry += 46 + name.size() + number(archive, entry + 30, 2) + number(archive, entry + 32, 2);
    }
}

} // namespace netsmith
