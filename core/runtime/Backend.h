#pragma once

#include "core/Progress.h"
#include "core/graph/Model.h"
#include "core/runtime/Datum.h"

namespace netsmith {

/// Where a target's outputs come from. The label follows them into plots and JSON.
enum class Execution : std::uint8_t { Device, VendorEmulator, OurEmulation };
enum class Timing : std::uint8_t { Measured, Estimated };

std::string_view toText(Execution execution);
std::string_view toText(Timing timing);

struct Target {
    /// As `--target` takes it.
    std::string name;
    Message title;
    Execution execution = Execution::Device;
    Timing timing = Timing::Measured;
};

struct SessionOptions {
    /// 0 takes every core that the process may use.
    int threads = 0;
    /// Off, every node runs as written, with no fusion or folding.
    bool optimize = true;
    /// The values of the main graph to return, inner ones too. Empty for the graph's outputs.
    std::vector<ValueId> outputs;
    /// Set where another engine runs on the same cores between runs: idle threads then sleep at once.
    bool sharesCores = false;
};

/// One unit of work in a run.
struct Layer {
    /// The nodes of the compiled model that it computes, the main one first. A layout conversion names the node
    /// that needs it.
    std::vector<NodeId> nodes;
    /// The engine that ran it: "cpu" or "onnxruntime".
    std::string device;
    /// What it does, such as "Conv+Add+Relu" or "Reorder".
    std::string kernel;
    /// The engine's own word for how, if it has one.
    std::string implementation;
    /// One time for each run.
    std::vector<double> ms;
};

/// A model that is ready to run. It owns all that it needs. One thread may use it at a time.
class Session {
public:
    virtual ~Session() = default;

    /// Returns values that the caller owns, in the order of `SessionOptions::outputs`.
    /// Input sizes may differ from run to run where the model leaves them open.
    virtual std::vector<Datum> run(const Feeds& feeds) = 0;
    /// Runs `runs` times with layer timers on. Layers are in the order in which they ran.
    virtual std::vector<Layer> timeLayers(const Feeds& feeds, int runs, Progress& progress) = 0;
};

class Backend {
public:
    virtual ~Backend() = default;

    virtual Target target() const = 0;
    /// Throws if the model cannot run here, naming the node. Safe from any thread.
    virtual std::unique_ptr<Session> compile(const Model& model, const SessionOptions& options = {}) const = 0;
};

/// The targets that the application offers. `core` knows none by itself.
class Backends {
public:
    static constexpr std::string_view defaultTarget = "cpu";
    /// The independent engine that checks our work.
    static constexpr std::string_view referenceTarget = "onnxruntime";

    void add(std::shared_ptr<const Backend> backend);
    /// Throws for an unknown name, listing the known ones.
    const Backend& operator[](std::string_view target) const;
    std::vector<Target> targets() const;

private:
    std::vector<std::shared_ptr<const Backend>> m_backends;
};

/// What long work needs from its caller.
struct Context {
    const Backends& backends;
    Progress& progress = Progress::none();
    /// As in `SessionOptions`.
    int threads = 0;
};

} // namespace netsmith
