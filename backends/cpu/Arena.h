#pragma once

#include "backends/cpu/Basics.h"

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <vector>

namespace netsmith::cpu {

/// The memory of one session: packed weights and the tensors of a run. A block goes to the first gap that it fits,
/// so a run reuses what is still in the cache, and repeating a run asks nothing of the system. For one thread.
class Arena {
public:
    Arena() = default;
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;

    /// Uninitialized, aligned to 64 bytes, and followed by at least 64 that may be read. It must not outlive the arena.
    std::shared_ptr<void> allocate(Index bytes);

private:
    struct Gap {
        Index offset = 0;
        Index size = 0;
    };
    struct Unmap {
        Index size;
        void operator()(std::byte* memory) const;
    };
    struct Chunk {
        std::unique_ptr<std::byte, Unmap> memory;
        /// By offset; no two touch.
        std::vector<Gap> gaps;

        bool unused() const { return gaps.size() == 1 && gaps.front().size == memory.get_deleter().size; }
        void release(Gap gap);
    };

    std::shared_ptr<void> take(Chunk& chunk, Index bytes);
    void grow(Index bytes);

    /// Holds the blocks' reference counts.
    std::pmr::unsynchronized_pool_resource m_counts;
    std::vector<std::unique_ptr<Chunk>> m_chunks;
};

} // namespace netsmith::cpu
