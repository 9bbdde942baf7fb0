#include "backends/cpu/compiler/Compiler.h"
#include "core/graph/Editor.h"
#include "core/runtime/Partitioner.h"

namespace netsmith::cpu {
namespace {

/// The host's optimizer fuses quantized tensors into kernels that saturate.
bool isQuantized(const Model& model) {
    return std::ranges::any_of(model.allNodes(), [&](NodeId id) { return model[id].op.contains("uantize"); });
}

/// Runs a part of the model on the host.
class HostKernel final : public Kernel {
public:
    HostKernel(const Program& program, const Part& part)
        : m_host(program.host), m_model(extractPart(program.model, program.shapes, part)),
          m_options{.threads = program.options.threads,
                    .optimize = program.options.optimize && !isQuantized(*m_model),
                    .sharesCores = true} {
        for (const ValueId input : part.inputs)
            m_inputNames.push_back(program.model[input].name);
        for (const ValueId output : part.outputs) {
            const Type& type = program.shapes[output];
            m_outputs.emplace_back(program.model[output].name, type.isTensor() ? type.element : DataType::Undefined);
        }
        // The types of what unknown operators make are first seen in a run.
        if (std::ranges::all_of((*m_model)[mainGraph].inputs, isTyped)) compile();
    }

    void run(Call& call) override {
        const Feeds feeds = feedsOf(call);
        if (!m_session) compileFor(feeds);
        call.workers().rest();
        std::vector<Datum> results = m_session->run(feeds);
        for (std::size_t slot = 0; slot < results.size(); ++slot) {
            const auto& [name, expected] = m_outputs[slot];
            if (expected != DataType::Undefined && results[slot].tensor().type() != expected)
                throw Error(msg("'%1' is declared as %2, but it is %3. Correct the declaration.", name,
                                toText(expected), toText(results[slot].type())));
            call.setDatum(std::move(results[slot]), slot);
        }
    }

    std::vector<Layer> timeLayers(Call& call, int runs, Progress& progress) override {
        return m_session->timeLayers(feedsOf(call), runs, progress);
    }

private:
    static bool isTyped(const Port& port) {
        return port.type.known() && (!port.type.isTensor() || port.type.element != DataType::Undefined);
    }

    Feeds feedsOf(Call& call) const {
        Feeds feeds;
        for (std::size_t slot = 0; slot < m_inputNames.size(); ++slot)
            feeds.emplace(m_inputNames[slot], call.datum(slot));
        return feeds;
    }

    void compile() {
        m_session = m_host->compile(*m_model, m_options);
        m_model.reset();
    }

    void compileFor(const Feeds& feeds) {
        Editor editor(*m_model);
        editor.change(mainGraph, [&](Graph& graph) {
            for (Port& port : graph.inputs) {
                if (isTyped(port)) continue;
                port.type = feeds.at(editor.model()[port.value].name).type();
                port.type.shape.reset();
                for (Type& item : port.type.inner)
                    item.shape.reset();
            }
        });
        editor.commit();
        compile();
    }

    std::shared_ptr<const Backend> m_host;
    /// Until it is compiled.
    std::optional<Model> m_model;
    SessionOptions m_options;
    std::vector<std::string> m_inputNames;
    /// With the element types that native kernels were built for.
    std::vector<std::pair<std::string, DataType>> m_outputs;
    std::unique_ptr<Session> m_session;
};

} // namespace

Operation hostOperation(const Program& program, const Part& part) {
    return {std::make_unique<HostKernel>(program, part), part.inputs, part.outputs};
}

} // namespace netsmith::cpu
