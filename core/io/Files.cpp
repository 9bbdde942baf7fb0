#include "core/io/Files.h"

#include "core/Error.h"
#include "core/Limits.h"
#include "core/Text.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

namespace netsmith {
namespace {

namespace fs = std::filesystem;

std::string lastError() {
    return std::generic_category().message(errno);
}

/// A model may keep each weight in a file of its own, and all of those stay open.
void allowManyOpenFiles() {
    [[maybe_unused]] static const int once = [] {
        rlimit limit{};
        getrlimit(RLIMIT_NOFILE, &limit);
        limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 1 << 16));
        return setrlimit(RLIMIT_NOFILE, &limit);
    }();
}

} // namespace

InputFile::InputFile(const fs::path& path) : m_path(path) {
    allowManyOpenFiles();
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) throw Error(msg("'%1' is a folder, not a file.", path));
    if (fs::is_other(path, ignored)) throw Error(msg("'%1' is not a regular file.", path));
    m_descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (m_descriptor < 0) throw Error(msg("Cannot open '%1': %2.", path, lastError()));
    m_stamp = stamp();
}

InputFile::~InputFile() {
    ::close(m_descriptor);
}

InputFile::Stamp InputFile::stamp() const {
    struct stat status{};
    ::fstat(m_descriptor, &status);
    return {.device = status.st_dev,
            .inode = status.st_ino,
            .size = status.st_size,
            .modified = (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec};
}

void InputFile::read(std::int64_t offset, std::span<std::byte> into) const {
    while (!into.empty()) {
        const ssize_t count = ::pread(m_descriptor, into.data(), into.size(), offset);
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) throw Error(msg("Cannot read '%1': %2.", m_path, lastError()));
        if (count == 0) break;
        into = into.subspan(count);
        offset += count;
    }
    if (stamp() != m_stamp) throw Error(msg("'%1' has changed on disk since it was opened. Open it again.", m_path));
    if (!into.empty()) throw Error(msg("'%1' ends too early: it is truncated.", m_path));
}

std::string InputFile::read(std::int64_t offset, std::int64_t length) const {
    std::string bytes(length, '\0');
    read(offset, std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

bool InputFile::isAt(const fs::path& path) const {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 && status.st_dev == m_stamp.device && status.st_ino == m_stamp.inode &&
           stamp() == m_stamp;
}

AtomicFile::AtomicFile(const fs::path& path) {
    std::error_code error;
    m_path = fs::weakly_canonical(fs::absolute(path, error), error);
    if (error) throw Error(msg("Cannot write '%1': %2.", path, error.message()));
    const fs::file_status old = fs::status(m_path, error);
    if (fs::is_directory(old) || !m_path.has_filename()) throw Error(msg("Cannot write '%1': it is a folder.", path));
    if (fs::is_other(old)) throw Error(msg("Cannot write '%1': it is not a regular file.", path));
    if (fs::exists(old) && ::access(m_path.c_str(), W_OK) != 0) fail();
    fs::create_directories(m_path.parent_path(), error);
    if (error) throw Error(msg("Cannot write '%1': %2.", path, error.message()));

    m_temporary = m_path.parent_path() / (".netsmith-" + randomTag() + ".part");
    m_descriptor = ::open(m_temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (m_descriptor < 0) fail();
    if (fs::exists(old)) fs::permissions(m_temporary, old.permissions(), error);
}

AtomicFile::~AtomicFile() {
    if (m_descriptor < 0) return;
    ::close(m_descriptor);
    ::unlink(m_temporary.c_str());
}

void AtomicFile::fail() const {
    throw Error(msg("Cannot write '%1': %2.", m_path, lastError()));
}

void AtomicFile::write(std::span<const std::byte> bytes) {
    constexpr std::size_t bufferSize = 1 << 20;
    m_size += std::ssize(bytes);
    if (m_buffer.size() + bytes.size() > bufferSize) flush();
    if (bytes.size() > bufferSize)
        writeThrough(bytes);
    else
        m_buffer.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

void AtomicFile::flush() {
    writeThrough(std::as_bytes(std::span(m_buffer)));
    m_buffer.clear();
}

void AtomicFile::writeThrough(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(m_descriptor, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) fail();
        if (count > 0) bytes = bytes.subspan(count);
    }
}

bool AtomicFile::replaces() const {
    return ::access(m_path.c_str(), F_OK) == 0;
}

void AtomicFile::sync() {
    flush();
    if (::fsync(m_descriptor) != 0) fail();
}

void AtomicFile::commit() {
    flush();
    if (replaces()) sync();
    // Network file systems report a failed write only when a descriptor is closed.
    if (::close(::dup(m_descriptor)) != 0 || ::rename(m_temporary.c_str(), m_path.c_str()) != 0) fail();
    ::close(std::exchange(m_descriptor, -1));
}

TemporaryFolder::TemporaryFolder() {
    std::string name = fs::temp_directory_path() / "netsmith-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw Error(msg("Cannot make the folder '%1': %2.", name, lastError()));
    m_path = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
}

std::string readFile(const fs::path& path) {
    const InputFile file(path);
    return file.read(0, file.size());
}

std::string readTextFile(const fs::path& path) {
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    const InputFile file(path);
    if (file.size() > limits::textFileBytes)
        throw Error(msg("'%1' has %2; a text file may have %3.", path, toByteText(file.size()),
                        toByteText(limits::textFileBytes)));
    std::string text = file.read(0, file.size());
    if (text.contains('\0')) throw Error(msg("'%1' is not UTF-8 text. If it is text, save it as UTF-8.", path));
    if (text.starts_with(byteOrderMark)) text.erase(0, byteOrderMark.size());
    return text;
}

void writeFile(const fs::path& path, std::string_view bytes) {
    AtomicFile file(path);
    file.write(bytes);
    file.commit();
}

std::string extensionOf(const fs::path& path) {
    return toLower(path.extension().string());
}

bool sameFile(const fs::path& first, const fs::path& second) {
    std::error_code ignored;
    return fs::equivalent(first, second, ignored);
}

bool isInside(const fs::path& path, const fs::path& folder) {
    const fs::path relative = path.lexically_relative(folder);
    return !relative.empty() && *relative.begin() != "..";
}

std::string randomTag() {
    std::random_device random;
    std::string tag(8, '0');
    for (char& digit : tag)
        digit = "0123456789abcdef"[random() % 16];
    return tag;
}

} // namespace netsmith
