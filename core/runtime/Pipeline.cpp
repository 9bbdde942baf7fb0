#include "core/runtime/Pipeline.h"

#include "core/runtime/Profile.h"

#include <chrono>
#include <condition_variable>
#include <ranges>
#include <thread>

namespace netsmith {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t stageCount = streamStageNames.size();
constexpr std::size_t recentFrames = 100;
/// Enough to keep the slowest stage busy; more would only add latency.
constexpr int framesUnderWay = 3;

} // namespace

/// The threads and queues of one stream.
class Pipeline::Lane {
public:
    Lane(Pipeline& pipeline, std::size_t index, Stream stream, const Draw& draw, Clock::time_point start)
        : m_pipeline(pipeline), m_index(index), m_stream(std::move(stream)), m_draw(draw), m_start(start) {
        m_threads.emplace_back([this] { guarded(0, [this] { decode(); }); });
        for (std::size_t stage = 1; stage < stageCount; ++stage)
            m_threads.emplace_back([this, stage] { guarded(stage, [&] { work(stage); }); });
    }
    Lane(const Lane&) = delete;
    Lane& operator=(const Lane&) = delete;
    ~Lane() {
        change([&] { m_stoppedBelow = stageCount; });
    }

    /// Returns whether the stream has ended.
    bool waitBriefly() {
        std::unique_lock lock(m_mutex);
        return m_changed.wait_for(lock, std::chrono::milliseconds(50), [&] { return m_ended.back(); });
    }

private:
    struct Item {
        StreamFrame frame;
        FrameTimes times{};
        Feeds given;
        Feeds feeds;
        std::vector<Datum> outputs;
    };

    double now() const { return std::chrono::duration<double, std::milli>(Clock::now() - m_start).count(); }
    bool hasRoom() const { return m_underWay < (m_pipeline.m_pipelined ? framesUnderWay : 1); }

    void change(const std::function<void()>& edit) {
        const std::scoped_lock lock(m_mutex);
        edit();
        m_changed.notify_all();
    }

    void note(const std::function<void(StreamStatistics&)>& edit) {
        const std::scoped_lock lock(m_pipeline.m_mutex);
        edit(m_pipeline.m_statistics[m_index]);
    }

    /// However a stage ends, those before it stop, and those after it finish the frames that they have.
    void guarded(std::size_t stage, const std::function<void()>& body) {
        try {
            body();
        } catch (const Error& error) {
            note([&](StreamStatistics& statistics) { statistics.failure = error.message(); });
        } catch (const std::exception& error) {
            note([&](StreamStatistics& statistics) { statistics.failure = Message::literal(error.what()); });
        }
        change([&] {
            m_ended[stage] = true;
            m_stoppedBelow = std::max(m_stoppedBelow, stage);
        });
    }

    /// A file is read when there is room. A camera is read all the time, and its frame waits for room.
    void decode() {
        const bool live = m_stream.source->isLive();
        for (std::int64_t index = 0; m_stream.frameLimit == 0 || index < m_stream.frameLimit; ++index) {
            {
                std::unique_lock lock(m_mutex);
                m_changed.wait(lock, [&] { return m_stoppedBelow > 0 || live || hasRoom(); });
                if (m_stoppedBelow > 0) return;
                if (!live) ++m_underWay;
            }
            const double begin = now();
            std::optional<Tensor> image = m_stream.source->next();
            if (!image) return;
            Item item{{index, std::move(*image)}};
            item.times[0] = {begin, now()};
            change([&] {
                if (live && !m_queues[1].empty()) {
                    m_queues[1].clear();
                    note([](StreamStatistics& statistics) { ++statistics.dropped; });
                }
                m_queues[1].push_back(std::move(item));
            });
        }
    }

    std::optional<Item> take(std::size_t stage) {
        const bool admits = stage == 1 && m_stream.source->isLive();
        std::deque<Item>& queue = m_queues[stage];
        std::unique_lock lock(m_mutex);
        m_changed.wait(lock, [&] {
            return stage < m_stoppedBelow || (queue.empty() ? m_ended[stage - 1] : !admits || hasRoom());
        });
        if (stage < m_stoppedBelow || queue.empty()) return std::nullopt;
        if (admits) ++m_underWay;
        Item item = std::move(queue.front());
        queue.pop_front();
        return item;
    }

    void process(std::size_t stage, Item& item) {
        const Harness& harness = m_stream.predictor->harness();
        if (stage == 1) {
            item.given = m_stream.extraFeeds;
            item.given.merge(harness.give(item.frame.image));
            item.feeds = harness.prepare(item.given);
        } else if (stage == 2) {
            item.outputs = m_stream.predictor->infer(std::move(item.feeds));
        } else if (stage == 3) {
            item.frame.answer = harness.decode(harness.finish(item.given, item.outputs));
        } else {
            m_draw(m_index, item.frame);
        }
    }

    void work(std::size_t stage) {
        while (std::optional<Item> item = take(stage)) {
            const double begin = now();
            process(stage, *item);
            item->times[stage] = {begin, now()};
            if (stage + 1 < stageCount) {
                change([&] { m_queues[stage + 1].push_back(std::move(*item)); });
                continue;
            }
            note([&](StreamStatistics& statistics) {
                ++statistics.frames;
                statistics.recent.push_back(item->times);
                if (statistics.recent.size() > recentFrames) statistics.recent.pop_front();
            });
            change([&] { --m_underWay; });
        }
    }

    Pipeline& m_pipeline;
    std::size_t m_index;
    Stream m_stream;
    const Draw& m_draw;
    Clock::time_point m_start;

    std::mutex m_mutex;
    std::condition_variable m_changed;
    /// What waits for each stage.
    std::array<std::deque<Item>, stageCount> m_queues;
    std::array<bool, stageCount> m_ended{};
    std::size_t m_stoppedBelow = 0;
    int m_underWay = 0;
    /// Last, so that they are joined before the rest goes.
    std::vector<std::jthread> m_threads;
};

void Pipeline::run(std::vector<Stream> streams, const Draw& draw, Progress& progress) {
    {
        const std::scoped_lock lock(m_mutex);
        m_statistics.assign(streams.size(), {});
    }
    const Clock::time_point start = Clock::now();
    std::deque<Lane> lanes;
    for (Stream& stream : streams)
        lanes.emplace_back(*this, lanes.size(), std::move(stream), draw, start);
    for (Lane& lane : lanes)
        while (!lane.waitBriefly())
            progress.report(msg("Running the streams"));
}

std::vector<StreamStatistics> Pipeline::statistics() const {
    std::unique_lock lock(m_mutex);
    std::vector<StreamStatistics> all = m_statistics;
    lock.unlock();
    for (StreamStatistics& statistics : all) {
        if (statistics.recent.empty()) continue;
        const auto medianOf = [&](const auto& duration) {
            return median(statistics.recent | std::views::transform(duration) | std::ranges::to<std::vector>());
        };
        for (std::size_t stage = 0; stage < stageCount; ++stage)
            statistics.stageMs[stage] =
                medianOf([&](const FrameTimes& times) { return times[stage].second - times[stage].first; });
        statistics.latencyMs =
            medianOf([](const FrameTimes& times) { return times.back().second - times.front().second; });
        const double span = statistics.recent.back().back().second - statistics.recent.front().back().second;
        statistics.fps = span > 0 ? 1000 * static_cast<double>(statistics.recent.size() - 1) / span : 0;
    }
    return all;
}

} // namespace netsmith
