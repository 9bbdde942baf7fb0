#include "core/quantize/Prepare.h"

#include "core/graph/Surgery.h"
#include "core/processing/EndToEnd.h"
#include "core/rewrite/Conversions.h"
#include "core/rewrite/Opset.h"
#include "core/rewrite/Simplify.h"

namespace netsmith::quant {

void prepare(const StepContext& context, std::int64_t opset, std::int64_t maxOpset, Report& report) {
    if (maxOpset > 0 && opset > maxOpset)
        throw Error(msg("These precisions need opset %1, but the scheme allows at most %2.", opset, maxOpset));
    const std::int64_t before = context.model().opset();
    const std::int64_t wanted = std::clamp(before, opset, maxOpset > 0 ? maxOpset : std::max(before, opset));
    modernize(context.editor);
    if (wanted != before) {
        convertOpset(context.editor, wanted, context.progress);
        report.push_back({Note::Kind::Info, msg("Converted from opset %1 to %2.", before, wanted)});
    }
    if (convertToFloat32(context.editor, context))
        report.push_back({Note::Kind::Info, msg("Converted its 16-bit floats to float32, inputs and outputs too.")});
    Rewriter(context.editor, Shapes(context.model(), {}, context.progress), context).run(Simplify().rules());
}

BareNetwork::BareNetwork(const Model& whole, const Sample& first, const Context& context) : m_model(whole) {
    m_adapt = [whole](const Feeds& feeds) { return castFor(whole, feeds); };
    if (const NetworkBounds bounds = networkBounds(whole); !bounds.stageNodes.empty()) {
        Editor editor(m_model);
        cutModel(editor, Shapes(whole, {}, context.progress), bounds.inputs, bounds.outputs);
        editor.commit();
        const std::shared_ptr<Session> stages = context.backends[Backends::referenceTarget].compile(
            whole, {.threads = context.threads, .outputs = m_model.inputs(), .sharesCores = true});
        m_adapt = [whole, stages, inputs = m_model.inputs()](const Feeds& feeds) {
            const std::vector<Datum> values = stages->run(castFor(whole, feeds));
            Feeds adapted;
            for (std::size_t i = 0; i < inputs.size(); ++i)
                adapted[whole[inputs[i]].name] = values[i];
            return adapted;
        };
    }
    const Feeds feeds = m_adapt(first.feeds());
    Shapes::InputTypes types;
    for (const ValueId input : m_model.inputs())
        types[input] = feeds.at(m_model[input].name).type();
    m_shapes = Shapes(m_model, std::move(types), context.progress);
}

std::vector<Sample> BareNetwork::adapted(std::span<const Sample> samples) const {
    std::vector<Sample> result;
    for (const Sample& sample : samples)
        result.push_back({sample.file, [adapt = m_adapt, feeds = sample.feeds] { return adapt(feeds()); }});
    return result;
}

} // namespace netsmith::quant
