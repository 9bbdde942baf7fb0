#include "backends/cpu/Arena.h"

#include "core/Error.h"
#include "core/Limits.h"
#include "core/Text.h"

#include <sys/mman.h>

#include <algorithm>

namespace netsmith::cpu {
namespace {

constexpr Index cacheLine = 64;
constexpr Index hugePage = Index{2} << 20;
/// Pages that are never touched cost nothing, so chunks can be generous.
constexpr Index smallestChunk = Index{128} << 20;

} // namespace

void Arena::Unmap::operator()(std::byte* memory) const {
    munmap(memory, size);
}

void Arena::Chunk::release(Gap gap) {
    auto next = std::ranges::lower_bound(gaps, gap.offset, {}, &Gap::offset);
    if (next != gaps.end() && gap.offset + gap.size == next->offset) {
        gap.size += next->size;
        next = gaps.erase(next);
    }
    if (next != gaps.begin() && (next - 1)->offset + (next - 1)->size == gap.offset)
        (next - 1)->size += gap.size;
    else
        gaps.insert(next, gap);
}

std::shared_ptr<void> Arena::allocate(Index bytes) {
    if (bytes < 0 || bytes > limits::tensorBytes)
        throw Error(msg("A tensor would take more than the limit of %1. Use smaller inputs.",
                        toByteText(static_cast<double>(limits::tensorBytes))));
    bytes = roundUp(bytes, cacheLine) + cacheLine;
    for (const auto& chunk : m_chunks)
        if (auto block = take(*chunk, bytes)) return block;
    grow(bytes);
    return take(*m_chunks.back(), bytes);
}

std::shared_ptr<void> Arena::take(Chunk& chunk, Index bytes) {
    const auto gap = std::ranges::find_if(chunk.gaps, [&](const Gap& candidate) { return candidate.size >= bytes; });
    if (gap == chunk.gaps.end()) return nullptr;
    const Gap taken{gap->offset, bytes};
    *gap = {gap->offset + bytes, gap->size - bytes};
    if (gap->size == 0) chunk.gaps.erase(gap);
    return {chunk.memory.get() + taken.offset, [&chunk, taken](void*) { chunk.release(taken); },
            std::pmr::polymorphic_allocator<>(&m_counts)};
}

void Arena::grow(Index bytes) {
    std::erase_if(m_chunks, [](const auto& chunk) { return chunk->unused(); });
    const Index size = roundUp(std::max(bytes, smallestChunk), hugePage);
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        throw Error(msg("The system has no room for another %1. Use smaller inputs, or close other programs.",
                        toByteText(static_cast<double>(size))));
#ifdef MADV_HUGEPAGE
    madvise(memory, size, MADV_HUGEPAGE);
#endif
    m_chunks.push_back(std::make_unique<Chunk>(Chunk{{static_cast<std::byte*>(memory), Unmap{size}}, {{0, size}}}));
}

} // namespace netsmith::cpu
