#include "backends/cpu/Workers.h"

#include <hwy/cache_control.h>
#include <omp.h>

#include <algorithm>
#include <chrono>

namespace netsmith::cpu {
namespace {

/// Long enough to bridge the gap between two layers.
constexpr std::chrono::microseconds spinTime{200};
constexpr int spinsBeforeYielding = 4000;
/// Less work than this is not worth handing to another thread.
constexpr Index operationsPerTask = 16384;

/// Keeps oneDNN on the calling thread.
class SerialScope {
public:
    SerialScope() { omp_set_num_threads(1); }
    SerialScope(const SerialScope&) = delete;
    SerialScope& operator=(const SerialScope&) = delete;
    ~SerialScope() { omp_set_num_threads(m_before); }

private:
    int m_before = omp_get_max_threads();
};

} // namespace

void* Worker::reserve(Scratch use, Index bytes) {
    std::vector<Line>& lines = m_scratch[static_cast<std::size_t>(use)];
    const auto needed = static_cast<std::size_t>(bytes) / sizeof(Line) + 2;
    if (lines.size() < needed) lines = std::vector<Line>(needed);
    return lines.data();
}

Workers::Workers(int threads)
    : m_workers(threads > 0 ? std::min(threads, 4 * omp_get_num_procs()) : omp_get_num_procs()) {}

Workers::~Workers() {
    m_stopping = true;
    ++m_job;
    m_job.notify_all();
}

void Workers::forEach(Index tasks, Task task) {
    const SerialScope serial;
    if (tasks <= 1 || count() == 1) {
        m_workers.front().m_key = -1;
        for (Index index = 0; index < tasks; ++index)
            task(index, m_workers.front());
        return;
    }
    for (Index self = std::ssize(m_threads) + 1; self < count(); ++self)
        m_threads.emplace_back([this, self] { serve(self); });
    for (Index self = 0; self < count(); ++self) {
        m_workers[self].m_next.store(ceilDiv(tasks * self, count()), std::memory_order_relaxed);
        m_workers[self].m_end = ceilDiv(tasks * (self + 1), count());
    }
    m_task = &task;
    m_spinning.store(true, std::memory_order_relaxed);
    m_open = true;
    ++m_job;
    m_job.notify_all();

    work(0);
    m_open = false;
    for (int spins = 0; m_busy > 0; spins = std::min(spins + 1, spinsBeforeYielding)) {
        if (spins < spinsBeforeYielding)
            hwy::Pause();
        else
            std::this_thread::yield();
    }
    m_task = nullptr;
    if (m_failed) {
        m_failed = false;
        std::rethrow_exception(std::exchange(m_failure, nullptr));
    }
}

void Workers::forRanges(Index total, Index cost, Callback<Index, Index> task) {
    const Index block = evenBlock(total, ceilDiv(operationsPerTask, std::max<Index>(cost, 1)));
    forEach(ceilDiv(total, block),
            [&](Index index, Worker&) { task(index * block, std::min(block, total - index * block)); });
}

void Workers::serve(Index self) {
    const SerialScope serial;
    for (std::uint32_t seen = 0;;) {
        awaitJob(seen);
        seen = m_job;
        if (m_stopping) return;
        // The caller closes the job and then waits for the busy, so a latecomer either counts or stays out.
        ++m_busy;
        if (m_open) work(self);
        --m_busy;
    }
}

void Workers::awaitJob(std::uint32_t seen) const {
    const auto deadline = std::chrono::steady_clock::now() + spinTime;
    while (m_job == seen && m_spinning && std::chrono::steady_clock::now() < deadline)
        hwy::Pause();
    m_job.wait(seen);
}

void Workers::work(Index self) {
    Worker& worker = m_workers[self];
    worker.m_key = -1;
    try {
        for (Index offset = 0; offset < count(); ++offset) {
            Worker& owner = m_workers[(self + offset) % count()];
            for (Index index = owner.m_next++; index < owner.m_end; index = owner.m_next++)
                (*m_task)(index, worker);
        }
    } catch (...) {
        if (!m_failed.exchange(true)) m_failure = std::current_exception();
    }
}

} // namespace netsmith::cpu
