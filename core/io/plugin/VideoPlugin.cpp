#include "core/io/plugin/VideoPlugin.h"

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include <memory>

namespace netsmith {
namespace {

class CaptureReader final : public VideoReader {
public:
    bool open(const char* file, int camera) {
        return file != nullptr ? m_capture.open(file, cv::CAP_FFMPEG) : m_capture.open(camera);
    }

    bool read(const Allocate& allocate) override {
        if (!m_capture.read(m_frame) || m_frame.type() != CV_8UC3) return false;
        const cv::Mat rgb(m_frame.size(), CV_8UC3, allocate(m_frame.rows, m_frame.cols));
        cv::cvtColor(m_frame, rgb, cv::COLOR_BGR2RGB);
        return true;
    }

    std::int64_t declaredFrames() const override {
        return static_cast<std::int64_t>(std::max(m_capture.get(cv::CAP_PROP_FRAME_COUNT), 0.0));
    }

private:
    cv::VideoCapture m_capture;
    cv::Mat m_frame;
};

} // namespace

VideoReader* netsmithOpenVideo(const char* file, int camera) {
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    auto reader = std::make_unique<CaptureReader>();
    return reader->open(file, camera) ? reader.release() : nullptr;
}

} // namespace netsmith
