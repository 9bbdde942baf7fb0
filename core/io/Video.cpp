#include "core/io/Video.h"

#include "core/Error.h"
#include "core/io/Files.h"
#include "core/io/plugin/VideoPlugin.h"

#include <dlfcn.h>

#include <condition_variable>

namespace netsmith {
namespace {

namespace fs = std::filesystem;

/// The plugin lies beside the program, and stays loaded.
std::unique_ptr<VideoReader> openReader(const char* file, int camera) {
    static const auto open = [] {
        void* plugin = dlopen("$ORIGIN/" NETSMITH_VIDEO_PLUGIN, RTLD_NOW | RTLD_LOCAL);
        void* function = plugin != nullptr ? dlsym(plugin, "netsmithOpenVideo") : nullptr;
        if (function == nullptr) throw Error(msg("Cannot load the video plugin: %1", dlerror()));
        return reinterpret_cast<decltype(&netsmithOpenVideo)>(function);
    }();
    return std::unique_ptr<VideoReader>(open(file, camera));
}

class PluginSource final : public FrameSource {
public:
    PluginSource(std::unique_ptr<VideoReader> reader, std::string name, bool live)
        : m_reader(std::move(reader)), m_name(std::move(name)), m_live(live) {}

    std::optional<Tensor> next() override {
        Tensor image;
        const auto allocate = [&](int height, int width) {
            image = Tensor::uninitialized(DataType::UInt8, {height, width, 3});
            return image.mutableBytes().data();
        };
        if (m_reader->read(allocate)) {
            ++m_frames;
            return image;
        }
        if (m_live) throw Error(msg("Camera %1 gives no more frames.", m_name));
        // Some containers only estimate their length, from the duration and the frame rate.
        const std::int64_t declared = m_reader->declaredFrames();
        if (m_frames == 0 || m_frames < declared - declared / 10 - 2)
            throw Error(
                msg("'%1' ends after %2 frames, but says it has %3. It may be damaged.", m_name, m_frames, declared));
        return std::nullopt;
    }

    bool isLive() const override { return m_live; }

private:
    std::unique_ptr<VideoReader> m_reader;
    std::string m_name;
    bool m_live;
    std::int64_t m_frames = 0;
};

class CameraShare final : public FrameSource {
public:
    struct Camera {
        std::unique_ptr<FrameSource> source;
        std::mutex mutex;
        std::condition_variable changed;
        bool reading = false;
        std::optional<Tensor> newest;
        std::exception_ptr failure;
        std::int64_t frames = 0;
    };

    explicit CameraShare(std::shared_ptr<Camera> camera) : m_camera(std::move(camera)) {}

    std::optional<Tensor> next() override {
        Camera& camera = *m_camera;
        std::unique_lock lock(camera.mutex);
        camera.changed.wait(lock, [&] { return m_given != camera.frames || !camera.reading; });
        if (m_given == camera.frames) {
            camera.reading = true;
            lock.unlock();
            std::optional<Tensor> image;
            std::exception_ptr failure;
            try {
                image = camera.source->next();
            } catch (const std::exception&) {
                failure = std::current_exception();
            }
            lock.lock();
            std::tie(camera.newest, camera.failure, camera.reading) = std::tuple(std::move(image), failure, false);
            ++camera.frames;
            camera.changed.notify_all();
        }
        m_given = camera.frames;
        if (camera.failure) std::rethrow_exception(camera.failure);
        return camera.newest;
    }

    bool isLive() const override { return true; }

private:
    std::shared_ptr<Camera> m_camera;
    std::int64_t m_given = 0;
};

} // namespace

std::span<const std::string_view> videoExtensions() {
    static constexpr auto extensions = std::to_array<std::string_view>(
        {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mjpeg", ".mjpg", ".h264"});
    return extensions;
}

bool isVideoFile(const fs::path& path) {
    return std::ranges::contains(videoExtensions(), extensionOf(path));
}

std::unique_ptr<FrameSource> openVideo(const fs::path& path) {
    if (!fs::is_regular_file(path)) throw Error(msg("'%1' does not exist.", path));
    // An absolute path cannot be taken for an address.
    std::unique_ptr<VideoReader> reader = openReader(fs::absolute(path).c_str(), 0);
    if (!reader) throw Error(msg("Cannot read '%1': it is damaged, or no video that FFmpeg knows.", path));
    return std::make_unique<PluginSource>(std::move(reader), path.string(), false);
}

std::unique_ptr<FrameSource> openCamera(int number) {
    std::unique_ptr<VideoReader> reader = openReader(nullptr, number);
    if (!reader) throw Error(msg("Cannot open camera %1. Check that it is connected, and not in use.", number));
    return std::make_unique<PluginSource>(std::move(reader), std::to_string(number), true);
}

std::vector<std::unique_ptr<FrameSource>> shareCamera(std::unique_ptr<FrameSource> camera, std::size_t count) {
    const auto shared = std::make_shared<CameraShare::Camera>(std::move(camera));
    std::vector<std::unique_ptr<FrameSource>> shares(count);
    std::ranges::generate(shares, [&] { return std::make_unique<CameraShare>(shared); });
    return shares;
}

} // namespace netsmith
