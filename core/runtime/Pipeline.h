#pragma once

#include "core/io/Video.h"
#include "core/processing/Predictor.h"

#include <atomic>
#include <deque>

namespace netsmith {

constexpr std::array<std::string_view, 5> streamStageNames{"decode", "preprocess", "infer", "postprocess", "draw"};

/// One source, and the model that looks at it.
struct Stream {
    std::string name;
    std::unique_ptr<FrameSource> source;
    std::unique_ptr<Predictor> predictor;
    /// Given with every frame.
    Feeds extraFeeds;
    /// 0 for no limit.
    std::int64_t frameLimit = 0;
};

/// When each stage began and ended for one frame, in milliseconds since the pipeline started.
using FrameTimes = std::array<std::pair<double, double>, streamStageNames.size()>;

struct StreamFrame {
    /// Its place in the source, dropped frames counted.
    std::int64_t index = 0;
    Tensor image;
    Answer answer;
};

struct StreamStatistics {
    std::int64_t frames = 0;
    std::int64_t dropped = 0;
    /// These three are of the frames in `recent`. The times are medians; latency runs from decoded to drawn.
    double fps = 0;
    double latencyMs = 0;
    std::array<double, streamStageNames.size()> stageMs{};
    /// The last hundred frames.
    std::deque<FrameTimes> recent;
    /// Why the stream ended early, if it did.
    Message failure;
};

/// Runs streams side by side, each stage of each on a thread of its own, with a bounded number of frames under way.
/// A file loses no frame; of a camera's waiting frames only the newest is kept.
class Pipeline {
public:
    /// The last stage. Called in order for each stream, and for different streams at once.
    using Draw = std::function<void(std::size_t stream, const StreamFrame& frame)>;

    /// Returns when every stream has ended. One that fails does not stop the others.
    void run(std::vector<Stream> streams, const Draw& draw, Progress& progress);

    /// Off, a frame is finished before the next one starts. These two may be called from any thread, during a run too.
    void setPipelined(bool pipelined) { m_pipelined = pipelined; }
    std::vector<StreamStatistics> statistics() const;

private:
    class Lane;

    std::atomic<bool> m_pipelined = true;
    mutable std::mutex m_mutex;
    std::vector<StreamStatistics> m_statistics;
};

} // namespace netsmith
