#pragma once

#include "backends/cpu/Multiplier.h"

#include <array>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace netsmith::cpu {

/// What a scratch buffer is for. One task may use one of each.
enum class Scratch : std::uint8_t { Input, Sums, Tile, Term, Slice, Count };

/// What one thread keeps between tasks.
class alignas(64) Worker {
public:
    /// Room for `count` elements, aligned to 64 bytes. It keeps its contents unless it has to grow.
    template <class T>
    T* scratch(Scratch use, Index count) {
        return static_cast<T*>(reserve(use, count * static_cast<Index>(sizeof(T))));
    }
    /// Whether this is the worker's first task of the current job with that key, as opposed to one more in a row.
    /// Tasks with the same key can then share what the first of them put into scratch buffers.
    bool turnsTo(Index key) { return std::exchange(m_key, key) != key; }
    Multiplier& multiplier() { return m_multiplier; }

private:
    friend class Workers;
    struct alignas(64) Line {
        std::array<std::byte, 64> bytes;
    };

    void* reserve(Scratch use, Index bytes);

    /// This worker's share of the job. Others take from it when they have finished theirs.
    std::atomic<Index> m_next = 0;
    Index m_end = 0;
    alignas(64) Index m_key = -1;
    std::array<std::vector<Line>, static_cast<std::size_t>(Scratch::Count)> m_scratch;
    Multiplier m_multiplier;
};

/// The threads of one session, the caller's among them. Unlike OpenMP's, they can be told to stop spinning, and a job
/// never waits for a thread that the system has not scheduled.
class Workers {
public:
    using Task = Callback<Index, Worker&>;

    /// 0 takes every core that the process may use.
    explicit Workers(int threads);
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    ~Workers();

    Index count() const { return static_cast<Index>(m_workers.size()); }
    /// Runs `task` for 0 to `tasks` - 1, neighbours mostly on the same thread. Rethrows what a task throws.
    void forEach(Index tasks, Task task);
    /// Runs `task(first, count)` on pieces of 0 to `total` - 1, where one item takes `cost` simple operations.
    void forRanges(Index total, Index cost, Callback<Index, Index> task);
    /// Lets idle threads sleep at once, until the next job.
    void rest() { m_spinning = false; }

private:
    void serve(Index self);
    void awaitJob(std::uint32_t seen) const;
    void work(Index self);

    std::vector<Worker> m_workers;
    const Task* m_task = nullptr;
    std::exception_ptr m_failure;
    std::atomic<bool> m_failed = false;
    std::atomic<std::uint32_t> m_job = 0;
    std::atomic<bool> m_open = false;
    std::atomic<bool> m_spinning = false;
    std::atomic<bool> m_stopping = false;
    std::atomic<int> m_busy = 0;
    std::vector<std::jthread> m_threads;
};

} // namespace netsmith::cpu
