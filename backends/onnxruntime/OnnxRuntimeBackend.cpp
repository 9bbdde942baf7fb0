#include "backends/onnxruntime/OnnxRuntimeBackend.h"

#include "backends/onnxruntime/LayerTimes.h"
#include "backends/onnxruntime/Library.h"
#include "core/Text.h"
#include "core/graph/Operators.h"
#include "core/graph/Problems.h"
#include "core/graph/Surgery.h"
#include "core/io/Files.h"
#include "core/io/ModelFile.h"
#include "core/rewrite/Opset.h"
#include "core/runtime/Inputs.h"

#include <omp.h>

#include <set>
#include <utility>

namespace netsmith {
namespace {

/// The newest that our ONNX Runtime takes.
constexpr std::int64_t newestRunnableOpset = 25;
constexpr std::int64_t newestRunnableIrVersion = 13;

/// A copy that ONNX Runtime loads, and that computes the wanted values and no others.
Model runnableCopy(Model model, const std::vector<ValueId>& wanted) {
    Editor editor(model);
    if (!wanted.empty()) {
        editor.change(mainGraph, [&](Graph& graph) {
            const std::vector<Port> old = std::exchange(graph.outputs, {});
            for (const ValueId value : std::set(wanted.begin(), wanted.end())) {
                const auto port = std::ranges::find(old, value, &Port::value);
                graph.outputs.push_back(port != old.end() ? *port : Port{value});
            }
        });
    }
    editor.sweep();
    if (model.opset() > newestRunnableOpset) convertOpset(editor, newestRunnableOpset);
    modernize(editor);
    editor.changeInfo([](ModelInfo& info) { info.irVersion = std::min(info.irVersion, newestRunnableIrVersion); });
    editor.commit();
    return model;
}

/// Says why ONNX Runtime refused the model in our own words where we can, since those name the node.
[[noreturn]] void explainRefusal(const Model& model, std::string_view reason) {
    requireSound(model, Shapes(model));
    for (const NodeId id : model.allNodes()) {
        const Node& node = model[id];
        if (findOperator(model, node) == nullptr && !model.function(node) && reason.contains(node.op))
            throw Error(
                msg("%1 '%2' cannot run: neither ONNX nor ONNX Runtime has the operator '%1' of the domain '%3'.",
                    node.op, model.displayName(id), node.isStandard() ? "ai.onnx" : node.domain),
                id);
    }
    if (model.opset() > 0 && model.opset() < 7)
        throw Error(msg("ONNX Runtime does not run opset %1; convert the model to a newer one. It says: %2",
                        model.opset(), reason));
    throw Error(msg("ONNX Runtime cannot load the model: %1", reason));
}

/// One of ONNX Runtime's sessions, fed by name.
class Runner {
public:
    Runner(const Model& model, const SessionOptions& options, const std::filesystem::path& profilePrefix = {}) {
        const Ort::Env& environment = ort::environment();
        for (const ValueId output : model.outputs())
            if (m_places.try_emplace(output, m_outputNames.size()).second) m_outputNames.push_back(model[output].name);

        Ort::SessionOptions settings;
        settings.SetIntraOpNumThreads(options.threads > 0 ? options.threads : omp_get_num_procs());
        settings.SetGraphOptimizationLevel(options.optimize ? ORT_ENABLE_ALL : ORT_DISABLE_ALL);
        // Checks run a model only a few times, which does not repay packing its weights or planning its memory.
        if (!options.optimize) settings.AddConfigEntry("session.disable_prepacking", "1").DisableMemPattern();
        if (options.sharesCores) settings.AddConfigEntry("session.intra_op.allow_spinning", "0");
        if (!profilePrefix.empty()) settings.EnableProfiling(profilePrefix.c_str());

        NamedWeights large;
        const std::string bytes = serializeModel(model, &large);
        std::vector<std::string> names;
        std::vector<Datum> tensors;
        std::vector<Ort::Value> values;
        for (const auto& [name, weight] : large) {
            names.push_back(name);
            values.push_back(ort::toValue(tensors.emplace_back(weight.load())));
        }
        try {
            if (!names.empty()) settings.AddExternalInitializers(names, values);
            m_session = Ort::Session(environment, bytes.data(), bytes.size(), settings);
        } catch (const Ort::Exception& error) {
            explainRefusal(model, trimmed(error.what()));
        }
    }

    std::vector<Datum> run(const Feeds& feeds, std::span<const ValueId> wanted) {
        std::vector<const char*> inputNames;
        std::vector<Ort::Value> inputs;
        std::vector<const char*> outputNames;
        std::ranges::transform(m_outputNames, std::back_inserter(outputNames), &std::string::c_str);
        std::vector<Datum> outputs;
        try {
            for (const auto& [name, datum] : feeds) {
                if (datum.kind() == Datum::Kind::None) continue;
                inputNames.push_back(name.c_str());
                inputs.push_back(ort::toValue(datum));
            }
            for (Ort::Value& value : m_session.Run(Ort::RunOptions(nullptr), inputNames.data(), inputs.data(),
                                                   inputs.size(), outputNames.data(), outputNames.size()))
                outputs.push_back(ownedCopy(ort::toDatum(std::move(value)), feeds));
        } catch (const Ort::Exception& error) {
            throw Error(msg("ONNX Runtime failed to run the model: %1", trimmed(error.what())));
        }
        std::vector<Datum> ordered;
        ordered.reserve(wanted.size());
        for (const ValueId value : wanted)
            ordered.push_back(outputs[m_places.at(value)]);
        return ordered;
    }

    /// Returns the file that it wrote.
    std::filesystem::path endProfiling() {
        return m_session.EndProfilingAllocated(Ort::AllocatorWithDefaultOptions()).get();
    }

private:
    /// An output that is an input too comes back in the caller's memory.
    static Datum ownedCopy(Datum output, const Feeds& feeds) {
        for (const auto& [name, input] : feeds)
            if (input.isTensor() && output.isTensor() &&
                input.tensor().bytes().data() == output.tensor().bytes().data())
                return output.tensor().clone();
        return output;
    }

    Ort::Session m_session{nullptr};
    std::vector<std::string> m_outputNames;
    std::unordered_map<ValueId, std::size_t> m_places;
};

class OnnxRuntimeSession final : public Session {
public:
    OnnxRuntimeSession(const Model& model, SessionOptions options)
        : m_inputs(model), m_wanted(options.outputs.empty() ? model.outputs() : options.outputs),
          m_options(std::move(options)), m_model(runnableCopy(model, m_options.outputs)), m_runner(m_model, m_options) {
    }

    std::vector<Datum> run(const Feeds& feeds) override {
        m_inputs.check(feeds);
        return m_runner.run(feeds, m_wanted);
    }

    std::vector<Layer> timeLayers(const Feeds& feeds, int runs, Progress& progress) override {
        m_inputs.check(feeds);
        const TemporaryFolder folder;
        Runner timed(ort::withTracingNames(m_model), m_options, folder.path() / "profile");
        for (int run = 0; run <= runs; ++run) {
            progress.report(msg("Timing layers"), run, runs + 1);
            timed.run(feeds, {});
        }
        return ort::readLayerTimes(readFile(timed.endProfiling()), m_model);
    }

private:
    InputList m_inputs;
    std::vector<ValueId> m_wanted;
    SessionOptions m_options;
    Model m_model;
    Runner m_runner;
};

} // namespace

Target OnnxRuntimeBackend::target() const {
    return {.name = std::string(Backends::referenceTarget), .title = msg("ONNX Runtime (CPU)")};
}

std::unique_ptr<Session> OnnxRuntimeBackend::compile(const Model& model, const SessionOptions& options) const {
    return std::make_unique<OnnxRuntimeSession>(model, options);
}

} // namespace netsmith
