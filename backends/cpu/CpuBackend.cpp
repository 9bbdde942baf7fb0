#include "backends/cpu/CpuBackend.h"

#include "backends/cpu/compiler/Compiler.h"
#include "core/runtime/Inputs.h"

#include <unordered_set>

namespace netsmith {
namespace {

class CpuSession final : public Session {
public:
    CpuSession(const Model& model, const SessionOptions& options, std::shared_ptr<const Backend> host)
        : m_engine(options.threads), m_inputs(model), m_nodes(model.nodes()), m_sharesCores(options.sharesCores) {
        cpu::Program program{model, options, std::move(host), m_engine};
        if (options.outputs.empty()) program.options.outputs = model.outputs();
        inTermsOfSource([&] {
            cpu::prepare(program, m_sources);
            m_plan = cpu::makePlan(program, program.options.outputs);
        });
    }

    std::vector<Datum> run(const Feeds& feeds) override {
        m_inputs.check(feeds);
        std::vector<Datum> results;
        inTermsOfSource([&] { results = m_plan->run(feeds); });
        return results;
    }

    std::vector<Layer> timeLayers(const Feeds& feeds, int runs, Progress& progress) override {
        m_inputs.check(feeds);
        std::vector<Layer> layers;
        inTermsOfSource([&] { layers = m_plan->timeLayers(feeds, runs, progress); });

        std::unordered_set<NodeId> ran;
        for (Layer& layer : layers) {
            std::unordered_set<NodeId> listed;
            for (const NodeId node : std::exchange(layer.nodes, {}))
                if (listed.insert(m_sources[node]).second) layer.nodes.push_back(m_sources[node]);
            ran.merge(listed);
        }
        Layer idle{m_nodes, std::string(Backends::defaultTarget), "Constant", "folded or unused",
                   std::vector<double>(runs)};
        std::erase_if(idle.nodes, [&](NodeId node) { return ran.contains(node); });
        if (!idle.nodes.empty()) layers.insert(layers.begin(), std::move(idle));
        return layers;
    }

private:
    /// Makes errors name nodes that the caller knows.
    void inTermsOfSource(cpu::Callback<> work) {
        try {
            work();
        } catch (const Error& error) {
            throw Error(error.message(), m_sources[error.node()]);
        }
        if (m_sharesCores) m_engine.workers.rest();
    }

    cpu::Engine m_engine;
    InputList m_inputs;
    std::vector<NodeId> m_nodes;
    bool m_sharesCores;
    cpu::Sources m_sources;
    std::unique_ptr<cpu::Plan> m_plan;
};

} // namespace

Target CpuBackend::target() const {
    return {.name = std::string(Backends::defaultTarget), .title = msg("Netsmith (CPU)")};
}

std::unique_ptr<Session> CpuBackend::compile(const Model& model, const SessionOptions& options) const {
    return std::make_unique<CpuSession>(model, options, m_host);
}

} // namespace netsmith
