#include "core/processing/Preview.h"

#include "core/Text.h"
#include "core/processing/Frames.h"
#include "core/processing/ImageStages.h"

#include <ranges>
#include <utility>

namespace netsmith {
namespace {

std::string describe(const Datum& value) {
    if (!value.isTensor() || value.tensor().size() == 0 || value.tensor().type() == DataType::String)
        return toText(value.type());
    const auto [least, most] = valueRange(value.tensor().cast(DataType::Float32).values<float>());
    return msg("%1, %2 to %3", toText(value.type()), toText(least, 3), toText(most, 3)).text();
}

std::string describe(const NamedResults& results) {
    std::vector<std::string> lines;
    for (const auto& [name, value] : results)
        lines.push_back(name + ": " + describe(value));
    return join(lines, "\n");
}

/// The pixels are first brought into the order of a picture, which the stages put off for speed.
std::pair<ValueId, Type> tap(StageBuilder& builder, const Canvas& canvas) {
    ValueId pixels = canvas.pixels;
    if (builder.typeOf(pixels).rank() == 3) pixels = builder.unsqueeze(pixels, {0});
    if (canvas.channelsFirst) pixels = builder.transpose(pixels, {0, 2, 3, 1});
    if (canvas.reversed) pixels = builder.gather(pixels, builder.integers({2, 1, 0}), 3);
    pixels = builder.squeeze(pixels, {0});
    return {pixels, Type::tensor(builder.typeOf(pixels).element)};
}

/// One for each stage of a fitted chain.
std::vector<StagePreview> previewChain(const ImageChain& chain, const Tensor& image, const Context& context) {
    Model model = blankModel();
    Editor editor(model);
    StageBuilder builder(editor);
    std::vector<Port> outputs;
    for (const Canvas& canvas : emitChain(builder, chain) | std::views::drop(1)) {
        const auto [pixels, type] = tap(builder, canvas);
        outputs.push_back({pixels, type});
    }
    editor.change(mainGraph, [&](Graph& graph) { graph.outputs = outputs; });
    builder.sweep();
    editor.commit();

    std::vector<StagePreview> previews;
    const auto session = context.backends[Backends::referenceTarget].compile(model, {.threads = 1, .optimize = false});
    for (const Datum& pixels : session->run({{chain.image.name, toFrame(image, chain.image)}}))
        previews.push_back({toPicture(pixels.tensor()), {}, describe(pixels)});
    return previews;
}

/// The previews of the stages that the user listed, without those that fitting added.
std::vector<StagePreview> previewBefore(const Processing& wanted, const Processing& fitted, const Tensor& image,
                                        const Context& context) {
    std::vector<StagePreview> listed;
    if (fitted.before.stages.empty()) return listed;
    const std::vector<StagePreview> all = previewChain(fitted.before, image, context);
    for (std::size_t i = 0; i < all.size() && listed.size() < wanted.before.stages.size(); ++i)
        if (fitted.before.stages[i].index() == wanted.before.stages[listed.size()].index()) listed.push_back(all[i]);
    return listed;
}

} // namespace

Preview Previewer::preview(const Processing& processing, const Tensor& image, const Context& context) {
    const std::scoped_lock lock(m_mutex);
    Preview preview;
    const ImageSource& source = processing.before.image;
    try {
        if (!m_shapes) m_shapes.emplace(m_network, Shapes::InputTypes(), context.progress);
        const bool fixed = source.width > 0 && source.height > 0;
        fill(preview, processing, fixed ? scaledImage(image, source.height, source.width) : image, context);
    } catch (const StageError& error) {
        preview.problem = error.message();
        preview.place = error.place();
    } catch (const Error& error) {
        preview.problem = error.message();
    }
    return preview;
}

void Previewer::fill(Preview& preview, Processing processing, const Tensor& image, const Context& context) {
    preview.source = {image, {}, describe(toFrame(image, processing.before.image))};
    try {
        preview.before = previewBefore(processing, fitOnHost(processing, m_network, *m_shapes), image, context);
    } catch (const StageError& error) {
        // The stages up to the bad one are still worth seeing.
        processing.before.stages.resize(std::min(error.place().index, processing.before.stages.size()));
        if (!processing.before.stages.empty())
            preview.before = previewBefore(processing, fitOnHost(processing, m_network, *m_shapes), image, context);
        throw;
    }

    const std::vector<stage::After> after = std::exchange(processing.after, {});
    const std::vector<std::string> labels = std::exchange(processing.labels, {});
    const Harness bare(m_network, processing, Backends::referenceTarget, context);
    const Feeds given = bare.give(image);
    const Feeds feeds = bare.prepare(given);
    context.progress.check();
    if (!m_session)
        m_session = context.backends[Backends::referenceTarget].compile(
            m_network, {.threads = context.threads, .sharesCores = true});
    const std::vector<Datum> outputs = m_session->run(feeds);
    const Tensor seen = preview.before.empty() ? image : preview.before.back().picture;
    preview.network = {{}, {}, describe(bare.finish(given, outputs))};

    std::int64_t classCount = 0;
    for (const stage::After& next : after) {
        context.progress.check();
        processing.after.push_back(next);
        const Harness harness(m_network, processing, Backends::referenceTarget, context);
        const NamedResults results = harness.finish(given, outputs);
        StagePreview step{{}, harness.decode(results), describe(results)};
        if (step.answer.kind == Answer::Kind::Boxes && processing.find<stage::MapBack>() == nullptr)
            step.picture = seen;
        else if (step.answer.kind == Answer::Kind::Boxes || step.answer.kind == Answer::Kind::Mask)
            step.picture = image;
        else if (step.answer.kind == Answer::Kind::Picture)
            step.picture = step.answer.picture;
        preview.after.push_back(std::move(step));
        classCount = harness.classCount();
    }
    processing.labels = labels;
    fitLabels(processing, classCount);
    preview.labels = processing.labels;
}

} // namespace netsmith
