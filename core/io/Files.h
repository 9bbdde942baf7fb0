#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace netsmith {

/// A file that stays open for reading, so that renaming or deleting it does no harm. Safe from any thread.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    const std::filesystem::path& path() const { return m_path; }
    std::int64_t size() const { return m_stamp.size; }

    /// Throws if the file is too short, or has been written to since it was opened.
    void read(std::int64_t offset, std::span<std::byte> into) const;
    std::string read(std::int64_t offset, std::int64_t length) const;
    /// Whether `path` leads to this very file, and it is unchanged.
    bool isAt(const std::filesystem::path& path) const;

private:
    struct Stamp {
        std::uint64_t device = 0;
        std::uint64_t inode = 0;
        std::int64_t size = 0;
        std::int64_t modified = 0;

        bool operator==(const Stamp&) const = default;
    };

    Stamp stamp() const;

    std::filesystem::path m_path;
    int m_descriptor = -1;
    Stamp m_stamp;
};

/// Writes beside `path` and renames on `commit`, so that the old file is whole until the new one is.
/// Makes missing folders, writes through a symbolic link, and keeps the old file's permissions.
class AtomicFile {
public:
    explicit AtomicFile(const std::filesystem::path& path);
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    ~AtomicFile();

    std::int64_t size() const { return m_size; }
    void write(std::span<const std::byte> bytes);
    void write(std::string_view bytes) { write(std::as_bytes(std::span(bytes))); }
    /// Whether a file is at the path already.
    bool replaces() const;
    /// Waits until the disk has all that was written.
    void sync();
    /// Syncs first if it replaces a file, so that a power cut cannot lose both.
    void commit();

private:
    void flush();
    void writeThrough(std::span<const std::byte> bytes);
    [[noreturn]] void fail() const;

    std::filesystem::path m_path;
    std::filesystem::path m_temporary;
    int m_descriptor = -1;
    std::int64_t m_size = 0;
    std::string m_buffer;
};

/// A private folder that goes, with all in it, when this does.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::filesystem::path& path() const { return m_path; }

private:
    std::filesystem::path m_path;
};

std::string readFile(const std::filesystem::path& path);
/// UTF-8 without its byte order mark. Throws past `limits::textFileBytes`.
std::string readTextFile(const std::filesystem::path& path);
/// Atomically.
void writeFile(const std::filesystem::path& path, std::string_view bytes);

/// In lower case, with the dot.
std::string extensionOf(const std::filesystem::path& path);
/// Whether both exist and are one file.
bool sameFile(const std::filesystem::path& first, const std::filesystem::path& second);
/// Compares the paths as they are written.
bool isInside(const std::filesystem::path& path, const std::filesystem::path& folder);
/// Eight random hexadecimal digits, for the names of new files.
std::string randomTag();

} // namespace netsmith
